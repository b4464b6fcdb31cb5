// The full check of a store: every row against the signed head, and the indexes against the log. It uses no cache.
import { setImmediate as nextTurn } from "node:timers/promises";
import { hex, sameBytes, sha256 } from "../../bytes.js";
import type { MemoryContent } from "../entry/content.js";
import type { Entry } from "../entry/entry.js";
import type { Floor } from "../tree/heads.js";
import { isAmiss, problemOf, type Log } from "./log.js";
import { growPeaks, leafHash, rootOf } from "../tree/tree.js";
import type { EntryRow, Expected, Reader } from "../storage/port.js";
import { termsOfValue } from "../../values/text/terms.js";
import { isFault, toProblem, type Fault, type Problem } from "../view/check-entry.js";
import { itemRowPages } from "../view/pages.js";
import { Verified } from "../view/verified.js";
import { View } from "../view/view.js";

const PAGE = 64;
const MAX_PROBLEMS = 1000;
const OUTSIDE: Fault = ["FORGED", "lies outside the signed log"];

/** The result of a full check. `problems` names every tenant whose head or pin is amiss, and up to 1,000 entries. */
export interface Verification {
  readonly ok: boolean;
  /** How many entries the logs hold. */
  readonly entries: number;
  readonly problems: Problem[];
}

export function verifyStore(log: Log, onProgress?: (entries: number) => void): Promise<Verification> {
  return log.track(async () => {
    const problems = new Map<string, Problem>();
    let named = 0;
    const report = (problem: Problem): void => {
      if (problems.has(problem.message) || (problem.index !== undefined && named++ >= MAX_PROBLEMS)) return;
      problems.set(problem.message, problem);
    };
    let entries = 0;
    const count = (more: number): void => {
      entries += more;
      onProgress?.(entries);
    };
    for (const tenant of await log.tenants()) {
      const floor = await log.heads.floor(tenant);
      await log.storage.snapshot(async (reader) => {
        const view = await openView(log, reader, tenant, floor, report);
        if (view) await checkIndex(view, await checkLog(view, count));
      });
      const unpinned = log.heads.unpinned.get(tenant);
      if (unpinned) report({ code: "PIN", tenant, message: unpinned });
    }
    return { ok: problems.size === 0, entries, problems: [...problems.values()] };
  });
}

async function openView(
  log: Log,
  reader: Reader,
  tenant: string,
  floor: Floor,
  report: View["report"],
): Promise<View | undefined> {
  // After a rollback the rows are still worth checking, against the head that they came with.
  for (const known of [floor, { seen: undefined, pinned: undefined }]) {
    try {
      const head = await log.heads.load(reader, tenant, known, true);
      return new View(tenant, head, reader, log.keys, new Verified(), report);
    } catch (error) {
      if (!isAmiss(error)) throw error;
      if (known === floor) report(problemOf(error, tenant));
    }
  }
  return undefined;
}

interface Place {
  readonly index: number;
  readonly row: EntryRow | undefined;
  readonly hashes: Uint8Array;
  readonly opened: Entry | Fault;
}

/** Each page's signatures are checked on the thread pool while the caller works on the page before it. */
async function* openedPages(view: View): AsyncGenerator<Place[]> {
  const { tenant, head, reader } = view;
  let waiting: Promise<Place[]> | undefined;
  for (let from = 0, to; from < head.size; from = to) {
    const page = await reader.entries(tenant, { from, limit: PAGE });
    // The places end with the page, or else the rows after it would count as gone.
    const end = Math.floor(page.at(-1)?.index ?? NaN) + 1;
    to = Math.min(head.size, from + PAGE, end > from ? end : Infinity);
    const places = Array.from({ length: to - from }, (_, i) => from + i);
    const rows = new Map(page.map((row) => [row.index, row]));
    for (const row of rows.values()) if (!Number.isInteger(row.index)) view.report(toProblem(tenant, row, OUTSIDE));
    const stored = await reader.hashes(tenant, places);
    const next = Promise.all(
      places.map(async (index): Promise<Place> => {
        const [row, hashes] = [rows.get(index), stored.get(index) ?? new Uint8Array()];
        return { index, row, hashes, opened: row ? await view.open(row, true) : ["MISSING", "is gone"] };
      }),
    );
    next.catch(() => undefined); // It is awaited later, unless the page before it fails.
    if (waiting) yield await waiting;
    waiting = next;
  }
  if (waiting) yield await waiting;
}

/** Returns how many memories are indexed as they should be. */
async function checkLog(view: View, count: (entries: number) => void): Promise<number> {
  const { tenant, head, reader } = view;
  const flag = (at: { index: number; id?: string }, fault: Fault): void => view.report(toProblem(tenant, at, fault));
  const [peaks, areIndexed] = [[] as Uint8Array[], await reader.indexCheck(tenant)];
  const uses = new Map<string, number>();
  let indexed = 0;
  for await (const page of openedPages(view)) {
    const standing: (Expected & { id: string })[] = [];
    for (const { index, row, hashes, opened } of page) {
      if (row?.reference) uses.set(row.reference, 1 + (uses.get(row.reference) ?? 0));
      const own = row && leafHash(row.bytes);
      const entry = isFault(opened)
        ? opened
        : (rowFault(opened, row!, own!, hashes) ?? (await view.contentFault(opened, row!)) ?? opened);
      // Where the row is bad, the stored leaf stands in for it, so that one fault is named once.
      const leaf = isFault(entry) ? hashes.subarray(0, 32) : own!;
      const treeIsRight = sameBytes(Buffer.concat(growPeaks(peaks, index, leaf)), hashes);
      if (isFault(entry)) flag(row ?? { index }, entry);
      else if (!treeIsRight) flag(row!, ["TREE", "has wrong hashes in the tree"]);
      if (isFault(entry) || entry.kind !== "memory" || !(await view.stands(row!))) continue;
      const { namespace, value } = JSON.parse(row!.content!) as MemoryContent;
      standing.push({ id: row!.id, index, slot: entry.slot!, namespace, terms: termsOfValue(value) });
    }
    for (const [i, isIndexed] of (await areIndexed(standing)).entries()) {
      if (isIndexed) indexed++;
      else flag(standing[i]!, ["INDEX", "is not indexed as it was written; memory.reindex() mends that"]);
    }
    count(page.length);
    await nextTurn();
  }
  if (!sameBytes(rootOf(peaks), head.root)) {
    view.report({
      code: "TREE",
      tenant,
      message: `The entries of tenant "${tenant}" do not add up to its checkpoint.`,
    });
  }
  const below = await reader.entries(tenant, { before: 0, limit: PAGE });
  for (const row of [...below, ...(await reader.entries(tenant, { from: head.size, limit: PAGE }))]) {
    flag(row, OUTSIDE);
  }
  for (const [page, hash] of head.pages.entries()) {
    const bits = await reader.retiredPage(tenant, page);
    if (bits ? sameBytes(sha256(bits), hash) : await view.page(page)) continue;
    view.report({
      code: "TREE",
      tenant,
      message: `Page ${page} of the retired bits of tenant "${tenant}" is altered.`,
    });
  }
  await checkShared(view, uses);
  return indexed;
}

/** A count that is too low lets one erasure take content from other entries. One that is too high keeps it for good. */
async function checkShared({ tenant, reader, report }: View, uses: ReadonlyMap<string, number>): Promise<void> {
  for (let after = "", page; (page = await reader.sharedUses(tenant, after, 1000)).length; await nextTurn()) {
    if (page.some(([reference, count]) => count !== uses.get(reference))) {
      const message = `Tenant "${tenant}" has shared content whose count of uses is wrong, so an erasure would go wrong.`;
      return report({ code: "ALTERED", tenant, message: `${message} Make a backup, and restore it to a new place.` });
    }
    after = page.at(-1)![0];
  }
}

function rowFault(entry: Entry, row: EntryRow, leaf: Uint8Array, hashes: Uint8Array): Fault | undefined {
  if (hashes.length && !sameBytes(leaf, hashes.subarray(0, 32)))
    return ["MISPLACED", "is not at this place in the log"];
  const tagOf = ({ tag }: { tag: Uint8Array | null }): string | null => tag && hex(tag);
  return row.kind === entry.kind && tagOf(row) === tagOf(entry)
    ? undefined
    : ["ALTERED", "is filed under another kind or tag"];
}

/** Any index row beyond those that the log accounts for points at something that it should not. */
async function checkIndex(view: View, indexed: number): Promise<void> {
  const { reader, tenant } = view;
  if ((await reader.countItems(tenant)) === indexed) return;
  for await (const page of itemRowPages(reader, tenant)) {
    for (const row of page) await view.memories([(await reader.item(tenant, row.slot)) ?? { ...row, row: undefined }]);
  }
}
