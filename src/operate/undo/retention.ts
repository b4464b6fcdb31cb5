// The jobs that keep a store small: the sweep of expired memories, and retention. Retention empties observations and
// read logs past an age. They still stand, so no label or carried value changes.
import { z } from "zod";
import { LineageError, messageOf } from "../../errors.js";
import { contentOf } from "../../ledger/entry/content.js";
import { peekEntry, type Entry, type Logged } from "../../ledger/entry/entry.js";
import { isAmiss, type Log } from "../../ledger/log/log.js";
import type { EntryRow } from "../../ledger/storage/port.js";
import type { Erasure } from "../../ledger/view/check-entry.js";
import { newestFirst } from "../../ledger/view/newest-first.js";
import { rowPages } from "../../ledger/view/pages.js";
import type { View } from "../../ledger/view/view.js";
import { checked } from "../../options.js";
import type { Host } from "../../session/host.js";
import { sweep } from "../../session/memories/ttl.js";
import { isSpending, isTally } from "../../session/records/kept.js";
import { holdsStamp } from "../../session/records/replies.js";
import type { SpentContent } from "../../session/records/spent.js";
import { repeat } from "../schedule.js";
import { appendErasure, ERASE, ERASURE_BATCH, type EraseOptions } from "./erase.js";

const WHY = "retention";

interface RetentionErasure extends Erasure {
  /** Retention has dealt with every entry before this index. */
  readonly resume: number;
}

/** A stamp is a reply's label, a group or a tally has no text, and the operator's observations are the log's own records. */
function ages(entry: Entry): boolean {
  const { kind, source, parents } = entry;
  return (
    kind === "reads" ||
    (kind === "observation" &&
      source.kind !== "operator" &&
      !parents.length &&
      !holdsStamp({ entry }) &&
      !isTally(entry))
  );
}

/** Those that age, and the records of spending. */
function agingAmong(view: View, page: readonly EntryRow[]): Promise<Logged[]> {
  const mayAge = (row: EntryRow): boolean => {
    const claimed = row.content === null ? undefined : peekEntry(row.bytes);
    return claimed !== undefined && (ages(claimed) || isSpending(claimed));
  };
  return view.verify(page.filter(mayAge));
}

/** A record of spending is emptied only once it is replaced. If it is passed before that, the next version names it. */
async function toEmptyOf(view: View, old: readonly Logged[]): Promise<number[]> {
  const due = new Set<number>();
  for (const logged of old) {
    if (!isSpending(logged.entry) || (await view.isRetired(logged))) due.add(logged.index);
    const after = isSpending(logged.entry) ? contentOf<SpentContent>(logged)!.after : undefined;
    if (after === undefined || due.has(after)) continue;
    const [earlier] = await agingAmong(view, await view.reader.entries(view.tenant, { from: after, limit: 1 }));
    if (earlier?.index === after && (await view.isRetired(earlier))) due.add(after);
  }
  return [...due];
}

async function resumeAt(view: View): Promise<number> {
  for await (const logged of newestFirst(view, "erasure")) {
    if (logged.entry.source.id === WHY) return contentOf<RetentionErasure>(logged)!.resume;
  }
  return 0;
}

/** Goes on from where it last stopped, and stops at the first entry that is young enough. Returns how many it erased. */
async function eraseOlderThan(log: Log, tenant: string, ageMs: number): Promise<number> {
  const now = log.now();
  const due = new Set<number>();
  let count = 0;
  let reached = await log.read(tenant, resumeAt);
  /** The first entry that a clock dated in the future. It must neither hold up those after it, nor be passed for good. */
  let postdated: number | undefined;
  const commit = async (): Promise<void> => {
    const content: RetentionErasure = { erased: [...due].sort((a, b) => a - b), resume: postdated ?? reached };
    due.clear();
    if (content.erased.length) await log.write(tenant, (draft) => appendErasure(draft, content, { why: WHY }));
    count += content.erased.length;
  };
  for await (const page of rowPages(log.storage.reader, tenant, reached)) {
    const aging = await log.read(tenant, (view) => agingAmong(view, page));
    const young = aging.find(({ entry }) => entry.time > now - ageMs && entry.time <= now);
    reached = young?.index ?? page.at(-1)!.index + 1;
    const passed = aging.filter(({ index }) => index < reached);
    postdated ??= passed.find(({ entry }) => entry.time > now)?.index;
    const old = passed.filter(({ entry }) => entry.time <= now);
    for (const index of await log.read(tenant, (view) => toEmptyOf(view, old))) due.add(index);
    if (young) break;
    if (due.size >= ERASURE_BATCH) await commit();
  }
  await commit();
  return count;
}

export interface RetentionOptions extends EraseOptions {
  /** By default that of the `retention` option. */
  days?: number;
  /** Set to false to leave the database's files as they are. The freed space is then reused, and not wiped. */
  rewrite?: boolean;
}

const RETENTION = ERASE.extend({ days: z.number().positive().optional(), rewrite: z.boolean().default(true) });

export async function runRetention(host: Host, given: unknown): Promise<number> {
  const { tenant, days = host.settings.retention?.days, ...options } = checked(RETENTION, given, "applyRetention");
  if (days === undefined) {
    throw new LineageError("INVALID_OPTION", "applyRetention needs an age. Pass `days`, or set `retention: { days }`.");
  }
  return host.operate(async (log) => {
    await host.flushReads();
    const erased = await applyRetention(log, days, tenant === undefined ? tenant : host.statedScope({ tenant }).tenant);
    if (options.rewrite) await log.storage.purge(options.vacuumFull);
    return erased;
  });
}

const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;

/** A tenant whose log is refused holds up no other. Its error is thrown once they are done. */
async function sumOverTenants(log: Log, work: (tenant: string) => Promise<number>): Promise<number> {
  let sum = 0;
  let refusal: Error | undefined;
  for (const tenant of await log.storage.reader.tenants()) {
    try {
      sum += await work(tenant);
    } catch (error) {
      if (!isAmiss(error)) throw error;
      refusal ??= error;
    }
  }
  if (refusal) throw refusal;
  return sum;
}

export function sweepAll(log: Log): Promise<number> {
  return sumOverTenants(log, (tenant) => sweep(log, tenant));
}

/** For one tenant, or with none for all. */
function applyRetention(log: Log, days: number, tenant?: string): Promise<number> {
  const work = (one: string): Promise<number> => eraseOlderThan(log, one, days * DAY_MS);
  return tenant === undefined ? sumOverTenants(log, work) : work(tenant);
}

export function scheduleUpkeep(host: Host): void {
  const { ttl, retention, readOnly } = host.settings;
  const every = (minutes: number | undefined, name: string, work: (log: Log) => Promise<unknown>): void => {
    const failed = (error: unknown): void =>
      host.warnOnce(`${name} failed, and will be tried again: ${messageOf(error)}`);
    if (minutes && !readOnly) repeat(host, minutes * MINUTE_MS, () => host.operate(work), failed, { upkeep: true });
  };
  every(ttl.sweepIntervalMinutes, "The sweep of expired memories", sweepAll);
  every(retention?.sweepIntervalMinutes, "Retention", (log) => applyRetention(log, retention!.days));
}
