// Proves that rows are at their places in a log. The head vouches for its peaks, and a log only grows, so a proof
// need only climb to a peak, or to a subtree that an earlier proof passed through.
import { hex } from "../../bytes.js";
import { leafHash, nodeHash, perfectParts } from "../tree/tree.js";
import type { EntryRow } from "../../storage/port.js";
import type { Verified } from "./verified.js";
import type { View } from "./view.js";

/** Smaller subtrees are too many to remember. */
const LOWEST_KEPT = 2;

/** The number of the subtree of 2^`level` leaves that holds a leaf. */
const above = (index: number, level: number): number => Math.floor(index / 2 ** level);
const sibling = (number: number): number => (number % 2 ? number - 1 : number + 1);
const lastLeaf = (number: number, level: number): number => (number + 1) * 2 ** level - 1;

export async function included(
  { tenant, head, reader }: Pick<View, "tenant" | "head" | "reader">,
  proven: Verified["subtrees"],
  rows: readonly EntryRow[],
): Promise<Set<EntryRow>> {
  const keyOf = (number: number, level: number): string => `${level} ${number} ${tenant}`;
  const peaks = perfectParts([0, head.size]);
  const climbs: { row: EntryRow; levels: number; top: string }[] = [];
  const leaves: number[] = [];
  for (const row of rows) {
    const n = peaks.findIndex(([start, end]) => Number.isInteger(row.index) && start <= row.index && row.index < end);
    if (n < 0) continue;
    let [levels, top] = [0, undefined as string | undefined];
    while (!top && 2 ** levels < peaks[n]![1] - peaks[n]![0]) {
      leaves.push(lastLeaf(sibling(above(row.index, levels)), levels));
      if (++levels >= LOWEST_KEPT) top = proven.get(keyOf(above(row.index, levels), levels));
    }
    climbs.push({ row, levels, top: top ?? hex(head.peaks[n]!) });
  }
  const stored = await reader.hashes(tenant, leaves);
  const passed = climbs.filter(({ row, levels, top }) => {
    const met: [key: string, hash: Uint8Array][] = [];
    let hash = leafHash(row.bytes);
    for (let level = 0; level < levels; level++) {
      const own = above(row.index, level);
      const other = stored.get(lastLeaf(sibling(own), level))?.subarray(32 * level, 32 * level + 32);
      if (other?.length !== 32) return false;
      if (level >= LOWEST_KEPT) met.push([keyOf(own, level), hash], [keyOf(sibling(own), level), other]);
      hash = own % 2 ? nodeHash(other, hash) : nodeHash(hash, other);
    }
    if (hex(hash) !== top) return false;
    for (const [key, subtree] of met) proven.set(key, hex(subtree));
    return true;
  });
  return new Set(passed.map(({ row }) => row));
}
