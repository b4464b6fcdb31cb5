// The reads, in SQL that SQLite and PostgreSQL share.
import { chunks, hex } from "../../bytes.js";
import { unpackEntry } from "./packed-entry.js";
import type { EntryQuery, EntryRow, HeadRow, Identity, Item, ItemQuery, ItemRow, Reader } from "./port.js";
import { lengthReferredTo } from "./shared-content.js";
import { decodeNamespace, encodeNamespace, READ_IDENTITY, toIdentity, under } from "./sql.js";
import type { Columns, Dialect, Param, Query, RankedSql, Row } from "./sql.js";
import { scanForWords } from "./word-scan.js";

const ENTRY = "e.idx, e.id, e.kind, e.tag, e.bytes, e.salt, e.content";
const ITEM = "i.slot, i.ns, i.idx, i.born";
const WITH_ENTRY = "LEFT JOIN memlineage_entries e ON e.tenant = i.tenant AND e.idx = i.idx";
/** A page of entries ends with the one whose content takes it past this. */
const PAGE_BYTES = 2 * 2 ** 20;

// A row may have been edited into any type. It must fail verification, not crash it.
const bytes = (value: unknown): Uint8Array => (ArrayBuffer.isView(value) ? (value as Uint8Array) : new Uint8Array());
const text = (value: unknown): string => (typeof value === "string" ? value : "");
const number = (value: unknown): number => (ArrayBuffer.isView(value) ? NaN : Number(value));
const optional = <T>(value: unknown, read: (value: unknown) => T): T | null => (value === null ? null : read(value));

export const readHead = (columns: Columns): string =>
  `SELECT ${columns("checkpoint, peaks, pages")} FROM memlineage_heads WHERE tenant = ?`;

/** The hash beside the item `i` at one level of the tree. A subtree's hash lies in the row of its last leaf. */
function siblingAt(level: number): string {
  const leaves = 2 ** level;
  return `(SELECT substr(hashes, ${32 * level + 1}, 32) FROM memlineage_tree
    WHERE tenant = i.tenant AND idx = ((i.idx | ${leaves}) - (i.idx & ${leaves})) | ${leaves - 1})`;
}

/** A proof ends at a subtree that an earlier one passed through, so most need only these, and no second statement. */
const SIBLINGS = [0, 1, 2, 3].map(siblingAt).join(" || ");

function selectsOf({ columns, blob }: Dialect): Record<"head" | "entry" | "item" | "whole" | "one" | "tree", string> {
  const [entry, item] = [columns(ENTRY), columns(ITEM)];
  const whole = `SELECT ${item}, ${entry}, (SELECT ${columns("checkpoint")} FROM memlineage_heads WHERE tenant = ?)`;
  return {
    head: readHead(columns),
    entry: `SELECT ${entry} FROM memlineage_entries e WHERE e.tenant = ? AND`,
    item: `SELECT ${item}`,
    whole,
    one: `${whole}, NULL, CAST(${SIBLINGS} AS ${blob}) FROM memlineage_items i ${WITH_ENTRY} WHERE i.tenant = ? AND i.slot = ?`,
    tree: `SELECT ${columns("idx, hashes")} FROM memlineage_tree WHERE tenant = ? AND idx`,
  };
}

export function toHead(row: Row | undefined): HeadRow | undefined {
  if (!row || row[0] === "") return undefined;
  return { checkpoint: text(row[0]), peaks: bytes(row[1]), pages: bytes(row[2]) };
}

function toEntry([index, id, kind, tag, encoded, salt, content]: Row, siblings?: Uint8Array): EntryRow {
  return {
    index: number(index),
    id: text(id),
    kind: text(kind),
    tag: optional(tag, bytes),
    bytes: unpackEntry(bytes(encoded)),
    salt: optional(salt, bytes),
    content: optional(content, text),
    siblings,
  };
}

const toEntries = (rows: Row[]): EntryRow[] => rows.map((row) => toEntry(row));

function toItemRow([slot, namespace, index, born]: Row): ItemRow {
  return { slot: bytes(slot), namespace: decodeNamespace(text(namespace)), index: number(index), born: number(born) };
}

function toItem(row: Row): Item {
  const { slot, namespace, index, born } = toItemRow(row);
  const entry = row[4] === null ? undefined : toEntry(row.slice(4), row[13] ? bytes(row[13]) : undefined);
  const score = optional(row[12] ?? null, Number);
  return { slot, namespace, index, born, row: entry, checkpoint: text(row[11]), score: score ?? undefined };
}

/** The rows that make a page once the content that they refer to is counted. */
function firstPageOf(rows: EntryRow[]): EntryRow[] {
  let total = 0;
  const last = rows.findIndex(({ content }) => (total += lengthReferredTo(content) ?? 0) > PAGE_BYTES);
  return last < 0 ? rows : rows.slice(0, last + 1);
}

export class SqlReader implements Reader {
  readonly #select: ReturnType<typeof selectsOf>;

  constructor(
    protected readonly query: Query,
    private readonly dialect: Dialect,
  ) {
    this.#select = selectsOf(dialect);
  }

  async identity(): Promise<Identity> {
    return toIdentity((await this.query(READ_IDENTITY, []))[0], "The database");
  }

  async tenants(limit = Number.MAX_SAFE_INTEGER): Promise<string[]> {
    const rows = await this.query(
      `SELECT ${this.dialect.columns("tenant")} FROM memlineage_heads WHERE checkpoint <> '' LIMIT ?`,
      [limit],
    );
    return rows.map(([tenant]) => text(tenant));
  }

  async head(tenant: string): Promise<HeadRow | undefined> {
    return toHead((await this.query(this.#select.head, [tenant]))[0]);
  }

  async hashes(tenant: string, leaves: readonly number[]): Promise<Map<number, Uint8Array>> {
    const rows = await this.#among(this.#select.tree, tenant, leaves);
    return new Map(rows.map(([index, hashes]) => [Number(index), bytes(hashes)]));
  }

  async retiredPage(tenant: string, page: number): Promise<Uint8Array | undefined> {
    const [row] = await this.query(
      `SELECT ${this.dialect.columns("bits")} FROM memlineage_retired WHERE tenant = ? AND page = ?`,
      [tenant, page],
    );
    return row && bytes(row[0]);
  }

  async entries(tenant: string, query: EntryQuery): Promise<EntryRow[]> {
    const rows = await this.#storedEntries(tenant, query);
    if (rows.every(({ content }) => lengthReferredTo(content) === undefined)) return rows;
    return this.#withContents(tenant, "from" in query || "before" in query ? firstPageOf(rows) : rows);
  }

  /** A reference that leads nowhere stays as it is, and fails verification. */
  async #withContents(tenant: string, rows: EntryRow[]): Promise<EntryRow[]> {
    if ((await this.identity()).format < 2) return rows;
    const references = rows.flatMap(({ content }) => (lengthReferredTo(content) === undefined ? [] : content!));
    const select = `SELECT reference, ${this.dialect.columns("content")} FROM memlineage_contents`;
    const found = await this.#among(`${select} WHERE tenant = ? AND reference`, tenant, references);
    const contents = new Map(found.map(([reference, content]) => [reference, text(content)]));
    return rows.map((row) =>
      contents.has(row.content) ? { ...row, content: contents.get(row.content)!, reference: row.content! } : row,
    );
  }

  async sharedUses(tenant: string, after: string, limit: number): ReturnType<Reader["sharedUses"]> {
    if ((await this.identity()).format < 2) return [];
    const select = `SELECT ${this.dialect.columns("reference, uses")} FROM memlineage_contents
      WHERE tenant = ? AND reference > ? ORDER BY reference LIMIT ?`;
    const rows = await this.query(select, [tenant, after, limit]);
    return rows.map(([reference, uses]) => [text(reference), number(uses)]);
  }

  async #storedEntries(tenant: string, query: EntryQuery): Promise<EntryRow[]> {
    const [select, { narrowed = (value: string) => value }] = [this.#select.entry, this.dialect];
    if ("ids" in query || "tags" in query) {
      const [column, values] = "ids" in query ? ["e.id", query.ids] : ["e.tag", query.tags];
      const rows = toEntries(await this.#among(`${select} ${narrowed(column)}`, tenant, values, narrowed("?")));
      const wanted = new Set<string>("ids" in query ? query.ids : query.tags.map(hex));
      const isWanted = ({ id, tag }: EntryRow): boolean => wanted.has("ids" in query ? id : hex(tag!));
      // A row is found once for each statement in which a value has the same indexed part.
      const byIndex = new Map(rows.filter(isWanted).map((row) => [row.index, row]));
      return [...byIndex.values()].sort((a, b) => a.index - b.index);
    }
    if ("idPrefix" in query) {
      const [first, last] = [query.idPrefix, `${query.idPrefix}~`];
      const range = `${narrowed("e.id")} BETWEEN ${narrowed("?")} AND ${narrowed("?")} AND e.id BETWEEN ? AND ?`;
      return toEntries(await this.query(`${select} ${range} LIMIT ?`, [tenant, first, last, first, last, query.limit]));
    }
    const [clause, params]: [string, Param[]] =
      "from" in query
        ? ["e.idx >= ? ORDER BY e.idx", [query.from]]
        : query.kind
          ? ["e.kind = ? AND e.idx < ? ORDER BY e.idx DESC", [query.kind, query.before]]
          : ["e.idx < ? ORDER BY e.idx DESC", [query.before]];
    const count = await this.#fitting(clause, [tenant, ...params], query.limit);
    return count ? toEntries(await this.query(`${select} ${clause} LIMIT ?`, [tenant, ...params, count])) : [];
  }

  async item(tenant: string, slot: Uint8Array): Promise<Item | undefined> {
    const [row] = await this.query(this.#select.one, [tenant, tenant, slot]);
    return row && toItem(row);
  }

  async items(tenant: string, query: ItemQuery): Promise<Item[]> {
    if (query.ranking.by === "terms" && !this.dialect.words) return scanForWords(this, tenant, query.ranking, query);
    const ranked = await this.#ranked(tenant, query);
    if (!ranked) return [];
    const [{ from, where, score, order, params }, [within, bounds]] = [ranked, under(query.prefixes)];
    // The page is chosen before the join, so that skipped entries are never loaded.
    const page = `SELECT i.tenant, ${ITEM}, ${score} AS score FROM ${from}
      WHERE ${where} AND i.tenant = ? AND ${within} ORDER BY ${order} LIMIT ? OFFSET ?`;
    const sql = `${this.#select.whole}, i.score FROM (${page}) i ${WITH_ENTRY}
      ORDER BY ${order.replace(/\b(idx|ns|born|score)\b/g, "i.$1")}`;
    return (await this.query(sql, [tenant, ...params, tenant, ...bounds, query.limit, query.offset])).map(toItem);
  }

  async itemRows(tenant: string, after: Uint8Array, limit: number): Promise<ItemRow[]> {
    const sql = `${this.#select.item} FROM memlineage_items i WHERE i.tenant = ? AND i.slot > ? ORDER BY i.slot LIMIT ?`;
    return (await this.query(sql, [tenant, after, limit])).map(toItemRow);
  }

  async countItems(tenant: string): Promise<number> {
    return Number((await this.query("SELECT count(*) FROM memlineage_items WHERE tenant = ?", [tenant]))[0]![0]);
  }

  async indexCheck(tenant: string): ReturnType<Reader["indexCheck"]> {
    const words = await this.dialect.words?.check(this.query, tenant);
    const select = `${this.#select.item}, ${words?.columns ?? "NULL"} FROM memlineage_items i WHERE i.tenant = ? AND i.slot`;
    return async (expected) => {
      const rows = await this.#among(
        select,
        tenant,
        expected.map(({ slot }) => slot),
      );
      const bySlot = new Map(rows.map((row) => [hex(bytes(row[0])), row]));
      return expected.map((one) => {
        const [, ns, idx, , ...indexed] = bySlot.get(hex(one.slot)) ?? [];
        const isPlaced = number(idx) === one.index && text(ns) === encodeNamespace(one.namespace);
        return isPlaced && (!words || words.holds(indexed, one));
      });
    };
  }

  async namespaces(tenant: string, prefix: readonly string[]): Promise<string[][]> {
    const [within, bounds] = under([prefix]);
    const sql = `SELECT ${this.dialect.columns("i.ns")} FROM memlineage_items i WHERE i.tenant = ? AND ${within} GROUP BY i.ns`;
    return (await this.query(sql, [tenant, ...bounds])).map(([namespace]) => decodeNamespace(text(namespace)));
  }

  /** How many rows make a page. Both databases know a value's length without reading it. */
  async #fitting(clause: string, params: readonly Param[], limit: number): Promise<number> {
    if (limit === 1) return 1;
    const sizes = `SELECT coalesce(octet_length(e.content), 0) + octet_length(e.bytes) AS size
      FROM memlineage_entries e WHERE e.tenant = ? AND ${clause} LIMIT ?`;
    const [all] = await this.query(`SELECT count(*), sum(size) FROM (${sizes}) page`, [...params, limit]);
    if (Number(all![1]) <= PAGE_BYTES) return Number(all![0]);
    let total = 0;
    const rows = await this.query(sizes, [...params, limit]);
    return rows.findIndex(([size]) => (total += Number(size)) > PAGE_BYTES) + 1 || rows.length;
  }

  async #ranked(tenant: string, query: ItemQuery): Promise<RankedSql | undefined> {
    const { ranking } = query;
    if (ranking.by === "terms") return this.dialect.words!.byTerms(this.query, tenant, ranking, query);
    if (ranking.by === "vector") return this.dialect.byVector(this.query, tenant, ranking, query);
    if (ranking.by === "nearest") return this.dialect.byNearest?.(tenant, ranking.vector, query);
    const order = ranking.by === "recency" ? "idx DESC" : "ns, born";
    return { from: "memlineage_items i", where: "1 = 1", score: "NULL", order, params: [] };
  }

  async #among(select: string, tenant: string, values: readonly Param[], mark = "?"): Promise<Row[]> {
    const rows: Row[][] = [];
    for (const some of chunks([...new Set(values)], 256)) {
      // Padding to a power of two keeps the number of distinct statements small.
      const padded = Array.from({ length: 2 ** Math.ceil(Math.log2(some.length)) }, (_, i) => some[i] ?? some[0]!);
      rows.push(await this.query(`${select} IN (${padded.map(() => mark).join(", ")})`, [tenant, ...padded]));
    }
    return ([] as Row[]).concat(...rows);
  }
}
