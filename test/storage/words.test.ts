// SQLite's index of words, of which the newest wait for a batch.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { prose } from "../../bench/data.js";
import { rawSql } from "../support/raw.js";
import { of, opened, using } from "../support/stores.js";
import * as w from "../support/world.js";

const waiting = (path) => rawSql(path, "SELECT count(*) FROM memlineage_new_words")[0][0];
const keysFor = async (store, prefix, query) =>
  (await store.search(prefix, { query, mode: "text", limit: 100 })).map(({ key }) => key);

/** Enough of other people's words to make a batch. */
const fillBatch = (memory, name = "filler", count = 200) =>
  Promise.all(Array.from({ length: count }, (_, n) => of(memory, "other").put([name], `${n}`, { text: prose(n) })));

const NOTES = {
  short: [["a"], "zebra"],
  long: [["a", "b"], "zebra and seven more words after it here"],
  both: [["a", "b", "c", "d", "e"], "zebra quagga"],
  sibling: [["a", "b", "c", "d", "f"], "quagga"],
  apart: [["ab"], "zebra quagga"],
};

async function withNotes() {
  const path = w.folder();
  const memory = opened({ path });
  for (const [key, [namespace, text]] of Object.entries(NOTES)) await of(memory).put(namespace, key, { text });
  return { path, memory };
}

test("a search gives the same notes in the same order before and after their batch, at any depth", async () => {
  const { path, memory } = await withNotes();
  const prefixes = [[], ["a"], ["a", "b"], ["a", "b", "c", "d", "e"], ["b"]];
  const reader = of(opened({ path, readOnly: true }));
  const search = () => Promise.all(prefixes.map((prefix) => keysFor(reader, prefix, "zebra quagga")));
  const expected = [
    ["apart", "both", "sibling", "short", "long"],
    ["both", "sibling", "short", "long"],
    ["both", "sibling", "long"],
    ["both"],
    [],
  ];
  expect([await search(), waiting(path)]).toEqual([expected, 5]);
  await fillBatch(memory);
  expect(rawSql(path, "SELECT count(*) FROM memlineage_new_words WHERE item <= 5")).toEqual([[0]]);
  expect([await search(), (await memory.verify()).problems]).toEqual([expected, []]);
});

test.each([false, true])("a replaced or deleted note loses its words; in a batch: %s", async (isIndexed) => {
  const { memory } = await withNotes();
  if (isIndexed) await fillBatch(memory);
  await of(memory).put(["a"], "short", { text: "okapi" });
  await of(memory).delete(["ab"], "apart");
  const found = async () => [await keysFor(of(memory), [], "zebra"), await keysFor(of(memory), [], "okapi")];
  expect(await found()).toEqual([["both", "long"], ["short"]]);
  await fillBatch(memory, "more");
  expect([await found(), (await memory.verify()).problems]).toEqual([[["both", "long"], ["short"]], []]);
});

test("processes that each write a little still index their words", async () => {
  const path = w.folder();
  for (let n = 0; n < 8; n++) await using({ path }, (memory) => fillBatch(memory, `p${n}`, 40));
  expect(waiting(path)).toBeLessThan(200);
});

test.each([
  ["removed words", "DELETE FROM memlineage_words WHERE rowid = 1"],
  ["words that are also waiting", "INSERT INTO memlineage_new_words VALUES (1, 'pay')"],
  ["a changed count of words", "UPDATE memlineage_items SET words = 900 WHERE item = 1"],
  [
    "words under another namespace",
    `CREATE VIRTUAL TABLE temp.tokens USING fts5vocab(main, memlineage_words, instance);
      CREATE TEMP TABLE moved AS SELECT term || 'zzz' AS term FROM tokens WHERE doc = 1;
      REPLACE INTO memlineage_words (rowid, terms) SELECT 1, group_concat(term, ' ') FROM moved`,
  ],
])("verify names %s after a batch, and reindex mends that", async (_, edit) => {
  const { path, memory } = await withNotes();
  await fillBatch(memory);
  rawSql(path, edit);
  expect((await memory.verify()).problems).toMatchObject([{ code: "INDEX", index: 1 }]);
  await memory.reindex({ tenant: "default" });
  expect((await memory.verify()).problems).toEqual([]);
});

test("a large file is rewritten without an erased note's words, while reads and writes go on", async () => {
  const { path, memory } = await withNotes();
  await of(memory).put(["a"], "secret", { text: "xylqzvk" });
  await fillBatch(memory, "filler", 1000);
  await memory.close();
  const again = opened({ path });
  const holders = () =>
    readdirSync(path).filter(
      (name) => name.startsWith("memory.db") && readFileSync(join(path, name)).includes("lqzvk"),
    );
  expect(holders()).toEqual(["memory.db"]);
  let [isErased, writes] = [false, 0];
  const erasing = again.lineage.eraseMemory({ namespace: ["a"], key: "secret" }, { tenant: "default" });
  void erasing.finally(() => (isErased = true));
  while (!isErased) {
    await of(again).put(["c"], `k${writes++}`, { text: "okapi" });
    expect(await keysFor(of(again), ["ab"], "zebra")).toEqual(["apart"]);
  }
  await erasing;
  expect([(await again.verify()).problems, (await of(again).search(["c"], { limit: 1e4 })).length]).toEqual([
    [],
    writes,
  ]);
  await again.close();
  expect(holders()).toEqual([]);
});
