import type { CallAnswer, EntryAnswer } from "../../routes/entry.js";
import { answerButtons } from "../parts/answering.js";
import type { Ask } from "../parts/ask.js";
import { badge, facts, h, note, number, table, text, when, type Child } from "../parts/dom.js";
import { actionTable, entryTable, FATES, impactLink, readersOf, sourceOf, stateOf } from "../parts/entries.js";
import { drawGraph } from "../parts/graph.js";
import { paged } from "../parts/lists.js";
import { entryLink, link, numberAt } from "../parts/place.js";

function factsOf({ entry: row, args, binds, bytes }: EntryAnswer): Node {
  const { id, kind, label, writer, user, session, sourceId, place, flags, audiences, time } = row;
  const hasReaders = ["memory", "quarantined", "observation"].includes(kind) && row.state !== "erased";
  const isSource = sourceId !== null && row.source !== "agent" && row.source !== "operator";
  return facts({
    Time: when(time),
    Label: badge(label),
    State: kind !== "decision" && stateOf(row),
    Expiry: row.expiry !== undefined && when(row.expiry),
    Key: place,
    Source: [sourceOf(row), isSource && " ", isSource && impactLink({ source: sourceId }, "Impact of this source")],
    "Called with": args && text(args),
    Binds: binds && text(binds),
    Bytes: bytes.join("; "),
    Writer: writer,
    User: user === null ? "none" : [`${user} `, impactLink({ user }, "Impact of this user")],
    Thread: session ?? "none",
    Readers: hasReaders && readersOf(audiences),
    Flags: flags.join(", "),
    Id: [h("code", {}, id), " ", hasReaders && impactLink({ entry: id }, "Impact of this entry")],
  });
}

function wholeText({ entry: { id, kind, state }, whole }: EntryAnswer): Child[] {
  if (state === "erased") return [h("p", {}, "Its content was erased for good. The signed entry remains.")];
  const { part, parts, length } = whole;
  const turn = (to: number, words: string): Child =>
    to >= 0 && to < parts && link({ view: "entry", id, part: to }, words);
  const count = `Part ${part + 1} of ${parts}, of ${number(length)} characters`;
  return [
    h("h2", {}, kind === "decision" ? "Arguments, as first decided on" : "Text"),
    parts > 1 &&
      h("p", { class: "pager" }, h("span", {}, count), turn(part - 1, "Previous part"), turn(part + 1, "Next part")),
    h("div", { class: "whole" }, text(whole.text)),
  ];
}

function lifeOf(ask: Ask, { row, moments, waiting, hasPolicy }: CallAnswer): Child[] {
  const steps = moments.map(({ time, what, details, args }) =>
    h(
      "li",
      {},
      h("b", {}, what),
      " ",
      h("time", { class: "note" }, when(time)),
      ...details.map((line) => h("div", {}, line)),
      args && text(args),
    ),
  );
  const held = row.fate === "audited" ? "Would have been held" : "Held";
  const until = waiting?.expires === undefined ? "" : ` It expires at ${when(waiting.expires)}.`;
  const now =
    waiting &&
    h(
      "li",
      {},
      h("b", {}, `Now: ${FATES[row.fate]}`),
      note(`Its id is ${waiting.reference}.${until}`),
      answerButtons(ask, waiting),
    );
  return [
    row.fate !== "erased" && text(row.args),
    row.forPrivacy &&
      h("p", { class: "private" }, `${held} for privacy: a receiver may not read something that the model had seen.`),
    steps.length > 0 && h("h2", {}, "The life of this call"),
    steps.length > 0 && h("ol", { class: "life" }, ...steps, now),
    hasPolicy && h("p", {}, link({ view: "policy", id: row.id }, "The policy that it was decided under")),
  ];
}

function ancestry({ graph, ended }: EntryAnswer): Child[] {
  if (graph.nodes.length < 2) return [];
  const rows = graph.nodes
    .slice(1)
    .map(({ id, kind, title, label, audiences, isCause, excerpt: [before, value, after] }) => [
      [entryLink(id, title), ended[id] && h("div", { class: "state" }, ended[id])],
      [badge(label), audiences && h("div", { class: "private" }, `Readers: ${readersOf(audiences)}`)],
      isCause && !value ? text(h("mark", {}, before)) : text(before, value && h("mark", {}, value), after),
      kind !== "decision" && impactLink({ entry: id }, "Impact"),
    ]);
  // On a phone the table tells the same, and fits.
  const open = matchMedia("(min-width: 48rem)").matches ? "" : undefined;
  return [
    h("h2", {}, "Where it came from"),
    h("details", { open }, h("summary", {}, "Graph"), drawGraph(graph, ended)),
    table(["Entry", "Label", "Text", "Trace"], rows),
  ];
}

export async function entry(ask: Ask, place: URLSearchParams): Promise<Child[]> {
  const id = place.get("id") ?? "";
  const answer = await ask("entry", { id, from: numberAt(place, "from"), part: numberAt(place, "part") });
  const { graph, versions, action, call } = answer;
  const isAction = action?.id === answer.entry.id;
  const endsOthers = isAction && ["revocation", "erasure"].includes(action.kind);
  const details = [...(isAction ? [] : wholeText(answer)), h("h2", {}, "The signed entry"), factsOf(answer)];
  return [
    h("h1", {}, isAction ? action.action : call ? `${call.row.tool}: ${FATES[call.row.fate]}` : graph.nodes[0]!.title),
    ...(call ? lifeOf(ask, call) : []),
    action && actionTable([action]),
    ...(call ? [...ancestry(answer), ...details] : [...details, ...ancestry(answer)]),
    versions.total > 0 && h("h2", {}, endsOthers ? "The entries that it ended" : "History, newest first"),
    ...(versions.total > 0 ? paged(versions, { table: entryTable, none: "" }) : []),
  ];
}
