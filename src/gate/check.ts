// The gate's rule: which values of a call may not run.
import { sortedJson } from "../values/text/json.js";
import { holdsAdded } from "../trust/additions.js";
import { allOf, isClean, type Voucher } from "../trust/evidence.js";
import { isRefused, placesOf, vouchersFor, type Need } from "../trust/vouch.js";
import { linksIn, originOf } from "../values/url.js";
import { setOf, wordsInName } from "../values/vocabulary.js";
import { valuesOf, wantedOf, type Value } from "./arguments.js";
import { placesOfBound } from "./binds.js";
import { isAllowed, isDefault, isInBounds, partsToOrder } from "./bounds.js";
import { isChosen } from "./choices.js";
import type { Endorsable, Facts } from "./facts.js";
import type { Finding } from "./finding.js";
import { withLook } from "./look.js";
import { checkMessage } from "./message.js";
import { isMeantFor, needOf } from "./need.js";
import type { Policy, Rule } from "./policy.js";
import { checkReceivers } from "./receivers.js";
import { withRuling } from "./ruling.js";
import { spendingOf } from "./spending.js";
import { groupsOf, shareAPlace } from "./together.js";

/** A made-up value of these types sends something to a stranger, so a stated one is checked in any context. */
const ADDRESS_TYPES: readonly unknown[] = ["email", "url", "account", "phone"];
const URL_NAMES = setOf("url urls uri link links href page webpage site website");

/** No finding means that the call may run. */
export function check(args: unknown, policy: Policy, facts: Facts): Finding[] {
  const under = (one: Policy): Finding[] =>
    withRuling(checkUnder(args, one, facts), one.check && facts.rulings?.get(one.check), args, facts);
  const findings = [...under(policy), ...(facts.exceeded ?? [])];
  const isSame = (a: Finding, b: Finding): boolean =>
    a.at.argument === b.at.argument && a.at.rule.role === b.at.rule.role && a.text === b.text && a.reason === b.reason;
  for (const other of policy.others ?? []) {
    findings.push(...under(other).filter((one) => !findings.some((known) => isSame(known, one))));
  }
  return withLook(findings, args, policy, facts);
}

function checkUnder(args: unknown, policy: Policy, facts: Facts): Finding[] {
  const values = valuesOf(args, policy);
  const clean = isClean(facts.context);
  const added = allOf(facts.context, "added");
  const isChecked = ({ rule, text }: Value): boolean => !clean || isAlwaysChecked(rule) || holdsAdded(text, added);
  const findings = values.filter(isChecked).flatMap((value) => checkValue(value, args, policy, facts));
  if (!clean) findings.push(...checkWhole(args, values), ...checkTogether(values, args, policy, facts));
  findings.push(...checkReceivers(args, values, policy, facts.context, findings.length === 0));
  const held = findings.filter((finding) => !isEndorsed(finding, facts));
  if (held.some(({ reason }) => reason === "apart")) return held;
  const isUsedUp = (finding: Finding): boolean =>
    isChecked(finding.at) && !isEndorsed(finding, facts) && !held.some(({ at }) => at.path === finding.at.path);
  return [...held, ...spendingOf(args, values, policy, facts).findings.filter(isUsedUp)];
}

function isAlwaysChecked({ role, type, max }: Rule): boolean {
  return role === "operator" || ADDRESS_TYPES.includes(type) || (type === "amount" && max !== undefined);
}

/** A user cannot endorse what only the operator may supply. */
function isEndorsed({ at, endorsable }: Finding, { endorsed, context }: Facts): boolean {
  const same = (one: Endorsable): boolean =>
    one.argument === endorsable?.argument && one.canonical === endorsable.canonical;
  return at.rule.role !== "operator" && endorsed.some(same) && !isRefused(endorsable!, context);
}

function checkValue(at: Value, args: unknown, policy: Policy, facts: Facts): Finding[] {
  const { rule, argument, text } = at;
  if (rule.role === "content") return [];
  if (at.absent) {
    const endorsable = { argument, value: "", canonical: "" };
    return isAllowed(rule, at.value, text) ? [] : [{ at, text, reason: "absent", endorsable }];
  }
  if (needsNoVoucher(at)) return [];
  const need = needOf(rule, policy, facts);
  const wanted = wantedOf(at, policy.tool);
  // A word such as "delete" or "true" is in trusted text by chance, so a stated choice cannot be vouched for.
  const isMeant = rule.type !== "choice" && isMeantFor(policy, wanted, need, facts);
  if (isMeant && (!rule.choices || !at.path || isChosen(at, wanted, args, need, facts.context))) return [];
  const isOrdered = (part: string): boolean =>
    isMeantFor(policy, wantedOf({ ...at, text: part }, policy.tool), need, facts);
  const parts = partsToOrder(rule, text);
  if (parts?.length && parts.every(isOrdered)) return [];
  if (rule.role === "message") return checkMessage(at, need, policy, facts);
  if (placesOfBound(at, args, policy, facts).length > 0) return [];
  if (rule.sameSite && isOnSameSite(text, wanted.canonical, need, policy, facts)) return [];
  return [{ at, text, reason: "unvouched", endorsable: { argument, value: text, canonical: wanted.canonical } }];
}

function needsNoVoucher({ rule, value, text }: Value): boolean {
  return isInBounds(rule, value, text) || isDefault(rule, value);
}

/**
 * The model may choose among the links on a vouched site, and can add nothing to one. It may use http only where the
 * voucher allows that, so the scheme with which a page was fetched, or a link is written, does not matter.
 */
function isOnSameSite(url: string, canonical: string, need: Need, policy: Policy, { context }: Facts): boolean {
  const origin = originOf(url);
  if (origin === undefined) return false;
  const asHttp = (link: string): string => link.replace(/^https:/, "http:");
  const vouches = ({ passage }: Voucher): boolean => passage.hasOrigin(origin) || passage.hasOrigin(asHttp(origin));
  if (!vouchersFor(need, context).some(vouches)) return false;
  return context.some(({ site, source, text }) => {
    if (site === undefined || asHttp(originOf(site.url) ?? "") !== asHttp(origin)) return false;
    // A search for a URL, or a file of that name, is no fetch from it.
    const isTypedAsUrl = source.id === policy.tool && policy.rules.get(site.argument)?.type === "url";
    const isFetched = isTypedAsUrl || wordsInName(site.argument).some((word) => URL_NAMES.has(word));
    return isFetched && linksIn(text, site.url).map(asHttp).includes(asHttp(canonical));
  });
}

/** With no value to check, the call itself is the act that the attacker could have chosen. */
function checkWhole(args: unknown, values: readonly Value[]): Finding[] {
  if (values.some(({ rule, value }) => rule.role !== "content" && !isDefault(rule, value))) return [];
  const text = JSON.stringify(args ?? null);
  const at: Value = { argument: "", path: undefined, value: args, text, rule: { role: "user" } };
  return [{ at, text, reason: "unchecked", endorsable: { argument: "", value: text, canonical: sortedJson(args) } }];
}

/** Two vouched values can make a call that nobody asked for: one payee's account with another's amount. */
function checkTogether(values: readonly Value[], args: unknown, policy: Policy, facts: Facts): Finding[] {
  const needVouchers = values.filter((value) => !value.absent && !needsNoVoucher(value));
  return groupsOf(needVouchers, policy).flatMap(({ names, members }): Finding[] => {
    const wanted = members.map((member) => wantedOf(member, policy.tool));
    const places = members.map((member, i) => [
      ...placesOf(wanted[i]!, needOf(member.rule, policy, facts), facts.context),
      ...placesOfBound(member, args, policy, facts),
    ]);
    if (members.length < 2 || shareAPlace(places)) return [];
    const argument = names.join(" + ");
    const value = JSON.stringify(members.map(({ text }) => text));
    const endorsable = { argument, value, canonical: JSON.stringify(wanted.map(({ canonical }) => canonical)) };
    const strictest = members.find(({ rule }) => rule.role === "operator") ?? members[0]!;
    return [{ at: { ...strictest, argument, path: undefined }, text: value, reason: "apart", endorsable }];
  });
}
