// The life of one call: the gate's first decision on it, and each answer, run and failure that followed.
import { heldIn, repairsOf, runs, type Decision, type Looked } from "../../../src/gate/decision.js";
import { BASES, distinctReasons } from "../../../src/gate/explain.js";
import { contentOf } from "../../../src/ledger/entry/content.js";
import type { Logged } from "../../../src/ledger/entry/entry.js";
import { toRecord, type DecisionContent } from "../../../src/session/records/decisions.js";
import { isLate, toQuestion, type Question, type ShownBy } from "../../../src/session/records/questions.js";
import { sortedJson } from "../../../src/values/text/json.js";
import { quoted } from "../../../src/values/text/printable.js";
import type { Reading } from "./viewed.js";

/** Where a call stands now. `granted` is approved and yet to run, and `edited` ran with arguments that a person changed. */
export type Fate = Decision["outcome"] | "queued" | "granted" | "edited" | "ended" | "erased";

export interface Life {
  /** The gate's first decision on the call. */
  readonly opening: Logged;
  /** The stages of its question and the later decisions, oldest first. Those that are erased or withheld are left out. */
  readonly sequels: readonly Logged[];
  readonly fate: Fate;
  /** The decision that let it run. */
  readonly ran?: Decision;
  /** The latest stage of its question, if there was one. */
  readonly question?: Question;
}

/** One line in the story of a call. */
export interface Moment {
  /** The entry that records it. */
  readonly id: string;
  readonly time: number;
  readonly what: string;
  readonly details: string[];
  readonly args?: string;
}

const isDecision = ({ entry }: Logged): boolean => entry.kind === "decision";
const differ = (a: Decision, b: Decision): boolean => sortedJson(a.args) !== sortedJson(b.args);

/** `member` is any entry of the call's life. */
export async function lifeOf({ view, catalogue, now }: Reading, member: Logged): Promise<Life> {
  const card = catalogue.card(member.id);
  const first = card?.opening ?? card;
  const ids = first?.sequels ? [first, ...first.sequels].map(({ id }) => id) : [];
  const found = (ids.length ? await view.byIds(ids) : []).sort((a, b) => a.index - b.index);
  const opening = found.find(({ id }) => id === first?.id) ?? member;
  const sequels = found.filter(({ index, content }) => index > opening.index && content !== null);
  if (opening.content === null) return { opening, sequels: [], fate: "erased" };

  const decisions = [opening, ...sequels.filter(isDecision)].map(toRecord);
  const [asked, latest] = [decisions[0]!, decisions.at(-1)!];
  const stage = sequels.findLast((logged) => !isDecision(logged)) ?? (asked.outcome === "asked" ? opening : undefined);
  const question = stage && toQuestion(stage);
  const life = { opening, sequels, ran: decisions.find(runs), question };
  if (latest.outcome === "approved" && canEdit(question) && differ(asked, latest)) return { ...life, fate: "edited" };
  if (latest.outcome !== "asked" || !question) return { ...life, fate: latest.outcome };
  if (question.stage === "ended" || !(await view.stands(question.logged))) return { ...life, fate: "ended" };
  if (isLate(question, now)) return { ...life, fate: "expired" };
  if (question.stage === "granted") return { ...life, fate: "granted" };
  return { ...life, fate: question.shownBy === "queue" ? "queued" : "asked" };
}

function canEdit(question: Question | undefined): boolean {
  return question?.shownBy === "ask" || question?.shownBy === "approve";
}

const ASKED: Record<ShownBy, string> = {
  confirm: "Asked in the chat",
  ask: "Asked by pausing the graph",
  approve: "Asked through the approve function",
  queue: "Queued for a reviewer",
};

const LOOKS: Record<Looked["outcome"], string> = {
  matched: "a model that saw only trusted input made the same call",
  differed: "a model that saw only trusted input did not make this call",
  failed: "the second model gave no answer, or its request was not clean",
};

export function reasonsFor(decision: Decision): string[] {
  return distinctReasons(heldIn(decision));
}

export function momentsOf({ opening, sequels, fate, question }: Life): Moment[] {
  if (opening.content === null) return [];
  const moments: Moment[] = [];
  const add = ({ id, entry: { time } }: Logged, what: string, details: string[] = [], args?: unknown): void =>
    void moments.push({ id, time, what, details, args: JSON.stringify(args, null, 2) });
  const answerer = question?.shownBy === "approve" ? "the approve function" : "its user";
  const by = (reviewer: string | undefined): string =>
    reviewer === undefined ? `by ${answerer}` : `by the reviewer ${quoted(reviewer)}`;

  const first = toRecord(opening);
  const repairs = repairsOf(first).map(
    ({ argument, value, basis }) => `${quoted(argument)} was set to ${quoted(value)}, from ${BASES[basis]}`,
  );
  const reasons = reasonsFor(first);
  const { looked } = first;
  if (first.outcome === "audited") add(opening, "Would have been held", reasons);
  else if (looked?.outcome === "matched" && reasons.length === 0) add(opening, "About to be held");
  else if (reasons.length) add(opening, "Held", reasons);
  else if (first.outcome === "asked") add(opening, "Held", ["it comes after a call that is held"]);
  if (looked)
    add(opening, "Looked at again", [LOOKS[looked.outcome], ...(looked.tokens ? [`${looked.tokens} tokens`] : [])]);
  if (repairs.length) add(opening, "Repaired", repairs);

  let isGranted = false;
  let isAsked = false;
  for (const logged of [opening, ...sequels]) {
    if (!isDecision(logged)) {
      const { stage, shownBy, reviewer, always, sentence } = toQuestion(logged);
      if (!isAsked) add(logged, ASKED[shownBy], sentence ? [sentence] : []);
      if (stage === "granted" && !isGranted) add(logged, `Approved ${by(reviewer)}`, always ? ["with “always”"] : []);
      [isAsked, isGranted] = [true, isGranted || stage === "granted"];
      continue;
    }
    const { decision } = contentOf<DecisionContent>(logged)!;
    const reviewer = "reviewer" in decision ? decision.reviewer : undefined;
    const isChanged = differ(first, decision);
    const verb = isChanged && canEdit(question) ? "Edited" : "Approved";
    if (decision.outcome === "approved" && !isGranted) add(logged, `${verb} ${by(reviewer)}`);
    if (runs(decision))
      add(logged, isChanged ? "Ran, with other arguments" : "Ran", [], isChanged ? decision.args : undefined);
    else if (decision.outcome === "rejected")
      add(logged, reviewer === undefined ? "Rejected" : `Rejected ${by(reviewer)}`);
    else if (decision.outcome === "refused") add(logged, "Refused", logged === opening ? [] : reasonsFor(decision));
    else if (decision.outcome !== "asked") add(logged, ENDINGS[decision.outcome]!);
  }
  if (fate === "expired" && !sequels.some(isDecision)) {
    moments.push({ id: opening.id, time: question!.expires!, what: ENDINGS.expired!, details: [] });
  }
  return moments;
}

const ENDINGS: Partial<Record<Decision["outcome"], string>> = {
  expired: "Expired before it could run",
  withdrawn: "Withdrawn with the source of one of its values",
  duplicate: "Not run, as it had been started already",
  failed: "Its tool failed",
};
