// A reviewer's signed word that a note can be trusted. Nothing else ever raises a label.
import { LineageError } from "../../errors.js";
import { contentOf, type MemoryContent } from "../../ledger/entry/content.js";
import type { Logged } from "../../ledger/entry/entry.js";
import { isTrusted } from "../../ledger/entry/label.js";
import { reviewerPrincipal } from "../../ledger/keys/principal.js";
import type { Log } from "../../ledger/log/log.js";
import type { Host } from "../../session/host.js";
import { reissue } from "../../session/memories/reissue.js";
import { rewriteTag } from "../../session/records/withdrawals.js";
import { toOwnersItem, type LineageItem } from "../../session/store/item.js";
import { forTenant } from "../tenant.js";
import { REVIEW, type Review, type ReviewOptions } from "./quarantine.js";

export function trustNote(host: Host, id: string, options: ReviewOptions): Promise<LineageItem> {
  return forTenant(host, [REVIEW, options, "lineage.trust"], async (log, tenant, { reviewer, reason }) =>
    toOwnersItem(await trust(host, log, tenant, String(id), { verdict: "trusted", reviewer, reason })),
  );
}

/** Logs the review, and the note's next version. Its text, its owner and its readers stay as they were. */
async function trust({ rules }: Host, log: Log, tenant: string, id: string, said: Review): Promise<Logged> {
  const unknown = new LineageError(
    "INVALID_INPUT",
    "No untrusted memory with that id stands in this tenant. Give the provenance.id of the version that you have read.",
  );
  const [memory] = await log.read(tenant, (view) => view.byIds([id]));
  const content = memory?.entry.kind === "memory" ? contentOf<MemoryContent>(memory) : undefined;
  if (!memory || !content || isTrusted(memory.entry.label)) throw unknown;
  const vectors = await rules.embed?.([content]);
  return log.write(tenant, async (draft) => {
    if (!(await draft.stands(memory))) throw unknown;
    const principal = reviewerPrincipal(said.reviewer);
    const source = { kind: "operator", id: "review", hash: null } as const;
    const fields = { kind: "review", label: "TRUSTED", user: memory.entry.user, source, supersedes: id } as const;
    await draft.append(principal, { ...fields, tag: rewriteTag(draft.keys, memory.index) }, said);
    // The reviewer has read all of it, so no word of it is of unknown origin any longer.
    const read = JSON.stringify({ ...content, added: undefined });
    const trusted = { ...memory, entry: { ...memory.entry, label: "TRUSTED", source }, content: read } as const;
    return reissue(draft, trusted, vectors?.[0], { signer: principal });
  });
}
