// Fills a store in another process, so that the one that measures starts with no cache and a small heap.
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { LineageMemory } from "../index.js";
import { fill } from "./data.js";
import { newFolder } from "./measure.js";

const script = fileURLToPath(import.meta.url);

export function filledFolder(count: number): string {
  const path = newFolder();
  execFileSync(process.execPath, [script, path, String(count)], { stdio: "inherit" });
  return path;
}

if (process.argv[1] === script) {
  const memory = new LineageMemory({ path: process.argv[2] });
  await fill(memory.for({ configurable: {} }), 0, Number(process.argv[3]));
  await memory.close();
}
