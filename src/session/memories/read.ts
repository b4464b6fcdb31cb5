// A read: scope, fetch, verify.
import { contentOf, slotOf, type Audience, type MemoryContent } from "../../ledger/entry/content.js";
import type { Logged } from "../../ledger/entry/entry.js";
import type { Log } from "../../ledger/log/log.js";
import type { Item, ItemQuery, Ranking, Reader } from "../../ledger/storage/port.js";
import type { View } from "../../ledger/view/view.js";
import type { Owner } from "../../trust/label.js";
import { isRecord, parseIfJson } from "../../values/text/json.js";
import { NO_COSINE } from "../../values/text/vectors.js";
import { hasExpired } from "../records/expiry.js";
import { isClosedTo, isOpenTo, mayBeCounted } from "./namespaces.js";
import type { Address } from "./write.js";

export interface Found {
  readonly logged: Logged;
  readonly content: MemoryContent;
  readonly score?: number;
}

/** What a caller may be shown. */
export interface Visible {
  /** Other users' namespaces are left out. The operator's tools name no owner. */
  readonly owner?: Owner;
  /** Other users' own memories in the application's namespaces are left out. Unset for the operator's code. */
  readonly user?: string | null;
  /** Whether a private memory is wanted. */
  readonly readable?: (audiences: readonly Audience[]) => boolean;
}

export interface Search extends Visible, Pick<ItemQuery, "prefixes" | "offset" | "limit"> {
  /** Later rankings fill up what earlier ones leave. */
  readonly rankings: readonly Ranking[];
  readonly filter?: (value: unknown) => boolean;
  /** As `filter`, for what is known of a memory only once it is verified. */
  readonly accepts?: (found: Found, view: View) => Promise<boolean>;
  /** Leaves out a memory with the value, the label and the readers of an earlier result. */
  readonly distinct?: boolean;
}

export function getMemory(log: Log, { scope, namespace, key }: Address): Promise<Found | undefined> {
  const fetch = async (reader: Reader): Promise<Item[]> => {
    const item = await reader.item(scope.tenant, slotOf(namespace, key));
    return item ? [item] : [];
  };
  return log.readItems(scope.tenant, fetch, async (view, items) => {
    const [logged] = await view.memories(items);
    const found = logged && { logged, content: contentOf<MemoryContent>(logged)! };
    return found && (await isAlive(view, found, log.now())) ? found : undefined;
  });
}

async function isAlive(view: View, { logged, content: { lifetime } }: Found, now: number): Promise<boolean> {
  return !(await hasExpired(view, { id: logged.id, lifetime }, now));
}

export const byScore = (a: Pick<Found, "score">, b: Pick<Found, "score">): number =>
  (b.score ?? NO_COSINE) - (a.score ?? NO_COSINE);

/** Fills `limit` however many rows are filtered out or withheld. */
export async function searchMemories(log: Log, tenant: string, search: Search): Promise<Found[]> {
  const found = await inOrderFound(log, tenant, search);
  return search.rankings[0]!.by === "nearest" ? found.sort(byScore) : found;
}

/**
 * Asked for more, `nearest` may find a close item that it missed before. So whatever the page, it is asked for this many
 * and then for four times as many, and what it finds late comes late. Pages thus neither repeat nor skip a result.
 */
const FIRST_NEAREST = 10;

/** As `searchMemories`, in the order by which results are given to pages. */
export function inOrderFound(log: Log, tenant: string, search: Search): Promise<Found[]> {
  const { prefixes, rankings, offset, limit, filter, owner, user } = search;
  const counted = prefixes.filter((prefix) => mayBeCounted(prefix, owner, user));
  const firstSize = ({ by }: Ranking): number => (by === "nearest" ? FIRST_NEAREST : Math.min(offset + limit, 1000));
  const fetch = (reader: Reader, ranking = rankings[0]!, from = 0, size = firstSize(ranking)): Promise<Item[]> =>
    reader.items(tenant, { prefixes, counted, ranking, offset: from, limit: size });
  return log.readItems(tenant, fetch, async (view, firstPage) => {
    const found: Found[] = [];
    const seen = new Set<number>();
    const passes = (item: Item): boolean =>
      !seen.has(item.index) &&
      isOpenTo(owner, item.namespace) &&
      !looksClosed(log, item, search.user) &&
      (!filter || !item.row || looksRight(item, filter));
    const shown = new Set<string>();
    const isRepeat = (one: Found): boolean => shown.size === shown.add(likenessOf(one)).size;
    let skipped = 0;
    for (const ranking of rankings) {
      for (let from = 0, size = firstSize(ranking); found.length < limit; size = Math.min(4 * size, 4000)) {
        const isFirst = ranking === rankings[0] && from === 0 && size === firstSize(ranking);
        const page = isFirst ? firstPage : await fetch(view.reader, ranking, from, size);
        for (const candidates = page.filter(passes); candidates.length && found.length < limit;) {
          const next = candidates.splice(0, offset - skipped + limit - found.length);
          for (const item of next) seen.add(item.index);
          for (const one of await living(view, next, log.now())) {
            if (!isReadable(one, search) || (search.accepts && !(await search.accepts(one, view)))) continue;
            if (search.distinct && isRepeat(one)) continue;
            if (skipped < offset) skipped++;
            else found.push(one);
          }
        }
        if (page.length < size) break;
        if (ranking.by !== "nearest") from += size;
      }
    }
    return found;
  });
}

/** The same for memories with one value, one label and the same readers. */
export function likenessOf({ logged: { entry }, content }: Found): string {
  return JSON.stringify([content.value, content.bytes, content.audiences, entry.label]);
}

function isReadable(found: Found, { user, readable }: Visible): boolean {
  const { audiences } = found.content;
  return !isAnothers(found, user) && (!audiences || !readable || readable(audiences));
}

export function isAnothers({ logged, content }: Found, user: Visible["user"]): boolean {
  return user !== undefined && isClosedTo(user, logged.entry.user, content.namespace);
}

/** As `isAnothers`, before the row is verified. It may only drop a row, or refuse a write. */
function looksClosed(log: Log, { row, namespace }: Item, user: Visible["user"]): boolean {
  return user !== undefined && !!row && isClosedTo(user, log.peek(row)?.user ?? null, namespace);
}

/** How many of a namespace's first memories are looked at, to tell whose it is. */
const SAMPLED = 16;

/** Whether another user keeps their own memories in a namespace, so that nobody else may add to it. */
export async function isKeptByAnother(
  log: Log,
  { scope, namespace }: Pick<Address, "scope" | "namespace">,
): Promise<boolean> {
  if (scope.user !== null && namespace.includes(scope.user)) return false;
  const query = { prefixes: [namespace], ranking: { by: "position" }, offset: 0, limit: SAMPLED } as const;
  const items = await log.storage.reader.items(scope.tenant, query);
  return items.some((item) => looksClosed(log, { ...item, namespace }, scope.user));
}

/** Filtering before verifying is safe: it only drops rows, and what it keeps is verified. */
function looksRight({ row }: Item, filter: (value: unknown) => boolean): boolean {
  const content = parseIfJson(row?.content ?? "");
  return !isRecord(content) || filter(content.value);
}

async function living(view: View, items: readonly Item[], now: number): Promise<Found[]> {
  const alive: Found[] = [];
  for (const found of await verified(view, items)) {
    if (!found.content.lifetime || (await isAlive(view, found, now))) alive.push(found);
  }
  return alive;
}

async function verified(view: View, items: readonly Item[]): Promise<Found[]> {
  return (await view.memories(items)).flatMap((logged, i) => {
    if (!logged) return [];
    const [content, { namespace, score, index }] = [contentOf<MemoryContent>(logged)!, items[i]!];
    if (JSON.stringify(content.namespace) === JSON.stringify(namespace)) return [{ logged, content, score }];
    const message = `Entry ${index} (${logged.id}) of tenant "${view.tenant}" is indexed under another namespace.`;
    view.report({ code: "INDEX", tenant: view.tenant, id: logged.id, index, message });
    return [];
  });
}

/** A namespace's name is as private as the memory for which it is listed. */
export interface Listed {
  readonly namespace: string[];
  readonly audiences: readonly Audience[];
}

/** The namespaces under a prefix. One is listed only if the caller may be shown a verified memory in it. */
export function listNamespaces(
  log: Log,
  tenant: string,
  prefix: readonly string[],
  choose: (namespaces: string[][]) => string[][],
  wanted: Visible & { offset: number; limit: number },
): Promise<Listed[]> {
  const isOpen = (namespace: readonly string[]): boolean => isOpenTo(wanted.owner, namespace);
  return log.read(tenant, async (view) => {
    const listed: Listed[] = [];
    for (const namespace of choose((await view.reader.namespaces(tenant, prefix)).filter(isOpen))) {
      if (listed.length >= wanted.offset + wanted.limit) break;
      const query = { prefixes: [namespace], ranking: { by: "position" } } as const;
      for (let from = 0, size = 1; ; from += size, size = 1000) {
        const items = await view.reader.items(tenant, { ...query, offset: from, limit: size });
        const open = items.filter((item) => isOpen(item.namespace) && !looksClosed(log, item, wanted.user));
        const found = (await living(view, open, log.now())).find((one) => isReadable(one, wanted));
        if (found) listed.push({ namespace, audiences: found.content.audiences ?? [] });
        if (found || items.length < size) break;
      }
    }
    return listed.slice(wanted.offset);
  });
}
