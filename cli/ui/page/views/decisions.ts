import type { Ask } from "../parts/ask.js";
import { h, when, type Child } from "../parts/dom.js";
import { decisionTable } from "../parts/entries.js";
import { paged } from "../parts/lists.js";
import { link, numberAt } from "../parts/place.js";

const ONLY = {
  held: "that were held",
  audited: "that ran, and would have been held",
  repaired: "that were repaired, and ran",
};

export async function decisions(ask: Ask, place: URLSearchParams): Promise<Child[]> {
  const { tool, source, user } = Object.fromEntries(place);
  const only = (place.get("only") ?? undefined) as keyof typeof ONLY | undefined;
  const since = numberAt(place, "since");
  const page = await ask("decisions", { from: numberAt(place, "from"), only, tool, source, user, since });
  const filters = [
    only && ONLY[only],
    tool && `to ${tool}`,
    source && `because of ${source}`,
    user && `for user ${user}`,
    since && `since ${when(since)}`,
  ].filter(Boolean);
  return [
    h("h1", {}, "Gate decisions"),
    h("p", {}, "Each call has one row, which says what has become of it. Open one for its whole life."),
    filters.length
      ? h("p", {}, `Calls ${filters.join(", ")}. `, link({ view: "decisions" }, "Show all calls"))
      : h("p", {}, link({ view: "decisions", only: "held" }, "Show only held calls")),
    ...paged(page, { table: decisionTable, none: "No decisions here." }),
  ];
}
