// SQLite's index of words. A commit only adds a row to `memlineage_new_words`, and those rows go into the full-text
// table in batches. A search reads both, so it never has to write.
import { setImmediate as nextTurn } from "node:timers/promises";
import { hex, sha256 } from "../../../bytes.js";
import type { ItemQuery } from "../port.js";
import * as sql from "../sql.js";
import { wordDigest } from "../word-digest.js";
import type { Handle } from "./handle.js";

/** A deletion sets off no merge, which would hold up its commit. Later batches merge its words away, as an erasure does. */
export const WORD_TABLES = `
  CREATE VIRTUAL TABLE store.memlineage_words
    USING fts5(terms, content='', contentless_delete=1, detail=none, tokenize="ascii tokenchars '_'");
  INSERT INTO memlineage_words (memlineage_words, rank) VALUES ('deletemerge', 0);
  CREATE TABLE store.memlineage_new_words (item INTEGER PRIMARY KEY, terms TEXT NOT NULL);`;

/** A batch is indexed once the new words are this long. Each search reads through all that wait. */
const BATCH_CHARS = 48_000;
/** How many labels of a namespace narrow a search in the index itself. The items' rows decide the rest. */
const SCOPED_LABELS = 4;

const tenantCode = (tenant: string): string => hex(sha256(tenant)).slice(0, 8);

/** Three characters for each label, by FNV-1a. Two labels with one code only cost each other time. */
function scopeCode(encodedNamespace: string): string {
  let code = "_";
  for (const label of encodedNamespace.split(".").slice(0, -1).slice(0, SCOPED_LABELS)) {
    let hash = 0x811c9dc5;
    for (let i = 0; i < label.length; i++) hash = Math.imul(hash ^ label.charCodeAt(i), 0x01000193);
    code += ((hash >>> 0) % 36 ** 3).toString(36).padStart(3, "0");
  }
  return code;
}

/**
 * A token is a word between the codes of its tenant and its namespace. The tokens of a word under any namespace thus
 * share a prefix, and a search there reads no other namespace's.
 */
function tokensOf(tenant: string, encodedNamespace: string, terms: readonly string[]): string[] {
  const [before, after] = [tenantCode(tenant), scopeCode(encodedNamespace)];
  return terms.map((term) => before + term + after);
}

const WAITING = `SELECT n.item, i.tenant, i.ns, iif(instr(n.terms, char(0)), '?', n.terms)
  FROM memlineage_new_words n CROSS JOIN memlineage_items i ON i.item = n.item`;

function waitingTokens([, tenant, namespace, terms]: sql.Row): string[] {
  return tokensOf(String(tenant), String(namespace), String(terms).split(" "));
}

/** Keeps the index of one connection up to date. Call it inside a transaction. */
export class WordBatches {
  /** It leaves out what other processes have added since this one last looked. They keep their own counts. */
  #waitingChars: number | undefined;

  constructor(private readonly handle: Handle) {}

  add(item: number, terms: readonly string[]): void {
    if (terms.length === 0) return;
    const text = terms.join(" ");
    this.#waitingChars ??= Number(this.handle.rows("SELECT total(length(terms)) FROM memlineage_new_words", [])[0]![0]);
    this.handle.run(["REPLACE INTO memlineage_new_words VALUES (?, ?)", [item, text]]);
    this.#waitingChars += text.length;
  }

  indexIfDue(): void {
    if ((this.#waitingChars ?? 0) < BATCH_CHARS) return;
    const rows = this.handle.rows(WAITING, []);
    this.handle.run(["DELETE FROM memlineage_new_words", []]);
    for (const row of rows) {
      const params = [Number(row[0]), waitingTokens(row).join(" ")];
      this.handle.run(["INSERT INTO memlineage_words (rowid, terms) VALUES (?, ?)", params]);
    }
    this.#waitingChars = 0;
  }
}

/** To list this many items costs about as much as to look up a tenth as many matches one by one. */
const MOST_LISTED = 20_000;

/** The number of words in an item, where none may be counted. */
const USUAL_WORDS = 30;

/** A condition on the items `i`. */
function within(tenant: string, prefixes: ItemQuery["prefixes"]): sql.Statement {
  const [under, bounds] = prefixes.length ? sql.under(prefixes) : ["0", []];
  return [`i.tenant = ? AND ${under}`, [tenant, ...bounds]];
}

/**
 * Ranks by BM25, with k1 = 0.9 and b = 0.4, and with the counts of the items that are `isCounted`. Those are counted
 * only up to a hundred for each match, past which every word is rare, and their mean length is that of a sample.
 */
function ranking(inScope: string, isCounted: string, isListed: boolean): string {
  // The "+" keeps SQLite from asking the word index about each listed item in turn. That index also gives items of
  // other namespaces, so only the items' own rows can say which are counted.
  return `(WITH
    waiting AS MATERIALIZED (
      SELECT n.item, ' ' || n.terms || ' ' AS terms
      FROM memlineage_new_words n CROSS JOIN memlineage_items i ON i.item = n.item WHERE ${inScope}),
    holders AS MATERIALIZED (SELECT (
      SELECT json_group_array(item) FROM (
        SELECT rowid AS item FROM memlineage_words WHERE memlineage_words MATCH sought.value ->> 0
          ${isListed ? `AND +rowid IN (SELECT i.item FROM memlineage_items i WHERE ${inScope})` : ""}
        UNION ALL SELECT item FROM waiting WHERE instr(terms, sought.value ->> 1))
      ) AS items FROM json_each(?) sought),
    counts AS MATERIALIZED (SELECT items, (
      SELECT count(*) FROM json_each(items) j CROSS JOIN memlineage_items i ON i.item = j.value WHERE ${isCounted}
      ) AS held FROM holders),
    weights AS MATERIALIZED (
      SELECT items, ln((max(size, held) + 1) / (held + 0.5)) AS weight
      FROM counts, (SELECT count(*) AS size FROM (
        SELECT 1 FROM memlineage_items i WHERE ${isCounted} LIMIT 100 * (SELECT sum(held) FROM counts))))
    SELECT j.value AS item, sum(weight) AS weight FROM weights, json_each(items) j GROUP BY j.value
  ) found CROSS JOIN memlineage_items i ON i.item = found.item`;
}

async function byTerms(
  query: sql.Query,
  tenant: string,
  { terms, stems = [] }: sql.Words,
  { prefixes, counted = prefixes }: ItemQuery,
): Promise<sql.RankedSql> {
  const [code, scopes] = [tenantCode(tenant), prefixes.map((prefix) => scopeCode(sql.encodeNamespace(prefix)))];
  const sought = [
    ...terms.map((term) => [scopes.map((scope) => `"${code}${term}${scope}"*`).join(" OR "), ` ${term} `]),
    ...stems.map((stem) => [`"${code}${stem}"*`, ` ${stem}`]),
  ];
  const [[inScope, scope], [isCounted, ofCounted]] = [within(tenant, prefixes), within(tenant, counted)];
  // A stem matches in the whole tenant. Where the namespaces are small enough, their items are listed first, so that
  // the matches of others are passed over without a look at their rows.
  const pastMost = `SELECT 1 FROM memlineage_items i WHERE ${inScope} LIMIT 1 OFFSET ${MOST_LISTED}`;
  const isListed =
    stems.length > 0 && prefixes.every(({ length }) => length > 0) && (await query(pastMost, scope)).length === 0;
  const sample = `SELECT i.words FROM memlineage_items i WHERE ${isCounted} LIMIT 32`;
  return {
    score: `found.weight * 1.9 / (1.54 + 0.36 * i.words / (SELECT ifnull(nullif(avg(words), 0), ${USUAL_WORDS}) FROM (${sample})))`,
    from: ranking(inScope, isCounted, isListed),
    where: "1 = 1",
    order: "score DESC, idx DESC",
    params: [ofCounted, scope, isListed ? scope : [], JSON.stringify(sought), ofCounted, ofCounted].flat(),
  };
}

const POSTINGS = 8000;

/** Each token of a tenant's, with each item that holds it, a page at a time. */
async function* postingsOf(query: sql.Query, tenant: string): AsyncGenerator<[tokens: string[], items: number[]]> {
  await query(
    "CREATE VIRTUAL TABLE IF NOT EXISTS temp.postings USING fts5vocab(store, memlineage_words, instance)",
    [],
  );
  const select = `SELECT json_group_array(term), json_group_array(doc)
    FROM (SELECT term, doc FROM temp.postings WHERE term >= ? AND term <= ? LIMIT ?)`;
  const code = tenantCode(tenant);
  for (let from = code; ; await nextTurn()) {
    const [page] = await query(select, [from, `${code}\u{10ffff}`, POSTINGS]);
    const [tokens, items] = page!.map((list) => JSON.parse(String(list)) as unknown) as [string[], number[]];
    if (tokens.length < POSTINGS) return yield [tokens, items];
    // The page may end among the items of its last token, so those are read on their own.
    const last = tokens.at(-1)!;
    yield [tokens.slice(0, tokens.indexOf(last)), items];
    const [listed] = await query("SELECT json_group_array(doc) FROM temp.postings WHERE term = ?", [last]);
    const holders = JSON.parse(String(listed![0])) as number[];
    yield [holders.map(() => last), holders];
    if (`${last}\x01` === from) return; // An edited word that is not UTF-8 may sort after itself.
    from = `${last}\x01`;
  }
}

/** The index is inverted, so one pass over a tenant's tokens adds up the digests of all its items. */
async function check(query: sql.Query, tenant: string): Promise<sql.WordCheck> {
  const blocks: Int32Array[] = [];
  const add = (item: number, digest: number): void => {
    (blocks[item >>> 8] ??= new Int32Array(256))[item & 255]! += digest;
  };
  for await (const [tokens, items] of postingsOf(query, tenant)) {
    for (let i = 0, digest = 0; i < tokens.length; i++) {
      if (tokens[i] !== tokens[i - 1]) digest = wordDigest([tokens[i]!]);
      add(items[i]!, digest);
    }
  }
  for (const row of await query(`${WAITING} WHERE i.tenant = ?`, [tenant])) {
    add(Number(row[0]), wordDigest(waitingTokens(row)));
  }
  return {
    columns: "i.item, i.words",
    holds: ([item, count], { namespace, terms }) =>
      count === terms.length &&
      (blocks[Number(item) >>> 8]?.[Number(item) & 255] ?? 0) ===
        wordDigest(tokensOf(tenant, sql.encodeNamespace(namespace), terms)),
  };
}

export const WORDS: sql.WordIndex = { byTerms, check };
