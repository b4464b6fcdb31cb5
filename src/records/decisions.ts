// The gate's decisions in the log: written before a tool runs, and the record by which nothing is done twice.
import { contentOf } from "../ledger/entry/content.js";
import type { Logged } from "../ledger/entry/entry.js";
import { explain, repairsOf, runs, type Decision } from "../gate/decision.js";
import { canonicalValue } from "../gate/vouch.js";
import { AGENT } from "../ledger/keys/principal.js";
import type { Evidence } from "../trust/evidence.js";
import { derivedFrom } from "../trust/label.js";
import { logParents, needsEntry, type Edges } from "./parents.js";
import type { Draft } from "../ledger/log/draft.js";
import type { Scope } from "../scope.js";
import { scalarsOf } from "../text/json.js";

/** A decision as `memory.audit.decisions()` returns it. */
export type DecisionRecord = Decision & {
  readonly id: string;
  readonly user: string | null;
  readonly session: string | null;
  readonly time: Date;
  /** For a person: each held value, and its path back to a source. */
  readonly explanation: string;
};

/** Identifies a call, and the graph task that it runs in, across a pause. */
export interface CallKey {
  readonly call: string;
  readonly task: string;
}

export type DecisionContent = { readonly decision: Decision } & Partial<CallKey>;

export async function logDecision(
  draft: Draft,
  scope: Scope,
  context: readonly Evidence[],
  tag: Uint8Array,
  content: DecisionContent,
): Promise<Edges> {
  const edges = await logParents(draft, scope, context.filter(needsEntry));
  const { user, session } = scope;
  const source = { kind: "agent", id: content.decision.tool } as const;
  const fields = { user, session, source, tag, parents: edges.parents, context: edges.context };
  await draft.append(AGENT, { kind: "decision", label: derivedFrom(context), ...fields }, content);
  return edges;
}

/**
 * Whether running `next` would make one request pay twice: a repair towards a value that an earlier call has served,
 * or a call for a value that an earlier repair has served.
 */
export function repeats(next: Decision, earlier: readonly Decision[]): boolean {
  const valuesOf = (value: unknown): string[] => scalarsOf(value).map(canonicalValue);
  const serves = (call: Decision, repaired: Decision): boolean => {
    const targets = valuesOf(repairsOf(repaired).map(({ value }) => value));
    const values = new Set(targets.length ? valuesOf(call.args) : []);
    return targets.some((target) => values.has(target));
  };
  return earlier.filter(runs).some((done) => serves(done, next) || (done.tool === next.tool && serves(next, done)));
}

export function toRecord(logged: Logged): DecisionRecord {
  const { decision } = contentOf<DecisionContent>(logged)!;
  const { user, session, time } = logged.entry;
  return { ...decision, id: logged.id, user, session, time: new Date(time), explanation: explain(decision) };
}
