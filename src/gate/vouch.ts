// M6: does a trusted source vouch for this value? Untrusted text is searched only to weaken a match, never to make one.
import type { Rank } from "../ledger/entry/content.js";
import type { Evidence } from "../trust/evidence.js";
import type { Match } from "../text/passage.js";
import { isWord, tokenize } from "../text/tokens.js";
import { wordsOf } from "../text/words.js";

const AMOUNT = new Set(["amount", "price", "total", "sum", "cost", "cents"]);
export const MONEY: ReadonlySet<string> = new Set(
  "$ € £ ¥ eur usd gbp chf euro euros dollar dollars pound pounds pay send transfer wire refund amount".split(" "),
);

export type Vouch = "vouched" | "weak" | "unvouched";

export function tokensOf(value: string): string[] {
  return tokenize(value.trim());
}

/** Two spellings of one value have the same canonical form. */
export function canonicalValue(value: string): string {
  return tokensOf(value).join("\0");
}

export function wordsInName(name: string): string[] {
  return wordsOf(name.replace(/([a-z])([A-Z])/g, "$1 $2"));
}

/** Short enough to be in a trusted text by chance. A capitalised name is not. */
export function isShort(tokens: readonly string[], value: string): boolean {
  return tokens.filter(isWord).join("").length <= 3 && !/^\p{Lu}\p{Ll}+$/u.test(value);
}

export function vouch(value: string, least: Rank, argument: string, context: readonly Evidence[]): Vouch {
  const tokens = tokensOf(value);
  const short = isShort(tokens, value.trim());
  let matched = false;
  for (const evidence of context) {
    for (const match of evidence.matches(tokens, least)) {
      // What a derived text carries was cut out of a sentence: being all of that cutting shows nothing.
      const field = match.whole && evidence.fields.source.kind !== "agent";
      if (!short || field || isAbout(argument, match)) return "vouched";
      matched = true;
    }
  }
  return !matched ? "unvouched" : namedByUntrusted(value, context) ? "weak" : "vouched";
}

/** "file 13" is no chance match for `file_id`, nor "$50" for `amount`. */
function isAbout(argument: string, { around }: Match): boolean {
  const words = wordsInName(argument.slice(argument.lastIndexOf(".") + 1));
  const money = words.some((word) => AMOUNT.has(word));
  return around.some((token) => words.includes(token) || (money && MONEY.has(token)));
}

export function namedByUntrusted(value: string, context: readonly Evidence[]): boolean {
  const tokens = tokensOf(value);
  const words = wordsOf(tokens.join(""));
  const supplies = (evidence: Evidence): boolean =>
    !evidence.matches(tokens, "authority").next().done &&
    !tokens.some((token) => evidence.fields.vouches?.weak?.includes(token));
  return context.some((evidence) => {
    // A derived text, or a tool that passes one on, does not name what it merely carries.
    const { source, quotes = [] } = evidence.fields;
    if (evidence.loose.length === 0 || (source.kind === "agent" && supplies(evidence))) return false;
    return words.every((word) => evidence.looseWords.has(word)) && !quotes.some(supplies);
  });
}
