import type { Ask } from "../parts/ask.js";
import { h, svg, table, warning, type Child } from "../parts/dom.js";
import { pagedHere } from "../parts/lists.js";
import { entryLink } from "../parts/place.js";

function bars(
  caption: string,
  values: readonly (readonly [name: string, value: number])[],
  show: (value: number) => string,
): Node {
  const [most, step] = [Math.max(...values.map(([, value]) => value), 1e-9), values.length > 2 ? 64 : 120];
  const drawn = values.flatMap(([name, value], i) => {
    const [height, middle] = [(110 * value) / most, step * (i + 0.5)];
    return [
      svg("rect", {
        class: i === values.length - 1 ? "bar latest" : "bar",
        x: middle - 20,
        y: 130 - height,
        width: 40,
        height,
      }),
      svg("text", { x: middle, y: 125 - height, "text-anchor": "middle" }, show(value)),
      svg("text", { x: middle, y: 148, "text-anchor": "middle" }, name),
    ];
  });
  const label = `${caption}: ${values.map(([name, value]) => `${name} ${show(value)}`).join(", ")}`;
  return h(
    "figure",
    { tabindex: 0, "aria-label": caption },
    h("figcaption", {}, caption),
    svg("svg", { width: step * values.length, height: 155, role: "img", "aria-label": label }, ...drawn),
  );
}

export async function drift(ask: Ask): Promise<Child[]> {
  const { volume, semantic, freshShare, repeated, alerts } = await ask("drift");
  const days = volume.map(
    (count, i) => [i === volume.length - 1 ? "latest" : `-${volume.length - 1 - i} d`, count] as const,
  );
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
            ["usual", semantic.usual],
            ["latest", semantic.distance],
          ],
          (value) => value.toFixed(2),
        )
      : h("p", {}, "Too few writes to measure semantic drift."),
    freshShare !== null &&
      bars(
        "Age of recalled entries",
        [
          ["older", 1 - freshShare],
          ["under 24 hours", freshShare],
        ],
        (value) => `${Math.round(100 * value)}%`,
      ),
    h("h2", {}, "Claims repeated across sessions"),
    pagedHere(claims, { table: (rows) => table(["Claim", "Sessions", "Users"], rows), none: "None." }),
  ];
}
