// SQLite's indexes of items, words and vectors.
import { setImmediate as nextTurn } from "node:timers/promises";
import { hex, sha256 } from "../../bytes.js";
import * as sql from "../sql.js";
import { wordDigest } from "../word-digest.js";

export const SCHEMA = `${sql.logSchema({ text: "TEXT", blob: "BLOB", integer: "INTEGER", clustered: "WITHOUT ROWID" })}
  CREATE TABLE memlineage_items (
    item INTEGER PRIMARY KEY, tenant TEXT NOT NULL, slot BLOB NOT NULL, ns TEXT NOT NULL, idx INTEGER NOT NULL,
    born INTEGER NOT NULL, UNIQUE (tenant, slot)
  );
  CREATE INDEX memlineage_items_ns ON memlineage_items (tenant, ns, born);
  CREATE VIRTUAL TABLE memlineage_words USING fts5(terms, content='', contentless_delete=1, tokenize='ascii');
  CREATE TABLE memlineage_vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT, tenant TEXT NOT NULL, item INTEGER NOT NULL, vector BLOB NOT NULL
  );
  CREATE INDEX memlineage_vectors_tenant ON memlineage_vectors (tenant);
  CREATE INDEX memlineage_vectors_item ON memlineage_vectors (item);
  CREATE TRIGGER memlineage_items_gone AFTER DELETE ON memlineage_items BEGIN
    DELETE FROM memlineage_words WHERE rowid = old.item;
    DELETE FROM memlineage_vectors WHERE item = old.item;
  END;`;

const packed = (vector: readonly number[]): Uint8Array => Buffer.from(Float32Array.from(vector).buffer);

/** Tenants share the word index. A prefix of their own keeps one's word counts out of another's ranking. */
const prefixOf = (tenant: string): string => hex(sha256(tenant)).slice(0, 8);

const TEXT = /\b(id|kind|content|ns|tenant|checkpoint|keys)$/;
const NUMBER = /\b(idx|born|format)$/;

/**
 * libsql ends the process when it meets text that is not UTF-8, and one flipped bit can make some. So text comes back
 * as bytes. A value of the wrong type, which no lookup would find, comes back as one that fails verification.
 */
function columns(list: string): string {
  const guarded = (name: string): string =>
    TEXT.test(name)
      ? `CASE typeof(${name}) WHEN 'text' THEN CAST(${name} AS BLOB) WHEN 'null' THEN NULL ELSE '' END`
      : `iif(typeof(${name}) IN ('text'${NUMBER.test(name) ? ", 'blob'" : ""}), 'NaN', ${name})`;
  return list.split(", ").map(guarded).join(", ");
}

/** Rows are a tenant, a slot and a value. The value is stored with the slot's item. */
function insertByItem(into: string, select: string, rows: readonly sql.Param[][]): sql.Statement[] {
  const join = "CROSS JOIN memlineage_items i ON i.tenant = v.column1 AND i.slot = v.column2";
  return sql.withValues(rows, (values) => `INSERT INTO ${into} SELECT ${select}, v.column3 FROM (${values}) v ${join}`);
}

/** The index is inverted, so one pass over a tenant's words adds up the digests of all its items. */
async function indexedWords(query: sql.Query, tenant: string): ReturnType<sql.Dialect["indexedWords"]> {
  await query("CREATE VIRTUAL TABLE IF NOT EXISTS temp.postings USING fts5vocab(main, memlineage_words, instance)", []);
  const page = `SELECT CAST(term AS BLOB), json_group_array(doc) FROM temp.postings WHERE term >= ? AND term <= ?
    GROUP BY term ORDER BY term LIMIT 16`;
  const [prefix, blocks] = [prefixOf(tenant), [] as Int32Array[]];
  for (let from = prefix, rows; (rows = await query(page, [from, `${prefix}\u{10ffff}`])).length; await nextTurn()) {
    for (const [term, items] of rows as [Buffer, string][]) {
      const digest = wordDigest([term.toString("utf8", prefix.length)]);
      for (const item of JSON.parse(items) as number[])
        (blocks[item >>> 8] ??= new Int32Array(256))[item & 255]! += digest;
    }
    const last = String(rows.at(-1)![0]);
    if (`${last}\x01` === from) break; // An edited word that is not UTF-8 may sort after itself.
    from = `${last}\x01`;
  }
  return { column: "i.item", digestOf: (item) => blocks[Number(item) >>> 8]?.[Number(item) & 255] ?? 0 };
}

export const DIALECT: sql.Dialect = {
  columns,
  byTerms(tenant, terms) {
    const prefix = prefixOf(tenant);
    return {
      score: "-w.rank",
      from: "memlineage_words w CROSS JOIN memlineage_items i ON i.item = w.rowid",
      where: "w.terms MATCH ?",
      order: "score DESC, idx DESC",
      params: [terms.map((term) => `"${prefix}${term}"`).join(" OR ")],
    };
  },
  byVector: (vector) => ({
    score: `(SELECT 1 - MIN(COALESCE(vector_distance_cos(v.vector, ?), 1)) FROM memlineage_vectors v
      WHERE v.item = i.item AND length(v.vector) = ?)`,
    from: "memlineage_items i",
    where: "1 = 1",
    order: "score DESC NULLS LAST, ns, born",
    params: [packed(vector), 4 * vector.length],
  }),
  indexedWords,
  addItems(tenant, items) {
    const prefix = items.length ? prefixOf(tenant) : "";
    return [
      ...sql.insert(
        "memlineage_items",
        items.map(({ slot, namespace, index, born }) => [
          null,
          tenant,
          slot,
          sql.encodeNamespace(namespace),
          index,
          born,
        ]),
      ),
      ...insertByItem(
        "memlineage_words (rowid, terms)",
        "i.item",
        items.map(({ slot, terms }) => [tenant, slot, terms.length ? prefix + terms.join(` ${prefix}`) : ""]),
      ),
      ...insertByItem(
        "memlineage_vectors (tenant, item, vector)",
        "i.tenant, i.item",
        items.flatMap(({ slot, vectors }) => vectors.map((vector) => [tenant, slot, packed(vector)])),
      ),
    ];
  },
};

export function byVectorAmong(items: readonly number[], vector: readonly number[]): sql.RankedSql {
  const exact = DIALECT.byVector(vector);
  const from = "json_each(?) listed CROSS JOIN memlineage_items i ON i.item = listed.value";
  return { ...exact, from, params: [...exact.params, JSON.stringify(items)] };
}
