// One bit per entry, set once it is superseded, deleted or revoked. An inclusion proof shows that an entry was
// written; these bits, whose hash the checkpoint signs, show that it still stands. Without them, whoever can edit the
// database could bring back a deleted memory.
import { sha256 } from "../../bytes.js";

const PAGE_BITS = 8192;

export const pageOf = (index: number): number => Math.floor(index / PAGE_BITS);
export const emptyPage = (): Uint8Array => new Uint8Array(PAGE_BITS / 8);
export const EMPTY_PAGE_HASH: Uint8Array = sha256(emptyPage());

export function isSet(page: Uint8Array, index: number): boolean {
  const bit = index % PAGE_BITS;
  return (page[bit >> 3]! & (1 << (bit & 7))) !== 0;
}

export function setBit(page: Uint8Array, index: number): void {
  const bit = index % PAGE_BITS;
  page[bit >> 3]! |= 1 << (bit & 7);
}

/** The hashes of all pages up to the last one in use, after some have changed. */
export function withPages(hashes: readonly Uint8Array[], changed: ReadonlyMap<number, Uint8Array>): Uint8Array[] {
  const length = [...changed.keys()].reduce((most, page) => Math.max(most, page + 1), hashes.length);
  return Array.from({ length }, (_, page) => {
    const bits = changed.get(page);
    return bits ? sha256(bits) : (hashes[page] ?? EMPTY_PAGE_HASH);
  });
}
