// Words the results, and keeps `docs/benchmark.md`, which has a section for each suite.
import { readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { table } from "../eval/report.js";
import type { Figure, Result, Timing } from "./measure.js";

const PAGE = "docs/benchmark.md";

/** Each suite, with the title of its section. */
export const SUITES: Record<string, string> = {
  writes: "Writes",
  reads: "Reads",
  gate: "The gate",
  limits: "Limits",
  turn: "An agent's turn",
  calls: "Many calls in one run",
  growth: "Long chats and large results",
  year: "A year's disk use",
  stalls: "The event loop",
  postgres: "PostgreSQL",
  scale: "A million notes",
  semantic: "Search by meaning on SQLite",
  pgvector: "Search by meaning on PostgreSQL",
  verify: "Verifying a store",
  thread: "A long thread",
  chain: "A long chain of notes",
  runs: "Many runs in one process",
  chats: "Many chats in one process",
};

const rounded = (value: number): string =>
  value >= 100 ? Math.round(value).toLocaleString("en") : value.toPrecision(3);
const time = (ms: number): string => (ms < 1 ? `${rounded(1000 * ms)} µs` : `${rounded(ms)} ms`);
const times = (timing?: Timing): string => (timing ? `${time(timing.median)} (${time(timing.p99)})` : "");

function figureOf({ figure, ours, baseline }: Result): Figure | undefined {
  return figure ?? (ours && baseline && { value: ours.median / baseline.median, unit: "× slower" });
}

/** A ratio below 1 is turned round, so that no row says "0.4× faster". */
function worded({ value, unit }: Figure): string {
  const opposite = { "× slower": "× faster", "× faster": "× slower" }[unit];
  return opposite && value < 1 ? rounded(1 / value) + opposite : rounded(value) + unit;
}

function toRow(result: Result): string[] {
  const figure = figureOf(result);
  return [result.work, times(result.ours), times(result.baseline), figure ? worded(figure) : ""];
}

/** For whoever runs the benchmark. It also says how the figure stands to the bound that the suite aims for. */
export function toLine(result: Result): string {
  const { atMost, atLeast } = result;
  const value = figureOf(result)?.value ?? NaN;
  const bound = atMost ? `≤ ${atMost}` : atLeast && `≥ ${atLeast}`;
  const isMet = value <= (atMost ?? Infinity) && value >= (atLeast ?? 0);
  const verdict = bound && `${rounded(value)} ${bound}: ${isMet ? "met" : "missed"}`;
  return [...toRow(result), verdict].filter(Boolean).join(" · ");
}

/** Replaces one suite's section, and keeps the others. */
export function save(suite: string, results: readonly Result[]): void {
  const rows = [["Work", "Ours: median (p99)", "Baseline: median (p99)", "Result"], ...results.map(toRow)];
  const used = rows[0]!.map((_, column) => rows.slice(1).some((row) => row[column]));
  const section = `${SUITES[suite]}\n\n${table(rows.map((row) => row.filter((_, column) => used[column])))}\n`;
  const saved = readFileSync(PAGE, "utf8").split("\n## ").slice(1);
  const sections = Object.values(SUITES).flatMap((title) =>
    title === SUITES[suite] ? section : saved.filter((text) => text.startsWith(`${title}\n`)),
  );
  const machine = `${availableParallelism()} logical cores of ${cpus()[0]?.model}, with Node ${process.versions.node}`;
  const opening = `Each table is from one run, on ${machine}.\n[The evaluation](evaluation.md#the-benchmark) gives the method and each baseline.`;
  writeFileSync(PAGE, [`# Benchmark results\n\n${opening}\n`, ...sections].join("\n## "));
}
