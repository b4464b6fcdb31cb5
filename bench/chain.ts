import { LineageMemory } from "../index.js";
import { newAgent } from "./agents.js";
import { newFolder, race, sized, type Result } from "./measure.js";

export default async function chain(): Promise<Result[]> {
  const deep = await newAgent({ memory: new LineageMemory({ path: newFolder() }), chain: true });
  const shallow = await newAgent({ memory: new LineageMemory({ path: newFolder() }), chain: true });
  for (let i = 0; i < sized(10_000); i++) await deep.turn(`early${i}`);
  const works = { ours: (i: number) => deep.turn(`late${i}`), baseline: (i: number) => shallow.turn(`late${i}`) };
  const work = "Turn on a note 10,000 derivations deep, against one under 125";
  return [{ work, ...(await race({ rounds: sized(100), block: 5 }, works)) }];
}
