import type { QuestionRow } from "../../routes/lists.js";
import { answerButtons } from "../parts/answering.js";
import type { Ask } from "../parts/ask.js";
import { h, note, table, when, type Child } from "../parts/dom.js";
import { callOf, outcomeOf, timeLink } from "../parts/entries.js";
import { allOrStanding, paged } from "../parts/lists.js";
import { numberAt } from "../parts/place.js";

const SHOWN_BY: Partial<Record<QuestionRow["shownBy"], string>> = {
  confirm: "asked in chat",
  ask: "the graph is paused",
  approve: "the approve function was called",
};

function questionTable(ask: Ask, rows: QuestionRow[]): Node {
  const cells = rows.map((row) => [
    timeLink(row),
    row.tool,
    [
      outcomeOf(row),
      row.fate === "asked" && note(SHOWN_BY[row.shownBy]),
      row.reviewer !== undefined && note(`by ${row.reviewer}`),
      row.expires !== undefined && note(`until ${when(row.expires)}`),
    ],
    [row.user ?? "none", row.session !== null && note(`thread ${row.session}`)],
    [...callOf(row), answerButtons(ask, row)],
  ]);
  return table(["Time", "Tool", "State", "User", "Arguments"], cells);
}

export async function questions(ask: Ask, place: URLSearchParams): Promise<Child[]> {
  const page = await ask("questions", { from: numberAt(place, "from"), all: place.has("all") });
  return [
    h("h1", {}, "Questions to users"),
    h(
      "p",
      {},
      "Each of these calls is held until its own user answers. Those that wait for a reviewer are in the queue.",
    ),
    allOrStanding(place, "Show expired questions too", "Hide expired questions"),
    ...paged(page, { table: (rows) => questionTable(ask, rows), none: "No call waits for a user." }),
  ];
}

export async function queue(ask: Ask, place: URLSearchParams): Promise<Child[]> {
  const page = await ask("queue", { from: numberAt(place, "from"), all: place.has("all") });
  return [
    h("h1", {}, "The reviewers' queue"),
    h("p", {}, "An approved call stays here, and can still be rejected, until your application runs the queue."),
    allOrStanding(place, "Show expired calls too", "Hide expired calls"),
    ...paged(page, { table: (rows) => questionTable(ask, rows), none: "No call is in the queue." }),
  ];
}
