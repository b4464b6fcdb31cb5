// The verdict on one call. It is pure: the same call, policy and facts always give the same verdict.
import { isClean } from "../trust/evidence.js";
import { check } from "./check.js";
import type { Finding } from "./finding.js";
import type { Decision, Held, HoldReason, Repair, TrailStep } from "./decision.js";
import type { Endorsable, Facts } from "./facts.js";
import type { Policy } from "./policy.js";
import { planRepair, type RepairPlan } from "./repair.js";

export interface Arguments {
  /** As the model wrote them. */
  readonly raw: unknown;
  /** As the tool gets them, after defaults and transforms. */
  readonly parsed: unknown;
  /** `parsed`, under the names of the schema. These are what is checked. */
  readonly named: unknown;
}

export interface Verdict {
  readonly decision: Decision;
  /** What runs, if anything does. */
  readonly args: Arguments;
  /** What an "always" would endorse. */
  readonly endorsable?: readonly Endorsable[];
}

export interface Case {
  readonly args: Arguments;
  /** The arguments that `repairFor` gave, if it made a repair and they fit the tool's schema. */
  readonly repaired?: Arguments;
  /** The path from each held value back to a source. It explains a verdict, and never changes one. */
  readonly trails?: ReadonlyMap<string, readonly TrailStep[]>;
}

export function repairFor(args: Arguments, policy: Policy, facts: Facts): RepairPlan {
  return planRepair(args.raw, check(args.named, policy, facts), policy, facts);
}

/** The verdict on a call in which `check` has found nothing. */
export function allowed(args: Arguments, { tool }: Policy, { context }: Facts): Verdict {
  return { args, decision: { tool, args: args.raw, outcome: "allowed", clean: isClean(context) } };
}

export function decide({ args, repaired, trails }: Case, policy: Policy, facts: Facts): Verdict {
  const { tool } = policy;
  const findings = check(args.named, policy, facts);
  if (findings.length === 0) return allowed(args, policy, facts);
  const verdict = (outcome: Outcome, running: Arguments, found: Finding[], repairs: readonly Repair[]): Verdict => {
    const held = found.map((finding) => toHeld(finding, trails));
    const proposals = plan.candidates.filter(({ argument }) => !repairs.some((made) => made.argument === argument));
    const decision = { tool, args: running.raw, outcome, held, repairs, ...(proposals.length && { proposals }) };
    return { args: running, decision, endorsable: found.flatMap(({ endorsable }) => endorsable ?? []) };
  };
  const plan = planRepair(args.raw, findings, policy, facts);
  const left = repaired ? check(repaired.named, policy, facts) : findings;
  if (repaired && left.length === 0) return verdict("repaired", repaired, findings, plan.repairs);
  const hasReason = (...reasons: HoldReason[]): boolean => left.some(({ reason }) => reasons.includes(reason));
  // Limits and checks are not about trust, so they hold while a policy is only being tried.
  if (policy.onUntrusted === "audit" && !hasReason("denied", "checked", "limit", "uncounted"))
    return verdict("audited", args, findings, []);
  // Nobody can approve what only the operator may supply, and only a reviewer can lift a limit.
  const mayAsk =
    (hasReason("limit") ? ["queue"] : ["ask", "confirm", "queue"]).includes(policy.onUntrusted) &&
    !hasReason("denied", "uncounted") &&
    left.every(({ at }) => at.rule.role !== "operator");
  if (mayAsk) return verdict("asked", repaired ?? args, left, repaired ? plan.repairs : []);
  return verdict("refused", args, findings, []);
}

type Outcome = "repaired" | "audited" | "asked" | "refused";

export function toHeld({ at, text, reason, source, roomAt }: Finding, trails?: Case["trails"]): Held {
  const { role, type, fresh } = at.rule;
  return {
    argument: at.argument,
    role,
    value: text,
    reason: reason === "unvouched" && type === "choice" ? "unlisted" : reason,
    trail: ["private", "unprompted", "checked", "denied", "limit", "uncounted"].includes(reason)
      ? []
      : (trails?.get(text) ?? []),
    ...(source !== undefined && { source }),
    ...(roomAt !== undefined && { roomAt }),
    ...(fresh && { fresh }),
  };
}
