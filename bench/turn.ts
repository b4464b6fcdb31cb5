// Four scripted model calls, against the same agent on InMemoryStore with our hooks in place and empty. Beyond that, a
// turn finds and stamps the values of each new message, and makes two synced commits.
import { LineageMemory } from "../index.js";
import { newAgent } from "./agents.js";
import { newFolder, race, sized, type Result } from "./measure.js";

export default async function turn(): Promise<Result[]> {
  const plain = await newAgent({});
  const memory = new LineageMemory({ path: newFolder() });
  const synced = await newAgent({ memory });
  const unsynced = await newAgent({ memory: new LineageMemory() });
  const hooked = await newAgent({ hooked: true });
  const { baseline, onDisk, inMemory, hooks } = await race(
    { rounds: sized(600), block: 10 },
    {
      baseline: (i) => plain.turn(`thread${i}`),
      onDisk: (i) => synced.turn(`thread${i}`),
      hooks: (i) => hooked.turn(`thread${i}`),
      inMemory: (i) => unsynced.turn(`thread${i}`),
    },
  );
  const value = (await memory.verify()).entries / (await memory.audit.decisions({ limit: 1000 })).length;
  return [
    { work: "Agent turn, synced to disk, against the same hooks, empty", ours: onDisk, baseline: hooks, atMost: 1.25 },
    { work: "The same, in memory", ours: inMemory, baseline: hooks },
    { work: "Those empty hooks, against none", ours: hooks, baseline },
    { work: "Entries logged for each turn", figure: { value, unit: "" } },
  ];
}
