// Fills a store in another process, so that the one that measures starts with no cache and a small heap.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { LineageMemory } from "../index.js";
import { fill } from "./data.js";
import { newFolder } from "./measure.js";

const script = fileURLToPath(import.meta.url);

function fillIn(path: string, count: number): string {
  execFileSync(process.execPath, [script, path, String(count)], { stdio: "inherit" });
  return path;
}

/** With $BENCH_STORES, each store is filled once, kept in that folder, and copied for each run. */
export function filledFolder(count: number): string {
  if (!process.env.BENCH_STORES) return fillIn(newFolder(), count);
  const [kept, copy] = [join(process.env.BENCH_STORES, String(count)), newFolder()];
  rmSync(`${kept}.unfinished`, { recursive: true, force: true });
  if (!existsSync(kept)) renameSync(fillIn(`${kept}.unfinished`, count), kept);
  cpSync(kept, copy, { recursive: true });
  return copy;
}

if (process.argv[1] === script) {
  // Screening finds nothing in these notes, so the same rows are stored without it.
  const memory = new LineageMemory({ path: process.argv[2], screen: false });
  await fill(memory.for({ configurable: {} }), 0, Number(process.argv[3]));
  await memory.close();
}
