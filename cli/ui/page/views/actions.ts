import type { Ask } from "../parts/ask.js";
import { h, type Child } from "../parts/dom.js";
import { actionTable } from "../parts/entries.js";
import { paged } from "../parts/lists.js";
import { numberAt } from "../parts/place.js";

export async function actions(ask: Ask, place: URLSearchParams): Promise<Child[]> {
  return [
    h("h1", {}, "Operators' actions"),
    h("p", {}, "Each is a signed entry of the log, whether it was made here, on the command line or in code."),
    ...paged(await ask("actions", { from: numberAt(place, "from") }), {
      table: actionTable,
      none: "Nothing has been done.",
    }),
  ];
}
