import type { Ask } from "../parts/ask.js";
import { counted, h, table, warning, type Child } from "../parts/dom.js";
import { pagedHere } from "../parts/lists.js";
import { entryLink } from "../parts/place.js";

/** The first is the latest, or the one that matters. Bars lie one under another, so that all fit on a phone. */
function bars(
  caption: string,
  values: readonly (readonly [name: string, value: number])[],
  show: (value: number) => string,
): Node {
  const max = Math.max(...values.map(([, value]) => value), 1e-9);
  const drawn = values.map(([name, value]) =>
    h("label", {}, h("span", {}, name), h("progress", { value, max }), h("span", {}, show(value))),
  );
  return h("figure", { class: "bars" }, h("figcaption", {}, caption), ...drawn);
}

export async function drift(ask: Ask): Promise<Child[]> {
  const { volume, semantic, freshShare, repeated, alerts } = await ask("drift");
  const days = volume.toReversed().map((count, i) => [i ? `${counted(i, "day")} before` : "latest", count] as const);
  const claims = repeated.map(({ sessions, users, entries }) => [
    entryLink(entries[0]!, "Open the latest"),
    String(sessions),
    String(users),
  ]);
  return [
    h("h1", {}, "Drift"),
    ...(alerts.length
      ? alerts.map(({ measure, message }) => warning(`${measure}: ${message}`))
      : [h("p", {}, "No alerts.")]),
    bars("Writes in each 24 hours", days, String),
    semantic
      ? bars(
          "Distance from earlier writes",
          [
            ["latest", semantic.distance],
            ["usual", semantic.usual],
          ],
          (value) => value.toFixed(2),
        )
      : h("p", {}, "Too few writes to measure semantic drift."),
    freshShare !== null &&
      bars(
        "Age of recalled entries",
        [
          ["under 24 hours", freshShare],
          ["older", 1 - freshShare],
        ],
        (value) => `${Math.round(100 * value)}%`,
      ),
    h("h2", {}, "Claims repeated across sessions"),
    pagedHere(claims, { table: (rows) => table(["Claim", "Sessions", "Users"], rows), none: "None." }),
  ];
}
