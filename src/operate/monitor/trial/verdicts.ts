// Decides a logged call again with the gate's own `decide`, once for each way in which the log leaves its facts open.
import { valuesOf } from "../../../gate/arguments.js";
import { check } from "../../../gate/check.js";
import { decide, repairFor, toHeld, type Arguments } from "../../../gate/decide.js";
import type { Decision, Held } from "../../../gate/decision.js";
import { heldIn } from "../../../gate/decision.js";
import type { Facts, Spend } from "../../../gate/facts.js";
import type { Finding } from "../../../gate/finding.js";
import type { Policy } from "../../../gate/policy.js";
import { spendingOf } from "../../../gate/spending.js";
import { followsLink } from "../../../gate/unnamed.js";
import type { Context } from "../../../trust/context.js";
import { isClean } from "../../../trust/evidence.js";
import { cannotTellIf } from "./cannot-tell.js";
import type { OnFile } from "./on-file.js";

/** What the gate does with a call when it is first made. */
export type Outcome = "allowed" | "audited" | "repaired" | "asked" | "queued" | "refused";

export interface Replayed {
  readonly outcome: Outcome;
  readonly held: readonly Held[];
  /** What it uses up, if it runs as it is. */
  readonly spends: readonly Spend[];
}

/** One complete set of facts. */
export interface World extends Pick<Facts, "spent" | "bound" | "rulings" | "look"> {
  readonly context: Context;
  readonly exceeded: readonly Finding[];
  readonly endorsedAmong: Awaited<ReturnType<OnFile["endorsed"]>>;
}

export function outcomeOf(decision: Decision): Outcome {
  return "queued" in decision && decision.queued ? "queued" : (decision.outcome as Outcome);
}

export function replayed(args: Arguments, policy: Policy, canRewrite: boolean, world: World): Replayed {
  const { context, spent, bound, rulings, look, exceeded } = world;
  const { request, remembered } = context;
  const evidence = context.behind(undefined);
  const isOutsideNet = isClean(evidence) && context.audiences.length === 0;
  if (policy.isNet && (isOutsideNet || followsLink(args.raw, evidence)))
    return { outcome: "allowed", held: [], spends: [] };

  // Every fact is named, so that the compiler asks for a new one here too.
  const plain = {
    context: evidence,
    request,
    wasJustHeld: remembered?.wasJustHeld,
    wasHeld: remembered?.wasHeld,
    followsHold: remembered?.followsHold(),
    handedOn: [],
    rulings,
    look,
    exceeded: [],
    spent,
    bound: [],
    endorsed: [],
    siblings: [],
  } satisfies Record<keyof Facts, unknown>;
  const endorsable = check(args.named, policy, plain).flatMap((finding) => finding.endorsable ?? []);
  const facts: Facts = { ...plain, bound, endorsed: world.endorsedAmong(args.named, policy, endorsable) };

  const plan = canRewrite ? repairFor(args, policy, facts) : undefined;
  cannotTellIf(
    plan?.repairs.length && args.named !== args.raw,
    "a repair would have to go through the tool's own schema",
  );
  const repaired = plan?.repairs.length ? { raw: plan.args, parsed: plan.args, named: plan.args } : undefined;
  const unlimited = decide({ args, repaired }, policy, facts).decision;
  // A repaired call meets its limits as it is logged, and nobody is asked about it then.
  if (unlimited.outcome === "repaired" && exceeded.length) {
    return { outcome: "refused", held: exceeded.map((finding) => toHeld(finding)), spends: [] };
  }
  const decision = exceeded.length ? decide({ args, repaired }, policy, { ...facts, exceeded }).decision : unlimited;
  const isQueued = decision.outcome === "asked" && policy.onUntrusted === "queue";
  const { spends } = spendingOf(args.named, valuesOf(args.named, policy), policy, facts);
  return { outcome: isQueued ? "queued" : outcomeOf(decision), held: heldIn(decision), spends };
}
