// The full check of a store: every row against the signed head, and the indexes against the log. It uses no cache.
import { setImmediate as nextTurn } from "node:timers/promises";
import { hex, sameBytes, sha256 } from "../entry/bytes.js";
import type { MemoryContent } from "../entry/content.js";
import type { Entry } from "../entry/entry.js";
import { LineageError } from "../errors.js";
import { LIMITS } from "../limits.js";
import type { Floor } from "../log/heads.js";
import type { Log } from "../log/log.js";
import { growPeaks, leafHash, rootOf } from "../log/tree.js";
import type { EntryRow, ItemRow, Reader } from "../storage/port.js";
import { termsOfValue } from "../text/terms.js";
import { isFault, toProblem, type Fault, type Problem } from "./check-entry.js";
import { Verified, View } from "./view.js";

const PAGE = 128;
const MAX_PROBLEMS = 1000;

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

/** Returns how many memories are indexed as they should be. */
async function checkLog(view: View, count: (entries: number) => void): Promise<number> {
  const { tenant, head, reader } = view;
  const flag = (at: { index: number; id?: string }, fault: Fault): void => view.report(toProblem(tenant, at, fault));
  const peaks: Uint8Array[] = [];
  let indexed = 0;
  for (let from = 0; from < head.size; from += PAGE) {
    const places = Array.from({ length: Math.min(PAGE, head.size - from) }, (_, i) => from + i);
    const rows = new Map((await reader.entries(tenant, { from, limit: 2 * PAGE })).map((row) => [row.index, row]));
    const stored = await reader.hashes(tenant, places);
    for (const index of places) {
      const [row, hashes] = [rows.get(index), stored.get(index) ?? new Uint8Array()];
      const entry = row ? await checkRow(view, row, hashes) : (["MISSING", "is gone"] as const);
      // Where the row is bad, the stored leaf stands in for it, so that one fault is named once.
      const leaf = row && !isFault(entry) ? leafHash(row.bytes) : hashes.subarray(0, 32);
      const treeIsRight = sameBytes(Buffer.concat(growPeaks(peaks, index, leaf)), hashes);
      if (isFault(entry)) flag(row ?? { index }, entry);
      else if (!treeIsRight) flag(row!, ["TREE", "has wrong hashes in the tree"]);
      if (isFault(entry) || entry.kind !== "memory" || !(await view.stands(row!))) continue;
      if (await isIndexed(view, row!, entry)) indexed++;
      else flag(row!, ["INDEX", "is not indexed as it was written; memory.reindex() mends that"]);
    }
    count(places.length);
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
    flag(row, ["FORGED", "lies outside the signed log"]);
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

async function checkRow(view: View, row: EntryRow, hashes: Uint8Array): Promise<Entry | Fault> {
  const entry = await view.open(row);
  if (isFault(entry)) return entry;
  if (hashes.length && !sameBytes(leafHash(row.bytes), hashes.subarray(0, 32))) {
    return ["MISPLACED", "is not at this place in the log"];
  }
  const tagOf = ({ tag }: { tag: Uint8Array | null }): string | null => tag && hex(tag);
  if (row.kind !== entry.kind || tagOf(row) !== tagOf(entry)) return ["ALTERED", "is filed under another kind or tag"];
  return (await view.contentFault(entry, row)) ?? entry;
}

async function isIndexed({ reader, tenant }: View, row: EntryRow, { slot }: Entry): Promise<boolean> {
  const item = await reader.item(tenant, slot!);
  const { namespace, value } = JSON.parse(row.content!) as MemoryContent;
  return (
    item?.index === row.index &&
    JSON.stringify(item.namespace) === JSON.stringify(namespace) &&
    reader.hasTerms(tenant, slot!, termsOfValue(value).slice(0, LIMITS.queryTerms))
  );
}

/** Any index row beyond those that the log accounts for points at something that it should not. */
async function checkIndex(view: View, indexed: number): Promise<void> {
  const { reader, tenant } = view;
  let rows = 0;
  for await (const page of itemRowPages(reader, tenant)) rows += page.length;
  if (rows === indexed) return;
  for await (const page of itemRowPages(reader, tenant)) {
    for (const row of page) await view.memories([(await reader.item(tenant, row.slot)) ?? { ...row, row: undefined }]);
  }
}
