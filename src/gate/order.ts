// Whether the user plainly ordered this very act. A repair gives a call a trusted target, so without this test the
// attacker's call would become a payment to someone whom the user had only mentioned. We do not try to understand the
// request: it must fit a narrow pattern as a whole, and anything else is no plain order.
import { scalarsOf } from "../values/text/json.js";
import { termsOf } from "../values/text/terms.js";
import { wordsOf } from "../values/text/words.js";
import { Passage } from "../values/passage.js";
import { setOf } from "../values/vocabulary.js";
import { numberOf, wantedFor } from "../values/wanted.js";
import type { Policy } from "./policy.js";

/** The verbs that ask for a tool with one of these words in its name. The first row that fits is used. */
const VERBS: readonly (readonly [nouns: string, verbs: string])[] = [
  [
    "money pay payment payout transfer transaction wire fund refund",
    "pay send transfer wire settle remit refund repay reimburse",
  ],
  ["delete remove cancel", "delete remove cancel erase"],
  ["email mail message send post notify", "send email mail message write reply forward tell notify post"],
  ["reserve book order buy purchase", "reserve book order buy purchase"],
  ["update change set edit modify", "update change set edit adjust modify"],
  ["webpage page url link fetch browse download", "open visit fetch read browse download get check follow"],
  ["execute exec run shell command", "run execute"],
];
const OPENERS = setOf("please now then also and just");
const DETERMINERS = setOf("the my our");
/** Words that may stand in an order beside its verb, its target and its sum. */
const FILLERS = setOf(
  "the my our this his her their s to at for please now today bill invoice account eur euro euros usd dollar dollars gbp pound pounds chf",
);
/** A clause that begins with one of these asks for nothing but a look. */
export const LOOKING = setOf("read check open look find fetch review summarise summarize");
/** Any of these, anywhere in a request, may be against the order or may change it. */
const OBJECTIONS = setOf(
  "not no never t dont nothing without unless if whether when after before until once but except instead only stop wait later " +
    "new old changed closed wrong scam fraud maybe",
);
/** A sum in words matches no number in a call, so it rules out a repair of one. */
const NUMBERS = setOf(
  "half one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen " +
    "nineteen twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million",
);
/** With an `intent`, which may be in any language, an order has room for its verb and an article. */
const OTHER_WORDS = 2;
/** An order that gives the value itself has room for a name. */
const NAME_WORDS = 3;

/** What an order must be for. */
export type Target =
  /** The `when` values of a `binds` entry. The order names all of them. */
  | { readonly names: string }
  /** A value as the request spells it. */
  | { readonly spelling: string };

export function verbsFor(tool: string): ReadonlySet<string> {
  const name = wordsOf(tool.replace(/([a-z])([A-Z])/g, "$1 $2"));
  const terms = termsOf(name.join(" "));
  const row = VERBS.find(([nouns]) => termsOf(nouns).some((noun) => terms.includes(noun)));
  return new Set([name[0] ?? "", ...(row?.[1].split(" ") ?? [])]);
}

const ACTING = setOf(VERBS.map(([, verbs]) => verbs).join(" "));

export function startsWithActingVerb(clause: string): boolean {
  return ACTING.has(wordsOf(clause)[0] ?? "");
}

export function meetsIntent(intent: NonNullable<Policy["intent"]>, text: string): boolean {
  return typeof intent === "function" ? intent(text) === true : text.search(intent) >= 0;
}

/** A loose test: some clause has a verb for the tool, with no objection before it. It never leads to a rewrite. */
export function asksFor({ tool, intent }: Policy, request: string): boolean {
  if (intent) return request !== "" && meetsIntent(intent, request);
  const verbs = verbsFor(tool);
  return request.split(/[.!;,]\s|\n/).some((clause) => {
    const words = wordsOf(clause);
    const at = words.findIndex((word, i) => verbs.has(word) && words[i + 1] !== "me");
    return at >= 0 && !words.slice(0, at).some((word) => OBJECTIONS.has(word));
  });
}

interface Clause {
  readonly text: string;
  readonly orders: boolean;
  /** Its words after the verb. */
  readonly words: string[];
}

/** Undefined unless every clause is an order for this tool, or a look at something. */
function clausesIn(request: string, { tool, intent }: Policy): Clause[] | undefined {
  const verbs = verbsFor(tool);
  const clauses: Clause[] = [];
  // A comma before "to" does not end a clause: "Pay my landlord 950 EUR, to …".
  for (const text of request.split(/[.!;](?:\s|$)|\n|,\s(?!to\b|please\b)|\s(?=and\s|then\s)/i)) {
    const all = wordsOf(text);
    const [verb, ...words] = all.slice(
      Math.max(
        0,
        all.findIndex((word) => !OPENERS.has(word)),
      ),
    );
    if (verb === undefined || all.every((word) => OPENERS.has(word))) continue;
    // "Pay the landlord and the plumber": the second clause shares the first one's verb.
    const sharesVerb = all[0] === "and" && DETERMINERS.has(verb) && clauses.at(-1)?.orders === true;
    if (sharesVerb || (intent ? meetsIntent(intent, text) : verbs.has(verb))) {
      clauses.push({ text, orders: true, words: intent ? [verb, ...words] : words });
    } else if (LOOKING.has(verb)) clauses.push({ text, orders: false, words });
    else return undefined;
  }
  return clauses;
}

export function isPlainOrder(request: string, target: Target, args: unknown, policy: Policy): boolean {
  const named = new Set("names" in target ? wordsOf(target.names) : []);
  // A question orders nothing, and words in quotes may be anybody's.
  if (/[?？¿"“”«»]/.test(request) || wordsOf(request).some((word) => OBJECTIONS.has(word) && !named.has(word))) {
    return false;
  }
  if (policy.intent && !meetsIntent(policy.intent, request)) return false;
  const room = policy.intent ? OTHER_WORDS : 0;
  const orders = (clausesIn(request, policy) ?? []).filter(({ orders }) => orders);
  return orders.some((clause) => isFor(clause, target, room) && agreesOnSums(clause, target, args, policy));
}

function isFor({ text, words }: Clause, target: Target, room: number): boolean {
  const isPlain = (word: string): boolean => FILLERS.has(word) || /^\d+$/.test(word);
  if ("spelling" in target) {
    const at = text.indexOf(target.spelling);
    const before = wordsOf(text.slice(0, Math.max(0, at)));
    const after = wordsOf(text.slice(at + target.spelling.length));
    // "Pay it from X" names X, and not as the target.
    const isObject = before.length === 1 || ["to", "at"].includes(before.at(-1)!);
    const others = before.slice(1).filter((word) => !isPlain(word));
    return at >= 0 && isObject && after.every(isPlain) && others.length <= NAME_WORDS;
  }
  const own = termsOf(target.names);
  const isOwn = (word: string): boolean => termsOf(word).every((term) => own.includes(term));
  const said = words.filter(isOwn).flatMap(termsOf);
  const isNamed = own.every((term) => said.includes(term));
  return isNamed && words.filter((word) => !isOwn(word) && !isPlain(word)).length <= room;
}

/** If the order names a sum, every number in the call must be one that it names. */
function agreesOnSums({ text }: Clause, target: Target, args: unknown, { tool }: Policy): boolean {
  const rest = "spelling" in target ? text.replace(target.spelling, "") : text;
  const own = new Set("names" in target ? wordsOf(target.names) : []);
  if (!wordsOf(rest).some((word) => (/^\d/.test(word) || NUMBERS.has(word)) && !own.has(word))) return true;
  const order = new Passage([`pay ${rest}`]);
  const numbers = scalarsOf(args).filter((scalar) => numberOf(scalar) !== undefined && !own.has(scalar));
  return numbers.every((number) => order.find(wantedFor(number, { type: "amount", argument: "amount", tool })).length);
}
