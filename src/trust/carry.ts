// Values keep their own lineage. When text is derived, the stretches of it that a trusted source supplied are noted
// beside it, so that they are still vouched for at any depth, with no walk through ancestors.
import { RANKS, type Carried, type Rank } from "../ledger/entry/content.js";
import { isShort, namedByUntrusted } from "../gate/vouch.js";
import type { Passage } from "../text/passage.js";
import { isDistinctive, isWord, SPACE, spellingsOf, tokenize } from "../text/tokens.js";
import type { Evidence } from "./evidence.js";

/** Sources tried for each stretch, newest first. A miss only loses a vouch. */
const TRIES = 8;

interface Source {
  readonly evidence: Evidence;
  readonly passage: Passage;
}

/** `best` caps the rank: what has been through memory is no longer the operator's own word. */
export function carry(fields: readonly string[], context: readonly Evidence[], best: Rank): Carried {
  const texts = fields.map(tokenize);
  const sources: Record<Rank, Source[]> = { operator: [], user: [], authority: [] };
  for (const evidence of context.toReversed()) {
    for (const [rank, passage] of evidence.passages("authority")) {
      sources[RANKS.indexOf(rank) < RANKS.indexOf(best) ? best : rank].push({ evidence, passage });
    }
  }
  const carried: Carried = {};
  const noted = new Set<string>();
  for (const rank of RANKS) {
    const having = memoised((token) => sourcesOf(token, sources[rank]));
    const found = texts.flatMap((text) => (sources[rank].length ? [...stretches(text, having)] : []));
    const fresh = [...new Set(found)].filter((stretch) => !noted.has(stretch));
    for (const stretch of fresh) noted.add(stretch);
    if (fresh.length) carried[rank] = fresh;
  }
  const words = new Set([...noted].flatMap(tokenize).filter((token) => isWord(token) && isShort([token], token)));
  const weak = [...words].filter((word) => namedByUntrusted(word, context));
  return weak.length ? { ...carried, weak } : carried;
}

/** Distinctive values in a derived text that no trusted source supplies. */
export function unsupplied(fields: readonly string[], context: readonly Evidence[]): string[] {
  const values = new Set(fields.flatMap(tokenize).filter(isDistinctive));
  return [...values].filter((value) => context.every((item) => item.matches([value], "authority").next().done));
}

function memoised<T>(compute: (token: string) => T): (token: string) => T {
  const known = new Map<string, T>();
  return (token) => (known.has(token) ? known : known.set(token, compute(token))).get(token)!;
}

function sourcesOf(token: string, sources: readonly Source[]): Source[] {
  const spellings = spellingsOf(token);
  const having: Source[] = [];
  for (const source of sources) {
    if (spellings.some((one) => source.passage.has(one)) && !source.evidence.excepts(token)) having.push(source);
    if (having.length === TRIES) break;
  }
  return having;
}

function* stretches(text: readonly string[], having: (token: string) => Source[]): Generator<string> {
  for (let from = 0; from < text.length;) {
    let best: string[] = [];
    for (const { evidence, passage } of text[from] === SPACE ? [] : having(text[from]!)) {
      const found = passage.longest(text, from, (token) => evidence.excepts(token));
      if (found.length > best.length) best = found;
    }
    from += Math.max(1, best.length);
    const words = best.filter(isWord);
    if (words.length === 0) continue;
    const stretch = best.join("").trim();
    // Joined up again, tokens might read as another value than they did in the source.
    if (tokenize(stretch).join("\n") === best.join("\n").replace(/\n $/, "")) yield stretch;
    else yield* words.filter(isDistinctive).filter((word) => tokenize(word).length === 1);
  }
}
