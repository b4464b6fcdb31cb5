// The other forms in which a query's word may have been stored: with a particle, an article or another ending. The
// index stems English only, since a note does not say its language. A query's word is stemmed in each language of its
// script, and ranking puts the closer matches first. The rules that are written here are for what Snowball lacks.
import { stemmer as dutch } from "@orama/stemmers/dutch";
import { stemmer as finnish } from "@orama/stemmers/finnish";
import { stemmer as french } from "@orama/stemmers/french";
import { stemmer as german } from "@orama/stemmers/german";
import { stemmer as greek } from "@orama/stemmers/greek";
import { stemmer as hungarian } from "@orama/stemmers/hungarian";
import { stemmer as hindi } from "@orama/stemmers/indian";
import { stemmer as italian } from "@orama/stemmers/italian";
import { stemmer as portuguese } from "@orama/stemmers/portuguese";
import { stemmer as romanian } from "@orama/stemmers/romanian";
import { stemmer as russian } from "@orama/stemmers/russian";
import { stemmer as spanish } from "@orama/stemmers/spanish";
import { stemmer as swedish } from "@orama/stemmers/swedish";
import { stemmer as turkish } from "@orama/stemmers/turkish";
import { stemmer as ukrainian } from "@orama/stemmers/ukrainian";
import { cacheOf } from "../../cache.js";
import { plainOf } from "./terms.js";

export interface Forms {
  /** Whole terms. */
  readonly terms: string[];
  /** Beginnings of terms. */
  readonly stems: string[];
}

/** The index keeps this many letters of a word that is not plain ASCII. */
const TERM_LETTERS = 10;

const oneOf = (choices: string): string => choices.replaceAll(" ", "|");
const ending = (leastStem: number, choices: string): RegExp =>
  new RegExp(`(?<=.{${leastStem}})(${oneOf(choices)})$`, "u");
const stemsOnly = (...stems: string[]): Forms => ({ terms: [], stems });
/** A shorter stem begins too many words. */
const stemsOfAtLeast = (letters: number, ...stems: string[]): Forms =>
  stemsOnly(...stems.map(plainOf).filter(({ length }) => length >= letters));

const PARTICLES = "은 는 이 가 을 를 에 의 도 만 와 과 로 으로 에서 에게 에는 까지 부터 이랑 랑 하고 보다 이다 입니다";
const PARTICLE = ending(1, PARTICLES);

/** Most roots have two syllables. One of a single syllable begins too many words, so its forms are listed. */
function inKorean(word: string): Forms {
  const root = word.replace(PARTICLE, "");
  if (root.length > 1) return stemsOnly(root, root.slice(0, 2));
  const terms = ["", ...PARTICLES.split(" ")].map((particle) => root + particle);
  return { terms, stems: word.length > 1 ? [word] : [] };
}

/** The article, and the prepositions and conjunctions that are written as part of the next word. */
const ARABIC_CLITICS = "وال بال فال كال لل ال و ب ل";
const ARABIC_CLITIC = new RegExp(`^(${oneOf(ARABIC_CLITICS)})(?=...)`, "u");
/** Snowball's Arabic stems are not always a beginning of the word, and so find fewer of its forms than this rule. */
const ARABIC_ENDING = ending(3, "ات ون ين ان تها ته تي تك ها هم نا ية ة ه ي ك");
const ALEFS = /^[اأإآ]/u;

function inArabic(given: string): Forms {
  const word = given.replace(/[\p{M}ـ]/gu, "");
  // A word may itself begin with one of those letters.
  const roots = [word.replace(ARABIC_CLITIC, ""), ...(word.startsWith("ال") ? [] : [word])];
  const stems = roots.map((root) => root.replace(ARABIC_ENDING, ""));
  const spellings = stems.flatMap((stem) => (ALEFS.test(stem) ? [..."اأإ"].map((alef) => alef + stem.slice(1)) : stem));
  return withClitics(ARABIC_CLITICS, spellings);
}

const HEBREW_CLITICS = "וה מה שה וב ול ה ו ב ל מ ש";
const HEBREW_CLITIC = new RegExp(`^(${oneOf(HEBREW_CLITICS)})(?=...)`, "u");
const HEBREW_ENDING = ending(3, "ים ות ה ת י");
/** Five letters are written otherwise at the end of a word. */
const [INNER_LETTERS, FINAL_LETTERS] = ["כמנפצ", "ךםןףץ"];

function inHebrew(given: string): Forms {
  const word = given.replace(/\p{M}/gu, "");
  const stems = [word, word.replace(HEBREW_CLITIC, "")].flatMap((root) => {
    const stem = root.replace(HEBREW_ENDING, "");
    const letter = (INNER_LETTERS + FINAL_LETTERS).indexOf(stem.at(-1)!) % INNER_LETTERS.length;
    return letter < 0 ? stem : [INNER_LETTERS, FINAL_LETTERS].map((letters) => stem.slice(0, -1) + letters[letter]);
  });
  return withClitics(HEBREW_CLITICS, stems);
}

function withClitics(clitics: string, stems: readonly string[]): Forms {
  const long = stems.filter((stem) => stem.length >= 3);
  return stemsOnly(...["", ...clitics.split(" ")].flatMap((clitic) => long.map((stem) => clitic + stem)));
}

/** The vowel of "звонок" is gone from "звонка". */
const FLEETING = /(?<=.{3})[ое]?([кц])$/u;

function inCyrillic(word: string): Forms {
  // Snowball leaves "ан" of "Анны", which is too short to look for.
  const stem = word.slice(0, Math.max(3, russian(word.replaceAll("ё", "е")).length));
  // What looks like an ending may be part of the root, as in "билет", and the longer stem then ranks it first.
  return stemsOfAtLeast(
    3,
    word,
    stem,
    ukrainian(word),
    ...["$1", "о$1", "е$1"].map((form) => stem.replace(FLEETING, form)),
  );
}

const POLISH_OR_CZECH_ENDING = ending(4, "ami ach ow om ej em ie ou ich ych ego [aeiouy]");
const polishOrCzech = (word: string): string => plainOf(word).replace(POLISH_OR_CZECH_ENDING, "");
const LATIN_STEMMERS = [
  ...[dutch, german, swedish, french, italian, portuguese, romanian, spanish],
  ...[finnish, hungarian, turkish, polishOrCzech],
];

/** The shortest stem finds all that the longer ones would. */
function inLatin(word: string): Forms {
  const { stems } = stemsOfAtLeast(4, ...LATIN_STEMMERS.map((stemmer) => stemmer(word)));
  return stemsOfAtLeast(4, word, ...stems.sort((a, b) => a.length - b.length).slice(0, 1));
}

/** For scripts such as Tamil, Bengali, Armenian and Georgian: the word without its last vowels, and its first part. */
function inOtherScript(word: string): Forms {
  const letters = [...plainOf(word).replace(/\p{M}+$/u, "")];
  const start = letters.slice(0, Math.max(4, Math.ceil(0.6 * letters.length)));
  return letters.length < 3 ? stemsOnly() : stemsOnly(letters.join(""), start.join(""));
}

const RULES: readonly [script: RegExp, forms: (word: string) => Forms][] = [
  [/\p{sc=Hangul}/u, inKorean],
  [/\p{N}/u, () => stemsOnly()],
  [/\p{sc=Arabic}/u, inArabic],
  [/\p{sc=Hebrew}/u, inHebrew],
  [/\p{sc=Cyrillic}/u, inCyrillic],
  [/\p{sc=Greek}/u, (word) => stemsOfAtLeast(3, greek(word))],
  [/\p{sc=Devanagari}/u, (word) => stemsOfAtLeast(3, hindi(word))],
  [/\p{sc=Latin}/u, inLatin],
];

const known = cacheOf<Forms>(2000);

/** `word` is in lower case, with its accents. */
export function formsOf(word: string): Forms {
  let forms = known.get(word);
  if (!forms) {
    const { terms, stems } = (RULES.find(([script]) => script.test(word))?.[1] ?? inOtherScript)(word);
    const cut = (stem: string): string => [...stem].slice(0, TERM_LETTERS).join("");
    known.set(word, (forms = { terms, stems: [...new Set(stems.map(cut))] }));
  }
  return forms;
}
