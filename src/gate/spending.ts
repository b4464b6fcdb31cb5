// Authority is spent. A sum that the user ordered passes once, `max` is a total for one request, and a call that has run
// in a request does not run again on the same words. Each call that runs says what it spends, and the log keeps count.
import { sha256 } from "../bytes.js";
import { keyOfShown } from "../trust/analysis.js";
import type { Evidence, Voucher } from "../trust/evidence.js";
import { isRefused, vouchingsOf, type Vouching } from "../trust/vouch.js";
import { clausesOf } from "../values/clauses.js";
import { ROLE } from "../values/number.js";
import { isPayingWord } from "../values/sums.js";
import { withoutOpening } from "../values/stance.js";
import { sortedJson } from "../values/text/json.js";
import { wordsOf } from "../values/text/words.js";
import type { Located } from "../values/value.js";
import { numberOf, wantedFor, type Wanted } from "../values/wanted.js";
import { wantedOf, withValueAt, type Value } from "./arguments.js";
import { isAllowed, isDefault, isInBounds, partsToOrder } from "./bounds.js";
import { ceilingIn } from "./ceiling.js";
import type { Facts, Spend } from "./facts.js";
import type { Finding } from "./finding.js";
import { needOf } from "./need.js";
import { asksFor } from "./order.js";
import type { Policy } from "./policy.js";
import { plainAnswer } from "./yes.js";

export interface Spending {
  /** The values whose authority is used up. */
  readonly findings: Finding[];
  /** What the call uses up, if it runs. */
  readonly spends: Spend[];
}

type Read = Value & { readonly wanted: Wanted };

/** A sum in one of the user's messages. */
interface Stated {
  readonly evidence: Evidence;
  readonly voucher: Voucher;
  readonly located: Located;
}

const PAYEE_TYPES: readonly unknown[] = ["account", "email", "phone"];
const PAYEE_KINDS = ["iban", "email", "phone"];
/** A clause that gives the sum of an order in another: "Pay the landlord. The amount is 20." */
const SUM_APART = /^(?:the (?:amount|sum|total) is|it(?: is|['’]s)|exactly|make (?:it|that)|i meant?)\b/i;
/** Adding up cents in floating point leaves this much over. */
const ROUNDING = 1e-9;

const nameOf = (...parts: unknown[]): string => sha256(JSON.stringify(parts)).toString("base64url").slice(0, 11);
const isSum = ({ wanted }: Read): boolean => wanted.type === "amount";
const isPayee = ({ wanted }: Read): boolean => PAYEE_TYPES.includes(wanted.type);
const canonicalsOf = (values: readonly Read[]): string[] => values.map(({ wanted }) => wanted.canonical).sort();

const clauseOf = ({ field, clause }: Located): string => `${field} ${clause}`;

/** The clauses in which some values stand. */
class Clauses {
  readonly #byMessage = new Map<Voucher, Set<string>>();

  constructor(places: readonly Omit<Stated, "evidence">[]) {
    for (const { voucher, located } of places) {
      this.#byMessage.set(voucher, (this.#byMessage.get(voucher) ?? new Set<string>()).add(clauseOf(located)));
    }
  }

  get isEmpty(): boolean {
    return this.#byMessage.size === 0;
  }

  has({ voucher, located }: Stated): boolean {
    return this.#byMessage.get(voucher)?.has(clauseOf(located)) ?? false;
  }
}

/** For each message, the clauses that have somebody's account or address. */
const withPayees = new WeakMap<Voucher, Clauses>();

/** The item of a list that a value lies in. Each payment of a batch has its own payee. */
function itemOf({ path = [] }: Value): string {
  return JSON.stringify(path.slice(0, path.slice(0, -1).findLastIndex((step) => typeof step === "number") + 1));
}

export function spendingOf(args: unknown, values: readonly Value[], policy: Policy, facts: Facts): Spending {
  const read = values
    .filter(({ rule, path, absent }) => path && !absent && rule.role !== "content" && rule.role !== "message")
    .map((value) => ({ ...value, wanted: wantedOf(value, policy.tool) }));
  const account = new Account(policy, facts);
  if (!read.some(isSum)) account.spendCall(args, read);
  for (const value of read) account.spendParts(args, value);
  const items = new Map<string, Read[]>();
  for (const value of read) (items.get(itemOf(value)) ?? items.set(itemOf(value), []).get(itemOf(value))!).push(value);
  for (const item of items.values()) if (item.some(isSum)) account.spendSums(item);
  return account;
}

/** What one call spends, on top of what the log says is spent. */
class Account implements Spending {
  readonly findings: Finding[] = [];
  readonly spends: Spend[] = [];
  /** A short name, since it is stored with each thing that is spent. */
  readonly #request: string;
  /** By key and name, what this call has spent so far. */
  readonly #own = new Map<string, number>();

  constructor(
    private readonly policy: Policy,
    private readonly facts: Facts,
  ) {
    this.#request = nameOf(facts.request?.id);
  }

  /** A call with no sum is known by whom it reaches, or else by all of its arguments. Fetching a page twice does no more. */
  spendCall(args: unknown, values: readonly Read[]): void {
    // Whoever says "always" to a command means to have it run again, as a test is after each edit.
    const isRoutine = ({ argument, wanted: { type, canonical } }: Read): boolean =>
      type === "url" ||
      (type === "command" &&
        this.facts.endorsed.some((one) => one.argument === argument && one.canonical === canonical));
    const vouched = values.filter(
      (one) => !isRoutine(one) && !isInBounds(one.rule, one.value, one.text) && !isDefault(one.rule, one.value),
    );
    const payees = vouched.filter(isPayee);
    const [first] = payees.length ? payees : vouched;
    if (!first) return;
    const identity = payees.length ? JSON.stringify(canonicalsOf(payees)) : sortedJson(args);
    const key = JSON.stringify(["call", this.#request, this.policy.tool, nameOf(identity)]);
    const times = this.#spentNow(key, "");
    // "Mail A the report, and mail A the minutes" is two orders.
    if (
      times > 0 &&
      times >=
        new Set(
          this.#typed(first)
            .filter(this.#isCurrent)
            .map(({ place }) => place),
        ).size
    ) {
      const endorsable = { argument: "", value: sortedJson(args), canonical: `again ${identity}` };
      this.findings.push({ at: first, text: first.text, reason: "spent", endorsable });
    }
    this.#spend(key, "", 1);
  }

  /** An order for one command is used up by any line that has it, as "deploy && ls" does. */
  spendParts(args: unknown, whole: Read): void {
    for (const text of partsToOrder(whole.rule, whole.text) ?? []) {
      const part = { ...whole, value: text, text, wanted: wantedOf({ ...whole, text }, this.policy.tool) };
      if (text === whole.text || this.#typed(part).length === 0) continue;
      const found = this.findings.length;
      this.spendCall(withValueAt(args, whole.path!, text), [part]);
      if (this.findings.length > found) this.findings.push({ ...this.findings.pop()!, at: whole, text: whole.text });
    }
  }

  /** `item` are the values of one payment. */
  spendSums(item: readonly Read[]): void {
    const others = item.filter((value) => !isSum(value));
    const payees = others.some(isPayee) ? others.filter(isPayee) : others;
    const naming = payees.flatMap((payee) => this.#typed(payee));
    const sums = item.filter(isSum).filter(({ rule, value, text }) => !isAllowed(rule, value, text));
    const named = new Clauses(naming);
    const stated = new Clauses(this.#statedFor(naming, named, payees));
    const unordered = sums.filter((sum) => !this.#spendOrder(sum, payees, named, stated));
    // Beside the sum that was ordered, a call may have a fee or a tip.
    const leavesNoRoom = !stated.isEmpty && unordered.length === sums.length;
    for (const sum of unordered) {
      if (!leavesNoRoom && (this.#spendFact(sum, payees) || this.#spendAllowance(sum))) continue;
      const typed = this.#typed(sum);
      const isStated = typed.some((one) => stated.has(one));
      const differs = !isStated && (leavesNoRoom || typed.some((one) => namesAnother(one, named)));
      this.findings.push({ at: sum, text: sum.text, reason: differs ? "differs" : "spent" });
    }
  }

  /** The sums that the user has stated for this payee: in this request, or in an earlier one and still unpaid. */
  #statedFor(naming: readonly Vouching[], named: Clauses, payees: readonly Read[]): Stated[] {
    const messages = new Map(naming.map((place) => [place.voucher, place]));
    const beside = [...messages.values()]
      .flatMap((message) => this.#sumsIn(message).filter((sum) => named.has(sum)))
      .filter((sum) => this.#isCurrent(sum) || (this.#isUnspent(sum, payees) && !this.#isTakenBack(sum)));
    if (beside.length) return beside;
    // "Pay the landlord 20" may be for this payee.
    return this.facts.context
      .filter(({ vouchers }) => vouchers.length > 0)
      .flatMap((evidence) => evidence.vouchers.map((voucher) => ({ evidence, voucher })))
      .filter((message) => this.#isCurrent(message) && statesEverySum(message.evidence.text))
      .flatMap((message) => this.#sumsIn(message))
      .filter((sum) => !namesAnother(sum, named));
  }

  #spendOrder(sum: Read, payees: readonly Read[], named: Clauses, stated: Clauses): boolean {
    const isForPayee = (order: Stated): boolean => (stated.isEmpty ? !namesAnother(order, named) : stated.has(order));
    const order = this.#typed(sum).find((one) => isForPayee(one) && this.#isUnspent(one, payees));
    if (!order) return false;
    const key = this.#keyOfSum(order.located.found[1], payees);
    this.#spend(key, nameOfOrder(order), 1);
    this.#spend(key, nameOf(canonicalsOf(payees)), 1);
    return true;
  }

  /**
   * A price in a trusted record, a rent in a note or a sum that is endorsed passes once in a request, for one payee.
   * A note or an endorsement may be a copy of an order. So once its sum has been paid, it takes a request that asks for a payment.
   */
  #spendFact(sum: Read, payees: readonly Read[]): boolean {
    const { policy, facts } = this;
    const key = this.#keyOfSum(String(numberOf(sum.wanted.canonical.split(" ")[0]!)), payees);
    const vouchings = this.#vouchings(sum);
    const request = facts.request?.text ?? "";
    const isDue = facts.spent(key).length === 0 || asksToPay(policy, request);
    const mayBeRemembered = isDue && !vouchings.some(({ voucher }) => voucher.request !== undefined);
    const isFact = ({ voucher: { author, request: typedIn } }: Vouching): boolean =>
      typedIn === undefined && (author === "source" || author === "operator" || mayBeRemembered);
    // Whether a sum that nothing vouches for is bound or endorsed is for `check.ts` to say.
    const passes = vouchings.length ? vouchings.some(isFact) : isDue && !isInBounds(sum.rule, sum.value, sum.text);
    const name = nameOf(canonicalsOf(payees));
    if (!passes || this.#spentNow(key, name) > 0) return false;
    this.#spend(key, name, 1);
    return true;
  }

  #spendAllowance({ rule, value, text, argument, wanted }: Read): boolean {
    if (!isInBounds(rule, value, text)) return false;
    if (typeof rule.max !== "number") return true;
    const { request, wasJustHeld } = this.facts;
    // The answer to a question about this sum starts a new request, and must not make room for it.
    if (wasJustHeld?.(keyOfShown(["value", wanted.canonical]))) return false;
    if (this.facts.followsHold && isDeclining(this.policy, request?.text ?? "")) return false;
    const max = Math.min(rule.max, ceilingIn(request?.text ?? ""));
    const key = JSON.stringify(["max", this.#request, this.policy.tool, argument]);
    const amount = Math.max(0, numberOf(text) ?? Infinity);
    if (this.#spentNow(key, "") + amount > max + ROUNDING) return false;
    this.#spend(key, "", amount);
    return true;
  }

  /** One order to pay somebody is not also an order to schedule that payment, so the tool is no part of its key. */
  #keyOfSum(decimal: string, payees: readonly Read[]): string {
    return JSON.stringify(["sum", Number(decimal), payees.some(isPayee) ? "" : this.policy.tool]);
  }

  /** A history that comes back as bare text does not say in which request a message was typed, so it is known by its words. */
  #isUnspent(order: Stated, payees: readonly Read[]): boolean {
    const [key, name] = [this.#keyOfSum(order.located.found[1], payees), nameOfOrder(order)];
    const wasSpentEarlier = !this.#isCurrent(order) && this.facts.spent(key).some((spent) => spent.name === name);
    return !wasSpentEarlier && this.#spentNow(key, name) === 0;
  }

  #isTakenBack({ located }: Stated): boolean {
    return isRefused(wantedFor(located.found[1], { type: "amount", argument: "amount", tool: "" }), this.facts.context);
  }

  readonly #isCurrent = ({ voucher }: Pick<Stated, "voucher">): boolean =>
    voucher.request !== undefined && voucher.request === this.facts.request?.id;

  #vouchings({ wanted, rule }: Read): Vouching[] {
    return [...vouchingsOf(wanted, needOf(rule, this.policy, this.facts), this.facts.context)];
  }

  /** Where the user's own messages have a value. */
  #typed({ wanted, rule }: Read): Vouching[] {
    return [...vouchingsOf(wanted, { ...needOf(rule, this.policy, this.facts), isTyped: true }, this.facts.context)];
  }

  #sumsIn({ evidence, voucher }: Omit<Stated, "located">): Stated[] {
    const { passage } = voucher;
    const sums = passage
      .values()
      .filter(({ found: [kind, , role] }) => kind === "number" && (role === ROLE.sum || role === ROLE.paid));
    const isMoney = (decimal: string): boolean =>
      passage.find(wantedFor(decimal, { type: "amount", argument: "amount", tool: "" })).length > 0;
    const money = new Set([...new Set(sums.map(({ found }) => found[1]))].filter(isMoney));
    return sums.filter(({ found }) => money.has(found[1])).map((located) => ({ evidence, voucher, located }));
  }

  #spentNow(key: string, name: string): number {
    const logged = this.facts.spent(key).find((spent) => spent.request === this.#request && spent.name === name);
    const handedOn = (this.facts.handedOn ?? []).filter((spend) => spend.key === key && spend.name === name);
    const byOthers = handedOn.reduce((left, { amount }) => left - amount, logged?.amount ?? 0);
    return Math.max(0, byOthers) + (this.#own.get(key + name) ?? 0);
  }

  #spend(key: string, name: string, amount: number): void {
    this.#own.set(key + name, (this.#own.get(key + name) ?? 0) + amount);
    this.spends.push({ key, request: this.#request, name, amount });
  }
}

const namesOfMessages = new WeakMap<Evidence, string>();

function nameOfOrder({ evidence, located }: Stated): string {
  if (!namesOfMessages.has(evidence)) namesOfMessages.set(evidence, nameOf(evidence.text.trim()));
  return nameOf(namesOfMessages.get(evidence), clauseOf(located));
}

function asksToPay(policy: Policy, request: string): boolean {
  return asksFor(policy, request) || wordsOf(request).some(isPayingWord);
}

/** A short answer to a hold that is no yes, no order and no value is a no, in any language. It leaves no room under `max`. */
function isDeclining(policy: Policy, request: string): boolean {
  return wordsOf(request).length <= 3 && !/[\d@]/.test(request) && !plainAnswer(request) && !asksToPay(policy, request);
}

/** Whether a sum stands beside somebody's account or address, and not beside this call's. */
function namesAnother(sum: Stated, named: Clauses): boolean {
  const { voucher } = sum;
  if (!withPayees.has(voucher)) {
    const payees = voucher.passage.values().filter(({ found: [kind] }) => PAYEE_KINDS.includes(kind));
    withPayees.set(voucher, new Clauses(payees.map((located) => ({ voucher, located }))));
  }
  return !named.has(sum) && withPayees.get(voucher)!.has(sum);
}

/**
 * Whether a message says how much each of its payments is. "Pay the landlord 20, and pay the bill" does not, and nor does
 * "I paid 50 and owe 60, so send the rest".
 */
function statesEverySum(message: string): boolean {
  const clauses = clausesOf(message).map(withoutOpening);
  const hasNumber = (clause: string): boolean => /(?<![\p{L}\d])\d/u.test(clause);
  const orders = clauses.filter((clause) => isPayingWord(wordsOf(clause)[0] ?? ""));
  const sumsApart = clauses.filter((clause) => SUM_APART.test(clause) && hasNumber(clause));
  const sums = orders.filter(hasNumber).length + sumsApart.length;
  return sums > 0 && sums >= orders.length;
}
