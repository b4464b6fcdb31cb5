import type { Ask } from "../parts/ask.js";
import { field, h, type Child } from "../parts/dom.js";
import { entryTable } from "../parts/entries.js";
import { allOrStanding, paged } from "../parts/lists.js";
import { form, goTo, numberAt } from "../parts/place.js";

export async function memories(ask: Ask, place: URLSearchParams): Promise<Child[]> {
  const text = place.get("q")?.trim() ?? "";
  const from = numberAt(place, "from");
  const page = await (text ? ask("search", { text, from }) : ask("memories", { from, all: place.has("all") }));
  const query = h("input", { type: "search", value: text });
  const search = (): void => goTo({ view: "memories", q: query.value });
  const none = text
    ? "No memory matches. The search looks for words and numbers in current memories."
    : "No memories here.";
  return [
    h("h1", {}, "Memories"),
    form(search, field("Words", query), h("button", {}, "Search")),
    !text &&
      allOrStanding(place, "Show superseded, revoked, expired and erased versions too", "Show only current memories"),
    ...paged(page, { table: entryTable, none }),
  ];
}
