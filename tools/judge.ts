// Gathers what the log knows, and decides on one call. It writes nothing.
import type { Request, Step } from "../callbacks/run.js";
import { check, isClean, type Finding } from "../src/gate/check.js";
import type { Decision, Held } from "../src/gate/decision.js";
import { asksFor, contradictsSum } from "../src/gate/intent.js";
import type { Policy } from "../src/gate/policy.js";
import { applies, isBound, isRestored, repair, type Bound, type Repair } from "../src/gate/repair.js";
import type { Evidence } from "../src/trust/evidence.js";
import { trailOf } from "../src/records/trail.js";
import type { Log } from "../src/ledger/log/log.js";
import { findBound, findOverwritten } from "../src/memories/grounds.js";
import { areEndorsed } from "../src/records/endorsements.js";
import type { View } from "../src/ledger/view/view.js";
import type { Scope } from "../src/scope.js";
import { squash } from "../src/text/words.js";
import { sortedJson } from "../src/text/json.js";

/** Held values past this many are listed without their trails. */
const TRAILS = 16;

export interface Gate {
  readonly policy: Policy;
  readonly mode: "repair" | "deny" | "ask" | "audit";
  readonly intent?: RegExp | ((request: string) => boolean);
  /** Applies the tool's schema. Throws if the arguments do not fit. */
  parse(args: unknown): Promise<Arguments>;
}

export interface Arguments {
  /** As the model wrote them. */
  readonly raw: unknown;
  /** As the tool gets them, after defaults and transforms. */
  readonly parsed: unknown;
  /** `parsed`, under the names of the schema. */
  readonly named: unknown;
}

export interface Case {
  readonly log: Log;
  readonly scope: Scope;
  readonly context: readonly Evidence[];
  readonly step: Step | undefined;
  readonly request: Request | undefined;
}

export interface Verdict {
  readonly decision: Decision;
  readonly args: Arguments;
}

export async function judge(gate: Gate, given: Arguments, at: Case): Promise<Verdict> {
  const { tool } = gate.policy;
  const clean = isClean(at.context);
  const allowed: Verdict = {
    args: given,
    decision: { tool, args: given.raw, outcome: "allowed", clean },
  };
  const request = at.request?.text ?? "";
  const asked = !clean && userAskedFor(gate, request);
  const findings = check(given.named, gate.policy, at.context, asked);
  if (findings.length === 0) return allowed;
  return at.log.read(at.scope.tenant, async (view): Promise<Verdict> => {
    const bound = (await findBound(view, at.log.keys, tool, at.scope.user)).filter(({ binds }) =>
      applies(binds, given.raw, request),
    );
    const unexcused = (found: Finding[]): Promise<Finding[]> => withoutExcused(view, at, tool, bound, found);
    const first = await unexcused(findings);
    if (first.length === 0) return allowed;
    const mayRepair = asked && (gate.mode === "repair" || gate.mode === "ask") && !contradictsSum(given.raw, request);
    const mended = mayRepair ? await tryRepair(view, gate, given, first, bound, at) : undefined;
    // A superseded version is trusted evidence too, though it is not in context.
    const recheck = (args: Arguments, repairs: Repair[]): Finding[] =>
      check(args.named, gate.policy, at.context, asked).filter(({ leaf }) => !isRestored(leaf, repairs));
    const left = mended ? await unexcused(recheck(mended.args, mended.repairs)) : first;
    const askable = gate.mode === "ask" && left.every(({ leaf }) => leaf.rule.role !== "operator");
    const outcome = left.length === 0 ? "repaired" : askable ? "asked" : gate.mode === "audit" ? "audited" : "refused";
    const { args, repairs } = mended && outcome !== "refused" ? mended : { args: given, repairs: [] };
    const held = await withTrails(view, at, outcome === "repaired" ? first : left);
    return { args, decision: { tool, args: args.raw, outcome, held, repairs } };
  });
}

/** Drops what the user endorsed, and what a `binds` entry gives for that very slot. */
async function withoutExcused(
  view: View,
  at: Case,
  tool: string,
  bound: Bound[],
  findings: Finding[],
): Promise<Finding[]> {
  const values = findings.map(({ leaf, value }) => ({ tool, argument: leaf.argument, value }));
  const endorsed = await areEndorsed(view, at.log.keys, at.scope.user, values);
  return findings.filter(({ leaf }, i) => !(endorsed[i] && leaf.rule.role !== "operator") && !isBound(leaf, bound));
}

function userAskedFor({ intent, policy }: Gate, request: string): boolean {
  if (!request) return false;
  if (!intent) return asksFor(policy.tool, request);
  return typeof intent === "function" ? intent(request) === true : request.search(intent) >= 0;
}

async function tryRepair(
  view: View,
  gate: Gate,
  given: Arguments,
  findings: Finding[],
  bound: Bound[],
  { context, scope, step, request }: Case,
): Promise<{ args: Arguments; repairs: Repair[] } | undefined> {
  const values = findings.map(({ value }) => squash(value));
  const tainted = context.filter(
    (item) => !item.trusted && item.fields.logged && values.some((value) => item.holds(value)),
  );
  const own = sortedJson(given.raw);
  const siblings = (step?.calls ?? [])
    .filter(({ args }) => args !== own)
    .map(({ args }) => JSON.parse(args) as unknown);
  const overwritten = await findOverwritten(view, tainted, scope.user);
  const { args, repairs } = repair(given.raw, findings, { request: request!.text, bound, overwritten, siblings });
  if (repairs.length === 0) return undefined;
  return gate.parse(args).then(
    (parsed) => ({ args: parsed, repairs }),
    () => undefined,
  );
}

async function withTrails(view: View, { context, scope }: Case, findings: readonly Finding[]): Promise<Held[]> {
  const held: Held[] = [];
  for (const { leaf, value, reason } of findings) {
    const trail = held.length < TRAILS ? await trailOf(view, value, context, scope.user) : [];
    held.push({ argument: leaf.argument, role: leaf.rule.role, value, reason, trail });
  }
  return held;
}
