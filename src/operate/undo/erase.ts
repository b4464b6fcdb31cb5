// Erases content and salts, and leaves the signed entries, so that every proof stays whole.
import { z } from "zod";
import { chunks } from "../../bytes.js";
import { contentOf, type MemoryContent } from "../../ledger/entry/content.js";
import type { Logged } from "../../ledger/entry/entry.js";
import { OPERATOR } from "../../ledger/keys/principal.js";
import type { Draft } from "../../ledger/log/draft.js";
import type { Log } from "../../ledger/log/log.js";
import { ERASURE_TAG, type Erasure } from "../../ledger/view/check-entry.js";
import { rowPages } from "../../ledger/view/pages.js";
import type { Host } from "../../session/host.js";
import { NAMESPACE } from "../../session/memories/namespaces.js";
import { TENANT, forTenant } from "../tenant.js";
import { approvalsOn } from "./approvals.js";
import { unseen } from "./unseen.js";

/** How many entries one commit erases. On SQLite a commit holds the event loop. */
export const ERASURE_BATCH = 250;
/** These hold no words of a user's, and the log cannot be checked or undone without them. */
const KEPT = ["certificate", "erasure", "revocation", "bans"];

export function isErasable({ entry, content }: Logged): boolean {
  return content !== null && !KEPT.includes(entry.kind);
}

export function holdsMemory({ entry }: Pick<Logged, "entry">): boolean {
  return entry.kind === "memory" || entry.kind === "quarantined";
}

/** The commit that holds it empties the entries that it lists. `why` is its source's id. */
export async function appendErasure(
  draft: Draft,
  content: Erasure,
  { user, why }: { user?: string | null; why?: string },
): Promise<void> {
  const source = { kind: "operator", id: why } as const;
  await draft.append(OPERATOR, { kind: "erasure", label: "TRUSTED", user, source, tag: ERASURE_TAG }, content);
}

/** Takes an entry out of the index, and ends all that it vouched for. */
export async function withdraw(draft: Draft, logged: Logged): Promise<void> {
  if (logged.entry.kind === "memory" && (await draft.stands(logged))) draft.index(logged.entry.slot!, null);
  await draft.retire(logged);
}

/** Erases a user's entries, and any memory under `namespace`. Returns their ids. The caller purges the files. */
async function eraseUser(log: Log, tenant: string, user: string, namespace?: readonly string[]): Promise<string[]> {
  const within = (logged: Logged): boolean =>
    Boolean(namespace?.length) &&
    holdsMemory(logged) &&
    namespace!.every((label, i) => contentOf<MemoryContent>(logged)!.namespace[i] === label);
  const theirs: Logged[] = [];
  for await (const rows of rowPages(log.storage.reader, tenant, 0)) {
    const page = await log.read(tenant, async (view) => {
      const found: Logged[] = [];
      for (const logged of await view.verify(rows)) {
        const isTheirs = logged.entry.user === user;
        // An observation that retention has emptied still stands, and must now be withdrawn.
        const isWanted =
          logged.content === null
            ? isTheirs && (await view.stands(logged))
            : isErasable(logged) && (isTheirs || within(logged));
        if (isWanted) found.push({ ...logged, content: null });
      }
      return found;
    });
    theirs.push(...page);
  }
  // Another user may have been asked about a value that only these entries held.
  const { waiting, endorsements } = await log.read(tenant, (view) => approvalsOn(view, theirs));
  theirs.push(...[...waiting.map(({ logged }) => logged), ...endorsements].filter(({ entry }) => entry.user !== user));
  for (const some of chunks(theirs, ERASURE_BATCH)) {
    await log.write(tenant, async (draft) => {
      await appendErasure(draft, { erased: some.map(({ index }) => index) }, { user });
      for (const logged of some) await withdraw(draft, logged);
    });
  }
  return theirs.map(({ id }) => id);
}

export interface EraseOptions {
  tenant?: string;
  /** On PostgreSQL, also rewrites the tables, so that no old row stays in their files. Every tenant waits meanwhile. */
  vacuumFull?: boolean;
}

export const ERASE = TENANT.extend({ vacuumFull: z.boolean().optional() });
const ERASE_USER = ERASE.extend({ user: z.string().min(1), namespace: NAMESPACE.min(1).optional() });

export function runUserErasure(host: Host, given: unknown): Promise<number> {
  return forTenant(host, [ERASE_USER, given, "erase"], async (log, tenant, { user, namespace, vacuumFull }) => {
    const erased = await eraseUser(log, tenant, user, namespace);
    const missing = erased.length === 0 ? await unseen(log, tenant, "user", user) : undefined;
    if (missing?.isNearMiss) throw missing.error;
    // A user may ask to be erased before anything of theirs is stored.
    if (missing) host.warnOnce(missing.error.message);
    host.recent.forget(erased);
    host.recent.turns.forgetUser(tenant, user);
    await log.storage.purge(vacuumFull);
    return erased.length;
  });
}
