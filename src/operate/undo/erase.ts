// Erases content and salts, and leaves the signed entries, so that every proof stays whole.
import { contentOf, type MemoryContent } from "../../ledger/entry/content.js";
import type { Logged } from "../../ledger/entry/entry.js";
import { OPERATOR } from "../../ledger/keys/principal.js";
import type { Draft } from "../../ledger/log/draft.js";
import type { Log } from "../../ledger/log/log.js";
import { ERASURE_TAG, type Erasure } from "../../ledger/view/check-entry.js";
import { rowPages } from "../../ledger/view/pages.js";

const BATCH = 2000;
/** These hold no words of a user's, and the log cannot be checked or undone without them. */
const KEPT = ["certificate", "erasure", "revocation", "bans"];

/** Erases a user's entries, and any memory under `namespace`. Returns their ids. */
export async function erase(log: Log, tenant: string, user: string, namespace?: readonly string[]): Promise<string[]> {
  const within = (logged: Logged): boolean =>
    Boolean(namespace?.length) &&
    (logged.entry.kind === "memory" || logged.entry.kind === "quarantined") &&
    namespace!.every((label, i) => contentOf<MemoryContent>(logged)!.namespace[i] === label);
  const theirs: Logged[] = [];
  for await (const rows of rowPages(log.storage.reader, tenant, 0)) {
    for (const logged of await log.read(tenant, (view) => view.verify(rows))) {
      const { kind, user: owner } = logged.entry;
      if (logged.content !== null && !KEPT.includes(kind) && (owner === user || within(logged)))
        theirs.push({ ...logged, content: null });
    }
  }
  for (let from = 0; from < theirs.length; from += BATCH) {
    await log.write(tenant, (draft) => eraseSome(draft, user, theirs.slice(from, from + BATCH)));
  }
  await log.storage.purge();
  return theirs.map(({ id }) => id);
}

async function eraseSome(draft: Draft, user: string, entries: readonly Logged[]): Promise<void> {
  const content: Erasure = { erased: entries.map(({ index }) => index) };
  await draft.append(
    OPERATOR,
    { kind: "erasure", label: "TRUSTED", user, source: { kind: "operator" }, tag: ERASURE_TAG },
    content,
  );
  for (const logged of entries) {
    if (logged.entry.kind === "memory" && (await draft.stands(logged))) draft.index(logged.entry.slot!, null);
    await draft.retire(logged);
  }
}
