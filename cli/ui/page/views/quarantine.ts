import type { WaitingRow } from "../../routes/quarantine.js";
import type { Ask } from "../parts/ask.js";
import { actionButton } from "../parts/confirm.js";
import { badge, facts, h, note, table, text, warning, when, type Child } from "../parts/dom.js";
import { excerptOf, originOf, short, timeLink } from "../parts/entries.js";
import { paged } from "../parts/lists.js";
import { numberAt } from "../parts/place.js";

/** A short text is shown once, with its flagged words marked. A long one shows its start, and then those words. */
function textOf(row: WaitingRow): Child[] {
  const { text: start, length, passages, place } = row;
  const marked = passages.map(([before, flagged, after]) => text(before, h("mark", {}, flagged), after));
  if (passages.length === 1 && passages[0]!.join("").endsWith(start))
    return [h("b", { class: "place" }, place), ...marked];
  const unseen = passages.length === 0 && length > start.length;
  return [
    ...excerptOf(row),
    unseen && warning("The rules point to no words, so what was flagged may lie further on. Read all of it."),
    marked.length > 0 && note("Flagged:"),
    ...marked,
  ];
}

function describe(row: WaitingRow): Node {
  return facts({ Label: badge(row.label), Flags: row.flags.join(", "), Source: originOf(row), Text: textOf(row) });
}

function replacement({ index, replaces, hasExpired }: WaitingRow): Child {
  if (hasExpired) return warning("Its time to live has run out, so it can only be rejected.");
  const which = replaces && replaces.index > index ? "a newer memory" : "an older memory";
  return replaces && warning(`A release replaces ${which}, of ${when(replaces.time)}.`);
}

function buttonsFor(ask: Ask, row: WaitingRow): Child[] {
  const { id, replaces } = row;
  const target = `entry ${short(id)}`;
  const release = actionButton({
    verb: "Release",
    target,
    question: `Release ${target}?`,
    details: () => [
      describe(row),
      h("p", {}, "The agent will be able to recall it, with this label."),
      replacement(row),
      replaces && facts({ Replaced: excerptOf(replaces) }),
    ],
    act: (signed) => ask("release", { id, seen: replaces?.id ?? null, ...signed }).then(() => `Released ${target}.`),
  });
  const reject = actionButton({
    verb: "Reject",
    target,
    question: `Reject ${target}?`,
    details: () => [describe(row), h("p", {}, "It will stay in the log, and never be recalled.")],
    act: (signed) => ask("reject", { id, ...signed }).then(() => `Rejected ${target}.`),
  });
  return [!row.hasExpired && release, reject];
}

export async function quarantine(ask: Ask, place: URLSearchParams): Promise<Child[]> {
  const cellsOf = (row: WaitingRow): (Child | Child[])[] => [
    [timeLink(row), h("div", {}, badge(row.label))],
    row.flags.join(", "),
    originOf(row),
    [...textOf(row), replacement(row)],
    h("div", { class: "buttons" }, ...buttonsFor(ask, row)),
  ];
  return [
    h("h1", {}, "Quarantine"),
    h("p", {}, "Screening flagged these writes. None is recalled until a reviewer releases it."),
    ...paged(await ask("waiting", { from: numberAt(place, "from") }), {
      table: (rows) => table(["Written", "Flags", "Source", "Text", "Review"], rows.map(cellsOf)),
      none: "Nothing waits for review.",
    }),
  ];
}
