// The statements of a commit on SQLite.
import { packEntry } from "../packed-entry.js";
import type { Changes, HeadRow } from "../port.js";
import type { Stored } from "../shared-content.js";
import * as sql from "../sql.js";
import type { Handle } from "./handle.js";
import { packed } from "./vectors.js";
import type { WordBatches } from "./words.js";

const UPSERT_HEAD = `INSERT INTO memlineage_heads (checkpoint, peaks, pages, tenant) VALUES (?, ?, ?, ?)
  ON CONFLICT (tenant) DO UPDATE SET checkpoint = excluded.checkpoint, peaks = excluded.peaks, pages = excluded.pages`;
const UPDATE_HEAD =
  "UPDATE memlineage_heads SET checkpoint = ?, peaks = ?, pages = ? WHERE tenant = ? AND checkpoint = ?";
const ADD_ENTRY = "INSERT INTO memlineage_entries VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
const SET_PAGE = `INSERT INTO memlineage_retired VALUES (?, ?, ?)
  ON CONFLICT (tenant, page) DO UPDATE SET bits = excluded.bits`;
const ADD_ITEM = "INSERT INTO memlineage_items VALUES (NULL, ?, ?, ?, ?, ?, ?)";
const ADD_VECTOR = "INSERT INTO memlineage_vectors (tenant, item, vector) VALUES (?, ?, ?)";

/** It also mends a row that was edited, which would otherwise spoil the new entry. */
const SHARE = `INSERT INTO memlineage_contents VALUES (?, ?, ?, ?)
  ON CONFLICT (tenant, reference) DO UPDATE SET uses = uses + excluded.uses, content = excluded.content`;
const REFERRED_TO = "tenant = ? AND reference = (SELECT content FROM memlineage_entries WHERE tenant = ? AND idx = ?)";
const DROP_SHARED = `DELETE FROM memlineage_contents WHERE uses <= 1 AND ${REFERRED_TO}`;
const RELEASE_SHARED = `UPDATE memlineage_contents SET uses = uses - 1 WHERE ${REFERRED_TO}`;

const MOVE_TO_END = `REPLACE INTO memlineage_entries SELECT * FROM memlineage_entries
  WHERE tenant = ? AND idx BETWEEN ? AND ? AND coalesce(octet_length(content), 0) < 4096`;

/**
 * An emptied row leaves a hole that SQLite never fills, as new rows go to the table's end. So where many rows of a
 * stretch are emptied, as by retention, the whole stretch is moved there, which frees its pages.
 */
function closingHoles(tenant: string, erased: readonly number[]): sql.Statement | undefined {
  const sorted = erased.toSorted((a, b) => a - b);
  const [first = 0, last = Infinity] = [sorted[0], sorted.at(-1)];
  return last - first < 4 * erased.length ? [MOVE_TO_END, [tenant, first, last]] : undefined;
}

export function setHead(tenant: string, { checkpoint, peaks, pages }: HeadRow): sql.Statement {
  return [UPSERT_HEAD, [checkpoint, peaks, pages, tenant]];
}

/** Changes no row if the head is not the one that the changes follow. */
export function moveHead(tenant: string, { base, head }: Changes): sql.Statement {
  const [upsert, params] = setHead(tenant, head);
  return base ? [UPDATE_HEAD, [...params, base]] : [`${upsert} WHERE checkpoint = ''`, params];
}

/** Writes all of a commit but its head. */
export function writeRows(handle: Handle, words: WordBatches, tenant: string, stored: Stored): void {
  const { entries, shared, pages, erased, cleared, items } = stored;
  const run = (text: string, ...params: sql.Param[]): unknown => handle.run([text, params]);
  for (const slot of cleared) run("DELETE FROM memlineage_items WHERE tenant = ? AND slot = ?", tenant, slot);
  for (const { index, id, kind, tag, bytes, salt, content, hashes } of entries) {
    run(ADD_ENTRY, tenant, index, id, kind, tag, packEntry(bytes), salt, content);
    run("INSERT INTO memlineage_tree VALUES (?, ?, ?)", tenant, index, hashes);
  }
  for (const [page, bits] of pages) run(SET_PAGE, tenant, page, bits);
  for (const { reference, uses, content } of shared) run(SHARE, tenant, reference, uses, content);
  for (const index of erased) {
    run(DROP_SHARED, tenant, tenant, index);
    run(RELEASE_SHARED, tenant, tenant, index);
    run("UPDATE memlineage_entries SET salt = NULL, content = NULL WHERE tenant = ? AND idx = ?", tenant, index);
  }
  const closing = closingHoles(tenant, erased);
  if (closing) handle.run(closing);
  for (const { slot, namespace, index, born, terms, vectors } of items) {
    const item = handle.insert([ADD_ITEM, [tenant, slot, sql.encodeNamespace(namespace), index, born, terms.length]]);
    for (const vector of vectors) run(ADD_VECTOR, tenant, item, packed(vector));
    words.add(item, terms);
  }
  words.indexIfDue();
}
