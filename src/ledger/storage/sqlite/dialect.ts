// The points on which SQLite's reads differ from PostgreSQL's.
import type { Dialect } from "../sql.js";
import { byVector } from "./vectors.js";
import { WORDS } from "./words.js";

const TEXT = /\b(id|kind|content|ns|tenant|checkpoint|reference)$/;

/** The driver cuts text at a NUL, which would hide an edit. Such text comes back as a number, and fails verification. */
function columns(list: string): string {
  const guarded = (name: string): string => (TEXT.test(name) ? `iif(instr(${name}, char(0)), 0, ${name})` : name);
  return list.split(", ").map(guarded).join(", ");
}

/** The part of an id or a tag that is indexed. All ids start with the same seven characters. */
export const narrowed = (value: string): string => `substr(${value}, 8, 9)`;

/** Formats 1 and 2. */
export const EARLIER_DIALECT: Dialect = { columns, blob: "BLOB", byVector };
export const DIALECT: Dialect = { ...EARLIER_DIALECT, narrowed, words: WORDS };
