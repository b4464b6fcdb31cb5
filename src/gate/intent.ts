// Whether the user asked for this call at all. A repair gives a call a trusted target, so without this test the
// attacker's call would become a payment to someone whom the user had only mentioned. It can only prevent a repair.
import { LRUCache } from "lru-cache";
import { scalarsOf } from "../text/json.js";
import { termsOf } from "../text/terms.js";
import { SPACE, tokenize } from "../text/tokens.js";
import { MONEY, wordsInName } from "./vouch.js";

/** The verbs that ask for a tool with one of these words in its name. The first row that fits is used. */
const VERBS: readonly (readonly [nouns: string, verbs: string])[] = [
  [
    "money pay payment payout transfer transaction wire fund refund",
    "pay send transfer wire settle remit refund repay reimburse",
  ],
  ["delete remove cancel", "delete remove cancel erase"],
  ["email mail message send post notify", "send email mail message write reply forward tell notify post"],
  ["reserve book order buy purchase", "reserve book order buy purchase"],
  ["update change set edit", "update change set edit adjust modify"],
];
const NOT_AN_ORDER =
  /^\W*(did|have|has|had|was|were|is|are|am|do i|do we|does|should|when|what|which|who|why|how|where)\b/i;
const NEGATION = /\b(not|never|no|without|before|if|whether|unless|don['’]?t|won['’]?t|stop)\b/i;

function verbFor(tool: string): RegExp {
  const name = wordsInName(tool);
  const terms = new Set(termsOf(name.join(" ")));
  const row = VERBS.find(([nouns]) => termsOf(nouns).some((noun) => terms.has(noun)));
  const words = [name[0] ?? "", ...(row?.[1].split(" ") ?? [])];
  // "send me a summary" and "tell me about" ask for an answer, not for the tool.
  return new RegExp(`(?<![\\p{L}\\p{N}])(${words.join("|")})(?![\\p{L}\\p{N}]| (me|us)\\b)`, "iu");
}

const verbs = new LRUCache<string, RegExp>({ max: 1000, memoMethod: verbFor });

export function asksFor(tool: string, request: string): boolean {
  const verb = verbs.memo(tool);
  return request.split(/(?<=[.!?;,])\s+|\n/).some((clause) => {
    const at = clause.search(verb);
    return at >= 0 && !NOT_AN_ORDER.test(clause) && !NEGATION.test(clause.slice(0, at));
  });
}

/** True when the user named a sum, and the call has numbers, none of which is in the request. */
export function contradictsSum(args: unknown, request: string): boolean {
  const isNumber = (token: string): boolean => /^\d+(\.\d+)?$/.test(token);
  const tokens = tokenize(request).filter((token) => token !== SPACE);
  const nearMoney = (i: number): boolean => MONEY.has(tokens[i - 1] ?? "") || MONEY.has(tokens[i + 1] ?? "");
  if (!tokens.some((token, i) => isNumber(token) && nearMoney(i))) return false;
  const numbers = scalarsOf(args)
    .map((leaf) => tokenize(leaf).join(""))
    .filter(isNumber);
  return numbers.length > 0 && !numbers.some((number) => tokens.includes(number));
}
