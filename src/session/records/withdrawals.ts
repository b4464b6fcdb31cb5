// Reads from the log what has been withdrawn.
import { isDeepStrictEqual } from "node:util";
import { hex } from "../../bytes.js";
import { contentOf, type Audience, type MemoryContent } from "../../ledger/entry/content.js";
import type { Logged } from "../../ledger/entry/entry.js";
import type { Keyring } from "../../ledger/keys/keyring.js";
import type { View } from "../../ledger/view/view.js";
import { makePrivate, type Evidence } from "../../trust/evidence.js";
import { narrowed } from "../../trust/readers.js";
import type { Withdrawals } from "../../trust/withdrawal.js";
import { readBans } from "./bans.js";
import { hasExpiredAt, hasStatedEndAt } from "./expiry.js";

/**
 * The tag of the entry by which the agent itself replaced or merged away the entry at `index`. An entry that no longer
 * stands is withdrawn unless such an entry is found, so hiding a row cannot bring a value back.
 */
export function rewriteTag(keys: Keyring, index: number): Uint8Array {
  return keys.mac("rewritten", index);
}

/** The source of the tombstone of a note that was merged into another. It excuses that note only while it stands. */
export const MERGE = { kind: "agent", id: "merge" } as const;

/** Of the entries at `indexes`. `since` is the size of the log when the run began, and `now` the time. */
export async function readWithdrawals(
  view: View,
  keys: Keyring,
  indexes: Iterable<number>,
  since: number,
  now: number,
): Promise<Withdrawals> {
  const { sources = [], position: revokedAt, revoked, expiringFrom = Infinity } = (await readBans(view, keys)) ?? {};
  const withdrawn = new Set<number>();
  const expired: number[] = [];
  for (const index of indexes) {
    if (index >= view.head.size || !(await view.stands({ index }))) withdrawn.add(index);
    else if (index >= expiringFrom && (await hasExpiredAt(view, keys, index, now))) expired.push(index);
  }
  // A revocation does not touch what was already rewritten, though a run in flight may still hold that.
  const excusable = (revokedAt ?? -1) >= since ? [] : [...withdrawn];
  const tags = excusable.map((index) => rewriteTag(keys, index));
  // Erasing a memory ends what came through its earlier versions too.
  const rewrites = (tags.length ? await view.everTagged(tags) : []).filter(({ content }) => content !== null);
  const proofs = new Map(rewrites.map((logged) => [hex(logged.entry.tag!), logged]));
  const rewritten = new Set<number>();
  for (const [i, index] of excusable.entries()) {
    const proof = proofs.get(hex(tags[i]!));
    const isMerged = proof?.entry.kind === "tombstone" && proof.entry.source.id === MERGE.id;
    if (!proof || (isMerged && !(await isStillMerged(view, proof)))) continue;
    withdrawn.delete(index);
    const hasEnd = index >= expiringFrom && (await hasStatedEndAt(view, keys, index));
    if (hasEnd && (await hasExpiredAt(view, keys, index, now))) expired.push(index);
    // One that can still end stays among the suppliers of its values, so that they end with it.
    if (!hasEnd && !isMerged) rewritten.add(index);
  }
  for (const index of expired) withdrawn.add(index);
  const revokedSources = new Map(revoked);
  const wasRevoked: Withdrawals["wasRevoked"] = (source, readAt = since) =>
    readAt <= (revokedSources.get(source) ?? -1);
  return { sources, revokedAt, wasRevoked, withdrawn, rewritten };
}

/** It ends once its key is deleted, or the application has put another value there. */
async function isStillMerged(view: View, tombstone: Logged): Promise<boolean> {
  if (!(await view.stands(tombstone))) return false;
  const item = await view.reader.item(view.tenant, tombstone.entry.slot!);
  const [occupant] = item ? await view.memories([item]) : [];
  if (!item || occupant?.entry.source.kind === "agent") return true;
  const [original] = await view.byIds([tombstone.entry.supersedes!]);
  const [before, now] = [original, occupant].map((one) => one && contentOf<MemoryContent>(one)?.value);
  return now !== undefined && isDeepStrictEqual(before, now);
}

/** A release is followed back through this many notes that were derived from it. */
const MOST_STEPS = 32;

/**
 * Revoking a release makes its text as private as it was, also in a thread that has read it. So the withdrawn memories
 * of a context bring the audiences of the memories that they came from.
 */
export async function audiencesBeforeRelease(
  view: View,
  context: readonly Evidence[],
  { revokedAt, withdrawn }: Withdrawals,
): Promise<Evidence[]> {
  if (revokedAt === undefined) return [];
  const audiences: Audience[] = [];
  const seen = new Set<string>();
  let ended = context.flatMap(({ logged }) => (logged && withdrawn.has(logged.index) ? [logged] : []));
  for (let step = 0; step < MOST_STEPS && ended.length > 0; step++) {
    const ids = ended.flatMap(({ entry }) => entry.parents.map(({ id }) => id));
    const parents = await view.byIds(ids.filter((id) => !seen.has(id) && seen.add(id)));
    ended = [];
    for (const parent of parents.filter(({ entry }) => entry.kind === "memory")) {
      audiences.push(...(contentOf<MemoryContent>(parent)?.audiences ?? []));
      if (!(await view.stands(parent))) ended.push(parent);
    }
  }
  return audiences.length > 0 ? [makePrivate("a revoked release", narrowed(audiences))] : [];
}
