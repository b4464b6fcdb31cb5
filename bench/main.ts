// Usage: npm run bench -- [suite ...] [--quick] [--write]
import { fork } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { table } from "../eval/report.js";
import type { Result, Timing } from "./measure.js";

const SUITES = [
  "writes",
  "reads",
  "gate",
  "turn",
  "calls",
  "growth",
  "year",
  "stalls",
  "postgres",
  "scale",
  "semantic",
  "pgvector",
  "verify",
  "thread",
  "chain",
  "runs",
];
const flags = process.argv.slice(2).filter((word) => word.startsWith("--"));
const named = process.argv.slice(2).filter((word) => !flags.includes(word));

/** Each suite has a process of its own, so that none inherits another's heap. */
async function run(suite: string): Promise<Result[]> {
  const child = fork(process.argv[1]!, [suite, ...flags], { execArgv: [...process.execArgv, "--expose-gc"] });
  let results: Result[] | undefined;
  child.on("message", (message) => (results = message as Result[]));
  await once(child, "close");
  if (!results) throw new Error(`The suite ${suite} failed.`);
  for (const result of results) console.error(toRow(result).filter(Boolean).join(" · "));
  return results;
}

const rounded = (value: number): string =>
  value >= 100 ? Math.round(value).toLocaleString("en") : value.toPrecision(3);
const time = (ms: number): string => (ms < 1 ? `${rounded(1000 * ms)} µs` : `${rounded(ms)} ms`);
const times = (timing?: Timing): string => (timing ? `${time(timing.median)} (${time(timing.p99)})` : "");

function toRow({ work, ours, baseline, figure, atMost, atLeast }: Result): string[] {
  figure ??= ours && baseline && { value: ours.median / baseline.median, unit: "×" };
  const met = figure && figure.value <= (atMost ?? Infinity) && figure.value >= (atLeast ?? 0);
  const target = atMost ? `≤ ${atMost}` : atLeast ? `≥ ${atLeast}` : "";
  const result = figure ? rounded(figure.value) + figure.unit : "";
  return [work, times(ours), times(baseline), result, target && `${target}: ${met ? "met" : "missed"}`];
}

if (process.send) {
  const suite = (await import(`./${named[0]}.js`)) as { default: () => Promise<Result[]> };
  process.send(await suite.default(), () => process.exit());
} else if (named.some((name) => !SUITES.includes(name)) || flags.some((flag) => !/^--(quick|write)$/.test(flag))) {
  console.error(`Usage: npm run bench -- [${SUITES.join(" ")}] [--quick] [--write]`);
  process.exitCode = 2;
} else if (flags.includes("--write") && flags.includes("--quick")) {
  console.error("The figures of --quick mean nothing, so --write does not save them.");
  process.exitCode = 2;
} else {
  const rows = [["Work", "Ours: median (p99)", "Baseline: median (p99)", "Result", "Target"]];
  for (const suite of named.length ? named : SUITES) rows.push(...(await run(suite)).map(toRow));
  const machine = `One run on ${availableParallelism()} logical cores of ${cpus()[0]?.model}, Node ${process.versions.node}.`;
  const skipped = named.length ? SUITES.filter((suite) => !named.includes(suite)) : [];
  const partial = skipped.length ? ` It left out the suites ${skipped.join(", ")}.` : "";
  const text = `# Benchmark results\n\n${machine}${partial} See [the method](performance.md).\n\n${table(rows)}\n`;
  console.log(text);
  if (flags.includes("--write")) writeFileSync("docs/benchmark.md", text);
}
