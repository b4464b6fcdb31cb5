// Clauses, for the rule that two values must have been given together.
import { hasSum } from "./currency.js";
import { masked, matchAt, matchesOf } from "./edges.js";
import { type Quote, quotesIn } from "./quotes.js";
import { structuredIn } from "./structured.js";
import type { Span } from "./value.js";

const CONJUNCTIONS = "and then und dann et puis y luego e depois poi ve sonra oraz и затем потом ثم و और फिर 그리고";
const ABBREVIATIONS = "mr mrs ms dr st no nr rs ca inc ltd co vs e\\.g i\\.e z\\.b";
const CUT = new RegExp(
  [
    `\\.(?<!\\b(?:${ABBREVIATIONS.replaceAll(" ", "|")})\\.)(?=\\s)|[!?](?=\\s)|[;。！？；؛؟।]`,
    "(,(?=\\s)|[，、،\\n])",
    "然后|そして|それから",
  ].join("|"),
  "giu",
);
/** In lower case only: "Pay Y 5" names somebody. */
const CONJUNCTION = new RegExp(` (?:${CONJUNCTIONS.replaceAll(" ", "|")})(?= )`, "g");
const PREPOSITION =
  /\s{0,8}(?:to|for|from|into|at|on|in|with|via|by|an|auf|für|à|au|sur|pour|para|al|naar|на|для|إلى)\s/y;

/** Whether what starts here may belong to the clause before it. */
export function isContinuedAt(text: string, start: number): boolean {
  return matchAt(PREPOSITION, text, start) !== null;
}

/** A quote this short is a value. A longer one is a passage, and has clauses of its own. */
const LONGEST_VALUE = 120;

/** Spans that cover the text, in order. `text` has its addresses, accounts and dates masked. */
export function clauseSpans(text: string, quotes: readonly Quote[]): Span[] {
  const values = quotes.filter(({ inner }) => inner.length <= LONGEST_VALUE && !inner.includes("\n"));
  const prose = masked(text, values).replace(CONJUNCTION, (word) => ";".padStart(word.length));
  const cuts = Array.from(matchesOf(CUT, prose), (cut) => ({
    end: cut.index + cut[0].length,
    isWeak: cut[1] !== undefined,
  }));
  const spans: Span[] = [];
  let start = 0;
  let mayContinue = false;
  let clauseHasSum = false;
  for (const { end, isWeak } of [...cuts, { end: text.length, isWeak: false }]) {
    const piece = prose.slice(start, end);
    const isEmpty = !/[^\s.,;!?]/.test(piece);
    // "Pay 950 EUR, to DE89…" is one order. "Pay $5000 to A, to B $5" is two.
    const continues = mayContinue && isContinuedAt(prose, start) && !(clauseHasSum && hasSum(piece));
    if (spans.length > 0 && (isEmpty || continues)) spans.push({ start: spans.pop()!.start, end });
    else {
      spans.push({ start, end });
      clauseHasSum = false;
    }
    clauseHasSum ||= isWeak && hasSum(piece);
    mayContinue = isWeak && (mayContinue || !isEmpty);
    start = end;
  }
  return spans;
}

/** The number of the clause that a position is in. */
export function clauseAt(clauses: readonly Span[], position: number): number {
  let low = 0;
  let high = clauses.length - 1;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (clauses[middle]!.end <= position) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The clauses of a text, each with the mark or word that ends it. */
export function clausesOf(text: string): string[] {
  const spans = clauseSpans(structuredIn(text).rest, quotesIn(text));
  return spans.map(({ start, end }) => text.slice(start, end).trim()).filter(Boolean);
}
