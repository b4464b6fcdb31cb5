// What is private stays private. In a tainted context, each receiver of a call must be a reader of all that is in the
// context, even if the user named that receiver: the attacker may have chosen what is sent.
import { scalarsOf } from "../text/json.js";
import type { Evidence } from "../trust/evidence.js";
import { audiencesOf, closedTo } from "../trust/readers.js";
import { originOf } from "../values/url.js";
import type { Value } from "./arguments.js";
import { isAllowed } from "./bounds.js";
import type { Finding } from "./finding.js";
import type { Policy } from "./policy.js";

/** `passed`: nothing else holds the call. No finding here can be endorsed, as the next call would send other data. */
export function checkReceivers(
  args: unknown,
  values: readonly Value[],
  policy: Policy,
  context: readonly Evidence[],
  passed: boolean,
): Finding[] {
  const receivers = values.filter(({ rule, absent }) => rule.receives && !absent);
  if (!policy.isPublic && ![...policy.rules.values()].some(({ receives }) => receives)) return [];
  const audiences = audiencesOf(context);
  // With no receiver named, the tool sends to one of its own choosing.
  if (policy.isPublic || receivers.length === 0) {
    const at: Value = { argument: "", path: undefined, value: args, text: "", rule: { role: "user" } };
    const closed = audiences.filter(({ readers }) => !readers.includes("*"));
    return closed.map(({ source }) => ({ at, text: "", reason: "private", source }));
  }
  if (passed && scalarsOf(args).length === 1 && receivers.every(isWholeUrl)) return [];
  return receivers.flatMap((at) => {
    const closed = closedTo(at.text, audiences, at.rule.type !== "email");
    return closed.map(({ source }): Finding => ({ at, text: at.text, reason: "private", source }));
  });
}

/** A URL that trusted text or its own site holds tells no more than that it was chosen. One that fits a glob may. */
function isWholeUrl({ rule, value, text }: Value): boolean {
  return rule.role !== "content" && originOf(text) !== undefined && !isAllowed(rule, value, text);
}
