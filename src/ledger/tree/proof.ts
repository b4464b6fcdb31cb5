// Checks of RFC 6962 proofs, by the algorithms of RFC 9162. Each returns what is wrong, or undefined.
import { sameBytes } from "../../bytes.js";
import { nodeHash } from "./tree.js";

export interface TreeHead {
  readonly size: number;
  readonly root: Uint8Array;
}

const half = (n: number): number => Math.floor(n / 2);
const isCount = (n: number): boolean => Number.isSafeInteger(n) && n >= 0;

/** For each hash on the way from node `from` to the root, whether it lies to the left. `last` is the last node. */
function sides(from: number, last: number): boolean[] {
  const left: boolean[] = [];
  for (; last > 0; from = half(from), last = half(last)) {
    if (from % 2 === 1 || from < last) left.push(from % 2 === 1);
  }
  return left;
}

/**
 * RFC 9162, section 2.1.3.2. Bundles and live reads both rely on it. When the proof holds, `onProven` is given the
 * hash of each node on the way up, from the leaf to the root.
 */
export function inclusionFault(
  leaf: Uint8Array,
  index: number,
  { size, root }: TreeHead,
  proof: readonly Uint8Array[],
  onProven?: (nodes: readonly Uint8Array[]) => void,
): string | undefined {
  if (!isCount(index) || !isCount(size) || index >= size) return `index ${index} is outside a tree of ${size}`;
  if ([leaf, ...proof].some((hash) => hash.length !== 32)) return "a hash is not 32 bytes long";
  const left = sides(index, size - 1);
  if (proof.length !== left.length) return `the proof has ${proof.length} hashes, not ${left.length}`;
  const nodes = [leaf];
  proof.forEach((other, i) => nodes.push(left[i] ? nodeHash(other, nodes[i]!) : nodeHash(nodes[i]!, other)));
  if (!sameBytes(nodes.at(-1)!, root)) return "the proof leads to another root";
  onProven?.(nodes);
  return undefined;
}

/** RFC 9162, section 2.1.4.2. */
export function consistencyFault(older: TreeHead, newer: TreeHead, proof: readonly Uint8Array[]): string | undefined {
  if (!isCount(older.size) || !isCount(newer.size) || older.size > newer.size) {
    return `a tree of ${newer.size} cannot extend one of ${older.size}`;
  }
  if (older.size === 0) return "an empty tree has no consistency proof";
  if (older.size === newer.size) {
    if (proof.length) return `the proof has ${proof.length} hashes, not 0`;
    return sameBytes(older.root, newer.root) ? undefined : "two trees of one size have different roots";
  }
  let [from, last] = [older.size - 1, newer.size - 1];
  while (from % 2 === 1) [from, last] = [half(from), half(last)];
  const [seed, ...rest] = from === 0 ? [older.root, ...proof] : proof;
  const left = sides(from, last);
  if (!seed || rest.length !== left.length) return `the proof has the wrong length, ${proof.length}`;
  let [oldRoot, newRoot] = [seed, seed];
  rest.forEach((other, i) => {
    if (left[i]) oldRoot = nodeHash(other, oldRoot);
    newRoot = left[i] ? nodeHash(other, newRoot) : nodeHash(newRoot, other);
  });
  return sameBytes(oldRoot, older.root) && sameBytes(newRoot, newer.root)
    ? undefined
    : "the proof leads to other roots";
}
