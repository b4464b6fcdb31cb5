// Keeps each tenant's sketch in step with the file, which other processes write too.
import { setImmediate as nextTurn } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { ItemQuery } from "../port.js";
import { encodeNamespace, under, type Query } from "../sql.js";
import { Sketch, type VectorRow } from "./sketch.js";

/** Up to this many items, comparing with each is as quick. */
const FEW = 2000;
const MAX_NEAREST = 1000;
const MAX_BYTES = 128 * 2 ** 20;
const PAGE = 500;
/** A process that searches once should not pay for the whole sketch. Searches are exact until it is complete. */
const PAGES_PER_SEARCH = 40;

export class Sketches {
  readonly #kept = new LRUCache<string, { sketch: Sketch; swept: number }>({ maxSize: MAX_BYTES });

  constructor(private readonly query: Query) {}

  /** The items that may be nearest, or undefined if all should be compared. */
  async shortlist(tenant: string, vector: readonly number[], query: ItemQuery): Promise<number[] | undefined> {
    const [k, [within, bounds]] = [query.offset + query.limit, under(query.prefixes)];
    const many = `SELECT 1 FROM memlineage_items i WHERE i.tenant = ? AND ${within} LIMIT 1 OFFSET ${FEW}`;
    if (k > MAX_NEAREST || (await this.query(many, [tenant, ...bounds], true)).length === 0) return undefined;
    const kept = await this.#caughtUp(tenant, vector.length);
    if (!kept) return undefined;
    const find = (): ReturnType<Sketch["shortlist"]> =>
      kept.sketch.shortlist(vector, query.prefixes.map(encodeNamespace), k);
    const { items, leaders } = find();
    // Deleted vectors matter when they set the bar, and when they may have become half of the sketch.
    const gone =
      "SELECT 1 FROM json_each(?) j WHERE NOT EXISTS (SELECT 1 FROM memlineage_vectors v WHERE v.id = j.value)";
    if (kept.sketch.count <= 2 * kept.swept && !(await this.query(gone, [JSON.stringify(leaders)])).length)
      return items;
    const standing =
      "SELECT json_group_array(id) FROM (SELECT id FROM memlineage_vectors WHERE tenant = ? ORDER BY id)";
    const { lastId } = kept.sketch;
    kept.sketch.keepOnly(JSON.parse(String((await this.query(standing, [tenant]))[0]![0])) as number[], lastId);
    kept.swept = kept.sketch.count;
    return find().items;
  }

  clear(): void {
    this.#kept.clear();
  }

  async #caughtUp(tenant: string, dims: number): Promise<{ sketch: Sketch; swept: number } | undefined> {
    const key = `${dims} ${tenant}`;
    for (let page = 0; page < PAGES_PER_SEARCH; page++) {
      const known = this.#kept.get(key);
      const rows = await this.#after(tenant, dims, known?.sketch.lastId ?? 0);
      if (rows.length === 0) return known;
      const kept = known ?? { sketch: new Sketch(rows), swept: 0 };
      for (const row of rows) kept.sketch.add(row);
      // The cache takes a new size only with a new value. One sketch may fill it, and is still kept.
      this.#kept.delete(key);
      this.#kept.set(key, kept, { size: Math.min(kept.sketch.bytes, MAX_BYTES) });
      if (rows.length < PAGE) return kept;
      await nextTurn();
    }
    return undefined;
  }

  async #after(tenant: string, dims: number, id: number): Promise<VectorRow[]> {
    const rows = await this.query(
      `SELECT v.id, i.item, CAST(i.ns AS BLOB), v.vector FROM memlineage_vectors v CROSS JOIN memlineage_items i ON i.item = v.item
        WHERE v.tenant = ? AND v.id > ? AND typeof(v.vector) = 'blob' AND length(v.vector) = ? ORDER BY v.id LIMIT ${PAGE}`,
      [tenant, id, 4 * dims],
    );
    return rows.map(([id, item, namespace, packed]) => ({
      id: Number(id),
      item: Number(item),
      namespace: String(namespace),
      vector: new Float32Array(new Uint8Array(packed as Uint8Array).buffer),
    }));
  }
}
