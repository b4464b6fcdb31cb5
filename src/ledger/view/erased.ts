// The entries that verified erasures list. A log only grows, so what is learned once holds for every later read.
import { contentOf } from "../entry/content.js";
import type { Logged } from "../entry/entry.js";
import { emptyPage, isSet, pageOf, setBit } from "../tree/retired.js";
import type { Erasure } from "./check-entry.js";

export class Erased {
  /** The indexes of the erasures that have been added. */
  readonly erasures = new Set<number>();
  readonly #pages = new Map<number, Uint8Array>();

  add(erasure: Logged): void {
    this.erasures.add(erasure.index);
    for (const index of contentOf<Erasure>(erasure)!.erased) {
      if (!this.#pages.has(pageOf(index))) this.#pages.set(pageOf(index), emptyPage());
      setBit(this.#pages.get(pageOf(index))!, index);
    }
  }

  has(index: number): boolean {
    const page = this.#pages.get(pageOf(index));
    return page !== undefined && isSet(page, index);
  }
}
