// Search by words in a store of format 1 or 2 that this host may not upgrade. Its index holds words as an earlier
// release stemmed them, so the memories under the namespaces are read instead.
import { setImmediate as nextTurn } from "node:timers/promises";
import { isRecord, parseIfJson } from "../../values/text/json.js";
import { termsOfValue } from "../../values/text/terms.js";
import type { Item, ItemQuery, Reader } from "./port.js";
import type { Words } from "./sql.js";

const PAGE = 500;

/** Ranks by how many of the words an item has. */
export async function scanForWords(reader: Reader, tenant: string, words: Words, wanted: ItemQuery): Promise<Item[]> {
  const [terms, { stems = [] }] = [new Set(words.terms), words];
  const isSought = (term: string): boolean => terms.has(term) || stems.some((stem) => term.startsWith(stem));
  const listing = { prefixes: wanted.prefixes, ranking: { by: "position" }, limit: PAGE } as const;
  let best: (Item & { score: number })[] = [];
  for (let offset = 0, page; (page = await reader.items(tenant, { ...listing, offset })).length; offset += PAGE) {
    for (const item of page) {
      const content = parseIfJson(item.row?.content ?? "");
      const score = isRecord(content) ? termsOfValue(content.value).filter(isSought).length : 0;
      if (score > 0) best.push({ ...item, score });
    }
    best = best.sort((a, b) => b.score - a.score || b.index - a.index).slice(0, wanted.offset + wanted.limit);
    await nextTurn();
  }
  return best.slice(wanted.offset);
}
