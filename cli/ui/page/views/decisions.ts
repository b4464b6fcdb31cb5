import type { Ask } from "../parts/ask.js";
import { h, when, type Child } from "../parts/dom.js";
import { decisionTable } from "../parts/entries.js";
import { paged } from "../parts/lists.js";
import { link, numberAt } from "../parts/place.js";

export async function decisions(ask: Ask, place: URLSearchParams): Promise<Child[]> {
  const { tool, source, user } = Object.fromEntries(place);
  const heldOnly = place.has("held");
  const since = numberAt(place, "since");
  const page = await ask("decisions", { from: numberAt(place, "from"), heldOnly, tool, source, user, since });
  const filters = [
    heldOnly && "that were held",
    tool && `to ${tool}`,
    source && `because of ${source}`,
    user && `for user ${user}`,
    since && `since ${when(since)}`,
  ].filter(Boolean);
  return [
    h("h1", {}, "Gate decisions"),
    filters.length
      ? h("p", {}, `Calls ${filters.join(", ")}. `, link({ view: "decisions" }, "Show all calls"))
      : h("p", {}, link({ view: "decisions", held: 1 }, "Show only held calls")),
    ...paged(page, { table: decisionTable, none: "No decisions here." }),
  ];
}
