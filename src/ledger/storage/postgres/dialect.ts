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

/** The hash of a subtree lies in the row of its last leaf. */
const SIBLINGS = `(SELECT string_agg(substr(t.hashes, 32 * level + 1, 32), '' ORDER BY level)
  FROM generate_series(0, 5) level, LATERAL (SELECT hashes FROM memlineage_tree
    WHERE tenant = i.tenant AND idx = (i.idx # (1 << level)) | ((1 << level) - 1) OFFSET 0) t)`;

/** `pgvector` is the extension's schema. */
export function dialectFor(pgvector: string, format: number): Dialect {
  const words = format < STORE_FORMAT ? undefined : WORDS;
  return { columns: (list) => list, siblings: SIBLINGS, words, byVector: byVector(pgvector) };
}
