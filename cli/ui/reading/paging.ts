// Pages of a list of cards. Each entry on a page is verified, and one that fails keeps its place as a warning.
import { chunks } from "../../../src/bytes.js";
import type { Logged } from "../../../src/ledger/entry/entry.js";
import { toProblem } from "../../../src/ledger/view/check-entry.js";
import type { View } from "../../../src/ledger/view/view.js";
import type { Card } from "../../../src/operate/monitor/catalogue.js";

export const PAGE = 50;
/** Each entry may hold megabytes. */
const AT_ONCE = 10;

export interface Page<Row> {
  readonly rows: Row[];
  readonly total: number;
  /** Set if counting stopped at `total`. */
  readonly orMore?: boolean;
  /** How many come before this page. */
  readonly skipped: number;
  readonly next?: number;
  readonly previous?: number;
  /** The places in the log of the entries that belong on this page, and are gone or altered. */
  readonly withheld: number[];
}

/** Undefined for an entry that is gone or altered, which is reported. */
export async function* verified(view: View, cards: readonly Card[]): AsyncGenerator<[Card, Logged | undefined]> {
  for (const some of chunks(cards, AT_ONCE)) {
    const rows = await view.reader.entries(view.tenant, { ids: some.map(({ id }) => id) });
    const passed = await view.verify(rows);
    for (const card of some) {
      if (!rows.some(({ id }) => id === card.id)) {
        view.report(toProblem(view.tenant, { index: card.index }, ["MISSING", "is gone"]));
      }
      yield [card, passed.find(({ id }) => id === card.id)];
    }
  }
}

/** Newest first. `from` is a place in the log, so a page stays the same while the log grows. */
export async function pageOf<Row>(
  view: View,
  cards: readonly Card[],
  from: number | undefined,
  toRow: (logged: Logged, card: Card) => Row | Promise<Row>,
  size = PAGE,
): Promise<Page<Row>> {
  const newest = cards.toReversed();
  const skipped = newest.filter(({ index }) => index >= (from ?? Infinity)).length;
  const startAt = (position: number): number | undefined => newest[position] && newest[position].index + 1;
  const rows: Row[] = [];
  const withheld: number[] = [];
  for await (const [card, logged] of verified(view, newest.slice(skipped, skipped + size))) {
    if (logged) rows.push(await toRow(logged, card));
    else withheld.push(card.index);
  }
  const previous = skipped > 0 ? startAt(Math.max(0, skipped - size)) : undefined;
  return { rows, total: cards.length, skipped, next: startAt(skipped + size), previous, withheld };
}

export async function thoseThatStand(view: View, cards: readonly Card[]): Promise<Card[]> {
  const standing: Card[] = [];
  for (const card of cards) if (await view.stands(card)) standing.push(card);
  return standing;
}
