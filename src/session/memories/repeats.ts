// A note that is stored again word for word is kept once. Its key comes from its text, so a repeat finds it.
import { isDeepStrictEqual } from "node:util";
import { hex } from "../../bytes.js";
import { contentOf, slotOf, type MemoryContent } from "../../ledger/entry/content.js";
import type { Logged } from "../../ledger/entry/entry.js";
import { isTrusted, type Label } from "../../ledger/entry/label.js";
import type { Draft } from "../../ledger/log/draft.js";
import { appendRefresh, hasExpired, needsRefresh, toExpiring } from "../records/expiry.js";
import type { Write } from "./write-request.js";

/**
 * The key for a note, and the memory under it if the note is a repeat. That memory keeps its label, its values and its
 * readers, whatever the repeat's would have been. A note whose origin is stated repeats only one of the same origin,
 * and the user's dictation only one that is trusted.
 */
export async function placeOnce(draft: Draft, write: Write, label: Label): Promise<{ key: string; first?: Logged }> {
  const { scope, namespace, value, origin, binds, confidence } = write;
  const stated = "kind" in origin ? [{ ...origin, context: undefined }, binds, confidence] : undefined;
  // A note that was updated keeps its key, so the key that a text leads to may hold another.
  for (let attempt = 0; ; attempt++) {
    const key = hex(draft.keys.mac("note", scope.tenant, scope.user, value, stated, attempt).subarray(0, 8));
    const occupant = await draft.occupant(slotOf(namespace, key));
    if (!occupant) return { key };
    const first = occupant.logged;
    if (!first) continue;
    const [expiring, now] = [toExpiring(first), draft.now()];
    if (await hasExpired(draft.view, expiring, now)) return { key };
    const isSame = isDeepStrictEqual(contentOf<MemoryContent>(first)!.value, value);
    const isDictated = "dictated" in origin && !isTrusted(first.entry.label);
    if (!isSame || isDictated || (stated && first.entry.label !== label)) continue;
    if (await needsRefresh(draft.view, expiring, now)) await appendRefresh(draft, expiring, now);
    return { key, first };
  }
}
