// Turns a query into the rankings of a search. Each later one fills up what the earlier ones leave.
import type { Ranking } from "../../ledger/storage/port.js";
import { LIMITS } from "../../limits.js";
import type { Forms } from "../../values/text/stems.js";
import { keyTermsOf, searchTermsOf, spelledWordsOf } from "../../values/text/terms.js";
import type { Host } from "../host.js";
import { embedQuery } from "../memories/embedding.js";

/** One word of a query. */
export interface QueryWord {
  readonly term: string;
  /** The other forms in which it may have been stored. */
  readonly forms: readonly Forms[];
}

/** By meaning where there is an embedding model, unless `mode` asks for words. */
export async function rankingFor(host: Host, given: string, mode?: "auto" | "text"): Promise<Ranking[]> {
  const [query, { index }] = [await asStored(host, given), host.settings];
  return index && mode !== "text" ? byMeaning(await embedQuery(index, query)) : byWords(await wordsIn(query));
}

/** Where values are kept as given, a search must be able to find the secrets in them. */
export async function asStored({ rules }: Host, query: string): Promise<string> {
  const isMasked = rules.secrets?.action === "mask" || rules.secrets?.action === "refuse";
  return isMasked ? (await rules.secrets.masker())(query) : query;
}

export function byMeaning(vector: readonly number[]): Ranking[] {
  return (["nearest", "vector"] as const).map((by) => ({ by, vector }));
}

let stemmers: Promise<{ formsOf(word: string): Forms }> | undefined;

export async function wordsIn(query: string): Promise<QueryWord[]> {
  // A process that never searches by words does not load the stemmers.
  const { formsOf } = await (stemmers ??= import("../../values/text/stems.js"));
  const words = keyTermsOf(query)
    .slice(0, LIMITS.queryTerms)
    .map((term) => ({ term, forms: [] as Forms[] }));
  for (const spelled of spelledWordsOf(query).slice(0, LIMITS.queryTerms)) {
    const [own] = searchTermsOf(spelled);
    words.find(({ term }) => term === own)?.forms.push(formsOf(spelled));
  }
  return words;
}

/** English endings are gone from the index already, so other forms of a word in Latin letters only fill up. */
export function byWords(words: readonly QueryWord[]): Ranking[] {
  const isLatin = ({ term }: QueryWord): boolean => /^\p{sc=Latin}+$/u.test(term);
  const rankingOf = (forms: readonly Forms[]) =>
    ({
      by: "terms",
      terms: [...new Set(forms.flatMap(({ terms }) => terms))],
      stems: [...new Set(forms.flatMap(({ stems }) => stems))].slice(0, LIMITS.queryStems),
    }) as const;
  const asGiven = { terms: words.map(({ term }) => term), stems: [] };
  return [
    rankingOf([asGiven, ...words.filter((word) => !isLatin(word)).flatMap(({ forms }) => forms)]),
    rankingOf(words.filter(isLatin).flatMap(({ forms }) => forms)),
  ].filter(({ terms, stems }) => terms.length + stems.length > 0);
}
