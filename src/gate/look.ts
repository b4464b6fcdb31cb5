// What a second look does to the gate's findings. A match vouches for the matched values, and for nothing more.
import { holdsAdded } from "../trust/additions.js";
import { allOf, isClean, type Evidence } from "../trust/evidence.js";
import { addressesIn } from "../values/addresses.js";
import { sortedJson } from "../values/text/json.js";
import { wantedFor, type Wanted } from "../values/wanted.js";
import { valueAt, valuesOf, wantedOf, type Value } from "./arguments.js";
import type { HoldReason } from "./decision.js";
import type { Facts } from "./facts.js";
import type { Finding } from "./finding.js";
import type { Policy } from "./policy.js";
import { isLifted, wholeCall } from "./ruling.js";

const ADDRESSES: readonly Wanted["type"][] = ["email", "url", "account", "phone"];
/** Two spellings of one of these are one value. Anything else must be the same text. */
const RESPELLED: readonly Wanted["type"][] = [...ADDRESSES, "amount", "date", "text"];

/** The user's own sum may be spent, or may differ by what they said to add. A look is then an order of its own. */
const OF_ONE_VALUE: readonly HoldReason[] = ["unvouched", "spent", "differs"];

/** The values that decide what a call does. */
export function decidingValuesOf(args: unknown, policy: Policy): Value[] {
  return [policy, ...(policy.others ?? [])]
    .flatMap((one) => valuesOf(args, one))
    .filter(({ rule }) => rule.role !== "message" && (rule.role !== "content" || rule.receives));
}

/** Two calls with one identity differ only in their free text. */
export function identityOf(args: unknown, policy: Policy): string {
  const values = decidingValuesOf(args, policy).map((at) => {
    const { type, canonical } = wantedOf(at, policy.tool);
    return sortedJson([at.argument, at.path ?? null, RESPELLED.includes(type) ? canonical : at.text]);
  });
  return sortedJson([policy.tool, [...new Set(values)].sort()]);
}

/** The findings that are left, and under `"always"` the one that no look has made a tainted call. */
export function withLook(findings: Finding[], args: unknown, policy: Policy, facts: Facts): Finding[] {
  if (!policy.recheck) return findings;
  const made = facts.look?.made;
  if (made && identityOf(made.args, policy) === identityOf(args, policy)) {
    return findings.filter((finding) => !isVouchedBy(made.args, finding, policy, facts));
  }
  const needsLook = policy.recheck === "always" && findings.length === 0 && !isClean(facts.context);
  return needsLook ? [{ at: wholeCall(args), text: "", reason: "unprompted" }] : findings;
}

function isVouchedBy(made: unknown, finding: Finding, { tool }: Policy, facts: Facts): boolean {
  const { at, text, reason } = finding;
  const isMessage = at.rule.role === "message";
  if (isMessage) {
    const written = String(valueAt(made, at.path ?? []));
    if (written !== at.text && !addressesIn(written).some((address) => address.text === text)) return false;
  }
  if (!OF_ONE_VALUE.includes(reason)) return isLifted(finding, facts);
  const wanted = isMessage ? wantedFor(text, { argument: at.argument, tool }) : wantedOf(at, tool);
  const endorsable = { argument: at.argument, value: text, canonical: wanted.canonical };
  if (!isLifted({ ...finding, reason: "unvouched", endorsable }, facts)) return false;
  // In a clean context the look has what the first model had. It would make up the same address.
  if (ADDRESSES.includes(wanted.type) && isClean(facts.context)) return false;
  return !holdsAdded(text, allOf(facts.context, "added")) && !isOnlyRepeated(wanted, facts.context);
}

/** Whether trusted text has the value from somebody else. The look may then have read it there. */
function isOnlyRepeated(wanted: Wanted, context: readonly Evidence[]): boolean {
  return context.some(({ vouchers }) =>
    vouchers.some(({ passage, shown, repeats }) =>
      passage.find(wanted).some(({ found }) => shown?.(found) || (ADDRESSES.includes(wanted.type) && repeats?.(found))),
    ),
  );
}
