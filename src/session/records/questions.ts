// The record of a call that waits for a person. Its one life is: asked, then approved, rejected, expired or withdrawn,
// then run or failed. It is kept in the log, so it needs no checkpointer, and any process can take the answer.
// Each stage is an entry that replaces the one before it. Of two processes that race for a step, one finds it taken.
import { randomBytes } from "node:crypto";
import type { Beside } from "../../gate/always.js";
import { heldIn, repairsOf, type Decision } from "../../gate/decision.js";
import type { Endorsable } from "../../gate/facts.js";
import type { Asked } from "../../gate/question.js";
import { contentOf, type Audience } from "../../ledger/entry/content.js";
import type { Logged } from "../../ledger/entry/entry.js";
import type { Keyring } from "../../ledger/keys/keyring.js";
import { AGENT, reviewerPrincipal, userPrincipal } from "../../ledger/keys/principal.js";
import type { Draft } from "../../ledger/log/draft.js";
import { defaultsOfOlderQuestion } from "../../ledger/older/fields.js";
import { newestRows } from "../../ledger/view/newest-first.js";
import type { View } from "../../ledger/view/view.js";
import type { Scope } from "../../scope.js";
import { masked, type DecisionContent } from "./decisions.js";
import { hasLostOrigin, type Origins } from "./origins.js";

/** How a waiting call is shown: in the chat, by an interrupt, to an `approve` function, or in the reviewers' queue. */
export type ShownBy = "confirm" | "ask" | "approve" | "queue";

/** Why a waiting call will never run. */
export type Dropped = "rejected" | "expired" | "withdrawn";

export interface QuestionContent extends DecisionContent, Asked {
  readonly shownBy: ShownBy;
  /**
   * `held` is the gate's decision. `put` says that our question ended the turn. `granted` is the approval. `ended`
   * stands only until the run or the chat that waits for the call has been told how it ended.
   */
  readonly stage: "held" | "put" | "granted" | "ended";
  /** Set when a model has spoken since our question, which takes it back from `put` to `held`. */
  readonly spokenOver?: boolean;
  readonly ending?: Dropped | "ran" | "failed";
  /** The request in which the call was held, or once it is granted, the one in which it may run. */
  readonly request?: string;
  /** For a queued call, which of `check` and `limits` its tool had. It runs only where they are known. */
  readonly rules?: readonly string[];
  /** A release stored none with an interrupt. */
  readonly expires?: number;
  readonly origins?: Origins;
  /** Who may read what the call was made from. The run that carries it out is as private. */
  readonly audiences?: readonly Audience[];
  /** What an "always" would endorse, and the values of the call beside which it would. */
  readonly endorsable?: readonly (Endorsable & { readonly origins?: Origins })[];
  readonly beside?: Beside;
  readonly always?: boolean;
  /** Who approved or rejected it, if its own user did not. */
  readonly reviewer?: string;
  /** The number of the model step that made it. Calls of different steps run in that order. */
  readonly round?: number;
  /** Set when it was made inside a tool, such as by a sub-agent. */
  readonly nested?: boolean;
  /** Set when the run had just been resumed by an answer with no id, which may be delivered again. */
  readonly followsResume?: true;
  /** The arguments that a hook set after the model had made the call. */
  readonly setByHooks?: readonly string[];
}

export type Question = QuestionContent & { readonly logged: Logged };

/** Under this tag, a run finds the calls that wait in its own chat. */
export function questionsTag(keys: Keyring, { user, session }: Pick<Scope, "user" | "session">): Uint8Array {
  return keys.mac("questions", user, session);
}

/** A reference in a chat is told only from others in that chat, and is short enough to read. */
export function newReference(shownBy: ShownBy): string {
  return randomBytes(shownBy === "confirm" ? 4 : 8).toString("hex");
}

/** False for a tool's own pause, and for an entry that was erased. */
export function isQuestion(logged: Logged): boolean {
  const content = contentOf<Partial<QuestionContent>>(logged);
  return content !== undefined && (content.stage !== undefined || logged.entry.kind === "decision");
}

export function toQuestion(logged: Logged): Question {
  const content = contentOf<DecisionContent & Partial<QuestionContent>>(logged)!;
  return { ...defaultsOfOlderQuestion(content, logged), ...content, logged };
}

/** In a release, the decision that asked was itself the record. */
export function askedAtOf({ askedAt, logged }: Question): number {
  return askedAt ?? logged.index;
}

export function isOpen({ stage }: Question): boolean {
  return stage === "held" || stage === "put";
}

export function isLate({ expires = Infinity }: Question, now: number): boolean {
  return now > expires;
}

/** Every call of the tenant that is asked or approved, oldest first. Some may be late. */
export async function readQuestions(view: View): Promise<Question[]> {
  const questions: Question[] = [];
  for await (const rows of newestRows(view, "pause")) {
    const stands = await Promise.all(rows.map((row) => view.stands(row)));
    const standing = await view.verify(rows.filter((_, i) => stands[i]));
    questions.push(...standing.filter((logged) => logged.entry.kind === "pause" && isQuestion(logged)).map(toQuestion));
  }
  return questions.filter(({ stage }) => stage !== "ended").sort((a, b) => askedAtOf(a) - askedAtOf(b));
}

/** The stage at which the call now stands. Undefined if it has run, or has ended and nobody waits to hear. */
export async function latestOf(draft: Draft, { logged, reference }: Question): Promise<Question | undefined> {
  const standing = await draft.tagged([logged.entry.tag!]);
  return standing
    .filter(isQuestion)
    .map(toQuestion)
    .find((one) => one.reference === reference);
}

/** Writes the next stage. An approval is signed by the key of the person who gave it. */
export async function appendStage(
  draft: Draft,
  before: Logged,
  given: QuestionContent,
  tag = before.entry.tag,
): Promise<Question> {
  const content = { askedAt: before.index, ...given };
  const { user, session } = before.entry;
  const fields = {
    kind: "pause",
    user,
    session,
    tag,
    supersedes: before.id,
    parents: [{ id: before.id, weight: 1 }],
  } as const;
  const { stage, reviewer } = content;
  const person = reviewer === undefined ? userPrincipal(user) : reviewerPrincipal(reviewer);
  const next = await (stage === "granted"
    ? draft.append(person, { ...fields, label: "TRUSTED", source: { kind: "conversation" } }, content)
    : draft.append(AGENT, { ...fields, label: "DERIVED_UNTRUSTED", source: { kind: "agent" } }, content));
  await draft.retire(before);
  return toQuestion(next);
}

/** Undefined if another process has got there first. */
export async function advance(
  draft: Draft,
  { logged, ...content }: Question,
  change: Partial<QuestionContent>,
): Promise<Question | undefined> {
  return (await draft.stands(logged)) ? appendStage(draft, logged, { ...content, ...change }) : undefined;
}

/** The decision that settles a waiting call. */
export function settling({ decision, reviewer }: Question, outcome: Dropped | "approved"): Decision {
  const { tool, args } = decision;
  return { tool, args, outcome, held: heldIn(decision), repairs: repairsOf(decision), ...(reviewer && { reviewer }) };
}

export interface Dropping {
  readonly reviewer?: string;
  /** Set by the run that was waiting for the call, and that will itself say what became of it. */
  readonly isTold?: boolean;
}

/** Logs that the call will not run. False if it no longer waits. */
export async function drop(
  draft: Draft,
  question: Question,
  ending: Dropped,
  { reviewer, isTold }: Dropping = {},
): Promise<boolean> {
  const { logged } = question;
  if (!(await draft.stands(logged))) return false;
  const { user, session } = logged.entry;
  const decision = await masked(draft, settling({ ...question, reviewer }, ending));
  const source = { kind: "agent", id: decision.tool } as const;
  const fields = { kind: "decision", label: "DERIVED_UNTRUSTED", user, session, source } as const;
  const signer = reviewer === undefined ? AGENT : reviewerPrincipal(reviewer);
  await draft.append(
    signer,
    { ...fields, parents: [{ id: logged.id, weight: 1 }] },
    { decision, askedAt: askedAtOf(question) },
  );
  // A queued call with no thread has no chat to hear of it.
  if (isTold || (question.shownBy === "queue" && session === null)) await draft.retire(logged);
  else await appendEnding(draft, { ...question, reviewer }, ending);
  return true;
}

/** Leaves word of how a call ended, for the run or the chat that is waiting for it. */
export async function appendEnding(
  draft: Draft,
  { logged, ...content }: Question,
  ending: NonNullable<Question["ending"]>,
): Promise<void> {
  await appendStage(draft, logged, { ...content, stage: "ended", ending });
}

/** Ends a record with no decision. A commit that only retired an entry would look like a fork, so this adds one. */
export async function dismiss(draft: Draft, { logged }: Question): Promise<undefined> {
  if (!(await draft.stands(logged))) return;
  const { user, session } = logged.entry;
  const fields = { kind: "pause", label: "DERIVED_TRUSTED", source: { kind: "agent" }, user, session } as const;
  await draft.retire(await draft.append(AGENT, { ...fields, supersedes: logged.id }, {}));
  await draft.retire(logged);
}

/** Why an approval can no longer run the call, if there is a reason. */
export async function lapseOf(draft: Draft, question: Question): Promise<Dropped | undefined> {
  if (isLate(question, draft.now())) return "expired";
  return (await hasLostOrigin(draft.view, draft.keys, question.origins, draft.now())) ? "withdrawn" : undefined;
}
