// A note of 500 bytes of made-up words, against one signature and one bare row. "Synced" is SQLite's WAL with
// `synchronous = FULL` on both sides. We do not know that the paper's write waits for a disk, so its time stands beside
// our write in memory. Beyond the baseline, a write signs a checkpoint, is screened and pinned, and changes ten
// B-trees.
import { LineageMemory } from "../index.js";
import { Bare } from "./bare.js";
import { addressOf, prose } from "./data.js";
import { newFolder, race, sized, speedUp, type Result } from "./measure.js";

const WRITERS = 64;

export default async function writes(): Promise<Result[]> {
  const rounds = sized(4000);
  const texts = Array.from({ length: 12 * rounds }, (_, i) => prose(i));
  const pair = (durable: boolean): Record<"ours" | "baseline", (i: number) => unknown> => {
    const [memory, bare] = [new LineageMemory(durable ? { path: newFolder() } : {}), new Bare(durable)];
    const store = memory.for({ configurable: {} });
    return {
      ours: (i) => store.put(...addressOf(i), { text: texts[i % texts.length] }),
      baseline: (i) => bare.write(i, texts[i % texts.length]!),
    };
  };
  const results: Result[] = [
    { work: "Write of 500 bytes, synced to disk", ...(await race({ rounds }, pair(true))), atMost: 3 },
    { work: "The same, in memory (the paper: 214 µs)", ...(await race({ rounds }, pair(false))), atMost: 4 },
  ];
  const { ours, baseline } = pair(true);
  const each = (round: number): number[] => Array.from({ length: WRITERS }, (_, i) => round * WRITERS + i);
  const together = await race(
    { rounds: sized(400), block: 5 },
    { ours: (round) => Promise.all(each(round).map(ours)), baseline: (round) => each(round).forEach(baseline) },
  );
  const figure = speedUp(together.ours.mean, together.baseline.mean);
  return [
    ...results,
    { work: `${WRITERS} synced writes at once, against one at a time`, ...together, figure, atLeast: 1 },
  ];
}
