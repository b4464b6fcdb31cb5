// Makes an earlier entry's content the live memory again, as a new entry: a release, a restoration or a relabelling.
import { contentOf, slotOf, type MemoryContent } from "../../ledger/entry/content.js";
import type { Logged } from "../../ledger/entry/entry.js";
import { isTrusted } from "../../ledger/entry/label.js";
import { expiryOf } from "../records/expiry.js";
import { principalOf } from "../records/parents.js";
import type { Principal } from "../../ledger/keys/principal.js";
import type { Draft } from "../../ledger/log/draft.js";
import type { WithStretches } from "../../ledger/older/fields.js";
import { protectSeed } from "./protect.js";
import { addToIndex } from "./write.js";

/** It keeps the original's owner, source and label, unless `taint` lowers that. It never raises one. */
export async function reissue(
  draft: Draft,
  original: Logged,
  vectors: number[][] | undefined,
  { taint = false, signer }: { taint?: boolean; signer?: Principal } = {},
): Promise<Logged> {
  const { user, session, source, confidence, tag, label: signed, time } = original.entry;
  const { supplied, carried, binds, ...kept } = contentOf<MemoryContent & WithStretches>(original)!;
  const content: MemoryContent = { created: time, ...kept, ...(!taint && { supplied, carried, binds }) };
  if (kept.lifetime) {
    content.lifetime = {
      ...kept.lifetime,
      expires: await expiryOf(draft.view, { id: original.id, ...kept }, draft.now()),
    };
  }
  const slot = slotOf(content.namespace, content.key);
  const before = await draft.occupant(slot);
  protectSeed(before, source.kind === "system_seed");
  const label = !taint || !isTrusted(signed) ? signed : signed === "TRUSTED" ? "EXTERNAL" : "DERIVED_UNTRUSTED";
  const parents = [{ id: original.id, weight: 1 }];
  const fields = { user, session, source, confidence, label, parents, slot, supersedes: before?.logged?.id };
  const logged = await draft.append(
    signer ?? principalOf(source, label, user),
    { kind: "memory", ...fields, tag: taint ? null : tag },
    content,
  );
  if (before?.logged) await draft.retire(before.logged);
  addToIndex(draft, logged, content, before?.born, vectors);
  return logged;
}
