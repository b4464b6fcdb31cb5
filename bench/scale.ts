// A store of a million entries, against one of 10,000.
import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { join } from "node:path";
import { LineageMemory } from "../index.js";
import { addressOf, prose, rareWord, scattered } from "./data.js";
import { filledFolder } from "./filled.js";
import { race, sized, type Result, type Work } from "./measure.js";

const DEFAULT = { configurable: {} };
const resident = (): Result["figure"] => ({ value: process.resourceUsage().maxRSS / 1024, unit: " MB" });

export default async function scale(): Promise<Result[]> {
  const stores = [sized(1_000_000), sized(10_000, 1000)].map((count) => ({ count, path: filledFolder(count) }));
  const bytes = statSync(join(stores[0]!.path, "memory.db")).size / stores[0]!.count;
  const results: Result[] = [{ work: "Resident: Node, LangChain and memlineage, idle", figure: resident() }];
  const compare = async (work: string, rounds: number, [ours, baseline]: Work[], atMost?: number): Promise<void> => {
    const timings = await race(
      { rounds: sized(rounds), block: Math.min(50, rounds / 10) },
      { ours: ours!, baseline: baseline! },
    );
    results.push({ work: `At 1,000,000 against 10,000: ${work}`, ...timings, atMost });
  };
  const opening = stores.map(({ path }) => async (i: number) => {
    const memory = new LineageMemory({ path, auditReads: false });
    assert(await memory.for(DEFAULT).get(...addressOf(i)));
    await memory.close();
  });
  await compare("open, read, close", 40, opening, 1.5);

  const opened = stores.map(({ path, count }) => {
    const memory = new LineageMemory({ path });
    return { count, memory, store: memory.for(DEFAULT), ids: [] as string[] };
  });
  const each = (work: (at: (typeof opened)[number], i: number) => Promise<unknown>): Work[] =>
    opened.map((at) => (i) => work(at, i));
  const read = each(async ({ store, count, ids }, i) => {
    ids.push((await store.get(...addressOf(scattered(i, count))))!.provenance.id);
  });
  await compare("first read", 2000, read, 1.5);
  await compare(
    "proof",
    2000,
    each(async ({ memory, ids }, i) => assert(await memory.audit.prove(ids[i]!))),
    1.5,
  );
  const write = each(({ store, count }, i) => store.put(...addressOf(count + i), { text: prose(count + i) }));
  await compare("write", 2000, write, 1.5);
  results.push({ work: "Resident: peak through those four, with both stores open", figure: resident(), atMost: 200 });
  await compare(
    "listing a user's notes",
    400,
    each(({ store }, i) => store.search(addressOf(i)[0])),
  );
  const byWord = each(({ store }, i) => store.search(addressOf(i)[0], { query: rareWord(i) }));
  // At a million each search finds ten notes that are read for the first time. At 10,000 it finds hardly any, and the
  // page is filled with notes that the listing has verified. The second round shows the search without that difference.
  await compare("searching them by a word", 100, byWord, 2);
  await compare("the same searches again", 100, byWord, 2);
  assert((await opened[0]!.memory.verify()).ok);
  return [
    ...results,
    { work: "Resident: peak with the searches, and a `verify` of the million", figure: resident(), atMost: 200 },
    { work: "Stored for each note of 500 bytes", figure: { value: bytes, unit: " bytes" }, atMost: 1300 },
  ];
}
