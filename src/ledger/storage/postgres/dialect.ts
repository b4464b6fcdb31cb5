// PostgreSQL's searches.
import type { Dialect } from "../sql.js";
import { wordDigest } from "../word-digest.js";
import { byVector } from "./vectors.js";

/** `pgvector` is the extension's schema. */
export function dialectFor(pgvector: string): Dialect {
  return {
    columns: (list) => list,
    byTerms: async (_query, _tenant, { terms, stems = [] }) => ({
      score: "ts_rank(i.terms, q, 1)",
      from: "memlineage_items i, CAST(? AS tsquery) q",
      where: "i.terms @@ q",
      order: "score DESC, idx DESC",
      params: [[...terms, ...stems.map((stem) => `${stem}:*`)].join(" | ")],
    }),
    byVector: byVector(pgvector),
    indexedWords: async () => ({
      column: "array_to_string(tsvector_to_array(i.terms), ' ')",
      digestOf: (words) => wordDigest(String(words).match(/[^ ]+/g) ?? []),
    }),
  };
}
