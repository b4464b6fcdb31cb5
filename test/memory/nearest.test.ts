// Search by meaning among more memories than are compared one by one.
import { expect, test } from "@jest/globals";
import { gaussian } from "../../bench/data.js";
import { Sketch } from "../../src/ledger/storage/sqlite/sketch/sketch.js";
import { cosine } from "../../src/values/text/vectors.js";
import * as w from "../support/world.js";

const [DIMS, COUNT] = [48, 2200];
/** A text is the seed of its vector. All share a large part, as real embeddings do. */
const vectorOf = (text) => gaussian(Number(text), DIMS).map((x, i) => x + (i % 3 ? 0 : 4));
const embeddings = { embedQuery: async (text) => vectorOf(text), embedDocuments: async (texts) => texts.map(vectorOf) };
const numbers = (count, from = 0) => Array.from({ length: count }, (_, i) => from + i);

function nearest(query, among, limit = 10) {
  const scored = among.map((n) => [n, cosine(vectorOf(query), vectorOf(n))]);
  return scored
    .sort((a, b) => b[1] - a[1])
    .map(([n]) => n)
    .slice(0, limit);
}

test("results are the exact ones, through filters, pages, deletes, tenants and another process's writes", async () => {
  const options = { path: w.folder(), index: { dims: DIMS, embeddings, fields: ["text"] }, auditReads: false };
  const [memory, other] = [w.open(options), w.open(options)];
  const of = (one, tenant_id = "a") => one.for({ configurable: { tenant_id } });
  const put = (store, n, namespace = ["notes"]) => store.put(namespace, String(n), { text: String(n), part: n % 50 });
  const search = async (query, more = {}) =>
    (await of(memory).search(["notes"], { query: String(query), ...more })).map(({ key }) => Number(key));
  const all = numbers(COUNT);
  await Promise.all(all.map((n) => put(of(other), n)));
  await Promise.all([put(of(other, "b"), 9000), put(of(other), 9000, ["notes2"])]);

  for (const query of numbers(5, 9000)) expect(await search(query)).toEqual(nearest(query, all));
  expect(await search(9000, { offset: 10 })).toEqual(nearest(9000, all, 20).slice(10));
  expect(await search(9000, { filter: { part: 7 } })).toEqual(
    nearest(
      9000,
      all.filter((n) => n % 50 === 7),
    ),
  );

  await put(of(other), 9001);
  expect((await search(9001))[0]).toBe(9001);
  const gone = nearest(9002, all, 150);
  await Promise.all(gone.map((n) => of(other).delete(["notes"], String(n))));
  expect(await search(9002)).toEqual(
    nearest(
      9002,
      [...all, 9001].filter((n) => !gone.includes(n)),
    ),
  );
});

function sketchOf(rows) {
  const full = rows.map(([item, seed], i) => ({
    id: i + 1,
    item,
    namespace: "n.",
    vector: Float32Array.from(vectorOf(seed)),
  }));
  const sketch = new Sketch(full.slice(0, 500));
  for (const row of full) sketch.add(row);
  return sketch;
}

test("a shortlist holds the nearest, and few others", () => {
  const sketch = sketchOf(numbers(5000).map((n) => [n, n]));
  for (const query of numbers(5, 9000)) {
    const { items } = sketch.shortlist(vectorOf(query), ["n."], 10);
    expect(items).toEqual(expect.arrayContaining(nearest(query, numbers(5000))));
    expect(items.length).toBeLessThan(1000);
  }
  expect(sketch.shortlist(vectorOf(1), ["m."], 10).items).toEqual([]);
});

test("an item with many close vectors takes one place, and deleted vectors none", () => {
  const sketch = sketchOf([...numbers(1000).map((n) => [n, n]), ...numbers(30).map(() => [-1, 9000])]);
  const found = () => sketch.shortlist(vectorOf(9000), [""], 10).items;
  expect(found()).toEqual(expect.arrayContaining([-1, ...nearest(9000, numbers(1000), 9)]));
  sketch.keepOnly(numbers(500, 501), sketch.lastId);
  expect(found()).toEqual(expect.arrayContaining(nearest(9000, numbers(500, 500))));
  expect(found().filter((item) => item < 500)).toEqual([]);
});
