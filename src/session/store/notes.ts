// Notes: the memories of `memory.tools()` and `memory.remember()`. Each user has a namespace, and the tenant one more.
import { randomBytes } from "node:crypto";
import { isTrusted } from "../../ledger/entry/label.js";
import type { Log } from "../../ledger/log/log.js";
import { holdsAdded, withoutIds } from "../../trust/additions.js";
import { isClean } from "../../trust/evidence.js";
import { labelFor } from "../../trust/label.js";
import { withMark } from "../../trust/marks.js";
import { addressKeysIn } from "../../trust/shown.js";
import { afterWithdrawals } from "../../trust/withdrawal.js";
import { scalarsOf } from "../../values/text/json.js";
import type { Host } from "../host.js";
import { notesOf, SEEDS, SHARED_NOTES, userOf } from "../memories/namespaces.js";
import { searchMemories, type Found, type Search } from "../memories/read.js";
import { maskFor } from "../records/parents.js";
import type { Caller } from "./caller.js";
import { hybridQueryFor, searchHybrid } from "./hybrid.js";
import { toItem, type LineageItem } from "./item.js";
import { rankingFor } from "./ranking.js";

export function newKey(): string {
  return randomBytes(8).toString("hex");
}

export interface NoteQuery {
  readonly query: string;
  readonly limit: number;
  readonly namespace?: string[];
  /** With it, an embedder's failure is passed here, and the search is by words. */
  readonly onEmbedderError?: (error: unknown) => void;
}

type Finder = (search: Omit<Search, "rankings">) => Promise<Found[]>;

/** By meaning and words where there is an embedding model, and otherwise by words. */
async function finderFor(log: Log, host: Host, tenant: string, wanted: NoteQuery): Promise<Finder> {
  const { index } = host.settings;
  // An embedder must not be sent what the notes are kept free of.
  const query = index ? (await maskFor(log))(wanted.query) : wanted.query;
  try {
    const hybrid = index && query.trim() && (await hybridQueryFor(host, index, query));
    if (hybrid) return (search) => searchHybrid(log, tenant, search, hybrid);
  } catch (error) {
    if (!wanted.onEmbedderError) throw error;
    wanted.onEmbedderError(error);
  }
  const ranked = query.trim() ? await rankingFor(host, query, "text") : [];
  return (search) => searchMemories(log, tenant, { ...search, rankings: ranked.length ? ranked : [{ by: "recency" }] });
}

/** A ranked search goes through all of a tenant's matches, which costs far more than this look. */
async function hasSeeds({ storage }: Log, tenant: string): Promise<boolean> {
  return (
    (await storage.reader.items(tenant, { prefixes: [SEEDS], ranking: { by: "position" }, offset: 0, limit: 1 }))
      .length > 0
  );
}

/** An empty query gives the latest notes. */
export function recallNotes(caller: Caller, wanted: NoteQuery): Promise<LineageItem[]> {
  return caller.operate(async (log) => caller.read(wanted.query, await searchFor(log, caller, wanted)));
}

/**
 * For a second look. They are ranked among themselves, so no untrusted note can push one out. They do not enter the run's
 * context, whose model has not seen them, and so none of them may be private.
 */
export function recallTrustedNotes(caller: Caller, wanted: NoteQuery): Promise<LineageItem[]> {
  const { session } = caller.run!;
  const accepts: Search["accepts"] = async ({ logged, content }, view) => {
    if (!isTrusted(labelFor(logged.entry, caller.owner)) || content.audiences?.length || content.isOrder) return false;
    const { evidence } = session.consider({ kind: "memory", logged, stands: true });
    const withdrawals = await session.withdrawalsOf(view, evidence);
    const standing = evidence.map((one) => afterWithdrawals(one, withdrawals));
    // A value that its writer did not stand behind, or was shown first, is no more to be shown here than in a message.
    const unmeant = (content.added ?? []).filter((word) => /\d/.test(word));
    const text = withoutIds(scalarsOf(content.value).join("\n"));
    const holdsUnmeant = holdsAdded(text, unmeant) || addressKeysIn(text).some((key) => content.added?.includes(key));
    return isClean(standing) && !holdsUnmeant;
  };
  return caller.operate(async (log) => {
    const find = await searchFor(log, caller, wanted, accepts);
    return (await find()).map((found) => toItem(found, caller.owner));
  });
}

async function searchFor(
  log: Log,
  caller: Caller,
  wanted: NoteQuery,
  accepts?: Search["accepts"],
): Promise<() => Promise<Found[]>> {
  const { limit, namespace } = wanted;
  const { tenant } = caller.scope;
  const prefixes = namespace ? [namespace] : [notesOf(userOf(caller.owner)), SHARED_NOTES];
  if (namespace) caller.checkOpen(namespace);
  const find = await finderFor(log, caller.host, tenant, wanted);
  const { visible } = caller;
  const search = (under: string[][]): Promise<Found[]> =>
    find({ prefixes: under, ...visible, accepts, distinct: true, limit, offset: 0 });
  return async () => {
    // Seeds are searched apart, so that no number of notes can push them out. They take half the room, or what is left.
    const [seeds, notes] = [(await hasSeeds(log, tenant)) ? await search([SEEDS]) : [], await search(prefixes)];
    return [...seeds.slice(0, Math.max(Math.ceil(limit / 2), limit - notes.length)), ...notes].slice(0, limit);
  };
}

/** Bytes mean nothing to a model, so only their number is shown. */
function jsonOf(value: unknown): string {
  return JSON.stringify(value, function (this: Record<string, unknown>, key, item: unknown) {
    const original = this[key];
    return ArrayBuffer.isView(original) ? `(${original.byteLength} bytes)` : item;
  });
}

export function textOfValue(value: LineageItem["value"]): string {
  const [only, ...more] = Object.values(value ?? {});
  return typeof value === "object" && typeof only === "string" && more.length === 0 ? only : jsonOf(value);
}

export function renderNotes(items: readonly LineageItem[]): string {
  const heading = ({ key, updatedAt, provenance: { source, flags } }: LineageItem): string =>
    `id=${key} saved=${updatedAt.toISOString().slice(0, 10)} source=${source}${flags.length ? ` flagged=${flags.join(",")}` : ""}`;
  return items.map((item) => withMark(item.provenance.label, textOfValue(item.value), heading(item))).join("\n");
}
