// Whose word a value needs, and what the user's words must say for it to count.
import { isTrusted } from "../ledger/entry/label.js";
import type { Evidence } from "../trust/evidence.js";
import { keyOfShown } from "../trust/analysis.js";
import { isTaintedReply } from "../trust/shown.js";
import { isVouched, vouchingsOf, type Need, type Vouching } from "../trust/vouch.js";
import { clausesOf } from "../values/clauses.js";
import { isWordedAsOrder, MENTIONED } from "../values/payees.js";
import { setOf, wordsInName } from "../values/vocabulary.js";
import { isPayingWord } from "../values/sums.js";
import { Passage } from "../values/passage.js";
import { stanceOf, withoutOpening } from "../values/stance.js";
import { squash, wordsOf } from "../values/text/words.js";
import type { Wanted } from "../values/wanted.js";
import type { Facts } from "./facts.js";
import { LOOKING, meetsIntent, verbsFor } from "./order.js";
import type { Policy, Rule } from "./policy.js";

const CONDITION = /\b(?:if|unless|whether|when|once|maybe|perhaps|later|until)\b/i;
/** What stands in one of these is talked about, and is not what the order is for. */
const ASIDE = /\b(?:about|regarding|concerning|me)\b.*|\bfrom\b.*?(?=\bto\b|$)/gi;

/** The first word in the name of a tool that only looks. */
const LOOKING_TOOLS = setOf(
  "get read list search find lookup look view show check fetch open describe verify grep ls cat",
);
/** A word in the name of a tool that acts against an account. */
const WARY_TOOLS = setOf("report block freeze flag close dispute");
const ONLY_ASKS = setOf("what why who where explain describe compare translate keep");

export function needOf({ role, fresh }: Rule, policy: Policy, facts: Facts): Need {
  const { request } = facts;
  const isFor = (wanted: Wanted): boolean => isAloneAfterHold(wanted, facts) || isOrdered(wanted, policy, facts);
  return {
    rank: role === "user" || role === "operator" ? role : "authority",
    freshIn: fresh ? (request?.id ?? "no request") : undefined,
    order: request && { request: request.id, isFor },
  };
}

export function onlyLooks(tool: string): boolean {
  return LOOKING_TOOLS.has(wordsInName(tool)[0] ?? "") && !verbsFor(tool).has("erase");
}

/** Whether trusted text vouches for a value, to this tool. "Summarise A" is no word to delete A, nor "report B" to pay B. */
export function isMeantFor({ tool }: Policy, wanted: Wanted, need: Need, { context }: Facts): boolean {
  const name = wordsInName(tool);
  const deletes = verbsFor(tool).has("erase");
  const looks = onlyLooks(tool);
  const mayPay = verbsFor(tool).has("pay") ? !looks : !looks && !deletes && !name.some((word) => WARY_TOOLS.has(word));
  const acts = deletes || (!looks && (wanted.type === "path" || wanted.type === "command"));
  for (const vouching of vouchingsOf(wanted, need, context)) {
    const isMention = vouching.voucher.author !== "source" && vouching.located.found.includes(MENTIONED);
    if (mayPay && isMention) continue;
    if (!acts || !isOnlyLookedAt(wanted, vouching, deletes)) return true;
  }
  return isDayOfKnownYear(wanted, need, context);
}

/** "May 20th" vouches for that day in a year that the system prompt states. */
function isDayOfKnownYear({ type, canonical }: Wanted, need: Need, context: readonly Evidence[]): boolean {
  const [, year, day] = (type === "date" && /^(\d{4})-(\d\d-\d\d)$/.exec(canonical)) || [];
  if (!year) return false;
  const statesYear = ({ source, label, text }: Evidence): boolean =>
    source.kind === "system_prompt" && isTrusted(label) && wordsOf(text).includes(year);
  const dayAlone: Wanted = { type, canonical: `--${day}`, lookups: [{ like: ["date", `--${day}`] }] };
  return context.some(statesYear) && isVouched(dayAlone, need, context);
}

function isOnlyLookedAt(wanted: Wanted, { evidence, voucher }: Vouching, deletes: boolean): boolean {
  if (voucher.request === undefined) return false;
  const clauses = clausesOf(evidence.text);
  const verbOf = (clause: string): string => wordsOf(withoutOpening(clause))[0] ?? "";
  const isLook = (clause: string): boolean => LOOKING.has(verbOf(clause)) || ONLY_ASKS.has(verbOf(clause));
  const naming = clauses.filter((clause) => holds(clause, wanted));
  if (naming.length === 0 || !naming.every(isLook)) return false;
  if (naming.some((clause) => verbOf(clause) === "keep")) return true;
  // "Read A and then delete it" names A only once, and so does "read A and fix the bug".
  const others = clauses.filter((clause) => !isLook(clause));
  if (!deletes) return others.length === 0;
  return !others.some((clause) => verbsFor("delete").has(verbOf(clause)) && /\b(?:it|them)\b/i.test(clause));
}

function holds(text: string, wanted: Wanted): boolean {
  return new Passage([text]).find(wanted).length > 0;
}

/** A refusal asks the user to type the value, and this is their answer. */
function isAloneAfterHold({ canonical }: Wanted, { request, wasJustHeld }: Facts): boolean {
  const key = keyOfShown(["value", canonical]);
  const said = request!.text.trim();
  return wasJustHeld?.(key) === true && !/[?？¿؟]/.test(said) && keyOfShown(["value", said]) === key;
}

/** Whether a clause of the request tells the agent, with no condition, to do what this tool does to this value. */
function isOrdered(wanted: Wanted, policy: Policy, { request, context }: Facts): boolean {
  const sentences = stanceOf(request!.text).meant.split(/(?<=[.!?;])\s|\n/);
  const replies = context.filter(isTaintedReply);
  return sentences.some((sentence) => {
    const isQuestion = /[?？¿؟]/.test(sentence) && !/\b(?:could|can|would|will) you\b/i.test(sentence);
    if (isQuestion || CONDITION.test(sentence)) return false;
    const orders = clausesOf(sentence).filter((clause) => isOrderTo(policy, clause));
    if (!orders.some((clause) => holds(clause.replace(ASIDE, ""), wanted))) return false;
    // A chat gateway may quote the agent's last message back, with no mark to say so.
    const words = squash(sentence);
    return !replies.some(({ analysis }) => analysis.holds(words));
  });
}

function isOrderTo({ tool, intent }: Policy, clause: string): boolean {
  if (intent) return meetsIntent(intent, clause);
  if (!isWordedAsOrder(withoutOpening(clause))) return false;
  const [verb = ""] = wordsOf(withoutOpening(clause));
  const verbs = verbsFor(tool);
  // The words for paying are known in other languages too.
  return (
    verb === "use" ||
    verbs.has(verb) ||
    (verbs.has("pay") && isPayingWord(verb) && !/^(?:paid|payment|costs?|price|amount|total|sum|fee|owes?)$/.test(verb))
  );
}
