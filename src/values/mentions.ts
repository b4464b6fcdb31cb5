// Whether a derived text mentions a value. The test is loose, which is safe: it only chooses among values that trusted
// text holds, and never adds or changes one.
import { wordsOf } from "../text/words.js";
import { foldDigits } from "./fold.js";
import type { Found } from "./value.js";

/** How many places of a word are tried, which keeps the cost linear. */
const TRIES = 64;

export function looseWordsOf(text: string): string[] {
  return wordsOf(foldDigits(text));
}

/** A word that any mention of the value has. It is empty for a value that is only punctuation. */
export function cueOf([kind, text]: Found): string {
  return (kind === "phrase" ? looseWordsOf(text).at(-1) : looseWordsOf(text.slice(0, 8192))[0]) ?? "";
}

export class Mentions {
  readonly #text: string;
  readonly #words: string[];
  readonly #places = new Map<string, number[]>();

  constructor(text: string) {
    this.#text = text;
    this.#words = looseWordsOf(text);
    for (const [at, word] of this.#words.entries()) {
      const places = this.#places.get(word);
      if (!places) this.#places.set(word, [at]);
      else if (places.length < TRIES) places.push(at);
    }
  }

  cues(): string[] {
    return ["", ...this.#places.keys()];
  }

  /** The value if it is mentioned. Of a phrase, it is the longest ending that is. */
  of(found: Found): Found | undefined {
    const [kind, text] = found;
    if (kind !== "phrase") return this.#has(text) ? found : undefined;
    const words = text.split(" ");
    let length = 1;
    while (length < words.length && this.#has(words.slice(-length - 1).join(" "))) length++;
    return length > 1 ? [kind, words.slice(-length).join(" ")] : undefined;
  }

  #has(text: string): boolean {
    // A text far longer than the derived one is not in it, and is costly to cut into words.
    if (text.length > 4 * this.#text.length + 64) return false;
    const words = looseWordsOf(text);
    if (words.length === 0) return this.#text.includes(text);
    const counts = words.map((word) => this.#places.get(word)?.length ?? 0);
    const rarest = counts.indexOf(counts.reduce((a, b) => Math.min(a, b)));
    const places = this.#places.get(words[rarest]!) ?? [];
    return places.some((place) => words.every((word, at) => this.#words[place - rarest + at] === word));
  }
}
