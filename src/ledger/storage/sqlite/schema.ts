// SQLite's tables, and their upgrade from an earlier format.
import { STORE_FORMAT, type Identity, type Reader, type WordsOf } from "../port.js";
import { contentsTable } from "../shared-content.js";
import * as sql from "../sql.js";
import { narrowed } from "./dialect.js";
import type { Handle } from "./handle.js";
import { WORD_TABLES, WordBatches } from "./words.js";

const TYPES = { text: "TEXT", blob: "BLOB", integer: "INTEGER", clustered: "WITHOUT ROWID" };

/** What format 1 has, but for its index of words. */
const FIRST_TABLES = `${sql.logSchema(TYPES)}
  CREATE TABLE memlineage_items (
    item INTEGER PRIMARY KEY, tenant TEXT NOT NULL, slot BLOB NOT NULL, ns TEXT NOT NULL, idx INTEGER NOT NULL,
    born INTEGER NOT NULL, UNIQUE (tenant, slot)
  );
  CREATE INDEX memlineage_items_ns ON memlineage_items (tenant, ns, born);
  CREATE TABLE memlineage_vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT, tenant TEXT NOT NULL, item INTEGER NOT NULL, vector BLOB NOT NULL
  );
  CREATE INDEX memlineage_vectors_tenant ON memlineage_vectors (tenant);
  CREATE INDEX memlineage_vectors_item ON memlineage_vectors (item);`.replace(/CREATE (TABLE|INDEX) /g, "$&store.");

const TO_FORMAT_3 = `
  DROP INDEX IF EXISTS store.memlineage_entries_id;
  CREATE INDEX store.memlineage_entries_id ON memlineage_entries (tenant, ${narrowed("id")});
  DROP INDEX IF EXISTS store.memlineage_entries_tag;
  CREATE INDEX store.memlineage_entries_tag ON memlineage_entries (tenant, ${narrowed("tag")})
    WHERE ${narrowed("tag")} IS NOT NULL;
  ALTER TABLE store.memlineage_items ADD COLUMN words INTEGER NOT NULL DEFAULT 0;
  DROP TRIGGER IF EXISTS store.memlineage_items_gone;
  DROP TABLE IF EXISTS store.memlineage_words;
  ${WORD_TABLES}
  CREATE TRIGGER store.memlineage_items_gone AFTER DELETE ON memlineage_items BEGIN
    DELETE FROM memlineage_words WHERE rowid = old.item;
    DELETE FROM memlineage_new_words WHERE item = old.item;
    DELETE FROM memlineage_vectors WHERE item = old.item;
  END;`;

const COUNT_WORDS = "UPDATE memlineage_items SET words = ? WHERE tenant = ? AND slot = ? AND idx = ? RETURNING item";

/** A new store begins as one of format 1, so that all stores of a format have the same tables. */
export function createTables(handle: Handle, { keys }: Identity): void {
  handle.exec(FIRST_TABLES);
  handle.run(["INSERT INTO memlineage_meta VALUES (1, ?)", [keys]]);
}

/** Call it in one transaction, so that a store is never between two formats. `reader` reads the earlier format. */
export async function upgrade(handle: Handle, reader: Reader, wordsOf: WordsOf): Promise<void> {
  if ((await reader.identity()).format < 2) handle.exec(contentsTable(TYPES, "store."));
  handle.exec(TO_FORMAT_3);
  const batches = new WordBatches(handle);
  for await (const { tenant, items } of wordsOf(reader)) {
    for (const { slot, index, terms } of items) {
      const [row] = handle.rows(COUNT_WORDS, [terms.length, tenant, slot, index]);
      if (row) batches.add(Number(row[0]), terms);
    }
    batches.indexIfDue();
  }
  handle.run([sql.SET_FORMAT, [STORE_FORMAT]]);
}
