// The points on which PostgreSQL's reads differ from SQLite's.
import { STORE_FORMAT } from "../port.js";
import type { Dialect, WordIndex } from "../sql.js";
import { wordDigest } from "../word-digest.js";
import { byVector } from "./vectors.js";

const WORDS: WordIndex = {
  byTerms: async (_query, _tenant, { terms, stems = [] }) => ({
    score: "ts_rank(i.terms, q, 1)",
    from: "memlineage_items i, CAST(? AS tsquery) q",
    where: "i.terms @@ q",
    order: "score DESC, idx DESC",
    params: [[...terms, ...stems.map((stem) => `${stem}:*`)].join(" | ")],
  }),
  check: async () => ({
    columns: "array_to_string(tsvector_to_array(i.terms), ' ')",
    holds: ([words], { terms }) => wordDigest(String(words).match(/[^ ]+/g) ?? []) === wordDigest(terms),
  }),
};

/** `pgvector` is the extension's schema. */
export function dialectFor(pgvector: string, format: number): Dialect {
  const words = format < STORE_FORMAT ? undefined : WORDS;
  return { columns: (list) => list, blob: "bytea", words, byVector: byVector(pgvector) };
}
