import { z } from "zod";
import type { Log } from "../../ledger/log/log.js";
import { checked } from "../../options.js";
import type { Host } from "../../session/host.js";
import { changeBans } from "../../session/records/bans.js";
import { toRecord, type DecisionRecord } from "../../session/records/decisions.js";
import type { LineageItem } from "../../session/store/item.js";
import { PERSON, REASON, toEntryRecord, type EntryRecord } from "../records.js";
import type { ReviewOptions } from "../screen/quarantine.js";
import { trustNote } from "../screen/trust.js";
import { TENANT, forTenant } from "../tenant.js";
import { toPendingCalls, type PendingCall } from "../waiting/pending.js";
import { runMemoryErasure, type ErasureReport } from "./erase-memory.js";
import { runUserErasure, type EraseOptions } from "./erase.js";
import { Impact, type Suspect } from "./impact.js";
import { runRetention, type RetentionOptions } from "./retention.js";
import { planUndo, undo, type Plan, type Undoing } from "./undo.js";
import { unseen } from "./unseen.js";

/** What descends from a suspect. */
export interface ImpactReport {
  /** The memories, quarantined writes and endorsements that stood: what a revocation removes. */
  readonly standing: EntryRecord[];
  /** Every memory, those since superseded or deleted too. */
  readonly memories: EntryRecord[];
  /** Each gated call that had any of it in context. */
  readonly calls: DecisionRecord[];
  /** What it overwrote or deleted: what a revocation puts back. */
  readonly restored: EntryRecord[];
  /** The waiting calls with a value that came from it alone: what a revocation withdraws. */
  readonly waiting: PendingCall[];
}

export interface UndoOptions {
  tenant?: string;
  reason?: string;
  /** The name of the person who asked for it. It is signed into the record, with `reason`. */
  by?: string;
  /** Reports, and changes nothing. */
  dryRun?: boolean;
}

const name = z.string().min(1).optional();
const SUSPECT = z
  .strictObject(
    {
      entry: name,
      sameText: z.boolean().optional(),
      source: name,
      user: name,
      key: name,
      since: z.date().optional(),
    },
    { error: ({ code }) => (code === "invalid_type" ? "expected an object, such as { entry: id }" : undefined) },
  )
  .refine(({ entry, source, user, key }) => entry ?? source ?? user ?? key, "name an entry, a source, a user or a key");
const UNDO = TENANT.extend({ reason: REASON, by: PERSON.optional(), dryRun: z.boolean().optional() });

function toReport({ impact, standing, restored, waiting }: Plan): ImpactReport {
  const readable = [...impact.found.values()].filter(({ content }) => content !== null);
  const calls = readable.filter(({ entry }) => entry.kind === "decision").map(toRecord);
  const memories = readable.filter(({ entry }) => entry.kind === "memory").map(toEntryRecord);
  return {
    standing: standing.map(toEntryRecord),
    memories,
    calls,
    restored: restored.map(toEntryRecord),
    waiting: toPendingCalls(waiting),
  };
}

/** A source may have been read with nothing logged of it yet, and may be distrusted before it is ever read. */
async function checkSeen(host: Host, log: Log, tenant: string, { suspect, mode }: Undoing): Promise<void> {
  const isKnown = (source: string): boolean =>
    host.toolNames.has(source) || Object.hasOwn(host.settings.sources, source);
  for (const what of ["source", "user", "key"] as const) {
    const name = suspect[what];
    if (name === undefined || (what === "source" && isKnown(name))) continue;
    const missing = await unseen(log, tenant, what, name);
    if (missing && (missing.isNearMiss || what !== "source" || mode === "revoke")) throw missing.error;
  }
}

export function runUndo(
  host: Host,
  undoing: Omit<Undoing, "reason" | "by">,
  options: UndoOptions,
): Promise<ImpactReport> {
  return forTenant(host, [UNDO, options, undoing.mode], async (log, tenant, { dryRun, reason, by }) => {
    const suspect = checked(SUSPECT, undoing.suspect, "The suspect", "INVALID_INPUT");
    await checkSeen(host, log, tenant, { ...undoing, suspect });
    if (!dryRun) return toReport(await undo(log, host.rules, tenant, { ...undoing, suspect, reason, by }));
    const plan = await planUndo(log, tenant, new Impact(suspect, host.rules.tau));
    return toReport(undoing.mode === "revoke" ? plan : { ...plan, restored: [] });
  });
}

/** Tracing and undoing an attack. Each method reads the tenant's whole log once. */
export class Lineage {
  readonly #host: Host;

  /** @internal */
  constructor(host: Host) {
    this.#host = host;
  }

  impact(suspect: Suspect, options: { tenant?: string } = {}): Promise<ImpactReport> {
    return this.revoke(suspect, { ...options, dryRun: true });
  }

  /** Removes all that descends from the suspect, and restores what that overwrote, in one signed step. */
  revoke(suspect: Suspect, options: UndoOptions = {}): Promise<ImpactReport> {
    return runUndo(this.#host, { suspect, mode: "revoke" }, options);
  }

  /** Keeps the descendants, as untrusted. A `source` also stays untrusted from now on, whatever `sources` says. */
  distrust(suspect: Suspect, options: UndoOptions = {}): Promise<ImpactReport> {
    return runUndo(this.#host, { suspect, mode: "distrust" }, options);
  }

  /**
   * Marks one untrusted memory as trusted, by an entry that the reviewer's key signs, and returns its new version. To undo
   * that, revoke the new version, which puts the old one back, or distrust it.
   */
  trust(id: string, options: ReviewOptions): Promise<LineageItem> {
    return trustNote(this.#host, id, options);
  }

  /** Lets `sources` decide about a distrusted source again. What was tainted stays so. */
  reinstate(source: string, options: { tenant?: string } = {}): Promise<void> {
    return forTenant(this.#host, [TENANT, options, "reinstate"], (log, tenant) =>
      log.write(tenant, (draft) =>
        changeBans(draft, (bans) => ({ ...bans, sources: bans.sources.filter((one) => one !== source) })),
      ),
    );
  }

  /** Erases one user's content for good, and any memory under `namespace`. Returns the number of entries. */
  erase(options: EraseOptions & { user: string; namespace?: string[] }): Promise<number> {
    return runUserErasure(this.#host, options);
  }

  /** Erases one memory for good, with its earlier versions, its observations and its copies. It may be a deleted one. */
  eraseMemory(
    item: { namespace: string[]; key: string },
    options: EraseOptions & { dryRun?: boolean } = {},
  ): Promise<ErasureReport> {
    return runMemoryErasure(this.#host, item, options);
  }

  /** Erases the text of old observations and read logs, for one tenant or else for all. Returns the number of entries. */
  applyRetention(options: RetentionOptions = {}): Promise<number> {
    return runRetention(this.#host, options);
  }
}
