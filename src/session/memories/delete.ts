// A delete: a signed tombstone, and a retired bit.
import { slotOf } from "../../ledger/entry/content.js";
import type { Logged } from "../../ledger/entry/entry.js";
import { AGENT, OPERATOR } from "../../ledger/keys/principal.js";
import type { Evidence } from "../../trust/evidence.js";
import { derivedFrom } from "../../trust/label.js";
import type { Draft, Fields } from "../../ledger/log/draft.js";
import type { Log } from "../../ledger/log/log.js";
import type { Scope } from "../../scope.js";
import { mergedFrom } from "./merged.js";
import { protectSeed } from "./protect.js";
import type { Address } from "./write.js";
import { writeWithParents } from "../records/parents.js";
import { hasExpired, toExpiring } from "../records/expiry.js";
import { rewriteTag } from "../records/withdrawals.js";

/** Appends a signed tombstone, whose parents are the context that asked for it. False if there was nothing to delete. */
export function deleteMemory(
  log: Log,
  address: Address,
  by: "agent" | "operator",
  context: readonly Evidence[] = [],
  /** It sees the memory in the commit, and may throw. */
  check?: (standing: Logged) => void,
): Promise<boolean> {
  const { scope, namespace, key } = address;
  const slot = slotOf(namespace, key);
  return writeWithParents(log, scope.tenant, async (draft, logParents) => {
    const before = await draft.occupant(slot);
    // A note that was merged into another is gone from its key. Deleting that key ends the values that it supplied.
    const merged = await mergedFrom(draft, slot);
    for (const { original } of merged) check?.(original);
    if (before?.logged) check?.(before.logged);
    protectSeed(before, by === "operator");
    for (const { original, end } of merged) {
      await end();
      await bury(draft, scope, original, by, { slot });
    }
    if (!before) return merged.length > 0;
    const { parents } = await logParents(scope, context);
    // An agent that merges its own notes deletes the old ones, and does not thereby withdraw what they said.
    const isOwn = context.length > 0 && before.logged?.entry.source.kind === "agent";
    const isMerge = isOwn && !(await hasExpired(draft.view, toExpiring(before.logged!), draft.now()));
    await bury(draft, scope, before.logged, by, {
      slot,
      parents,
      tag: isMerge ? rewriteTag(draft.keys, before.logged!.index) : null,
      ...(by === "agent" && { label: derivedFrom(context) }),
    });
    draft.index(slot, null);
    return true;
  });
}

export async function bury(
  draft: Draft,
  { user, session }: Pick<Scope, "user" | "session">,
  target: Logged | undefined,
  by: "agent" | "operator",
  more: Partial<Fields> = {},
): Promise<void> {
  const principal = by === "agent" ? AGENT : OPERATOR;
  const fields = { user, session, label: principal.bestLabel, source: { kind: by }, supersedes: target?.id };
  await draft.append(principal, { kind: "tombstone", ...fields, ...more }, {});
  if (target) await draft.retire(target);
}
