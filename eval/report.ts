// Prints tables, and keeps result files.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";

export type Cell = string | number;

export function table(rows: readonly (readonly Cell[])[]): string {
  const widths = rows[0]!.map((_, column) => Math.max(...rows.map((row) => String(row[column]).length)));
  const line = (cells: readonly Cell[]): string =>
    `| ${cells.map((cell, i) => String(cell).padEnd(widths[i]!)).join(" | ")} |`;
  return [line(rows[0]!), line(widths.map((width) => "-".repeat(width))), ...rows.slice(1).map(line)].join("\n");
}

export function share(part: number, whole: number): string {
  return whole === 0 ? "none" : `${part} of ${whole} (${((100 * part) / whole).toFixed(1)}%)`;
}

/** Prints a result. With `--write` it is saved under `eval/results`; with `--check` it must equal what is there. */
export function publish(name: string, text: string): void {
  const folder = new URL("results/", import.meta.url);
  const file = new URL(`${name}.md`, folder);
  console.log(`${text}\n`);
  if (process.argv.includes("--write")) {
    mkdirSync(folder, { recursive: true });
    writeFileSync(file, `${text}\n`);
  } else if (process.argv.includes("--check") && readFileSync(file, "utf8") !== `${text}\n`) {
    console.error(`eval/results/${name}.md differs from this run. If the change is meant, run again with --write.`);
    process.exitCode = 1;
  }
}
