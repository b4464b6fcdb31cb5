// Against one verification and one bare row. A first read also decodes the entry, hashes its content, reads the pin,
// and fetches and checks an inclusion proof.
import assert from "node:assert/strict";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { LineageMemory } from "../index.js";
import { Bare } from "./bare.js";
import { addressOf, fill, prose, scattered } from "./data.js";
import { newFolder, race, sized, type Result } from "./measure.js";

export default async function reads(): Promise<Result[]> {
  const [count, path, bare] = [sized(10_000), newFolder(), new Bare()];
  const writer = new LineageMemory({ path });
  await fill(writer, 0, count);
  await writer.close();
  for (let i = 0; i < count; i++) bare.write(i, prose(i));

  const problems: string[] = [];
  const memory = new LineageMemory({ path, onProblem: ({ code }) => problems.push(code) });
  const store = memory.for({ configurable: {} });
  const among = (notes: number): Record<"ours" | "baseline", (i: number) => unknown> => ({
    ours: async (i) => assert(await store.get(...addressOf(scattered(i, notes)))),
    baseline: (i) => bare.read(scattered(i, notes)),
  });
  const first = await race({ rounds: 0.6 * count, warmUp: 0.4 * count }, among(count));
  const again = await race({ rounds: 2 * count }, among(count / 10));

  const db = new DatabaseSync(join(path, "memory.db"));
  db.exec(`UPDATE memlineage_entries SET content = replace(content, '"text":"', '"text":"!') WHERE idx = 1`);
  assert.deepEqual([await store.get(...addressOf(0)), problems], [null, ["ALTERED"]]);
  await memory.close();
  return [
    { work: "Verified read, first time (the paper: 82 µs)", ...first, atMost: 1.5 },
    { work: "Verified read, again", ...again, atMost: 0.3 },
  ];
}
