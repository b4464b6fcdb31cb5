// The schema that SQLite and PostgreSQL share, and the points on which they differ.
import { LineageError, messageOf } from "../../errors.js";
import type { Expected, Identity, ItemQuery, Ranking } from "./port.js";

export type Param = string | number | Uint8Array | null;
export type Row = unknown[];
/** Parameters are written `?`. */
export type Query = (sql: string, params: readonly Param[]) => Promise<Row[]>;
export type Statement = readonly [sql: string, params: readonly Param[]];

/** The parts of a ranked search over `memlineage_items i`. `params` fill `score`, `from` and `where`, in that order. */
export interface RankedSql {
  readonly score: string;
  readonly from: string;
  readonly where: string;
  readonly order: string;
  readonly params: readonly Param[];
}

/** Makes a list of columns fit to be selected, whatever their rows were edited to. */
export type Columns = (list: string) => string;

export type Words = Extract<Ranking, { by: "terms" }>;
export type Meaning = Extract<Ranking, { by: "vector" }>;

export interface WordIndex {
  byTerms(query: Query, tenant: string, words: Words, wanted: ItemQuery): Promise<RankedSql>;
  check(query: Query, tenant: string): Promise<WordCheck>;
}

/** Columns of `memlineage_items i`, and whether their values show that an item is indexed by its words and no others. */
export interface WordCheck {
  readonly columns: string;
  holds(values: Row, expected: Expected): boolean;
}

export interface Dialect {
  readonly columns: Columns;
  /** The part of an id or a tag that is indexed, where that is not all of it. */
  readonly narrowed?: (value: string) => string;
  /** The name of the type for bytes. */
  readonly blob: string;
  /** A store of an earlier format has none that can be used. */
  readonly words?: WordIndex;
  byVector(query: Query, tenant: string, meaning: Meaning, wanted: ItemQuery): Promise<RankedSql>;
  /** Undefined where the exact ranking should serve. */
  byNearest?(tenant: string, vector: readonly number[], wanted: ItemQuery): Promise<RankedSql | undefined>;
}

/** The tables of the log. Each back end adds its own indexes of items, words and vectors. */
export function logSchema(types: { text: string; blob: string; integer: string; clustered: string }): string {
  const { text, blob, integer, clustered } = types;
  return `
    CREATE TABLE memlineage_meta (format ${integer} NOT NULL, keys ${text} NOT NULL);
    CREATE TABLE memlineage_heads (
      tenant ${text} PRIMARY KEY, checkpoint ${text} NOT NULL, peaks ${blob} NOT NULL, pages ${blob} NOT NULL
    ) ${clustered};
    CREATE TABLE memlineage_entries (
      tenant ${text} NOT NULL, idx ${integer} NOT NULL, id ${text} NOT NULL, kind ${text} NOT NULL, tag ${blob},
      bytes ${blob} NOT NULL, salt ${blob}, content ${text}, PRIMARY KEY (tenant, idx)
    );
    CREATE INDEX memlineage_entries_id ON memlineage_entries (tenant, id);
    CREATE INDEX memlineage_entries_tag ON memlineage_entries (tenant, tag) WHERE tag IS NOT NULL;
    CREATE INDEX memlineage_entries_kind ON memlineage_entries (tenant, kind, idx);
    CREATE TABLE memlineage_tree (
      tenant ${text} NOT NULL, idx ${integer} NOT NULL, hashes ${blob} NOT NULL, PRIMARY KEY (tenant, idx)
    ) ${clustered};
    CREATE TABLE memlineage_retired (
      tenant ${text} NOT NULL, page ${integer} NOT NULL, bits ${blob} NOT NULL, PRIMARY KEY (tenant, page)
    );`;
}

export const READ_IDENTITY = "SELECT format, keys FROM memlineage_meta";
export const SET_FORMAT = "UPDATE memlineage_meta SET format = ?";
export const SET_KEYS = "UPDATE memlineage_meta SET keys = ?";

export function toIdentity(row: Row | undefined, where: string): Identity {
  if (!Number.isSafeInteger(Number(row?.[0]))) throw foreignDatabase(where);
  return { format: Number(row?.[0]), keys: String(row?.[1]) };
}

export function foreignDatabase(where: string, cause?: unknown): LineageError {
  const message = `${where} is not a memlineage database, and was left as it is. Choose another place for the store.`;
  return new LineageError("FOREIGN_DATABASE", message, { cause });
}

export function storageError(cause: unknown): LineageError {
  if (cause instanceof LineageError) return cause;
  const message = `The store's database or folder failed: ${messageOf(cause)}. Fix that, and try again.`;
  return new LineageError("STORAGE", message, { cause });
}

/** "/" follows "." in byte order, so these ranges hold exactly the namespaces under the prefixes. */
export function under(prefixes: ItemQuery["prefixes"]): Statement {
  if (prefixes.some((prefix) => prefix.length === 0)) return ["1 = 1", []];
  const bounds = prefixes.map(encodeNamespace).flatMap((start) => [start, `${start.slice(0, -1)}/`]);
  return [`(${prefixes.map(() => "(i.ns >= ? AND i.ns < ?)").join(" OR ")})`, bounds];
}

/** Each segment is escaped as in JSON and ends with ".", which no segment may hold. */
export function encodeNamespace(namespace: readonly string[]): string {
  return namespace.map((segment) => `${JSON.stringify(segment).slice(1, -1)}.`).join("");
}

export function decodeNamespace(encoded: string): string[] {
  const segments = encoded.split(".").slice(0, -1);
  if (!encoded.includes("\\")) return segments;
  try {
    return segments.map((segment) => JSON.parse(`"${segment}"`) as string);
  } catch {
    return segments; // An edited row: it will not match its entry.
  }
}
