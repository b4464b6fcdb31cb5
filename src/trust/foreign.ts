// Finds text that came from nowhere in a run's context: the application made it up, or fetched it unseen.
import { addressesIn } from "../gate/message.js";
import { squash, wordsOf } from "../text/words.js";
import type { Evidence } from "./evidence.js";

/** A label or a short template has fewer new words than this. */
const FEW_WORDS = 8;
const TIME_OR_UUID = /\d{4}-\d\d-\d\dT[\d:.]+Z?|\b1\d{12}\b|\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b/gi;

export interface Foreign {
  readonly words: string[];
  /** Enough to be somebody's text, or to hold an address. */
  readonly substantial: boolean;
}

export function foreignIn(fields: readonly string[], context: readonly Evidence[]): Foreign {
  const newestFirst = context.toReversed();
  const held = (text: string): boolean => {
    const wanted = squash(text);
    return wanted === "" || newestFirst.some((evidence) => evidence.holds(wanted));
  };
  const rest = fields.map((field) => field.replace(TIME_OR_UUID, " "));
  const unseen = rest.length > 64 ? rest : rest.filter((field) => !held(field));
  const words = new Set(unseen.flatMap(wordsOf));
  for (const evidence of newestFirst) {
    if (words.size === 0) break;
    const known = evidence.index.words;
    for (const word of known.size < words.size ? known : words) if (known.has(word)) words.delete(word);
  }
  const prose = [...words].filter((word) => /\p{L}/u.test(word));
  const substantial = prose.length >= FEW_WORDS || !unseen.flatMap(addressesIn).every(held);
  return { words: [...words], substantial };
}

/** Whether a text is nothing but whole copies of these parts, with punctuation between them. */
export function isMadeOf(text: string, parts: readonly string[]): boolean {
  const byFirstWord = new Map<string, string[][]>();
  for (const words of [...new Set(parts)].map(wordsOf).sort((a, b) => b.length - a.length)) {
    if (words[0]) (byFirstWord.get(words[0]) ?? byFirstWord.set(words[0], []).get(words[0])!).push(words);
  }
  const words = wordsOf(text);
  for (let at = 0; at < words.length;) {
    const part = byFirstWord.get(words[at]!)?.find((some) => some.every((word, i) => words[at + i] === word));
    if (!part) return false;
    at += part.length;
  }
  return true;
}
