// Keeps each tenant's sketch in step with the database, which other processes write too.
import { setImmediate as nextTurn } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import type { ItemQuery } from "../../port.js";
import { encodeNamespace, under, type Query } from "../../sql.js";
import { Sketch, type Shortlist, type VectorRow } from "./sketch.js";

/** Up to this many items, comparing with each is as quick. */
const FEW = 2000;
const MAX_NEAREST = 1000;
const MAX_BYTES = 128 * 2 ** 20;
const PAGE = 500;
/** A process that searches once should not pay for the whole sketch. Searches are exact until it is complete. */
const PAGES_PER_SEARCH = 40;

/** The stored vectors. Within a tenant, a vector that is committed later has a higher id. */
export interface VectorSource {
  /** In the order of their ids. */
  after(tenant: string, dims: number, id: number, limit: number): Promise<VectorRow[]>;
  /** How many of these are still there. */
  count(ids: readonly number[]): Promise<number>;
  /** All of them, in order. */
  ids(tenant: string): Promise<number[]>;
}

interface Kept {
  readonly sketch: Sketch;
  /** Its size when deleted vectors were last taken out. */
  swept: number;
}

export class Sketches {
  readonly #kept = new LRUCache<string, Kept>({ maxSize: MAX_BYTES });

  constructor(
    private readonly query: Query,
    private readonly source: VectorSource,
  ) {}

  /** What may be nearest, or undefined if all should be compared. */
  async shortlist(tenant: string, vector: readonly number[], query: ItemQuery): Promise<Shortlist | undefined> {
    const k = query.offset + query.limit;
    const [within, bounds] = under(query.prefixes);
    const many = `SELECT 1 FROM memlineage_items i WHERE i.tenant = ? AND ${within} LIMIT 1 OFFSET ${FEW}`;
    if (k > MAX_NEAREST || (await this.query(many, [tenant, ...bounds])).length === 0) return undefined;
    const kept = await this.#caughtUp(tenant, vector.length);
    if (!kept) return undefined;
    const find = (): Shortlist => kept.sketch.shortlist(vector, query.prefixes.map(encodeNamespace), k);
    // Deleted vectors matter when they may have become half of the sketch, and when they set the bar.
    if (kept.sketch.count <= 2 * kept.swept) {
      const found = find();
      if ((await this.source.count(found.leaders)) === found.leaders.length) return found;
    }
    const { lastId } = kept.sketch;
    kept.sketch.keepOnly(await this.source.ids(tenant), lastId);
    kept.swept = kept.sketch.count;
    await nextTurn();
    return find();
  }

  clear(): void {
    this.#kept.clear();
  }

  async #caughtUp(tenant: string, dims: number): Promise<Kept | undefined> {
    const key = `${dims} ${tenant}`;
    for (let page = 0; page < PAGES_PER_SEARCH; page++) {
      const known = this.#kept.get(key);
      const rows = await this.source.after(tenant, dims, known?.sketch.lastId ?? 0, PAGE);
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
}
