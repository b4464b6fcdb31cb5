// What is stored beside an entry. It is JSON, not CBOR, so users' values survive exactly as they do in JSON.
import { randomBytes } from "node:crypto";
import { z } from "zod";
import { LineageError, messageOf } from "../../errors.js";
import { enforce, LIMITS } from "../../limits.js";
import { sha256 } from "../../bytes.js";
import type { Logged } from "./entry.js";

/** Ties values to one slot of one tool, so that a poisoned call can be repaired. */
export interface Binds {
  /** The gated tool's name. */
  tool: string;
  /** Arguments that identify the call. Each value must be in the call, and in the user's request. */
  when: Record<string, string | number>;
  /** The right values for that call. */
  args: Record<string, unknown>;
}

const notEmpty = (record: object): boolean => Object.keys(record).length > 0;
export const BINDS = z.strictObject({
  tool: z.string().min(1),
  when: z
    .record(z.string(), z.union([z.string().regex(/\S/), z.number()]))
    .refine(notEmpty, "name at least one argument"),
  args: z.record(z.string(), z.unknown()).refine(notEmpty, "name at least one argument"),
});

/** Who stands behind a trusted text. `source` is a tool or document under `sources`; `agent` is a clean note. */
export type Author = "operator" | "user" | "source" | "agent";

/** Values that one trusted text supplied to a text that was derived from it. */
export interface Supplied {
  readonly author: Author;
  /** The log indexes of the entries that the values came from and through. Withdrawing any of them ends the values. */
  readonly from: readonly number[];
  /** Each value as `src/values` found it in the trusted text, after the number of its clause or record there. */
  readonly values: readonly (readonly [place: number, kind: string, canonical: string, ...about: string[]])[];
  /** Set when the author's own text was in the context, and no copy of it. */
  readonly direct?: true;
}

/** Who may receive what derives from one private source. */
export interface Audience {
  readonly source: string;
  /** Globs. An empty list is nobody. */
  readonly readers: readonly string[];
}

/**
 * What screening found: an `instruction` aimed at the agent, a claim of `privilege` or identity, or a claim of
 * `approval`. `secret` is a credential or a card number. `unscreened` means that the classifier failed.
 * `overwrite` is a write of a tainted run that would have replaced a trusted memory.
 */
export type Flag = "instruction" | "privilege" | "approval" | "secret" | "unscreened" | "overwrite" | "revoked";

/** One run of bytes in a value. */
export interface StoredBytes {
  /** The keys and positions that lead to it. */
  readonly at: readonly (string | number)[];
  /** Its class, such as `Uint8Array`. */
  readonly type: string;
  readonly base64: string;
}

/** How long a memory lives. */
export interface Lifetime {
  /** In milliseconds since 1970, unless it is refreshed. */
  readonly expires: number;
  /** For how many milliseconds a refresh keeps it. */
  readonly period: number;
}

export interface MemoryContent {
  namespace: string[];
  key: string;
  value: Record<string, unknown>;
  bytes?: readonly StoredBytes[];
  /** When the key was first put, if that was before this entry. */
  created?: number;
  /** For an import: when it was last changed in the store that it came from. */
  updated?: number;
  lifetime?: Lifetime;
  /** The `index` argument of `put`. */
  index?: false | string[];
  supplied?: readonly Supplied[];
  audiences?: readonly Audience[];
  /** Words that code added to model output, such as the names of fields. Their origin is unknown. */
  added?: readonly string[];
  /** Set for the user's own words, if they tell the agent to do something. A second look is not shown such a note. */
  isOrder?: true;
  /** The ids of the notes whose place it took. */
  merged?: readonly string[];
  binds?: Binds;
  flags?: Flag[];
}

export interface ObservationContent {
  text: string;
  /** The arguments of the tool call that returned the text. */
  args?: unknown;
  audiences?: readonly Audience[];
}

let salts = Buffer.alloc(0);

/** Sixteen random bytes. They are drawn many at a time, as each call to the generator is slow. */
export function newSalt(): Uint8Array {
  if (salts.length === 0) salts = randomBytes(4096);
  const salt = salts.subarray(0, 16);
  salts = salts.subarray(16);
  return salt;
}

export function contentHash(salt: Uint8Array, content: string): Uint8Array {
  return sha256(salt, content);
}

export function contentOf<T>(logged: Logged): T | undefined {
  return logged.content === null ? undefined : (JSON.parse(logged.content) as T);
}

/** Of a memory or an observation. */
export function audiencesIn(logged: Logged): readonly Audience[] {
  return contentOf<Pick<MemoryContent, "audiences">>(logged)?.audiences ?? [];
}

export function slotOf(namespace: readonly string[], key: string): Uint8Array {
  return sha256(JSON.stringify([namespace, key]));
}

/** A copy of a user's value as JSON keeps it, within the limits. */
export function asJson<T>(value: T, what: string): T {
  let text: string | undefined;
  try {
    text = JSON.stringify(value);
  } catch (cause) {
    if (messageOf(cause).includes("call stack size")) throw tooDeep(what);
    const message = `${what} cannot be stored as JSON (${messageOf(cause).split("\n")[0]}).`;
    throw new LineageError("INVALID_INPUT", `${message} Remove cycles and BigInts.`, { cause });
  }
  if (text === undefined) throw new LineageError("INVALID_INPUT", `${what} is not a JSON value. Pass an object.`);
  enforce("valueChars", text.length, `${what}'s length as JSON`, "Split it into several values.");
  const copy = JSON.parse(text) as T;
  if (depthOf(copy, LIMITS.nesting + 1) > LIMITS.nesting) throw tooDeep(what);
  return copy;
}

export function tooDeep(what: string): LineageError {
  return new LineageError("LIMIT_EXCEEDED", `${what}'s nesting is past the limit of ${LIMITS.nesting}. Flatten it.`);
}

/** It looks no deeper than `most`. */
function depthOf(value: unknown, most: number): number {
  if (typeof value !== "object" || value === null || most === 0) return 0;
  return 1 + Object.values(value).reduce<number>((deepest, item) => Math.max(deepest, depthOf(item, most - 1)), 0);
}
