// A write must know what its key holds, and to ask costs a round trip. While a tenant's keys keep turning out to be new,
// the next are presumed to be. The commit then checks that, and is refused if it was wrong.
import { cacheOf } from "../../cache.js";
import type { Item } from "../storage/port.js";
import type { View } from "../view/view.js";

/** A wrong guess costs about twice what a right one saves. */
const NEW_KEYS_IN_A_ROW = 8;

export type LookUp = (slot: Uint8Array) => Promise<Item | undefined>;

export class Vacancies {
  readonly #inARow = cacheOf<number>(10_000);

  /** With `presumed`, it may answer without asking, and then adds the slot to that list. */
  lookUp({ tenant, reader }: View, presumed?: Uint8Array[]): LookUp {
    return async (slot) => {
      const inARow = this.#inARow.get(tenant) ?? 0;
      if (presumed && inARow >= NEW_KEYS_IN_A_ROW) return void presumed.push(slot);
      const item = await reader.item(tenant, slot);
      this.#inARow.set(tenant, item ? 0 : inARow + 1);
      return item;
    };
  }
}
