// Fetches the inclusion proofs of rows, for `inclusionFault` to check. The head vouches for its peaks, and a log only
// grows, so a proof need only lead to a peak, or to a subtree that an earlier proof passed through.
import { hex } from "../../bytes.js";
import type { EntryRow, Reader } from "../storage/port.js";
import type { Head } from "../tree/heads.js";
import { inclusionFault } from "../tree/proof.js";
import { leafHash, perfectParts } from "../tree/tree.js";
import type { Verified } from "./verified.js";

/** Smaller subtrees are too many to remember. */
const LOWEST_KEPT = 2;

/** The number of the subtree of 2^`level` leaves that holds a leaf. */
const above = (index: number, level: number): number => Math.floor(index / 2 ** level);
const sibling = (number: number): number => (number % 2 ? number - 1 : number + 1);
const lastLeaf = (number: number, level: number): number => (number + 1) * 2 ** level - 1;
const keyOf = (branch: string, number: number, level: number): string => `${level} ${number} ${branch}`;

function hashAt(hashes: Uint8Array | undefined, level: number): Uint8Array | undefined {
  return hashes && hashes.length >= 32 * (level + 1) ? hashes.subarray(32 * level, 32 * level + 32) : undefined;
}

/** The smallest perfect subtree around a row whose root is known to be in the log. */
interface Anchor {
  readonly row: EntryRow;
  readonly root: Uint8Array;
  /** For each level below that root, the leaf whose row of the tree holds the hash that the proof needs. */
  readonly path: number[];
}

function anchorsOf(branch: string, head: Head, proven: Verified["subtrees"], rows: readonly EntryRow[]): Anchor[] {
  const peaks = perfectParts([0, head.size]);
  return rows.flatMap((row) => {
    const n = peaks.findIndex(([start, end]) => Number.isInteger(row.index) && start <= row.index && row.index < end);
    if (n < 0) return [];
    const [start, end] = peaks[n]!;
    const path: number[] = [];
    for (let level = 0; 2 ** level < end - start; level++) {
      const own = above(row.index, level);
      const known = level >= LOWEST_KEPT && proven.get(keyOf(branch, own, level));
      if (known) return { row, root: Buffer.from(known, "hex"), path };
      path.push(lastLeaf(sibling(own), level));
    }
    return { row, root: head.peaks[n]!, path };
  });
}

/** The rows that are at their places in the log. */
export async function included(
  { tenant, branch, head, reader }: { tenant: string; branch: string; head: Head; reader: Reader },
  proven: Verified["subtrees"],
  rows: readonly EntryRow[],
): Promise<Set<EntryRow>> {
  const anchors = anchorsOf(branch, head, proven, rows);
  const wanted = anchors.flatMap(({ row, path }) => path.filter((_, level) => !hashAt(row.siblings, level)));
  const stored = wanted.length ? await reader.hashes(tenant, wanted) : undefined;
  const passed = anchors.filter(({ row, root, path }) => {
    const proof = path.map(
      (leaf, level) => hashAt(row.siblings, level) ?? hashAt(stored?.get(leaf), level) ?? new Uint8Array(),
    );
    const remember = (nodes: readonly Uint8Array[]): void => {
      for (let level = LOWEST_KEPT; level < proof.length; level++) {
        const own = above(row.index, level);
        proven.set(keyOf(branch, own, level), hex(nodes[level]!));
        proven.set(keyOf(branch, sibling(own), level), hex(proof[level]!));
      }
    };
    const size = 2 ** path.length;
    return !inclusionFault(leafHash(row.bytes), row.index % size, { size, root }, proof, remember);
  });
  return new Set(passed.map(({ row }) => row));
}
