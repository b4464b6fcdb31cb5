import type { Answer, Ask } from "../parts/ask.js";
import { actionButton } from "../parts/confirm.js";
import { facts, h, table, text, type Child } from "../parts/dom.js";
import { short, stateOf, timeLink } from "../parts/entries.js";
import { allOrStanding, paged } from "../parts/lists.js";
import { numberAt } from "../parts/place.js";

type Endorsement = Answer<"endorsements">["rows"][number];

const argumentOf = ({ tool, argument }: Endorsement): string => (argument ? `${tool}.${argument}` : tool);

function revokeButton(ask: Ask, row: Endorsement): Child {
  const target = `endorsement ${short(row.id)}`;
  return actionButton({
    verb: "Revoke",
    target,
    question: `Revoke ${target}?`,
    details: () => [
      facts({ User: row.user ?? "none", For: argumentOf(row), Value: text(row.value) }),
      h("p", {}, "The gate will check this value again, like any other."),
    ],
    act: (signed) => ask("revokeEndorsement", { id: row.id, ...signed }).then(() => `Revoked ${target}.`),
  });
}

export async function endorsements(ask: Ask, place: URLSearchParams): Promise<Child[]> {
  const cellsOf = (row: Endorsement): Child[] => [
    timeLink(row),
    row.user ?? "none",
    argumentOf(row),
    text(row.value),
    (row.state === "current" && revokeButton(ask, row)) || stateOf(row),
  ];
  return [
    h("h1", {}, "Endorsements"),
    h("p", {}, 'A user answered "always" for each of these values, so the gate lets it through for that user.'),
    allOrStanding(place, "Show revoked endorsements too", "Hide revoked endorsements"),
    ...paged(await ask("endorsements", { from: numberAt(place, "from"), all: place.has("all") }), {
      table: (rows) => table(["Given", "User", "For", "Value", "State"], rows.map(cellsOf)),
      none: "No endorsement stands.",
    }),
  ];
}
