// Times pieces of work side by side, so that the machine's moods fall on all alike.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";

/** In milliseconds. */
export interface Timing {
  readonly median: number;
  readonly p99: number;
  readonly mean: number;
}

export interface Figure {
  readonly value: number;
  readonly unit: string;
}

/** One line of the results. Its figure is `ours` over `baseline`, by medians, unless it states another. */
export interface Result {
  readonly work: string;
  readonly ours?: Timing;
  readonly baseline?: Timing;
  readonly figure?: Figure;
  readonly atMost?: number;
  readonly atLeast?: number;
}

export type Work = (round: number) => unknown;

/** `--quick` shrinks every size. It shows that the benchmark runs, and its figures mean nothing. */
export function sized(full: number, quick = Math.ceil(full / 100)): number {
  return process.argv.includes("--quick") ? quick : full;
}

export function summarise(times: readonly number[]): Timing {
  const sorted = times.toSorted((a, b) => a - b);
  const at = (share: number): number => sorted[Math.ceil(share * sorted.length) - 1]!;
  return { median: at(0.5), p99: at(0.99), mean: times.reduce((sum, time) => sum + time) / times.length };
}

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  const result = work();
  if (result instanceof Promise) await result;
  return performance.now() - start;
}

/** They take turns in blocks. `warmUp` rounds come first, and are not counted. */
export async function race<Name extends string>(
  { rounds, warmUp = Math.ceil(rounds / 4), block = 50 }: { rounds: number; warmUp?: number; block?: number },
  works: Record<Name, Work>,
): Promise<Record<Name, Timing>> {
  const runners = Object.entries<Work>(works).map(([name, work]) => ({ name, work, times: [] as number[] }));
  for (let from = 0; from < warmUp + rounds; from += block) {
    for (const { work, times } of runners) {
      for (let i = from; i < Math.min(from + block, warmUp + rounds); i++) times.push(await timed(() => work(i)));
      await nextTurn();
    }
  }
  const timings = runners.map(({ name, times }) => [name, summarise(times.slice(warmUp))]);
  return Object.fromEntries(timings) as Record<Name, Timing>;
}

export function speedUp(ours: number, baseline: number): Result["figure"] {
  return { value: baseline / ours, unit: "× faster" };
}

export function newFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "memlineage-bench-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
