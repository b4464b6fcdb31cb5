// Against LangGraph's PostgresStore, in a new database of the server at $TEST_POSTGRES_URL.
import assert from "node:assert/strict";
import type { BaseStore } from "@langchain/langgraph";
import { PostgresStore } from "@langchain/langgraph-checkpoint-postgres/store";
import pg from "pg";
import { LineageMemory } from "../index.js";
import { addressOf, fill, prose, scattered } from "./data.js";
import { newFolder, race, sized, speedUp, type Result } from "./measure.js";
import { onNewDatabase } from "./server.js";

export default function postgres(): Promise<Result[]> {
  return onNewDatabase("PostgreSQL", measure);
}

async function measure(url: string): Promise<Result[]> {
  const [count, path] = [sized(10_000, 1000), newFolder()];
  const [writer, theirs] = [new LineageMemory({ url, path }), PostgresStore.fromConnString(url)];
  await theirs.setup();
  for (const store of [writer, theirs]) await fill(store, 0, count);
  await writer.close();
  const client = new pg.Client(url);
  await client.connect();
  await client.query("VACUUM ANALYZE");
  const size = "SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relkind = 'r' AND relname ~ '^memlineage'";
  const bytes = Number((await client.query(size).finally(() => client.end())).rows[0].sum) / count;

  const memory = new LineageMemory({ url, path });
  const ours = memory.for({ configurable: {} });
  const both = (rounds: number, use: (store: BaseStore, i: number) => Promise<unknown>, block = 50) =>
    race({ rounds: sized(rounds), block }, { ours: (i) => use(ours, i), baseline: (i) => use(theirs, i) });
  const get = (notes: number) => async (store: BaseStore, i: number) =>
    assert(await store.get(...addressOf(scattered(i, notes))));
  const put = (store: BaseStore, i: number) => store.put(...addressOf(count + i), { text: prose(count + i) });
  const list = async (store: BaseStore, i: number) => assert.equal((await store.search(addressOf(i)[0])).length, 10);
  const find = async (store: BaseStore, i: number) => {
    const query = prose(i % 100)
      .split(/\W+/)
      .toSorted((a, b) => b.length - a.length)[0];
    assert((await store.search(addressOf(i)[0], { query })).length > 0);
  };
  const results: Result[] = [
    { work: "PostgreSQL get, first time", ...(await both(4000, get(count))), atMost: 2 },
    { work: "PostgreSQL get, again", ...(await both(8000, get(100))) },
    { work: "PostgreSQL search of a user's notes", ...(await both(2000, list)) },
    { work: "The same, by a word", ...(await both(600, find)), atMost: 1 },
    { work: "PostgreSQL put", ...(await both(2000, put)), atMost: 2.2 },
  ];
  const many = (store: BaseStore, round: number) =>
    Promise.all(Array.from({ length: 64 }, (_, i) => put(store, 10_000 + 64 * round + i)));
  const together = await both(100, many, 5);
  await Promise.all([memory.close(), theirs.stop()]);
  const figure = speedUp(together.ours.mean, together.baseline.mean);
  return [
    ...results,
    { work: "PostgreSQL, 64 puts at once", ...together, figure },
    { work: "PostgreSQL, stored for each note", figure: { value: bytes, unit: " bytes" } },
  ];
}
