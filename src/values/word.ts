// Single words. A Found is ["word", the word as written], and for a short one also the words on either side of it.
import { ADJOINING, hasLetterOrDigit, MASK, UNSPACED } from "./edges.js";
import type { Found, Lookup, Sighting, Span } from "./value.js";
import { fitsName, isFunctionWord } from "./vocabulary.js";

export interface Word extends Span {
  readonly text: string;
  /** Only spaces stand between it and the word before. */
  readonly follows: boolean;
}

const BREAK = `\\s"<>\`“”„«»()\\[\\]{},;|—–…\\u3001-\\u3003\\u3008-\\u3011！（），：；？،؛؟।${MASK}`;
const PIECE = new RegExp(
  `([${UNSPACED}]{1,128})|(?:(?![${BREAK}])[${ADJOINING}\\p{Join_Control}\\p{M}](?<![${UNSPACED}])){1,256}|(?:[^${BREAK}${ADJOINING}]|(?<=\\d),(?=\\d)){1,8192}`,
  "gu",
);
const CORE = /^(['‘’*¿¡]{0,4})(.*?)['‘’*.:!?]{0,6}$/s;

let segmenter: Intl.Segmenter | undefined;

/** The words of a text in order, with no punctuation around them. */
export function wordsIn(text: string): Word[] {
  const words: Word[] = [];
  const segmented = new Map<string, string[]>();
  const add = (start: number, word: string): void => {
    const gap = text.slice(words.at(-1)?.end ?? 0, start);
    words.push({ start, end: start + word.length, text: word, follows: words.length > 0 && /^[^\S\n\r]*$/.test(gap) });
  };
  for (const { index, 0: piece, 1: unspaced } of text.matchAll(PIECE)) {
    if (unspaced) {
      segmenter ??= new Intl.Segmenter("und", { granularity: "word" });
      if (!segmented.has(piece))
        segmented.set(
          piece,
          Array.from(segmenter.segment(piece), ({ segment }) => segment),
        );
      let start = index;
      for (const segment of segmented.get(piece)!) {
        add(start, segment);
        start += segment.length;
      }
      continue;
    }
    const [, opening, core] = CORE.exec(piece)!;
    if (hasLetterOrDigit(core!) || core === "&") add(index + opening!.length, core!);
  }
  return words;
}

/** An ending after an apostrophe on a name or an id ("Bob's", "Ali'ye"), or a Korean particle. */
const ENDING =
  /(?<=\p{L})['’]s$|(?<=^[\p{Lu}\d].+)['’]\p{Ll}{1,4}$|(?<=[가-힣]{2})(?:에게|한테|에서|으로|님께|[은는이가을를에와과의로께])$/u;

export function withoutEnding(word: string): string {
  return word.length <= 64 ? word.replace(ENDING, "") : word;
}

const IS_DENSE = /^[\p{sc=Han}\p{sc=Katakana}\p{sc=Hangul}]{2}/u;

/** Short enough to be in a text by chance. A capitalised name is not, nor two characters that are each a syllable. */
function isShort(word: string): boolean {
  return (
    word.length < 16 &&
    word.replace(/[^\p{L}\p{N}\p{M}]/gu, "").length <= 3 &&
    !/^\p{Lu}\p{Ll}+$/u.test(word) &&
    !IS_DENSE.test(word)
  );
}

/** The value of "ref:AB-12" or "mode=fast". */
const LABELLED = /^(\p{L}{1,32})[:=]([^:=/][^:=]*)$/u;

export function* singleWordsOf(words: readonly Word[]): Generator<Sighting> {
  for (const [at, { start, end, text }] of words.entries()) {
    if (isFunctionWord(text)) continue;
    const [, label, value] = LABELLED.exec(text) ?? [];
    for (const word of new Set([text, withoutEnding(value ?? text)])) {
      // number.ts reads numbers, by stricter rules.
      if (/^[-+#]?[\d.,]+$|^&$/.test(word)) continue;
      const beside = isShort(word) ? [label?.toLowerCase() ?? wordBefore(words, at), wordAfter(words, at)] : [];
      yield { start, end, found: ["word", word, ...beside] };
    }
  }
}

/** "mode is dry" and "set the mode to dry" put the word beside "mode". */
function wordBefore(words: readonly Word[], at: number): string {
  const before = words[at - 1]?.text.toLowerCase() ?? "";
  return before === "is" || before === "to" ? (words[at - 2]?.text.toLowerCase() ?? "") : before;
}

function wordAfter(words: readonly Word[], at: number): string {
  return words[at + 1]?.follows ? words[at + 1]!.text.toLowerCase() : "";
}

/** A short word matches only beside the argument's name. */
export function wordLookup(word: string, argument: readonly string[]): Lookup {
  const name = argument.filter((part) => !isFunctionWord(part));
  const accepts = ([, , ...beside]: Found): boolean => beside.length === 0 || beside.some((one) => fitsName(one, name));
  return { like: ["word", word], accepts };
}
