// What each answer of the operator's `check` does to the gate's findings.
import { keyOfShown } from "../trust/analysis.js";
import { isRefused } from "../trust/vouch.js";
import type { Value } from "./arguments.js";
import type { HoldReason } from "./decision.js";
import type { Facts } from "./facts.js";
import type { Finding } from "./finding.js";
import type { Ruling } from "./operators-check.js";

/** The reasons that say only that nothing vouches. */
const WANT_OF_A_VOUCHER: readonly HoldReason[] = [
  "unvouched",
  "absent",
  "unlisted",
  "apart",
  "spent",
  "copied",
  "unchecked",
];

export function wholeCall(args: unknown): Value {
  return { argument: "", path: undefined, value: args, text: "", rule: { role: "user" } };
}

export function withRuling(findings: Finding[], ruling: Ruling, args: unknown, facts: Facts): Finding[] {
  if (ruling === "deny") return [{ at: wholeCall(args), text: "", reason: "denied" }];
  if (ruling === "hold") return [...findings, { at: wholeCall(args), text: "", reason: "checked" }];
  return ruling === "allow" ? findings.filter((finding) => !isLifted(finding, facts)) : findings;
}

/** Refused stays refused, and only the operator's own words supply an `operator` value. */
export function isLifted({ at, reason, endorsable }: Finding, { context, wasHeld }: Facts): boolean {
  if (!WANT_OF_A_VOUCHER.includes(reason) || at.rule.role === "operator") return false;
  if (reason !== "unvouched" || !endorsable) return true;
  return !isRefused(endorsable, context) && !wasHeld?.(keyOfShown(["value", endorsable.canonical]));
}
