// A search by meaning and by words at once. As in PostgresStore, a score is a weighted mean of the two.
import type { Log } from "../../ledger/log/log.js";
import { termsOfValue } from "../../values/text/terms.js";
import { NO_COSINE } from "../../values/text/vectors.js";
import type { Host } from "../host.js";
import { embedQuery, type IndexOptions } from "../memories/embedding.js";
import { byScore, inOrderFound, likenessOf, type Found, type Search } from "../memories/read.js";
import { asStored, byMeaning, byWords, wordsIn, type QueryWord } from "./ranking.js";

/** This many of the best matches by words get a score for them. It is the same for every page, so pages agree. */
const MATCHES = 50;
/** What a word counts for when a memory has only another form of it. */
const OTHER_FORM = 0.5;

export interface HybridQuery {
  readonly words: readonly QueryWord[];
  readonly vector: readonly number[];
  readonly vectorWeight?: number;
  /** The least cosine of a result, unless it has all of the words. */
  readonly similarityThreshold?: number;
}

export async function hybridQueryFor(host: Host, index: IndexOptions, given: string): Promise<HybridQuery> {
  const query = await asStored(host, given);
  return { vector: await embedQuery(index, query), words: await wordsIn(query) };
}

/** Words only add to a score, so a page lies within the best matches by words and the nearest by meaning. */
export async function searchHybrid(
  log: Log,
  tenant: string,
  search: Omit<Search, "rankings">,
  { words, vector, vectorWeight = 0.7, similarityThreshold }: HybridQuery,
): Promise<Found[]> {
  const end = search.offset + search.limit;
  const find = async (rankings: Search["rankings"], limit: number): Promise<Found[]> =>
    rankings.length ? inOrderFound(log, tenant, { ...search, rankings, offset: 0, limit }) : [];
  const [matches, nearest] = await Promise.all([find(byWords(words), MATCHES), find(byMeaning(vector), end)]);
  const cosines = await cosinesOf(log, tenant, matches, vector);
  const held = matches.map((match) => wordsHeldBy(match, words));
  const shares = sharesOf(held);

  // What was found late is placed as if it were no closer than those before it, so that pages agree.
  let least = Infinity;
  const candidates = [
    ...matches.map((found, i) => {
      const [cosine = 0, hasAll] = [cosines.get(found.logged.index), held[i]!.every(Boolean)];
      const score = vectorWeight * cosine + (1 - vectorWeight) * shares[i]!;
      return { found, cosine, hasAll, score, place: { score, cosine } };
    }),
    ...nearest.map((found) => {
      const cosine = found.score ?? NO_COSINE;
      const scoreAt = (at: number): number | undefined => (at === NO_COSINE ? undefined : vectorWeight * at);
      least = Math.min(least, cosine);
      return { found, cosine, hasAll: false, score: scoreAt(cosine), place: { score: scoreAt(least), cosine: least } };
    }),
  ];
  const shown = new Set<string>();
  const keyOf = (found: Found): string => (search.distinct ? likenessOf(found) : found.logged.id);
  return candidates
    .filter(({ cosine, hasAll }) => !similarityThreshold || hasAll || cosine >= similarityThreshold)
    .sort(({ place: a }, { place: b }) => byScore(a, b) || b.cosine - a.cosine)
    .filter(({ found }) => shown.size < shown.add(keyOf(found)).size)
    .slice(search.offset, end)
    .map(({ found, score }) => ({ ...found, score }))
    .sort(byScore);
}

/** By each memory's index in the log. */
async function cosinesOf(
  { storage }: Log,
  tenant: string,
  memories: readonly Found[],
  vector: readonly number[],
): Promise<Map<number, number | undefined>> {
  const ranking = { by: "vector", vector, among: memories.map(({ logged }) => logged.entry.slot!) } as const;
  const query = { prefixes: [[]], ranking, offset: 0, limit: MATCHES };
  const items = memories.length ? await storage.reader.items(tenant, query) : [];
  return new Map(items.map(({ index, score }) => [index, score]));
}

/** For each word, how much it counts in this memory. */
function wordsHeldBy({ content }: Found, words: readonly QueryWord[]): number[] {
  const terms = ` ${termsOfValue(content.value).join(" ")} `;
  const [has, hasStart] = [(term: string) => terms.includes(` ${term} `), (stem: string) => terms.includes(` ${stem}`)];
  return words.map(({ term, forms }) => {
    if (has(term)) return 1;
    return forms.some((form) => form.terms.some(has) || form.stems.some(hasStart)) ? OTHER_FORM : 0;
  });
}

/**
 * The share of the query that each match holds, from 0 to 1, where rare words weigh more, as in BM25. Rarity is judged
 * among the matches, so a score tells nothing of memories that the caller may not read.
 */
function sharesOf(held: readonly (readonly number[])[]): number[] {
  const weights = (held[0] ?? []).map((_, word) => {
    const holders = held.filter((one) => one[word]).length;
    return Math.log(1 + (MATCHES - holders + 0.5) / (holders + 0.5));
  });
  const weighed = (counts: readonly number[]): number => counts.reduce((sum, n, word) => sum + n * weights[word]!, 0);
  const whole = weighed(weights.map(() => 1));
  return held.map((one) => weighed(one) / whole);
}
