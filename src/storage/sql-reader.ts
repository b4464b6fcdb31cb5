// The reads, in SQL that SQLite and PostgreSQL share.
import { chunks } from "../entry/bytes.js";
import { decodeNamespace, encodeNamespace, type Dialect, type Param, type Query, type Row } from "./sql.js";
import type { EntryQuery, EntryRow, HeadRow, Item, ItemQuery, ItemRow, Reader } from "./port.js";

const ENTRY = "e.idx, e.id, e.kind, e.tag, e.bytes, e.salt, e.content";
const ITEM = "i.slot, i.ns, i.idx, i.born";
const WITH_ENTRY = "LEFT JOIN memlineage_entries e ON e.tenant = i.tenant AND e.idx = i.idx";

// A row may have been edited into any type. It must fail verification, not crash it.
const bytes = (value: unknown): Uint8Array => (ArrayBuffer.isView(value) ? (value as Uint8Array) : new Uint8Array());
const optional = <T>(value: unknown, read: (value: unknown) => T): T | null => (value === null ? null : read(value));

function toEntry([index, id, kind, tag, encoded, salt, content]: Row): EntryRow {
  return {
    index: Number(index),
    id: String(id),
    kind: String(kind),
    tag: optional(tag, bytes),
    bytes: bytes(encoded),
    salt: optional(salt, bytes),
    content: optional(content, String),
  };
}

function toItemRow([slot, namespace, index, born]: Row): ItemRow {
  return { slot: bytes(slot), namespace: decodeNamespace(String(namespace)), index: Number(index), born: Number(born) };
}

function toItem(row: Row): Item {
  return { ...toItemRow(row), row: row[4] === null ? undefined : toEntry(row.slice(4)) };
}

/** "/" follows "." in byte order, so this range holds exactly the namespaces under the prefix. */
function under(prefixes: ItemQuery["prefixes"]): [string, Param[]] {
  if (prefixes.some((prefix) => prefix.length === 0)) return ["1 = 1", []];
  const bounds = prefixes.map(encodeNamespace).flatMap((start) => [start, `${start.slice(0, -1)}/`]);
  return [`(${prefixes.map(() => "(i.ns >= ? AND i.ns < ?)").join(" OR ")})`, bounds];
}

export class SqlReader implements Reader {
  constructor(
    private readonly query: Query,
    private readonly dialect: Dialect,
  ) {}

  async tenants(limit = Number.MAX_SAFE_INTEGER): Promise<string[]> {
    const rows = await this.query("SELECT tenant FROM memlineage_heads WHERE checkpoint <> '' LIMIT ?", [limit]);
    return rows.map(([tenant]) => String(tenant));
  }

  async head(tenant: string): Promise<HeadRow | undefined> {
    const [row] = await this.query("SELECT checkpoint, peaks, pages FROM memlineage_heads WHERE tenant = ?", [tenant]);
    return row?.[0] ? { checkpoint: String(row[0]), peaks: bytes(row[1]), pages: bytes(row[2]) } : undefined;
  }

  async hashes(tenant: string, leaves: readonly number[]): Promise<Map<number, Uint8Array>> {
    const rows = await this.#among("SELECT idx, hashes FROM memlineage_tree WHERE tenant = ? AND idx", tenant, leaves);
    return new Map(rows.map(([index, hashes]) => [Number(index), bytes(hashes)]));
  }

  async retiredPage(tenant: string, page: number): Promise<Uint8Array | undefined> {
    const [row] = await this.query("SELECT bits FROM memlineage_retired WHERE tenant = ? AND page = ?", [tenant, page]);
    return row && bytes(row[0]);
  }

  async entries(tenant: string, query: EntryQuery): Promise<EntryRow[]> {
    const select = `SELECT ${ENTRY} FROM memlineage_entries e WHERE e.tenant = ? AND`;
    if ("ids" in query || "tags" in query) {
      const [column, values] = "ids" in query ? ["e.id", query.ids] : ["e.tag", query.tags];
      const rows = await this.#among(`${select} ${column}`, tenant, values);
      return rows.map(toEntry).sort((a, b) => a.index - b.index);
    }
    const [clause, params]: [string, Param[]] =
      "idPrefix" in query
        ? ["e.id >= ? AND e.id < ?", [query.idPrefix, `${query.idPrefix}~`]]
        : "from" in query
          ? ["e.idx >= ? ORDER BY e.idx", [query.from]]
          : query.kind
            ? ["e.kind = ? AND e.idx < ? ORDER BY e.idx DESC", [query.kind, query.before]]
            : ["e.idx < ? ORDER BY e.idx DESC", [query.before]];
    return (await this.query(`${select} ${clause} LIMIT ?`, [tenant, ...params, query.limit])).map(toEntry);
  }

  async item(tenant: string, slot: Uint8Array): Promise<Item | undefined> {
    const sql = `SELECT ${ITEM}, ${ENTRY} FROM memlineage_items i ${WITH_ENTRY} WHERE i.tenant = ? AND i.slot = ?`;
    const [row] = await this.query(sql, [tenant, slot]);
    return row && toItem(row);
  }

  async items(tenant: string, { prefixes, ranking, offset, limit }: ItemQuery): Promise<(Item & { score?: number })[]> {
    const [within, bounds] = under(prefixes);
    const { from, where, score, order, params } =
      ranking.by === "terms"
        ? this.dialect.byTerms(tenant, ranking.terms)
        : ranking.by === "vector"
          ? this.dialect.byVector(ranking.vector)
          : {
              from: "memlineage_items i",
              where: "1 = 1",
              score: "NULL",
              order: ranking.by === "recency" ? "idx DESC" : "ns, born",
              params: [],
            };
    // The page is chosen before the join, so that skipped entries are never loaded.
    const page = `SELECT i.tenant, ${ITEM}, ${score} AS score FROM ${from}
      WHERE ${where} AND i.tenant = ? AND ${within} ORDER BY ${order} LIMIT ? OFFSET ?`;
    const sql = `SELECT ${ITEM}, ${ENTRY}, i.score FROM (${page}) i ${WITH_ENTRY}
      ORDER BY ${order.replace(/\b(idx|ns|born|score)\b/g, "i.$1")}`;
    const rows = await this.query(sql, [...params, tenant, ...bounds, limit, offset]);
    return rows.map((row) => ({ ...toItem(row), score: optional(row.at(-1), Number) ?? undefined }));
  }

  async itemRows(tenant: string, after: Uint8Array, limit: number): Promise<ItemRow[]> {
    const sql = `SELECT ${ITEM} FROM memlineage_items i WHERE i.tenant = ? AND i.slot > ? ORDER BY i.slot LIMIT ?`;
    return (await this.query(sql, [tenant, after, limit])).map(toItemRow);
  }

  async hasTerms(tenant: string, slot: Uint8Array, terms: readonly string[]): Promise<boolean> {
    return terms.length === 0 || (await this.query(...this.dialect.hasTerms(tenant, slot, terms))).length > 0;
  }

  async namespaces(tenant: string, prefix: readonly string[]): Promise<string[][]> {
    const [within, bounds] = under([prefix]);
    const sql = `SELECT DISTINCT i.ns FROM memlineage_items i WHERE i.tenant = ? AND ${within}`;
    return (await this.query(sql, [tenant, ...bounds])).map(([namespace]) => decodeNamespace(String(namespace)));
  }

  async #among(select: string, tenant: string, values: readonly Param[]): Promise<Row[]> {
    const rows: Row[][] = [];
    for (const some of chunks([...new Set(values)], 256)) {
      // Padding to a power of two keeps the number of distinct statements small.
      const padded = Array.from({ length: 2 ** Math.ceil(Math.log2(some.length)) }, (_, i) => some[i] ?? some[0]!);
      rows.push(await this.query(`${select} IN (${padded.map(() => "?").join(", ")})`, [tenant, ...padded]));
    }
    return rows.flat();
  }
}
