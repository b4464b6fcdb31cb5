// Reads a log in pages, each of a bounded number of rows and bytes. The rows are not verified.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { EntryRow, ItemRow, Reader } from "../storage/port.js";
import { positionOf } from "../tree/checkpoint.js";

const PAGE = 64;

/** Every row of a log from an index on, oldest first. It ends once it has caught up with those who are writing. */
export async function* rowPages(reader: Reader, tenant: string, from: number): AsyncGenerator<EntryRow[]> {
  const { size } = positionOf((await reader.head(tenant))?.checkpoint ?? "");
  for (let rows; (rows = await reader.entries(tenant, { from, limit: PAGE })).length;) {
    yield rows;
    const next = Math.floor(rows.at(-1)!.index) + 1;
    if (!(next > from)) return; // An edited position that is no number.
    if (next >= size && rows.length < PAGE) return;
    from = next;
    await nextTurn(); // SQLite answers at once, so a long scan would otherwise hold the event loop.
  }
}

export async function* itemRowPages(reader: Reader, tenant: string): AsyncGenerator<ItemRow[]> {
  let after: Uint8Array = new Uint8Array();
  for (let rows; (rows = await reader.itemRows(tenant, after, PAGE)).length; after = rows.at(-1)!.slot) {
    yield rows;
    if (Buffer.compare(rows.at(-1)!.slot, after) <= 0) return;
    await nextTurn();
  }
}
