// Search terms. Both back ends are given the same ones, so they find the same memories.
import { stem as snowballStem } from "porter2";
import { scalarsOf } from "./json.js";
import { isAscii } from "./words.js";

const MAX_TERMS = 20_000;
const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}";
const WORD = new RegExp(`([${UNSPACED}]{1,4096})|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}]){1,4096}`, "gu");
const COMMON = new Set("a an and are do for how i in is it me my of on or the to was what who with".split(" "));

/** Takes off a plural or a tense, and no more. */
function withoutInflection(word: string): string {
  if (word.length < 4 || !"gdseiy".includes(word[word.length - 1]!) || !/^[a-z]+$/.test(word)) return word;
  return word.replace(/(?<=...)(ing|ed|(?<!s)s)$/, "").replace(/(?<=...)(ie|i|y|e)$/, "");
}

/** The word index holds these, so another version of the stemmer needs a new format of the store. */
function englishStem(word: string): string {
  return /^[a-z]+$/.test(word) ? snowballStem(word) : word;
}

/** Without case or accents. */
export function plainOf(text: string): string {
  return text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC")
    .toLowerCase();
}

/** Distinct words, without case, accents or English endings. Scripts with no spaces give pairs of characters. */
function stemmedWordsOf(text: string, stem: (word: string) => string): string[] {
  const terms = new Set<string>();
  if (isAscii(text)) {
    for (const word of text.toLowerCase().match(/[a-z\d]{1,4096}/g) ?? []) {
      if (terms.add(stem(word.slice(0, 32))).size >= MAX_TERMS) break;
    }
    return [...terms];
  }
  for (const [word, unspaced] of plainOf(text).matchAll(WORD)) {
    if (terms.size >= MAX_TERMS) break;
    const letters = unspaced ? [...word] : [];
    if (!unspaced) terms.add(stem([...word.slice(0, 64)].slice(0, /^\w+$/.test(word) ? 32 : 10).join("")));
    letters.forEach((letter, i) => terms.add(letter).add(letter + (letters[i + 1] ?? "")));
  }
  return [...terms];
}

/** For telling whether two texts say the same. Snowball would take "organizer" for "organize", and "useful" for "use". */
export function termsOf(text: string): string[] {
  return stemmedWordsOf(text, withoutInflection);
}

export function searchTermsOf(text: string): string[] {
  return stemmedWordsOf(text, englishStem);
}

/** What the word index holds for a value. */
export function termsOfValue(value: unknown): string[] {
  return searchTermsOf(scalarsOf(value).join("\n"));
}

/** The terms that tell one text from another. */
export function keyTermsOf(text: string): string[] {
  const terms = searchTermsOf(text);
  const telling = terms.filter((term) => !COMMON.has(term));
  return telling.length ? telling : terms;
}

/** The distinct words as they are spelled, in lower case, but for the commonest English ones and unspaced scripts. */
export function spelledWordsOf(text: string): string[] {
  const words = new Set<string>();
  for (const [word, unspaced] of text.normalize("NFKC").toLowerCase().matchAll(WORD)) {
    if (!unspaced && word.length <= 64 && !COMMON.has(word)) words.add(word);
    if (words.size >= MAX_TERMS) break;
  }
  return [...words];
}
