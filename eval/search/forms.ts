// npm run eval:forms -- <forms.json, from forms.py> [--write | --check]
// Stores each common word of a language as a memory, and searches for those that have other forms.
import { readFileSync } from "node:fs";
import { LineageMemory } from "memlineage";
import { publish, table, type Cell } from "../report.js";

/** One in this many words is searched for. */
const EVERY = 20;

const languages = JSON.parse(readFileSync(process.argv[2]!, "utf8")) as Record<string, string[][]>;
const rows: Cell[][] = [["Language", "Queries", "Other forms found", "Results that are forms", "F1"]];
for (const [language, groups] of Object.entries(languages)) {
  const memory = new LineageMemory({ auditReads: false });
  const words = groups.flatMap((forms) => forms.map((word) => ({ word, forms })));
  for (let from = 0; from < words.length; from += 500) {
    const some = words.slice(from, from + 500);
    await memory.batch(some.map(({ word }) => ({ namespace: ["words"], key: word, value: { word } })));
  }
  const queries = words.filter(({ forms }) => forms.length > 1).filter((_, i) => i % EVERY === 0);
  let [recalls, precisions, f1s] = [0, 0, 0];
  for (const { word, forms } of queries) {
    const found = await memory.search(["words"], { query: word, mode: "text", limit: 1000 });
    const right = found.filter(({ key }) => forms.includes(key)).length;
    const [recall, precision] = [(right - 1) / (forms.length - 1), right / found.length];
    recalls += recall;
    precisions += precision;
    f1s += (2 * recall * precision) / (recall + precision);
  }
  rows.push([language, queries.length, ...[recalls, precisions, f1s].map((sum) => (sum / queries.length).toFixed(2))]);
  await memory.close();
}
publish("search-forms", table(rows));
