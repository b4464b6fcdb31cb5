// Calls the functions that the operator put into a policy. They may be asynchronous, and `decide()` is not.
import { within } from "../deadline.js";
import { LineageError, messageOf } from "../errors.js";
import type { Policy } from "../gate/policy.js";
import type { Check, CheckedCall, Ruling } from "../gate/operators-check.js";
import { sortedJson } from "../values/text/json.js";
import { quoted } from "../values/text/printable.js";
import type { Running } from "./call.js";

export function checksOf({ check, others = [] }: Policy): Check[] {
  return [...new Set([check, ...others.map((other) => other.check)])].filter((one) => one !== undefined);
}

/** Each check gets a copy, so that it cannot change what runs. */
export async function rulingsOn(
  session: Running,
  policy: Policy,
  args: unknown,
  { tainted, calls, siblings }: Pick<CheckedCall, "tainted" | "calls" | "siblings">,
): Promise<Map<Check, Ruling>> {
  const { tool } = policy;
  const { tenant, user } = session.scope!;
  const ms = await session.operate(async ({ timeouts }) => timeouts.check);
  const rulings = new Map<Check, Ruling>();
  for (const check of checksOf(policy)) {
    const ask = async (): Promise<unknown> =>
      check(structuredClone({ tool, args, user, tenant, tainted, calls, siblings }));
    const ruling = await within(ms, "check", ask()).catch((error: unknown) => {
      session.host.warnOnce(`The check of ${tool} failed, so its call was denied: ${messageOf(error)}`);
      return "deny" as const;
    });
    if (ruling !== undefined && ruling !== "deny" && ruling !== "hold" && ruling !== "allow") {
      const fix = 'Return "deny", "hold", "allow" or undefined.';
      throw new LineageError("INVALID_OPTION", `The check of ${tool} returned ${quoted(ruling)}. ${fix}`);
    }
    rulings.set(check, ruling);
  }
  return rulings;
}

/**
 * A policy whose `allow` and `intent` answer at once. One that returns a promise is taken to say no, until `settled` has
 * waited for it. The call is then decided again.
 */
export function answeringAtOnce(policy: Policy, ms: number): { policy: Policy; settled(): Promise<boolean> } {
  const waiting: Promise<unknown>[] = [];
  const atOnce = <Given>(ask: (given: Given) => unknown): ((given: Given) => boolean) => {
    const known = new Map<string, boolean>();
    return (given) => {
      const key = sortedJson(given);
      if (known.has(key)) return known.get(key)!;
      const answer = ask(given);
      known.set(key, answer === true);
      if (typeof (answer as PromiseLike<unknown> | undefined)?.then === "function") {
        const late = within(ms, "check", answer).catch(() => false);
        waiting.push(late.then((said) => known.set(key, said === true)));
      }
      return answer === true;
    };
  };
  const wrapped = (one: Policy): Policy => ({
    ...one,
    intent: typeof one.intent === "function" ? atOnce(one.intent) : one.intent,
    rules: new Map(
      [...one.rules].map(([name, rule]) => [
        name,
        typeof rule.allow === "function" ? { ...rule, allow: atOnce(rule.allow) } : rule,
      ]),
    ),
    others: one.others?.map(wrapped),
  });
  const settled = async (): Promise<boolean> => (await Promise.all(waiting.splice(0))).length === 0;
  return { policy: wrapped(policy), settled };
}
