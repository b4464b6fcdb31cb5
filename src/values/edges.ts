// Where a value begins and ends, in any script.
import type { Span } from "./value.js";

/** Scripts that put no space between words. These constants go inside a character class. */
export const UNSPACED =
  "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}ー\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}";

/**
 * Scripts whose words and particles may touch a value. Cyrillic and Greek are not among them: they have look-alikes of
 * Latin letters, so a change to them in the middle of a word is no edge.
 */
export const ADJOINING = `${UNSPACED}\\p{sc=Hangul}\\p{sc=Arabic}\\p{sc=Hebrew}\\p{sc=Devanagari}\\p{sc=Bengali}\\p{sc=Tamil}`;

/** A letter or digit that continues the value which it touches. */
export const INNER = `(?:(?![${ADJOINING}])[\\p{L}\\p{N}\\p{M}_])`;

/** Stands in for each character of a value that was already read, so that no part of it is read again. */
export const MASK = "\ufffc";

const JOINER = "\\-./\\\\@+~&%*^\\p{Cf}";
const START = new RegExp(`(?<!${INNER}[${JOINER}'’]{0,3}|[/\\\\@])(?!(?<=\\d[:,])\\d)`, "uy");
const END = new RegExp(`(?![${JOINER}]{0,3}${INNER}|[/\\\\@]|(?<=\\d)[:,]\\d)`, "uy");

/** What a sticky pattern matches at this very position, or a global one from here on. */
export function matchAt(pattern: RegExp, text: string, position: number): RegExpExecArray | null {
  pattern.lastIndex = position;
  return pattern.exec(text);
}

/** As `matchAll`, which copies the pattern at each call, and so costs more than a short field does to read. */
export function* matchesOf(pattern: RegExp, text: string): Generator<RegExpExecArray> {
  for (let match = matchAt(pattern, text, 0); match; match = matchAt(pattern, text, match.index + match[0].length)) {
    yield match;
  }
}

export function startsValue(text: string, start: number): boolean {
  return matchAt(START, text, start) !== null;
}

export function endsValue(text: string, end: number): boolean {
  return matchAt(END, text, end) !== null;
}

/** The span is no part of a longer word, number, address or path. */
export function isWhole(text: string, { start, end }: Span): boolean {
  return startsValue(text, start) && endsValue(text, end);
}

export function spanOf(match: RegExpExecArray): Span {
  return { start: match.index, end: match.index + match[0].length };
}

/** The spans must be in order of their starts. Positions in the text stay as they are. */
export function masked(text: string, spans: readonly Span[]): string {
  if (spans.length === 0) return text;
  const parts: string[] = [];
  let done = 0;
  for (const { start, end } of spans) {
    if (end <= done) continue;
    parts.push(text.slice(done, start), MASK.repeat(end - Math.max(start, done)));
    done = end;
  }
  return parts.join("") + text.slice(done);
}

export function hasLetterOrDigit(text: string): boolean {
  return /[\p{L}\p{N}]/u.test(text);
}

const OPENER_OF: Readonly<Record<string, string>> = { ")": "(", "]": "[", "}": "{", ">": "<" };

/** Drops the punctuation that a sentence puts after a link or a path. */
export function withoutClosingPunctuation(word: string): string {
  let rest = word;
  // A sentence adds few marks, and the bound keeps the cost linear.
  for (let marks = 0; marks < 6; marks++) {
    const last = rest.slice(-1);
    const opener = OPENER_OF[last];
    const closesSentence = opener
      ? rest.split(last).length > rest.split(opener).length
      : // The dots of "/srv/.." and "a/." belong to the path.
        /[,;:!?…،؛؟।۔]$|[^./\\]\.$/.test(rest.slice(-2));
    if (!closesSentence) break;
    rest = rest.slice(0, -1);
  }
  return rest;
}
