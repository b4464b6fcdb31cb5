// Search by meaning on PostgreSQL, against the store's own exact scan, which is also the truth for recall.
import pg from "pg";
import { LineageMemory } from "../index.js";
import { openLog } from "../src/ledger/open.js";
import { searchMemories } from "../src/session/memories/read.js";
import { gaussian } from "./data.js";
import { newFolder, race, sized, speedUp, timed, type Result } from "./measure.js";
import { DIMS, fillEmbedded, index } from "./semantic.js";
import { onNewDatabase } from "./server.js";

export default function pgvector(): Promise<Result[]> {
  return onNewDatabase("Semantic search on PostgreSQL", measure);
}

async function measure(url: string): Promise<Result[]> {
  const [count, path] = [sized(100_000, 5000), newFolder()];
  const memory = new LineageMemory({ url, path, index });
  const ours = memory.for({ configurable: { tenant_id: "ours" } });
  // The other tenant holds the vectors of the queries themselves, so a leak would show in the recall.
  await Promise.all([
    fillEmbedded(ours, 0, count),
    fillEmbedded(memory.for({ configurable: { tenant_id: "other" } }), count, 1.05 * count),
  ]);
  const client = new pg.Client(url);
  await client.connect();
  await client.query("VACUUM ANALYZE").finally(() => client.end());

  const log = await openLog({ folder: path, postgres: url, dims: DIMS, readOnly: true }, console.error);
  const [found, exact] = [[] as string[][], [] as string[][]];
  const search = async (i: number): Promise<void> => {
    found[i] = (await ours.search(["notes"], { query: String(count + i), limit: 10 })).map(({ key }) => key);
  };
  const scan = async (i: number): Promise<void> => {
    const rankings = [{ by: "vector", vector: gaussian(count + i, DIMS) } as const];
    const all = await searchMemories(log, "ours", { prefixes: [["notes"]], rankings, offset: 0, limit: 10 });
    exact[i] = all.map(({ content }) => content.key);
  };
  const early: number[] = [];
  for (let i = 0; i < 8; i++) early.push(await timed(() => search(0)));
  const timings = await race({ rounds: sized(20, 4), block: 5 }, { ours: search, baseline: scan });
  await Promise.all([memory.close(), log.close()]);
  const hits = exact.flatMap((keys, i) => keys.filter((key) => found[i]!.includes(key)));
  const figure = speedUp(timings.ours.median, timings.baseline.median);
  return [
    { work: "Semantic search on PostgreSQL, 100,000 of 384 dimensions", ...timings, figure, atLeast: 10 },
    { work: "Its recall@10", figure: { value: hits.length / exact.flat().length, unit: "" }, atLeast: 0.95 },
    { work: "Its slowest while a process builds its sketch", figure: { value: Math.max(...early), unit: " ms" } },
  ];
}
