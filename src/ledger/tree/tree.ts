// M3: the Merkle tree of RFC 6962, section 2.1. Sizes pass 2^32, so nothing here uses bit operators.
import { sha256 } from "../../bytes.js";

const LEAF = Uint8Array.of(0);
const NODE = Uint8Array.of(1);

/** The leaves from `start`, up to but not including `end`. */
export type Range = readonly [start: number, end: number];

export function leafHash(data: Uint8Array): Uint8Array {
  return sha256(LEAF, data);
}

export function nodeHash(left: Uint8Array, right: Uint8Array): Uint8Array {
  return sha256(NODE, left, right);
}

function largestPowerUpTo(n: number): number {
  let power = 1;
  while (power * 2 <= n) power *= 2;
  return power;
}

/** The perfect subtrees that make up a range, largest first. Those of the whole tree are its peaks. */
export function perfectParts([start, end]: Range): Range[] {
  const parts: Range[] = [];
  while (start < end) parts.push([start, (start += largestPowerUpTo(end - start))]);
  return parts;
}

export function rootOf(peaks: readonly Uint8Array[]): Uint8Array {
  return peaks.length ? peaks.reduceRight((right, left) => nodeHash(left, right)) : sha256();
}

/** Adds a leaf to the peaks of a tree of `size`. Returns the hash of each perfect subtree that ends with it. */
export function growPeaks(peaks: Uint8Array[], size: number, leaf: Uint8Array): Uint8Array[] {
  const completed = [leaf];
  for (let rest = size; rest % 2 === 1; rest = (rest - 1) / 2) {
    completed.push(nodeHash(peaks.pop()!, completed.at(-1)!));
  }
  peaks.push(completed.at(-1)!);
  return completed;
}

/** Section 2.1.1: the subtrees whose hashes prove that leaf `index` is in the tree over `range`. */
export function inclusionPath(index: number, [start, end]: Range): Range[] {
  if (end - start <= 1) return [];
  const middle = start + largestPowerUpTo(end - start - 1);
  return index < middle
    ? [...inclusionPath(index, [start, middle]), [middle, end]]
    : [...inclusionPath(index, [middle, end]), [start, middle]];
}

/** Section 2.1.2: the subtrees whose hashes prove that the tree over `range` extends its first `older` leaves. */
export function consistencyPath(older: number, [start, end]: Range): Range[] {
  if (older === end) return start === 0 ? [] : [[start, end]];
  const middle = start + largestPowerUpTo(end - start - 1);
  return older <= middle
    ? [...consistencyPath(older, [start, middle]), [middle, end]]
    : [...consistencyPath(older, [middle, end]), [start, middle]];
}
