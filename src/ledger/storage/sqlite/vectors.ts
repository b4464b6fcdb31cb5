// Search by meaning on SQLite, which has no vector type. Vectors are compared here, a page at a time.
import { setImmediate as nextTurn } from "node:timers/promises";
import { chunks, hex } from "../../../bytes.js";
import { NO_COSINE } from "../../../values/text/vectors.js";
import { under, type Dialect, type Query, type RankedSql, type Statement } from "../sql.js";
import { unit } from "./sketch/quantiser.js";
import type { VectorSource } from "./sketch/sketches.js";

const PAGE = 500;
const OF_SIZE = "typeof(v.vector) = 'blob' AND length(v.vector) = ?";

export const packed = (vector: readonly number[]): Uint8Array => Buffer.from(Float32Array.from(vector).buffer);

function unpacked(value: unknown): Float32Array {
  const bytes = value as Uint8Array;
  return new Float32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
}

/** `query` has length 1. A vector of zeros, or one that was edited into no numbers, scores 0. */
function cosineTo(query: Float32Array, vector: Float32Array): number {
  let dot = 0;
  let squares = 0;
  for (let i = 0; i < vector.length; i++) {
    dot += query[i]! * vector[i]!;
    squares += vector[i]! * vector[i]!;
  }
  return dot / Math.sqrt(squares) || 0;
}

/** Ranks the best `count` of these items by their closest vectors. Those with none come last. */
export async function rankExactly(
  query: Query,
  items: readonly number[],
  vector: readonly number[],
  count: number,
): Promise<RankedSql> {
  const select = `SELECT v.item, v.vector FROM json_each(?) j CROSS JOIN memlineage_vectors v ON v.item = j.value
    WHERE ${OF_SIZE}`;
  const direction = unit(vector);
  let best: [item: number, score: number | null][] = [];
  for (const [page, some] of chunks(items, PAGE).entries()) {
    if (page > 0) await nextTurn();
    const scores = new Map<unknown, number>();
    for (const [item, stored] of await query(select, [JSON.stringify(some), 4 * vector.length])) {
      scores.set(item, Math.max(scores.get(item) ?? -Infinity, cosineTo(direction, unpacked(stored))));
    }
    for (const item of some) best.push([item, scores.get(item) ?? null]);
    // The sort keeps the order of equals.
    if (best.length > 2 * count) best = best.sort((a, b) => (b[1] ?? NO_COSINE) - (a[1] ?? NO_COSINE)).slice(0, count);
  }
  return {
    score: "listed.value ->> 1",
    from: "json_each(?) listed CROSS JOIN memlineage_items i ON i.item = listed.value ->> 0",
    where: "1 = 1",
    order: "score DESC NULLS LAST, ns, born",
    params: [JSON.stringify(best)],
  };
}

export const byVector: Dialect["byVector"] = async (query, tenant, { vector, among }, { prefixes, offset, limit }) => {
  const [within, bounds]: Statement = among
    ? ["i.slot IN (SELECT unhex(value) FROM json_each(?))", [JSON.stringify(among.map(hex))]]
    : under(prefixes);
  const all = `SELECT json_group_array(item) FROM (
    SELECT item FROM memlineage_items i WHERE i.tenant = ? AND ${within} ${among ? "" : "ORDER BY ns, born"})`;
  const items = JSON.parse(String((await query(all, [tenant, ...bounds]))[0]![0])) as number[];
  return rankExactly(query, items, vector, offset + limit);
};

export function vectorsIn(query: Query): VectorSource {
  return {
    async after(tenant, dims, id, limit) {
      const rows = await query(
        `SELECT v.id, i.item, i.ns, v.vector FROM memlineage_vectors v CROSS JOIN memlineage_items i ON i.item = v.item
          WHERE v.tenant = ? AND v.id > ? AND ${OF_SIZE} ORDER BY v.id LIMIT ?`,
        [tenant, id, 4 * dims, limit],
      );
      return rows.map(([id, item, namespace, stored]) => ({
        id: Number(id),
        item: Number(item),
        namespace: String(namespace),
        vector: unpacked(stored),
      }));
    },
    async count(ids) {
      const select = "SELECT count(*) FROM json_each(?) j CROSS JOIN memlineage_vectors v ON v.id = j.value";
      return Number((await query(select, [JSON.stringify(ids)]))[0]![0]);
    },
    async ids(tenant) {
      const select =
        "SELECT json_group_array(id) FROM (SELECT id FROM memlineage_vectors WHERE tenant = ? ORDER BY id)";
      return JSON.parse(String((await query(select, [tenant]))[0]![0])) as number[];
    },
  };
}
