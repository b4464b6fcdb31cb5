// Accepts that a database has lost commits. Each tenant that lost some logs it, and its checkpoints count the failover
// from then on, which tells every host to give up the pin that it had.
import { sameBytes, sha256 } from "../../bytes.js";
import type { ObservationContent } from "../entry/content.js";
import type { Entry } from "../entry/entry.js";
import { OPERATOR } from "../keys/principal.js";
import { openCheckpoint, type Checkpoint } from "../tree/checkpoint.js";
import { retiredKeyError } from "../tree/heads.js";
import { isAmiss, Log } from "./log.js";

/** Unkeyed, so that a verifier with the public key alone finds them too. */
const FAILOVER_TAG = sha256("memlineage/failover");

/** A tenant whose log is behind what this host has pinned, or has gone another way. */
export interface Loss {
  readonly tenant: string;
  /** How many entries the database holds. */
  readonly has: number;
  /** How many this host knew of. It is 0 if there is no pin that can be read. */
  readonly had: number;
  /** Set if a retired root key signed the log that is left. Whoever took that key may have written it. */
  readonly retiredKey?: true;
}

interface Failover extends Omit<Loss, "tenant"> {
  readonly failovers: number;
}

/** The count of failovers that an entry sets, if it records one. */
export function failoversAfter({ kind, tag }: Entry, content: string | null): number | undefined {
  if (kind !== "observation" || !tag || !content || !sameBytes(tag, FAILOVER_TAG)) return undefined;
  return ((JSON.parse(content) as ObservationContent).args as Failover).failovers;
}

interface Accepting {
  readonly tenant?: string;
  readonly reason?: string;
  readonly dryRun?: boolean;
  /** Also accepts a log that a retired root key signed. Without it, such a log is an error once the others are done. */
  readonly retiredKey?: boolean;
}

export async function acceptFailover(
  log: Log,
  { tenant: only, reason = "", dryRun, retiredKey }: Accepting,
): Promise<Loss[]> {
  const unpinned = new Log(log.storage, log.keys, { anyRoot: true, report: log.report, now: log.now });
  const losses: Loss[] = [];
  const refused: string[] = [];
  for (const tenant of only === undefined ? await log.tenants() : [only]) {
    if (await headOf(log, tenant)) continue;
    const head = await headOf(unpinned, tenant);
    if (!head) {
      const message = `The head of tenant "${tenant}" is not one that a root key signed, which no failover explains.`;
      log.report({ code: "HEAD", tenant, message: `${message} Restore the database from a backup.` });
      continue;
    }
    const known = await knownOf(log, tenant);
    const isByRetiredKey = ({ size, rotation }: Checkpoint): boolean =>
      size > 0 && (!log.keys.inForce(rotation) || known.some((one) => one.rotation > rotation));
    const had = Math.max(0, ...known.map(({ size }) => size));
    const loss = { has: head.size, had, ...(isByRetiredKey(head) && { retiredKey: true as const }) };
    losses.push({ tenant, ...loss });
    if (dryRun) continue;
    if (loss.retiredKey && !retiredKey) {
      refused.push(tenant);
      continue;
    }
    await unpinned.write(tenant, (draft) => {
      // The head may have been replaced since it was looked at.
      if (!retiredKey && isByRetiredKey(draft.view.head)) throw retiredKeyError([tenant]);
      draft.failovers = 1 + Math.max(draft.failovers, ...known.map(({ failovers }) => failovers));
      const content: ObservationContent = { text: reason, args: { ...loss, failovers: draft.failovers } };
      const source = { kind: "operator", id: "failover" } as const;
      return draft.append(OPERATOR, { kind: "observation", label: "TRUSTED", source, tag: FAILOVER_TAG }, content);
    });
    await log.heads.pins?.replace(tenant, await unpinned.read(tenant, async (view) => view.head.note));
  }
  if (refused.length) throw retiredKeyError(refused);
  return losses;
}

/** Undefined if the log is refused. */
function headOf(log: Log, tenant: string): Promise<Checkpoint | undefined> {
  return log
    .read(tenant, async ({ head }) => head)
    .catch((error: Error) => (isAmiss(error) ? undefined : Promise.reject(error)));
}

async function knownOf(log: Log, tenant: string): Promise<Checkpoint[]> {
  const { seen, pinned } = await log.heads.floor(tenant);
  return [seen, pinned ? openCheckpoint(log.keys, tenant, pinned) : undefined].filter((one) => one !== undefined);
}
