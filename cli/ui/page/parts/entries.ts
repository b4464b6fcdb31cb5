// How entries, decisions and actions are shown, wherever they are listed.
import type { Audience } from "../../../../src/ledger/entry/content.js";
import type { Suspect } from "../../../../src/operate/undo/impact.js";
import type { ActionRow, DecisionRow, Row } from "../../reading/rows.js";
import { badge, counted, h, note, number, table, text, when, type Child } from "./dom.js";
import { entryLink, link } from "./place.js";

const SOURCES: Record<Row["source"], string> = {
  system_seed: "seed",
  system_prompt: "system prompt",
  conversation: "user's message",
  document: "document",
  tool_output: "tool",
  agent: "model",
  import: "import",
  operator: "operator",
  unknown: "unknown origin",
};

/** As the command line prints it. */
export const short = (id: string): string => id.slice(7, 19);
export const timeLink = ({ id, time }: Row): Node => entryLink(id, h("time", {}, when(time)));

export function sourceOf({ source, sourceId, kind }: Row): string {
  return sourceId === null || kind === "decision" ? SOURCES[source] : `${SOURCES[source]} ${sourceId}`;
}

export function readersOf(audiences: readonly Audience[]): string {
  const each = audiences.map(({ source, readers }) => `${readers.join(", ") || "nobody"} (by ${source})`);
  return each.join("; and of those, ") || "anybody";
}

export function stateOf({ state, endedBy, kind }: Row): Child {
  if (state === "current" && (kind === "tombstone" || kind === "review")) return undefined;
  return h("span", { class: `state ${state}` }, endedBy ? entryLink(endedBy, state) : state);
}

export function originOf(row: Row): Child[] {
  return [
    h("div", {}, sourceOf(row)),
    note(`signed by ${row.writer}`),
    row.user !== null && note(`for user ${row.user}`),
    row.audiences.length > 0 && h("div", { class: "private" }, `Readers: ${readersOf(row.audiences)}`),
  ];
}

export function excerptOf({ id, place, text: start, length, kind }: Row): Child[] {
  return [
    place !== undefined && h("b", { class: "place" }, place),
    text(kind === "review" ? "(review)" : start),
    length > start.length && note(entryLink(id, `Read all ${number(length)} characters`)),
  ];
}

export function entryTable(rows: Row[]): Node {
  const cells = rows.map((row) => [
    [timeLink(row), h("div", {}, stateOf(row))],
    badge(row.label),
    originOf(row),
    excerptOf(row),
  ]);
  return table(["Written", "Label", "Source", "Text"], cells);
}

export const FATES: Record<DecisionRow["fate"], string> = {
  allowed: "ran",
  repaired: "was repaired, and ran",
  audited: "ran, and would have been held",
  refused: "refused",
  asked: "waits for its user",
  queued: "waits for a reviewer",
  granted: "approved, and not yet run",
  approved: "was approved, and ran",
  edited: "was edited, and ran",
  rejected: "rejected",
  expired: "expired",
  withdrawn: "withdrawn",
  duplicate: "not run a second time",
  failed: "ran, and failed",
  ended: "no longer waits",
  erased: "erased",
};

export function outcomeOf({ fate, forPrivacy }: DecisionRow): Node {
  const tone = ["allowed", "approved", "edited", "granted"].includes(fate) ? undefined : "stopped";
  const why = fate === "audited" ? "for privacy" : "held for privacy";
  return h("div", { class: tone }, FATES[fate], forPrivacy && h("div", { class: "private" }, why));
}

export function callOf({ args, reasons, fate }: DecisionRow): Child[] {
  // The reasons are about the arguments as the model wrote them.
  const before = fate === "edited" || fate === "repaired" ? "Before that: " : "";
  return [text(args), ...reasons.map((reason) => note(before + reason))];
}

export function decisionTable(rows: DecisionRow[]): Node {
  const cells = rows.map((row) => [timeLink(row), row.tool, outcomeOf(row), row.user ?? "none", callOf(row)]);
  return table(["Time", "Tool", "Outcome", "User", "Arguments"], cells);
}

export function nameOf({ entry, source, user, key, since }: Suspect): string {
  const parts = [
    entry && `entry ${short(entry)}`,
    source && `source ${source}`,
    user && `user ${user}`,
    key && `key ${short(key)}`,
    since && `since ${when(since)}`,
  ];
  return parts.filter(Boolean).join(", ");
}

export function impactLink({ entry: id, source, user }: Suspect, words: string): Node {
  return link({ view: "impact", id, source, user }, words);
}

export function targetOf({ suspect, count, others, user }: ActionRow): Child[] {
  const name = suspect ? nameOf(suspect) : user === null ? "the tenant" : `user ${user}`;
  return [
    suspect?.entry ? entryLink(suspect.entry, name) : name,
    count !== undefined && note(counted(count, "entry", "entries")),
    !!others && note(`and ${counted(others, "logged input or read", "logged inputs and reads")}`),
  ];
}

export function actionTable(rows: ActionRow[]): Node {
  const cells = rows.map((row) => [
    timeLink(row),
    row.action,
    targetOf(row),
    row.by ?? "not recorded",
    text(row.reason || "none given"),
  ]);
  return table(["When", "Action", "Target", "Who", "Why"], cells);
}
