// The full check of a store: every row against the signed head, and the indexes against the log. It uses no cache.
import { setImmediate as nextTurn } from "node:timers/promises";
import { hex, sameBytes, sha256 } from "../../bytes.js";
import type { MemoryContent } from "../entry/content.js";
import type { Entry } from "../entry/entry.js";
import { LineageError } from "../../errors.js";
import type { Floor } from "../tree/heads.js";
import type { Log } from "./log.js";
import { growPeaks, leafHash, rootOf } from "../tree/tree.js";
import type { EntryRow, Expected, ItemRow, Reader } from "../../storage/port.js";
import { termsOfValue } from "../../text/terms.js";
import { isFault, toProblem, type Fault, type Problem } from "../view/check-entry.js";
import { Verified } from "../view/verified.js";
import { View } from "../view/view.js";

const PAGE = 128;
const MAX_PROBLEMS = 1000;
const OUTSIDE: Fault = ["FORGED", "lies outside the signed log"];

/** The result of a full check. `problems` stops at 1,000. */
export interface Verification {
  readonly ok: boolean;
  /** How many entries the logs hold. */
  readonly entries: number;
  readonly problems: Problem[];
}

export function verifyStore(log: Log, onProgress?: (entries: number) => void): Promise<Verification> {
  return log.track(async () => {
    const problems = new Map<string, Problem>();
    const report = (problem: Problem): void => {
      if (problems.size < MAX_PROBLEMS) problems.set(problem.message, problem);
    };
    let entries = 0;
    const count = (more: number): void => {
      entries += more;
      onProgress?.(entries);
    };
    for (const tenant of new Set([...(await log.storage.reader.tenants()), ...log.heads.tenants()])) {
      const floor = log.heads.floor(tenant);
      await log.storage.snapshot(async (reader) => {
        const view = await openView(log, reader, tenant, floor, report);
        if (view) await checkIndex(view, await checkLog(view, count));
      });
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
      if (!(error instanceof LineageError) || (error.code !== "ROLLED_BACK" && error.code !== "TAMPERED")) throw error;
      const code = error.code === "TAMPERED" ? "HEAD" : error.code;
      if (known === floor) report({ code, tenant, message: error.message });
    }
  }
  return undefined;
}

/** Every row of a log, oldest first, a page at a time. */
export async function* rowPages(reader: Reader, tenant: string, from: number): AsyncGenerator<EntryRow[]> {
  for (let rows; (rows = await reader.entries(tenant, { from, limit: PAGE })).length;) {
    yield rows;
    if (!(Math.floor(rows.at(-1)!.index) + 1 > from)) return; // An edited position that is no number.
    from = Math.floor(rows.at(-1)!.index) + 1;
  }
}

export async function* itemRowPages(reader: Reader, tenant: string): AsyncGenerator<ItemRow[]> {
  let after: Uint8Array = new Uint8Array();
  for (let rows; (rows = await reader.itemRows(tenant, after, 1000)).length; after = rows.at(-1)!.slot) {
    yield rows;
    if (Buffer.compare(rows.at(-1)!.slot, after) <= 0) return;
  }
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
  for (let from = 0; from < head.size; from += PAGE) {
    const places = Array.from({ length: Math.min(PAGE, head.size - from) }, (_, i) => from + i);
    const rows = new Map<number, EntryRow>();
    for await (const some of rowPages(reader, tenant, from)) {
      for (const row of some) rows.set(row.index, row);
      if (!(some.at(-1)!.index < places.at(-1)!)) break;
    }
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
  let indexed = 0;
  for await (const page of openedPages(view)) {
    const standing: (Expected & { id: string })[] = [];
    for (const { index, row, hashes, opened } of page) {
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
  return indexed;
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
