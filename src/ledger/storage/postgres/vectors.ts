// Search by meaning on PostgreSQL. A small namespace is compared vector by vector, and a large one through HNSW.
import { hex } from "../../../bytes.js";
import { under, type Dialect, type Query } from "../sql.js";
import { hnswOf, FEW, type Vectors } from "./hnsw.js";

/** Past this many results, all are compared. */
const MAX_NEAREST = 1000;
/** The index is asked for this many vectors for each result, since a memory may have several. */
const VECTORS_PER_RESULT = 4;
const LEAST_VECTORS = 40;
/** How many close vectors the index keeps in view as it walks. pgvector's 40 misses too many. */
const EF_SEARCH = 100;

/** A vector of zeros scores 0. */
function bestScore(pgvector: string): string {
  const distance = `v.vector OPERATOR(${pgvector}.<=>) CAST(? AS ${pgvector}.vector)`;
  return `1 - MIN(COALESCE(NULLIF(${distance}, 'NaN'), 1))`;
}

/** `OFFSET 0` keeps each look-up on its index, whatever the planner believes of the tenant's size. */
const itemAt = (row: string): string =>
  `(SELECT * FROM memlineage_items WHERE tenant = ${row}.tenant AND slot = ${row}.slot OFFSET 0) i`;

/** `pgvector` is the extension's schema. */
export function byVector(pgvector: string): Dialect["byVector"] {
  const listed = `(SELECT CAST(? AS text) AS tenant, unnest(CAST(? AS bytea[])) AS slot) listed, LATERAL ${itemAt("listed")}`;
  return async (_query, tenant, { vector, among }) => ({
    score: `(SELECT ${bestScore(pgvector)} FROM memlineage_vectors v
      WHERE v.tenant = i.tenant AND v.slot = i.slot AND ${pgvector}.vector_dims(v.vector) = ?)`,
    from: among ? listed : "memlineage_items i",
    where: "1 = 1",
    order: "score DESC NULLS LAST, ns, born",
    params: [
      JSON.stringify(vector),
      vector.length,
      ...(among ? [tenant, `{${among.map((slot) => `"\\\\x${hex(slot)}"`).join(",")}}`] : []),
    ],
  });
}

export function byNearest(query: Query, vectors: Vectors): Dialect["byNearest"] {
  const { pgvector } = vectors;
  const hnsw = hnswOf(vectors);
  return async (tenant, vector, { prefixes, offset, limit }) => {
    if (offset + limit > MAX_NEAREST) return undefined;
    // A power of two times the least, which keeps the number of distinct statements small.
    let wanted = LEAST_VECTORS;
    while (wanted < VECTORS_PER_RESULT * (offset + limit)) wanted *= 2;
    const [within, bounds] = under(prefixes);

    // The index holds every tenant's vectors. For a namespace of n in N it visits about wanted × N / n of them, which
    // is fewer than n only past the square root of wanted × N.
    const isWorthIt = `SELECT 1 FROM pg_index JOIN pg_class c ON c.oid = indrelid, LATERAL (
        SELECT 1 FROM memlineage_items i WHERE i.tenant = ? AND ${within} ORDER BY i.ns
        LIMIT 1 OFFSET greatest(${FEW}, sqrt(${wanted} * abs(c.reltuples)))::bigint
      ) many WHERE indexrelid = to_regclass(?) AND indisvalid`;
    if ((await query(isWorthIt, [tenant, ...bounds, hnsw.qualified])).length === 0) return undefined;

    // The first condition runs once, before the scan, and its settings end with the statement. The last is a subquery
    // for each row, which leaves the planner no way to the rows but the index.
    const close = `SELECT v.tenant, v.slot, v.vector FROM memlineage_vectors v
      WHERE (SELECT set_config('hnsw.iterative_scan', 'relaxed_order', true)
        || set_config('hnsw.ef_search', '${EF_SEARCH}', true)) IS NOT NULL
      AND ${hnsw.holds("v.vector")} AND (SELECT i.tenant = ? AND ${within} FROM ${itemAt("v")})
      ORDER BY ${hnsw.key("v.vector")} OPERATOR(${pgvector}.<#>) ${hnsw.key(`CAST(? AS ${pgvector}.vector)`)}
      LIMIT ${wanted}`;
    const best = `SELECT v.tenant, v.slot, ${bestScore(pgvector)} AS score, sum(count(*)) OVER () AS found
      FROM (${close}) v GROUP BY v.tenant, v.slot`;
    const text = JSON.stringify(vector);
    return {
      score: "best.score",
      from: `(${best}) best, LATERAL ${itemAt("best")}`,
      // A scan that gave up among other namespaces' vectors may have missed the nearest. All are then compared.
      where: `best.found = ${wanted}`,
      order: "score DESC, ns, born",
      params: [text, tenant, ...bounds, text],
    };
  };
}
