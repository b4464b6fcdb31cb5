// The gate's decisions in the log: written before a tool runs, and the record by which nothing is done twice.
import { repairsOf, runs, type Decision } from "../../gate/decision.js";
import { explain } from "../../gate/explain.js";
import { contentOf } from "../../ledger/entry/content.js";
import type { Logged } from "../../ledger/entry/entry.js";
import { AGENT } from "../../ledger/keys/principal.js";
import type { Draft } from "../../ledger/log/draft.js";
import { withKnownReasons } from "../../ledger/older/fields.js";
import type { Scope } from "../../scope.js";
import { scalarsOf } from "../../values/text/json.js";
import type { Evidence } from "../../trust/evidence.js";
import { derivedFrom } from "../../trust/label.js";
import { canonicalOf } from "../../values/wanted.js";
import type { Grounds } from "./grounds.js";
import { maskFor, type LogParents } from "./parents.js";

const MASKED_CARD = "[masked card]";

/** A decision as `memory.audit.decisions()` returns it. */
export type DecisionRecord = Decision & {
  readonly id: string;
  readonly user: string | null;
  readonly session: string | null;
  readonly time: Date;
  /** For a person: each held value, and its path back to a source. */
  readonly explanation: string;
  /** The id of the signed entry that holds the policy under which it was made. Read it with `audit.entry`. */
  readonly policy?: string;
};

export interface DecisionContent {
  readonly decision: Decision;
  /** These identify the call, and the graph task that it runs in, across a pause. */
  readonly call?: string;
  readonly task?: string;
  /** The id of the entry that holds the policy in force. A release stored none. */
  readonly policy?: string;
  /** Set on the gate's first decision on a call. */
  readonly grounds?: Grounds;
  /** For an answer, or a stage of a question: the index of the decision that asked. */
  readonly askedAt?: number;
}

/** A decision as the log keeps it, with its secrets masked. */
export async function masked(draft: Draft, given: Decision): Promise<Decision> {
  const mask = await maskFor(draft);
  const decision = { ...given, args: mask(given.args) };
  if ("held" in decision) decision.held = decision.held.map((one) => ({ ...one, value: mask(one.value) }));
  return decision;
}

export async function logDecision(
  [draft, logParents]: readonly [Draft, LogParents],
  { scope, context }: { scope: Scope; context: readonly Evidence[] },
  tag: Uint8Array,
  content: DecisionContent,
): Promise<Logged> {
  const edges = await logParents(scope, context);
  const { user, session } = scope;
  const source = { kind: "agent", id: content.decision.tool } as const;
  const fields = { user, session, source, tag, parents: edges.parents, context: edges.context };
  const decision = await masked(draft, content.decision);
  const grounds = content.grounds?.named === undefined ? content.grounds : (await maskFor(draft))(content.grounds);
  return draft.append(
    AGENT,
    { kind: "decision", label: derivedFrom(context), ...fields },
    { ...content, decision, grounds },
  );
}

/** Of a request's decisions, oldest first, those whose tool started and did not fail. */
export function thoseThatRan(earlier: readonly Logged[]): DecisionContent[] {
  const ran: DecisionContent[] = [];
  for (const content of earlier.flatMap((logged) => contentOf<DecisionContent>(logged) ?? [])) {
    if (runs(content.decision)) ran.push(content);
    const failed = content.decision.outcome === "failed" ? ran.findLastIndex(({ call }) => call === content.call) : -1;
    if (failed >= 0) ran.splice(failed, 1);
  }
  return ran;
}

/**
 * Whether running `next` would make one request pay twice: a repair towards a value that an earlier call has served,
 * or a call for a value that an earlier repair has served.
 */
export function repeats(next: Decision, ran: readonly Decision[]): boolean {
  const valuesOf = (value: unknown): string[] => scalarsOf(value).map(canonicalOf);
  const serves = (call: Decision, repaired: Decision): boolean => {
    const targets = valuesOf(repairsOf(repaired).map(({ value }) => value));
    const values = new Set(targets.length ? valuesOf(call.args) : []);
    // The log does not say which card an earlier call was for.
    return values.has(canonicalOf(MASKED_CARD)) || targets.some((target) => values.has(target));
  };
  return ran.some((done) => serves(done, next) || (done.tool === next.tool && serves(next, done)));
}

export function toRecord(logged: Logged): DecisionRecord {
  const { policy, ...content } = contentOf<DecisionContent>(logged)!;
  const decision = withKnownReasons(content.decision);
  const { user, session, time } = logged.entry;
  return {
    ...decision,
    id: logged.id,
    user,
    session,
    time: new Date(time),
    explanation: explain(decision),
    ...(policy && { policy }),
  };
}
