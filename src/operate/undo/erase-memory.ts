// Erases one memory: its versions, the observations that it was made from, and the entries that hold a copy of it.
import { z } from "zod";
import { chunks, sameBytes } from "../../bytes.js";
import { contentOf, slotOf, type MemoryContent } from "../../ledger/entry/content.js";
import { peekEntry, type Entry, type Logged } from "../../ledger/entry/entry.js";
import type { Log } from "../../ledger/log/log.js";
import type { WithStretches } from "../../ledger/older/fields.js";
import { rowPages } from "../../ledger/view/pages.js";
import { checked } from "../../options.js";
import type { Host } from "../../session/host.js";
import { NAMESPACE } from "../../session/memories/namespaces.js";
import { isSignedSeed, protectSeed } from "../../session/memories/protect.js";
import { holdsStamp, keepBareStamp } from "../../session/records/replies.js";
import { scalarsOf } from "../../values/text/json.js";
import { wordsOf } from "../../values/text/words.js";
import { forTenant } from "../tenant.js";
import { approvalsOn, type Approvals } from "./approvals.js";
import { appendErasure, ERASE, ERASURE_BATCH, holdsMemory, isErasable, withdraw } from "./erase.js";
import { restoreMerged } from "./unmerge.js";
import { Traces } from "./traces.js";

/** Where a standing memory lies. */
export interface MemoryAddress {
  readonly id: string;
  readonly namespace: string[];
  readonly key: string;
}

export interface ErasurePlan {
  /** Oldest first. Only stamps keep their content here. */
  readonly entries: Logged[];
  readonly copies: MemoryAddress[];
  readonly kept: MemoryAddress[];
  readonly traces: Traces;
  /** They are among `entries`. */
  readonly approvals: Approvals;
}

/** The ids of the entries around a memory. */
interface Family {
  readonly versions: Set<string>;
  /** What was in context when a version was written. */
  readonly origins: Set<string>;
  readonly descendants: Set<string>;
  /** What was in context when a descendant was written. A tool's result that quotes the memory is among these. */
  readonly beside: Set<string>;
  readonly users: Set<string | null>;
  readonly traces: Traces;
}

/** The verified entries whose unverified headers `wanted` picks, oldest first. It is asked in the log's order. */
async function* scan(log: Log, tenant: string, wanted: (id: string, entry: Entry) => boolean): AsyncGenerator<Logged> {
  for await (const rows of rowPages(log.storage.reader, tenant, 0)) {
    for (const row of rows) {
      const entry = peekEntry(row.bytes);
      if (entry && wanted(row.id, entry)) yield* await log.read(tenant, (view) => view.verify([row]));
    }
  }
}

/** The notes whose place a merge took count as its earlier versions. They come before it, so they take a second pass. */
async function familyOf(log: Log, tenant: string, slot: Uint8Array, merged = new Set<string>()): Promise<Family> {
  const known = merged.size;
  const family: Family = {
    versions: new Set(),
    origins: new Set(),
    descendants: new Set(),
    beside: new Set(),
    users: new Set(),
    traces: new Traces(),
  };
  const groups = new Map<string, string[]>();
  const isGroup = ({ kind, parents }: Entry): boolean => kind === "observation" && parents.length > 0;
  const isInSlot = (entry: Entry): boolean => entry.slot !== null && sameBytes(entry.slot, slot);
  const descends = ({ parents }: Entry): boolean =>
    parents.some(({ id }) => family.versions.has(id) || family.descendants.has(id));
  const mayBelong = (id: string, entry: Entry): boolean =>
    merged.has(id) || isInSlot(entry) || descends(entry) || isGroup(entry) || entry.kind === "quarantined";

  for await (const logged of scan(log, tenant, mayBelong)) {
    const { id, entry } = logged;
    const parents = entry.parents.flatMap((parent) => groups.get(parent.id) ?? parent.id);
    const content = holdsMemory(logged) ? contentOf<MemoryContent>(logged) : undefined;
    if (isGroup(entry)) groups.set(id, parents);
    // A write in quarantine has no slot in its header.
    if (merged.has(id) || isInSlot(entry) || (content && sameBytes(slotOf(content.namespace, content.key), slot))) {
      family.versions.add(id);
      if (!content) continue;
      family.users.add(entry.user);
      family.traces.add(content);
      for (const original of content.merged ?? []) merged.add(original);
      for (const parent of parents) family.origins.add(parent);
    } else if (descends(entry)) {
      family.descendants.add(id);
      for (const parent of parents) family.beside.add(parent);
    }
  }
  if (merged.size === known) return family;
  for (let ids = [...merged]; ids.length;) {
    const originals = await log.read(tenant, (view) => view.byIds(ids));
    ids = originals
      .flatMap((one) => contentOf<MemoryContent>(one)?.merged ?? [])
      .filter((id) => !merged.has(id) && merged.add(id));
  }
  return familyOf(log, tenant, slot, merged);
}

/** The words that a note keeps of its sources, beside the values that it carries, and that are not in its own text. */
function wordsBeside({ value, supplied = [], carried }: MemoryContent & WithStretches): string[] {
  const own = new Set(wordsOf(scalarsOf(value).join("\n")));
  const about = supplied.flatMap(({ values }) => values.flatMap(([, , , ...words]) => words));
  return wordsOf(scalarsOf([about, carried]).join("\n")).filter((word) => !own.has(word));
}

/** `list` leaves a memory as it is, and names it to the caller. */
function fateOf(logged: Logged, stands: boolean, family: Family): "erase" | "list" | "leave" {
  const { id, entry } = logged;
  if (family.versions.has(id)) return "erase";
  if (entry.kind === "reads" || entry.kind === "tombstone") return "leave";
  const descends = family.descendants.has(id);
  if (holdsMemory(logged)) {
    const memory = contentOf<MemoryContent>(logged)!;
    const { key, value, bytes, binds } = memory;
    const likeness = family.traces.likenessOf([key, value, bytes?.map(({ base64 }) => base64), binds?.args]);
    if (likeness === "copy") return !stands || (descends && !isSignedSeed(logged)) ? "erase" : "list";
    const beside = family.traces.likenessOf(wordsBeside(memory));
    if (!stands) return beside === "copy" ? "erase" : "leave";
    return beside !== "none" || (likeness === "alike" && descends) ? "list" : "leave";
  }
  if (entry.kind === "observation") {
    // The operator's observations are the log's own records, such as that of a failover.
    if (entry.source.kind === "operator" || entry.parents.length > 0) return "leave";
    if (family.origins.has(id) && entry.source.kind !== "system_prompt") return "erase";
  }
  const content = contentOf<{ decision?: { args?: unknown } }>(logged);
  if (family.traces.likenessOf(content) === "copy") return "erase";
  return descends && family.traces.likenessOf(content?.decision?.args) === "alike" ? "erase" : "leave";
}

/** Another user's entry is looked at only if lineage ties it to the memory, so no note can be aimed at one. */
async function planErasure(
  log: Log,
  tenant: string,
  { namespace, key }: { namespace: readonly string[]; key: string },
): Promise<ErasurePlan> {
  const family = await familyOf(log, tenant, slotOf(namespace, key));
  const plan: Omit<ErasurePlan, "approvals"> = { entries: [], copies: [], kept: [], traces: family.traces };
  if (family.users.size === 0) return { ...plan, approvals: { waiting: [], endorsements: [] } };
  const related = [family.versions, family.origins, family.descendants, family.beside];
  const isNear = (id: string, { kind, user }: Entry): boolean =>
    kind !== "reads" && (family.users.has(user) || related.some((ids) => ids.has(id)));
  for await (const logged of scan(log, tenant, isNear)) {
    if (!isErasable(logged)) continue;
    const stands = holdsMemory(logged) && (await log.read(tenant, (view) => view.stands(logged)));
    const isVersion = family.versions.has(logged.id);
    if (isVersion && stands) protectSeed({ logged, born: logged.index }, true);
    const fate = fateOf(logged, stands, family);
    if (fate === "erase") plan.entries.push(holdsStamp(logged) ? logged : { ...logged, content: null });
    if (fate === "leave" || !stands || isVersion) continue;
    const content = contentOf<MemoryContent>(logged)!;
    plan[fate === "erase" ? "copies" : "kept"].push({ id: logged.id, namespace: content.namespace, key: content.key });
  }
  const erased = new Set(plan.entries.map(({ id }) => id));
  const approvals = await log.read(tenant, (view) => approvalsOn(view, plan.entries, ({ id }) => erased.has(id)));
  const ending = [...approvals.waiting.map(({ logged }) => logged), ...approvals.endorsements];
  plan.entries.push(...ending.filter(({ id }) => !erased.has(id)));
  return { ...plan, approvals };
}

/** The caller purges the files. */
async function carryOut(log: Log, tenant: string, { entries }: ErasurePlan): Promise<void> {
  // The newest go first, so that an erasure that is cut short still has the versions to find the rest by.
  for (const some of chunks(entries.toReversed(), ERASURE_BATCH)) {
    await log.write(tenant, async (draft) => {
      await appendErasure(draft, { erased: some.map(({ index }) => index) }, { why: "memory" });
      for (const logged of some) {
        if (holdsStamp(logged) && (await draft.stands(logged))) await keepBareStamp(draft, logged);
        // An observation still stands, since other memories that it supplied are none the worse.
        if (logged.entry.kind !== "observation" || holdsStamp(logged)) await withdraw(draft, logged);
      }
    });
  }
}

/** What erasing one memory reaches. */
export interface ErasureReport {
  /** How many entries lose their content. 0 if nothing was ever stored under the key, or it is already erased. */
  readonly erased: number;
  /** The memories that were derived from it and repeat it. They are erased with it. */
  readonly copies: MemoryAddress[];
  /** The memories that stay, though they repeat it without deriving from it, derive from it and share a word, or keep a word of it beside a carried value. */
  readonly kept: MemoryAddress[];
  /** The ids of the waiting calls that had a value from it alone. They are erased with it. */
  readonly waiting: string[];
  /** The ids of the endorsements that had their value from it alone. They are erased with it. */
  readonly endorsements: string[];
}

export const ITEM = z.object({ namespace: NAMESPACE, key: z.string() });
const ERASE_MEMORY = ERASE.extend({ dryRun: z.boolean().optional() });

export function runMemoryErasure(host: Host, item: unknown, given: unknown): Promise<ErasureReport> {
  return forTenant(host, [ERASE_MEMORY, given, "eraseMemory"], async (log, tenant, { dryRun, vacuumFull }) => {
    const plan = await planErasure(log, tenant, checked(ITEM, item, "eraseMemory", "INVALID_INPUT"));
    if (!dryRun) {
      await restoreMerged(log, host.rules, tenant, plan);
      await carryOut(log, tenant, plan);
      host.recent.forget(plan.entries.map(({ id }) => id));
      host.recent.turns.forget(tenant, (texts) => plan.traces.areWithin(texts));
      // Even with nothing left to erase, since an earlier attempt may have failed here.
      await log.storage.purge(vacuumFull);
    }
    const waiting = plan.approvals.waiting.map(({ reference }) => reference);
    const endorsements = plan.approvals.endorsements.map(({ id }) => id);
    return { erased: plan.entries.length, copies: plan.copies, kept: plan.kept, waiting, endorsements };
  });
}
