// The namespaces that we keep: each user's notes and chats, which are that user's alone, and the tenant's shared notes.
import { z } from "zod";
import { LineageError } from "../../errors.js";
import type { Owner } from "../../trust/label.js";

export const NAMESPACE = z.array(z.string().regex(/^[^.:\0]+$/, 'expected a non-empty label with no ".", ":" or NUL'));

const NOTES = "memlineage";
const CHATS = "memlineage-chat";

/** An "@" in a user's id is escaped, so no user can have these names. */
export const SHARED_NOTES = [NOTES, "@shared"];
/** Where the tenant's seeds lie. Only seeds may. */
export const SEEDS = [NOTES, "@seeds"];

function segmentOf(name: string | null): string {
  return name === null ? "@anonymous" : name.replace(/[%@.:]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`);
}

export function notesOf(user: string | null): string[] {
  return [NOTES, segmentOf(user)];
}

export function chatOf(user: string | null, session: string | null): string[] {
  return [CHATS, segmentOf(user), segmentOf(session)];
}

export function isOurs([first]: readonly string[]): boolean {
  return first === NOTES || first === CHATS;
}

function hasNamespaces(owner: Owner): owner is string | null {
  return owner === null || typeof owner === "string";
}

/** The user whose notes and chats these are. A caller who names none could be anybody, and so has none. */
export function userOf(owner: Owner): string | null {
  if (hasNamespaces(owner)) return owner;
  throw new LineageError(
    "SCOPE_REQUIRED",
    'Notes and chats belong to a user, and none was named. Pass `{ configurable: { user_id: "ann" } }` with each run, ' +
      'or `user: "ann"` to remember(). If only one person uses this program, write ' +
      "`new LineageMemory({ singleUser: true })`, which also opens the notes that were saved with no user.",
  );
}

/** False for another user's namespace, and for any under it. The operator's tools name no owner, and see all. */
export function isOpenTo(owner: Owner | undefined, [first, second]: readonly string[]): boolean {
  if (owner === undefined || (first !== NOTES && first !== CHATS) || second === undefined) return true;
  if (first === NOTES && (second === SHARED_NOTES[1] || second === SEEDS[1])) return true;
  return hasNamespaces(owner) && second === segmentOf(owner);
}

/** The error is the same whether or not anything lies there. */
export function checkOpenTo(owner: Owner | undefined, namespace: readonly string[]): void {
  if (owner === undefined || isOpenTo(owner, namespace)) return;
  if (namespace[1] === segmentOf(null)) userOf(owner);
  throw anotherUsersError();
}

/**
 * Whether a memory that `writer`'s run stored in a namespace of the application's is closed to `user`. It is the
 * writer's own if a label is their id. No label can hold "." or ":", so those may be left out or replaced.
 */
export function isClosedTo(user: string | null, writer: string | null, namespace: readonly string[]): boolean {
  if (writer === null || writer === user || isOurs(namespace)) return false;
  if (!/[.:]/.test(writer)) return namespace.includes(writer);
  const bare = (name: string): string => name.replace(/%2e|%3a|[^\p{L}\p{N}]/giu, "");
  return namespace.some((label) => bare(label) === bare(writer));
}

/**
 * Whether the memories under a prefix may bear on the order of a caller's results. A user's own may. Any other prefix can
 * hold memories that are closed to them, and to look whether it does would tell them that much.
 */
export function mayBeCounted(
  prefix: readonly string[],
  owner: Owner | undefined,
  user: string | null | undefined,
): boolean {
  if (owner === undefined) return true;
  if (prefix.length === 0 || isOurs(prefix)) return hasNamespaces(owner) && prefix[1] === segmentOf(owner);
  const isOnlyUser = owner === null;
  return user === undefined || isOnlyUser || isClosedTo(null, user, prefix);
}

export function anotherUsersError(): LineageError {
  const fix = "Outside a run, reach it through memory.for({ configurable: { user_id } }).";
  return new LineageError("PROTECTED", `That namespace belongs to another user. ${fix}`);
}
