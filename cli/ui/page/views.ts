// Each view of the viewer: it asks the server, and returns its elements.
import { badge, h, svg, table, text, when, type Child } from "./dom.js";
import { drawGraph } from "./graph.js";
import { ask, form, hrefOf, link } from "./session.js";

type View = (place: URLSearchParams) => Promise<Child[]>;

const entryLink = (id: string, words: string): Node => link({ view: "entry", id }, words);
const fromOf = (place: URLSearchParams): number | undefined =>
  place.has("from") ? Number(place.get("from")) : undefined;
const older = (place: URLSearchParams, from: number | undefined): Child =>
  from !== undefined && h("p", {}, link({ ...Object.fromEntries(place), from }, "Next page"));

function memoryTable(
  rows: {
    id: string;
    time: Date;
    label: Parameters<typeof badge>[0];
    user: string | null;
    text: string;
    place?: string;
  }[],
  none: string,
): Node {
  const cells = rows.map((row) => [
    entryLink(row.id, when(row.time)),
    badge(row.label),
    row.user ?? "",
    text(row.place && h("b", {}, `${row.place}\n`), row.text),
  ]);
  return table(["Written", "Label", "User", "Text"], cells, none);
}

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
    {},
    h("figcaption", {}, caption),
    svg("svg", { width: step * values.length, height: 155, role: "img", "aria-label": label }, ...drawn),
  );
}

export const VIEWS: Record<string, View> = {
  async decisions(place) {
    const heldOnly = place.has("held");
    const { rows, next } = await ask("decisions", { from: fromOf(place), heldOnly });
    const outcome = (word: string): Node => h("span", { class: word === "allowed" ? undefined : "untrusted" }, word);
    const cells = rows.map((row) => [
      entryLink(row.id, when(row.time)),
      row.tool,
      outcome(row.outcome),
      row.user ?? "",
      text(row.args),
    ]);
    return [
      h("h1", {}, "Gate decisions"),
      h(
        "p",
        {},
        link(
          { view: "decisions", held: heldOnly ? undefined : 1 },
          heldOnly ? "Show all calls" : "Show only held calls",
        ),
      ),
      table(["Time", "Tool", "Outcome", "User", "Arguments"], cells, "No decisions here."),
      older(place, next),
    ];
  },

  async entry(place) {
    const { graph, history, explanation } = await ask("entry", { id: place.get("id") ?? "" });
    const texts = graph.nodes.map(({ id, kind, title, label, excerpt: [before, value, after] }) => [
      entryLink(id, title),
      badge(label),
      text(before, value && h("mark", {}, value), after),
      kind !== "decision" && link({ view: "impact", id }, "Impact"),
    ]);
    const { title, time, user } = graph.nodes[0]!;
    return [
      h("h1", {}, title),
      h("p", {}, `${when(time)}${user === null ? "" : `, user ${user}`}`),
      ...explanation
        .split("\n")
        .slice(1)
        .filter((line) => !line.startsWith(" "))
        .map((line) => text(line)),
      drawGraph(graph),
      table(["Entry", "Label", "Text", "Descendants"], texts, ""),
      ...(history.length ? [h("h2", {}, "History, newest first"), memoryTable(history, "")] : []),
    ];
  },

  async memories(place) {
    const query = h("input", { type: "search", value: place.get("q") ?? "" });
    const { rows, next } = await ask("search", { text: query.value, from: fromOf(place) });
    const search = async (): Promise<void> => void (location.hash = hrefOf({ view: "memories", q: query.value }));
    return [
      h("h1", {}, "Memories"),
      form(search, h("label", {}, "Words ", query), h("button", {}, "Search")),
      memoryTable(rows, "No memory matches."),
      older(place, next),
    ];
  },

  async quarantine() {
    const reviewer = h("input", { value: sessionStorage.getItem("reviewer") ?? "" });
    const review = (id: string) => async (action: string) => {
      if (!reviewer.value.trim()) throw new Error("Give your name first: it goes into the signed review.");
      sessionStorage.setItem("reviewer", reviewer.value);
      await ask(action as "release" | "reject", { id, text: reviewer.value.trim() });
      return action === "release" ? "Released." : "Rejected.";
    };
    const rows = (await ask("quarantine")).map((held) => [
      entryLink(held.id, when(held.time)),
      held.flags.join(", "),
      held.user ?? "",
      text(held.text),
      form(review(held.id), h("button", { value: "release" }, "Release"), h("button", { value: "reject" }, "Reject")),
    ]);
    return [
      h("h1", {}, "Quarantine"),
      h("p", {}, h("label", {}, "Reviewer ", reviewer)),
      table(["Written", "Flags", "User", "Text", "Review"], rows, "Nothing waits for review."),
    ];
  },

  async impact(place) {
    const id = place.get("id") ?? "";
    const { standing, restored, calls } = await ask("impact", { id });
    const reason = h("input", { required: "" });
    const revoke = async (): Promise<string> => {
      const done = await ask("revoke", { id, text: reason.value });
      return `Revoked: ${done.removed} removed, ${done.restored} restored.`;
    };
    return [
      h("h1", {}, "Impact"),
      h("p", {}, "All that descends from ", entryLink(id, "this entry"), "."),
      h("h2", {}, "A revocation removes"),
      memoryTable(standing, "Nothing."),
      h("h2", {}, "It restores"),
      memoryTable(restored, "Nothing."),
      h("h2", {}, "Gated calls that had it in context"),
      table(
        ["Time", "Tool", "Outcome"],
        calls.map((call) => [entryLink(call.id, when(call.time)), call.tool, call.outcome]),
        "None.",
      ),
      standing.length + restored.length > 0 &&
        form(revoke, h("label", {}, "Reason ", reason), h("button", {}, "Revoke all of it")),
    ];
  },

  async drift() {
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
        ? alerts.map(({ measure, message }) => h("p", { class: "untrusted" }, `⚠ ${measure}: ${message}`))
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
      table(["Claim", "Sessions", "Users"], claims, "None."),
    ];
  },

  async verification() {
    const { check } = await ask("state", { tenant: "" });
    if (check.running)
      setTimeout(() => location.hash.includes("verification") && dispatchEvent(new CustomEvent("refresh")), 500);
    const { result } = check;
    const idle = result
      ? result.ok
        ? `✓ All ${result.entries} entries verify.`
        : `⚠ ${result.problems.length} problems.`
      : "Not run yet.";
    return [
      h("h1", {}, "Verification"),
      h(
        "p",
        {},
        "Every entry that this page shows is verified as it is read. The full check covers all the others, in every tenant.",
      ),
      h("p", {}, check.running ? `Checking: ${check.entries} entries so far…` : (check.error ?? idle)),
      !check.running && form(() => ask("verify").then(() => ""), h("button", {}, "Check every entry")),
      result &&
        !result.ok &&
        table(
          ["Code", "Problem"],
          result.problems.map(({ code, message }) => [code, text(message)]),
          "",
        ),
    ];
  },
};
