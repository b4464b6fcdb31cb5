// Filters, against LangGraph's own PostgresStore on the server that TEST_POSTGRES_URL names.
import { expect, test } from "@jest/globals";
import { PostgresStore } from "@langchain/langgraph-checkpoint-postgres/store";
import fc from "fast-check";
import { onServer } from "../support/backends.js";
import * as w from "../support/world.js";

async function bothWith(values) {
  const theirs = PostgresStore.fromConnString((await onServer()).url);
  w.onCleanup(() => theirs.stop());
  const stores = [w.open({ auditReads: false }), theirs];
  for (const store of stores) for (const [i, value] of values.entries()) await store.put(["n"], `${i}`, value);
  const keysIn = async (store, filter) =>
    (await store.search(["n"], { filter, limit: 1000 })).map(({ key }) => Number(key)).sort((a, b) => a - b);
  return (filter) => Promise.all(stores.map((store) => keysIn(store, filter)));
}

test("random filters find what PostgresStore finds", async () => {
  const [word, number] = [fc.constantFrom("tea", "Tea", "café", "it's", ""), fc.constantFrom(-1, 0, 2, 2.5, 10)];
  const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
  const rooms = fc.array(some({ name: word, size: number }), { maxLength: 2 });
  const place = some({ city: word, tags: fc.array(word, { maxLength: 3 }), rooms, geo: some({ x: number }) });
  const value = fc.record(
    { kind: word, stars: number, open: fc.boolean(), note: fc.option(word), price: number, place },
    { requiredKeys: ["kind", "stars", "open"], noNullPrototype: true },
  );
  const list = (of) => fc.array(of, { minLength: 1, maxLength: 3 });
  const anyOf = (operators) =>
    fc
      .subarray(Object.keys(operators), { minLength: 1, maxLength: 2 })
      .chain((names) =>
        fc.record(Object.fromEntries(names.map((name) => [name, operators[name]])), { noNullPrototype: true }),
      );
  const present = (of) => ({ $eq: of, $in: list(of), $exists: fc.boolean() });
  const absent = (of) => ({ $ne: of, $nin: list(of) });
  const bounds = { $gt: number, $gte: number, $lt: number, $lte: number };
  const filter = anyOf({
    kind: fc.oneof(word, anyOf({ ...present(word), ...absent(word) })),
    stars: fc.oneof(number, anyOf({ ...present(number), ...absent(number), ...bounds })),
    open: fc.oneof(fc.boolean(), anyOf({ ...present(fc.boolean()), ...absent(fc.boolean()) })),
    note: fc.oneof(word, anyOf(present(word))),
    price: anyOf({ ...present(number), ...bounds }),
    place: place.filter((one) => Object.keys(one).length > 0),
  });
  const values = fc.sample(value, { seed: 15, numRuns: 150 });
  const search = await bothWith(values);
  let telling = 0;
  const property = fc.asyncProperty(filter, async (one) => {
    const [ours, theirs] = await search(one);
    expect(ours).toEqual(theirs);
    if (ours.length > 0 && ours.length < values.length) telling++;
  });
  await fc.assert(property, { seed: 15, numRuns: 1000 });
  expect(telling).toBeGreaterThan(500);
});

test("where PostgresStore and InMemoryStore disagree, the differences are those that the docs list", async () => {
  const search = await bothWith([{ n: 1 }, { n: "1" }, { n: null }, {}]);
  const differences = [
    [{ n: 1 }, [0], [0, 1]],
    [{ n: null }, [2], []],
    [{ n: { $ne: 1 } }, [1, 2, 3], []],
    [{ n: { $nin: [1] } }, [1, 2, 3], []],
    [{ n: { $lt: 1 } }, [2], []],
    [{ n: { $in: [] } }, [], [0, 1, 2, 3]],
    [{ n: {} }, [0, 1, 2, 3], []],
  ];
  for (const [filter, ours, theirs] of differences)
    expect([filter, ...(await search(filter))]).toEqual([filter, ours, theirs]);
});
