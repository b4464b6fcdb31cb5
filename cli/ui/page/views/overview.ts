import type { Tally } from "../../routes/overview.js";
import type { Ask } from "../parts/ask.js";
import { counted, h, number, table, warning, when, type Child } from "../parts/dom.js";
import { decisionTable, impactLink } from "../parts/entries.js";
import { pagedHere, withheldIn } from "../parts/lists.js";
import { link, type Place } from "../parts/place.js";

export async function overview(ask: Ask): Promise<Child[]> {
  const { since, calls, held, audited, repaired, byTool, bySource, questions, quarantined, actions, alerts } =
    await ask("overview");
  const heldCalls = { view: "decisions", only: "held", since };
  const tile = (count: number, words: string, place: Place): Node =>
    h("li", {}, link(place, h("b", {}, number(count)), ` ${words}`));
  const tools = (rows: Tally): Node =>
    table(
      ["Tool", "Held"],
      rows.map(([tool, count]) => [link({ ...heldCalls, tool }, tool), number(count)]),
    );
  const sources = (rows: Tally): Node =>
    table(
      ["Source", "Held", "Trace"],
      rows.map(([source, count]) => [
        link({ ...heldCalls, source }, source),
        number(count),
        impactLink({ source }, "Impact"),
      ]),
    );
  return [
    h("h1", {}, "The last 24 hours"),
    h(
      "p",
      {},
      `Since ${when(since)}. People were asked about ${counted(questions.asked, "call")}, of which ${number(questions.approved)} then ran.`,
    ),
    h(
      "ul",
      { class: "tiles" },
      tile(held.total, `of ${counted(calls, "gated call")} held`, heldCalls),
      audited > 0 && tile(audited, "ran, and would have been held", { ...heldCalls, only: "audited" }),
      repaired > 0 && tile(repaired, "ran after a repair", { ...heldCalls, only: "repaired" }),
      tile(questions.waiting, "waiting for a user", { view: "questions" }),
      tile(questions.queued, "in the reviewers' queue", { view: "queue" }),
      tile(quarantined, "in quarantine", { view: "quarantine" }),
      tile(alerts.length, alerts.length === 1 ? "drift alert" : "drift alerts", { view: "drift" }),
      tile(actions, "done by operators", { view: "actions" }),
    ),
    ...alerts.map(({ measure, message }) => warning(`${measure}: ${message}`)),
    h(
      "div",
      { class: "columns" },
      h("div", {}, h("h2", {}, "Held calls by tool"), pagedHere(byTool, { table: tools, none: "No call was held." })),
      h(
        "div",
        {},
        h("h2", {}, "Held calls by source"),
        pagedHere(bySource, { table: sources, none: "None had a named source." }),
      ),
    ),
    held.total > 0 &&
      h("h2", {}, `The latest ${held.rows.length + held.withheld.length} of ${counted(held.total, "held call")}`),
    withheldIn(held),
    held.rows.length > 0 && decisionTable(held.rows),
  ];
}
