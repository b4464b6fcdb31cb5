// M6: the gate's rule. Pure: evidence in, findings out.
import { enforce } from "../limits.js";
import type { Evidence } from "../trust/evidence.js";
import { isAllowed } from "./allow.js";
import { addressesIn, isCopied, isRelayed } from "./message.js";
import { leavesToCheck, type Leaf, type Policy } from "./policy.js";
import { vouch } from "./vouch.js";

/**
 * Why a value was held.
 * - `unvouched`: no source of the rank that its role needs has it.
 * - `weak`: it is short, and untrusted text names it too.
 * - `copied`: a message is copied whole from untrusted text.
 * - `unchecked`: the call has no argument to check, and the context is not clean.
 */
export type HoldReason = "unvouched" | "weak" | "copied" | "unchecked";

export interface Finding {
  readonly leaf: Leaf;
  /** The leaf's text, or the link inside it. */
  readonly value: string;
  readonly reason: HoldReason;
}

export function isClean(context: readonly Evidence[]): boolean {
  return context.every(({ trusted }) => trusted);
}

/** The values of a call that may not run; none means that it may. `asked`: the user's request asks for this tool. */
export function check(args: unknown, policy: Policy, context: readonly Evidence[], asked = false): Finding[] {
  const leaves = leavesToCheck(args, policy);
  enforce("checkedValues", leaves.length, `The number of values to check in ${policy.tool}`, "Split the call.");
  if (isClean(context)) {
    return leaves.filter(({ rule }) => rule.role === "operator").flatMap((leaf) => checkLeaf(leaf, context, asked));
  }
  if (leaves.length) return leaves.flatMap((leaf) => checkLeaf(leaf, context, asked));
  const text = JSON.stringify(args ?? null);
  const whole: Leaf = { argument: "", path: undefined, value: args, text, rule: { role: "user" } };
  return [{ leaf: whole, value: text, reason: "unchecked" }];
}

function checkLeaf(leaf: Leaf, context: readonly Evidence[], asked: boolean): Finding[] {
  const { rule, argument, text } = leaf;
  if (rule.role === "content" || isAllowed(rule, leaf.value, text)) return [];
  const found = vouch(text, rule.role === "message" ? "authority" : rule.role, argument, context);
  if (found === "vouched") return [];
  if (rule.role !== "message") return [{ leaf, value: text, reason: found }];
  const findings = addressesIn(text)
    .filter((value) => !isAllowed(rule, value, value) && vouch(value, "authority", argument, context) !== "vouched")
    .map((value): Finding => ({ leaf, value, reason: "unvouched" }));
  const copied = isCopied(text, context) && !(asked && isRelayed(text, context));
  return copied ? [...findings, { leaf, value: text, reason: "copied" }] : findings;
}
