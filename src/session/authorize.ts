// One call's way through the gate, all before its tool runs: gather, decide, ask, log.
import { check } from "../gate/check.js";
import { allowed, decide, repairFor, type Verdict } from "../gate/decide.js";
import { proposalsOf, repairsOf, type Decision } from "../gate/decision.js";
import type { Facts, Spend } from "../gate/facts.js";
import type { CheckedCall } from "../gate/operators-check.js";
import { isTrusted } from "../ledger/entry/label.js";
import type { Log } from "../ledger/log/log.js";
import { sortedJson } from "../values/text/json.js";
import type { Step } from "../trust/context.js";
import { resume, type Answered } from "./asking.js";
import { CallRecord } from "./call-record.js";
import type { Authorized, GatedCall, Running } from "./call.js";
import type { Confirmations } from "./confirmations.js";
import { limitsOf } from "./limiting.js";
import type { Looks } from "./looks.js";
import { answeringAtOnce, checksOf, rulingsOn } from "./operators-code.js";
import { Outdated } from "./records/spent.js";
import type { ToolCalls } from "./tool-calls.js";
import { gather, type Gathered } from "./gather.js";
import { hold, inOrder, runApproved } from "./holding.js";

type Confirming = Running & {
  readonly confirmations: Confirmations;
  readonly toolCalls: ToolCalls;
  readonly looks: Looks;
};

/** By its tool and its arguments, what each call of a run has used up. */
const spendsInRun = new WeakMap<Running, Map<string, readonly Spend[]>>();

export async function authorize(session: Confirming, log: Log, given: GatedCall): Promise<Authorized> {
  const { context, scope, host } = session;
  const { policy, settled } = answeringAtOnce(given.policy, log.timeouts.check);
  const call = { ...given, policy };
  const step = context.stepOf({ id: call.id, name: call.policy.tool, args: sortedJson(call.args.raw) })?.step;
  const record = new CallRecord(log, scope!, call, step?.request ?? context.request?.id, {
    singleUser: host.trust.singleUser === true,
    recordedIn: host.hasLooks ? context.request : undefined,
    rulingsOn: async ({ named }, heldIn) =>
      checksOf(policy).length
        ? rulingsOn(session, policy, named, {
            tainted: !isTrusted(context.derivedLabel),
            calls: await session.toolCalls.list(heldIn),
            siblings: siblingsOf(call, step),
          })
        : new Map(),
  });
  const spends = spendsInRun.get(session) ?? spendsInRun.set(session, new Map()).get(session)!;
  const handedOn = call.within.flatMap(({ name, args }) => spends.get(sortedJson([name, args])) ?? []);
  const answered = await settle({ session, call, record, step, settled }, { handedOn });
  spends.set(sortedJson([policy.tool, answered.args.raw]), record.spends);
  const { outcome } = answered.decision;
  session.confirmations.noteDecision(answered.decision);
  return {
    ...answered,
    paused: () => session.operate(() => record.paused(answered.decision)),
    failed: () => {
      if (outcome === "approved") session.confirmations.broke();
      return session.operate(() => record.failed(answered));
    },
  };
}

function siblingsOf({ policy, args }: GatedCall, step: Step | undefined): CheckedCall["siblings"] {
  const own = sortedJson(args.raw);
  return (step?.calls ?? [])
    .filter((other) => other.name !== policy.tool || other.args !== own)
    .map((other) => ({ tool: other.name, args: JSON.parse(other.args) as unknown }));
}

interface Passing {
  readonly session: Confirming;
  readonly call: GatedCall;
  readonly record: CallRecord;
  readonly step: Step | undefined;
  /** Waits for the operator's `allow` and `intent`. False if the call was decided before one of them had answered. */
  settled(): Promise<boolean>;
}

/** Facts that cost something are fetched only when they may matter. The call is then decided again, with those `known`. */
async function settle(passing: Passing, known: Partial<Facts>): Promise<Answered> {
  const { session, call, record, step } = passing;
  const again = (more: Partial<Facts>): Promise<Answered> => settle(passing, { ...known, ...more });

  // Gather.
  const { gathered, waiting, own } = await record.log.read(record.scope.tenant, async (view) => ({
    gathered: await gather(view, session, call, step, known),
    ...(await record.waiting(view)),
  }));
  record.facts = gathered.facts;

  // A call that has been put to a person is settled by their answer.
  const at = { session, call, record, facts: gathered.facts };
  if (own) return resume(at, own, waiting);
  const grant = session.confirmations.takeGrant(call);
  const { audiences } = grant ?? {};
  if (audiences)
    session.context.add(session.consider({ kind: "disclosure", what: "held call", audiences }).evidence[0]!, true);
  const approved = grant && (await runApproved(at, grant));
  if (approved && approved.decision.outcome === "refused") session.confirmations.broke();
  if (approved) return approved;

  // Decide.
  if (!known.rulings && checksOf(call.policy).length)
    return again({ rulings: await record.rules.rulingsOn(call.args) });
  const decided = await verdictOn(call, gathered);
  const needsLook = !known.look && couldPassWithLook(call, decided.decision, gathered.facts);
  if (!(await passing.settled())) return again({});
  if ((needsLook || decided.decision.outcome === "asked") && !known.exceeded && limitsOf(call.policy).length) {
    return again({ exceeded: await record.exceededBy(decided.args) });
  }
  if (needsLook) return again({ look: (await session.looks.take(record.log, call, step)) ?? {} });
  const { looked } = known.look ?? {};
  const verdict = looked ? { ...decided, decision: { ...decided.decision, looked } } : decided;
  noteDisclosed(session, call, verdict.decision, gathered.facts);

  // Ask.
  const asked = verdict.decision.outcome === "asked" ? verdict : inOrder(verdict, session.confirmations, step);
  if (asked) return hold(at, session.confirmations, asked, step);

  // Log. A node that runs several tools starts them all over after a pause.
  return record
    .settle(verdict, { restarted: waiting.some(({ task }) => task === record.key.task) })
    .catch((error: unknown) => {
      if (error instanceof Outdated) return again(error.facts);
      throw error;
    });
}

/** A look spends tokens, so none is taken for a call that runs anyway, or that would be held even after a match. */
function couldPassWithLook({ policy, args }: GatedCall, { outcome }: Decision, facts: Facts): boolean {
  if (!policy.recheck || outcome === "allowed" || outcome === "repaired") return false;
  return check(args.named, policy, { ...facts, look: { made: { args: args.named } } }).length === 0;
}

/** The model is told the value of a repair or a proposal, so the run becomes as private as the memory that binds it. */
function noteDisclosed(session: Running, { within }: GatedCall, decision: Decision, { bound }: Facts): void {
  const used = [...repairsOf(decision), ...proposalsOf(decision)].map(({ entry }) => entry);
  const audiences = bound.flatMap(({ id, audiences = [] }) => (used.includes(id) ? audiences : []));
  if (audiences.length) session.observe({ kind: "disclosure", what: "bound value", audiences }, within);
}

/** Only the tool's schema, which may be asynchronous, lies between the two pure steps. */
async function verdictOn(call: GatedCall, { facts, trails }: Gathered): Promise<Verdict> {
  const { args, policy } = call;
  if (!trails) return allowed(args, policy, facts);
  const plan = call.canRewrite ? repairFor(args, policy, facts) : undefined;
  const repaired = plan?.repairs.length ? await call.parse(plan.args).catch(() => undefined) : undefined;
  return decide({ args, repaired, trails }, policy, facts);
}
