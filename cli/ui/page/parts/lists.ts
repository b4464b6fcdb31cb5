// Every list gives its count, and comes a page at a time.
import type { Page } from "../../reading/paging.js";
import { counted, h, number, warning, type Child } from "./dom.js";
import { here, link } from "./place.js";
import { placeInList } from "./visit.js";

const PAGE = 50;

export interface Listing<Row> {
  readonly table: (rows: Row[]) => Node;
  /** What to say of an empty list. */
  readonly none: string;
}

export function withheldIn({ withheld }: Page<unknown>): Child {
  const what = counted(withheld.length, "entry of this list is", "entries of this list are");
  return withheld.length > 0 && warning(`${what} gone or altered, at ${withheld.join(", ")} in the log.`);
}

function range(skipped: number, shown: number, total: number, orMore = false): string {
  return `${number(skipped + 1)} to ${number(skipped + shown)} of ${number(total)}${orMore ? " or more" : ""}`;
}

/** A page that the server cut. Its place is in the address. */
export function paged<Row>(page: Page<Row>, { table, none }: Listing<Row>): Child[] {
  const { rows, total, orMore, skipped, previous, next, withheld } = page;
  const shown = rows.length + withheld.length;
  if (shown === 0 && skipped === 0) return [h("p", {}, none)];
  const turn = (from: number | undefined, words: string): Child =>
    from !== undefined && link({ ...Object.fromEntries(here()), from }, words);
  const count = shown ? range(skipped, shown, total, orMore) : "Nothing is left on this page.";
  const pager = (): Node =>
    h("p", { class: "pager" }, h("span", {}, count), turn(previous, "Previous page"), turn(next, "Next page"));
  return [pager(), withheldIn(page), rows.length > 0 && table(rows), shown > 10 && pager()];
}

/** A list that came whole, because it takes a pass over the log to make. */
export function pagedHere<Row>(rows: Row[], { table, none }: Listing<Row>): Node {
  const place = placeInList();
  if (rows.length === 0) return h("p", {}, none);
  const count = h("span", { role: "status" });
  const body = h("div");
  let skipped = 0;
  const turn = (by: number): void => {
    if (skipped + by < 0 || skipped + by >= rows.length) return;
    skipped += by;
    place.keep(skipped);
    const some = rows.slice(skipped, skipped + PAGE);
    count.textContent = range(skipped, some.length, rows.length);
    body.replaceChildren(table(some));
  };
  const button = (words: string, by: number): Child => {
    const element = h("button", { type: "button" }, words);
    element.addEventListener("click", () => turn(by));
    return rows.length > PAGE && element;
  };
  turn(place.skipped < rows.length ? place.skipped : 0);
  return h(
    "div",
    {},
    h("p", { class: "pager" }, count, button("Previous page", -PAGE), button("Next page", PAGE)),
    body,
  );
}

/** Switches a list between what stands and all that there has been. */
export function allOrStanding(place: URLSearchParams, all: string, standing: string): Node {
  const isAll = place.has("all");
  return h("p", {}, link({ view: place.get("view")!, all: isAll ? undefined : 1 }, isAll ? standing : all));
}
