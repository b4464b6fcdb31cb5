// One tenant's vectors in brief, which tell the few that may be nearest to a query from the many that cannot be.
// sqlite-vec was tried in its place. On 100,000 embeddings its floats and int8 were slower, and its bits were either
// slower or missed more.
import { Quantiser, unit } from "./quantiser.js";

/** An item is passed over only if its estimate falls short by this many standard errors. */
const MARGIN = 3.5;

export interface VectorRow {
  readonly id: number;
  readonly item: number;
  /** Encoded. */
  readonly namespace: string;
  readonly vector: Float32Array;
}

export interface Shortlist {
  /** The items that may be among the nearest. */
  readonly items: number[];
  /** The ids of the vectors that set the bar for them. */
  readonly leaders: number[];
}

// The numbers that are kept for each vector, beside its code.
const [ID, ITEM, NAMESPACE, OFFSET, SCALE, ERROR, FIELDS] = [0, 1, 2, 3, 4, 5, 6] as const;

export class Sketch {
  count = 0;
  /** Ids only rise, so all that is new lies after this one. */
  lastId = 0;
  readonly #quantiser: Quantiser;
  readonly #namespaces = new Map<string, number>();
  #codes = new Uint8Array();
  #fields = new Float64Array();

  constructor(sample: readonly VectorRow[]) {
    this.#quantiser = new Quantiser(sample.map(({ vector }) => unit(vector)));
  }

  get bytes(): number {
    return this.#codes.byteLength + this.#fields.byteLength + 100 * this.#namespaces.size;
  }

  add({ id, item, namespace, vector }: VectorRow): void {
    if (id <= this.lastId) return;
    if (this.#fields.length === FIELDS * this.count) this.#grow(Math.ceil(1.5 * this.count) + 1000);
    if (!this.#namespaces.has(namespace)) this.#namespaces.set(namespace, this.#namespaces.size);
    const { offset, scale, error } = this.#quantiser.encode(unit(vector), this.#codeAt(this.count));
    this.#fields.set([id, item, this.#namespaces.get(namespace)!, offset, scale, error], FIELDS * this.count++);
    this.lastId = id;
  }

  /** `ids` are in order, and were read when the sketch ended at `upTo`. */
  keepOnly(ids: readonly number[], upTo: number): void {
    let [kept, next] = [0, 0];
    for (let row = 0; row < this.count; row++) {
      const id = this.#fields[FIELDS * row + ID]!;
      while (ids[next]! < id) next++;
      if (ids[next] !== id && id <= upTo) continue;
      this.#codeAt(kept).set(this.#codeAt(row));
      this.#fields.copyWithin(FIELDS * kept++, FIELDS * row, FIELDS * (row + 1));
    }
    this.count = kept;
  }

  /** For the nearest `k` items. */
  shortlist(query: readonly number[], prefixes: readonly string[], k: number): Shortlist {
    const wanted = Uint8Array.from(this.#namespaces.keys(), (name) => Number(prefixes.some((p) => name.startsWith(p))));
    const { table, spread } = this.#quantiser.tableFor(unit(query));
    const [codes, fields, bytes] = [this.#codes, this.#fields, this.#quantiser.bytes];
    const leaders: { id: number; item: number; estimate: number }[] = [];
    const close: { item: number; atBest: number }[] = [];
    let bar = -Infinity;
    for (let row = 0; row < this.count; row++) {
      const at = FIELDS * row;
      if (!wanted[fields[at + NAMESPACE]!]) continue;
      const estimate = fields[at + OFFSET]! + fields[at + SCALE]! * sumOver(table, codes, bytes * row, bytes);
      const atBest = estimate + MARGIN * spread * fields[at + ERROR]!;
      if (atBest < bar) continue;
      const item = fields[at + ITEM]!;
      close.push({ item, atBest });
      // An item with several vectors leads once.
      if (estimate <= bar || leaders.some((leader) => leader.item === item)) continue;
      leaders.splice(leaders.findLastIndex((leader) => leader.estimate > estimate) + 1, 0, {
        id: fields[at + ID]!,
        item,
        estimate,
      });
      if (leaders.length > k) leaders.pop();
      bar = leaders[k - 1]?.estimate ?? bar;
    }
    const kept = close.filter(({ atBest }) => atBest >= bar);
    const items = [...new Set(kept.map(({ item }) => item))];
    return { items, leaders: leaders.map(({ id }) => id) };
  }

  #codeAt(row: number): Uint8Array {
    return this.#codes.subarray(row * this.#quantiser.bytes, (row + 1) * this.#quantiser.bytes);
  }

  #grow(rows: number): void {
    const [codes, fields] = [this.#codes, this.#fields];
    (this.#codes = new Uint8Array(rows * this.#quantiser.bytes)).set(codes);
    (this.#fields = new Float64Array(rows * FIELDS)).set(fields);
  }
}

/** Four sums, so that the processor need not wait for one addition to start the next. */
function sumOver(table: Float32Array, codes: Uint8Array, start: number, bytes: number): number {
  let a = 0;
  let b = 0;
  let c = 0;
  let d = 0;
  for (let i = start, at = 0; i < start + bytes; i += 4, at += 1024) {
    a += table[at + codes[i]!]!;
    b += table[at + 256 + codes[i + 1]!]!;
    c += table[at + 512 + codes[i + 2]!]!;
    d += table[at + 768 + codes[i + 3]!]!;
  }
  return a + b + c + d;
}
