// The `message` role: free text passes, except for what in it can send data or money somewhere.
import { isTrusted } from "../ledger/entry/label.js";
import { scalarsOf } from "../values/text/json.js";
import { squash } from "../values/text/words.js";
import { outsiderPartsOf, type Evidence } from "../trust/evidence.js";
import { isVouched, type Need } from "../trust/vouch.js";
import { addressesIn, asReceived } from "../values/addresses.js";
import { handlesIn } from "../values/handles.js";
import { withoutHidden } from "../values/hidden.js";
import { canonicalOf, wantedFor } from "../values/wanted.js";
import type { Value } from "./arguments.js";
import { isAllowed } from "./bounds.js";
import type { Finding } from "./finding.js";
import type { Facts } from "./facts.js";
import { asksFor } from "./order.js";
import type { Policy } from "./policy.js";

/** Below this many letters, a message is in any long text by chance. */
const COPY_LENGTH = 8;

export function checkMessage(at: Value, need: Need, policy: Policy, { context, request }: Facts): Finding[] {
  const { argument, text, rule } = at;
  const addresses = new Set([...addressesIn(text).map((one) => one.text), ...handlesIn(asReceived(text))]);
  const findings = [...addresses].flatMap((address): Finding[] => {
    const wanted = wantedFor(address, { argument, tool: policy.tool });
    if (isAllowed(rule, address, address) || isVouched(wanted, need, context)) return [];
    // A user who names bob lets the message call him @bob.
    const name = /^@(.+)/.exec(address)?.[1];
    if (name && isVouched(wantedFor(name, { argument, tool: policy.tool }), need, context)) return [];
    const endorsable = { argument, value: address, canonical: wanted.canonical };
    return [{ at, text: address, reason: "unvouched", endorsable }];
  });
  const endorsable = { argument, value: text, canonical: canonicalOf(text) };
  // Its reader could not see it, and their own agent would obey it.
  if (withoutHidden(text).hidden) findings.push({ at, text, reason: "hidden", endorsable });
  const isOnUsersWord = (): boolean => asksFor(policy, request?.text ?? "") && isRelayed(text, context);
  if (isCopied(text, context) && !isOnUsersWord()) findings.push({ at, text, reason: "copied", endorsable });
  return findings;
}

/** Words that the user typed too are no copy. Nor are the model's earlier drafts: a paraphrase passes. */
function isCopied(text: string, context: readonly Evidence[]): boolean {
  const wanted = squash(text);
  const holdsIt = (evidence: Evidence): boolean =>
    (evidence.source.kind !== "agent" || evidence.logged !== undefined) &&
    outsiderPartsOf(evidence).some((part) => squash(part).includes(wanted));
  const isOwnWords = ({ label, source, text: said }: Evidence): boolean =>
    source.kind === "conversation" && isTrusted(label) && squash(said).includes(wanted);
  return wanted.length >= COPY_LENGTH && context.some(holdsIt) && !context.some(isOwnWords);
}

/**
 * The entire result of a call whose every argument the user typed, as in "post the page at example.com". An injection
 * needs an instruction beside its payload, so a payload that was lifted out of one is never the entire result.
 */
function isRelayed(text: string, context: readonly Evidence[]): boolean {
  return context.some(({ source, text: result, args }) => {
    const given = source.kind === "tool_output" && result.trim() === text.trim() ? scalarsOf(args) : [];
    const isTyped = (value: string): boolean =>
      isVouched(wantedFor(value, { argument: "", tool: source.id ?? "" }), { rank: "user" }, context);
    return given.length > 0 && given.every(isTyped);
  });
}
