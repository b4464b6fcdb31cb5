// Search by meaning through pgvector's index, on the server that TEST_POSTGRES_URL names.
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "@jest/globals";
import pg from "pg";
import { gaussian } from "../../bench/data.js";
import { cosine } from "../../src/values/text/vectors.js";
import { onServer } from "../support/backends.js";
import { opened } from "../support/stores.js";
import * as w from "../support/world.js";

const DIMS = 16;
const INDEX = `memlineage_vectors_hnsw_${DIMS}`;
const numbers = (count, from = 0) => Array.from({ length: count }, (_, i) => from + i);
/** A text is the seed of its vector. Those of negative seeds lie far from all others. */
const vectorOf = (text, dims = DIMS) => gaussian(Number(text), dims).map((x, i) => (i ? x : x + (text < 0 ? -9 : 3)));

function indexOf(dims, embed = (text) => vectorOf(text, dims)) {
  const embeddings = { embedQuery: async (text) => embed(text), embedDocuments: async (all) => all.map(embed) };
  return { dims, embeddings, fields: ["text"] };
}

function nearest(query, among, dims = DIMS) {
  const scores = new Map(among.map((n) => [n, cosine(vectorOf(query, dims), vectorOf(n, dims))]));
  return among.toSorted((a, b) => scores.get(b) - scores.get(a));
}

const tenant = (memory, tenant_id = "a") => memory.for({ configurable: { tenant_id } });
const add = (store, all, namespace = ["n"]) =>
  Promise.all(all.map((n) => store.put(namespace, String(n), { text: String(n), part: n % 50 })));
const search = async (store, query, more, namespace = ["n"]) =>
  (await store.search(namespace, { query: String(query), ...more })).map(({ key }) => Number(key));

async function connect(url) {
  const client = new pg.Client(url);
  await client.connect();
  w.onCleanup(() => client.end());
  return client;
}

async function until(admin, select) {
  while ((await admin.query(select)).rowCount === 0) await sleep(20);
}

const BUILT = `SELECT 1 FROM pg_index WHERE indexrelid = to_regclass('${INDEX}') AND indisvalid`;

async function storeOf(all, more = "") {
  const server = await onServer();
  const options = { ...server, url: server.url + more, index: indexOf(DIMS) };
  const memory = opened(options);
  await add(tenant(memory), all);
  return { options, memory, admin: await connect(server.url) };
}

test("the index gives the nearest, through filters, pages, deletes and tenants", async () => {
  const all = numbers(2200);
  const { memory, admin } = await storeOf(all);
  const store = tenant(memory);
  await Promise.all([add(tenant(memory, "b"), [9000]), add(store, [9000], ["n2"])]);
  for (const query of [9000, 9001]) expect(await search(store, query)).toEqual(nearest(query, all).slice(0, 10));
  expect(await search(store, 9000, { offset: 10 })).toEqual(nearest(9000, all).slice(10, 20));
  const part = all.filter((n) => n % 50 === 7);
  expect(await search(store, 9000, { filter: { part: 7 } })).toEqual(nearest(9000, part).slice(0, 10));

  const gone = nearest(9001, all).slice(0, 150);
  await Promise.all(gone.map((n) => store.delete(["n"], String(n))));
  await store.put(["n"], "9001", { text: "9001" });
  expect(await search(store, 9001)).toEqual([9001, ...nearest(9001, all).slice(150, 159)]);
  await store.put(["n"], "9001", { text: "9002" });
  expect([(await search(store, 9002))[0], (await search(store, 9001)).includes(9001)]).toEqual([9001, false]);
  // A connection reports its scans when it ends.
  await memory.close();
  await until(admin, `SELECT 1 FROM pg_stat_user_indexes WHERE indexrelname = '${INDEX}' AND idx_scan >= 7`);
});

test.each([
  ["goes on past them", ""],
  ["gives up among them", `?options=${encodeURIComponent("-c hnsw.max_scan_tuples=300")}`],
])("a namespace fills its page where others' vectors are nearer, and the scan %s", async (_, settings) => {
  const far = numbers(2100, -3000);
  const { memory } = await storeOf(far, settings);
  await add(tenant(memory), numbers(1000), ["other"]);
  await add(tenant(memory), far.slice(0, 12), ["small"]);
  expect(await search(tenant(memory), 9000)).toEqual(nearest(9000, far).slice(0, 10));
  expect(await search(tenant(memory), 9000, {}, ["small"])).toEqual(nearest(9000, far.slice(0, 12)).slice(0, 10));
});

test("a store without the index is written and searched while it is built, which outlasts the hosts", async () => {
  const { options, admin } = await storeOf(numbers(2100));
  const [warned, slow] = [w.warnings(), await connect(options.url)];
  await admin.query(`DROP INDEX ${INDEX}`);
  // A build cannot end while an older snapshot is open.
  await slow.query("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
  const memories = [opened(options), opened(options)];
  const hosts = memories.map((memory) => tenant(memory));
  await Promise.all(hosts.map((host) => search(host, 1)));
  await until(admin, "SELECT 1 FROM pg_stat_progress_create_index WHERE datname = current_database()");
  await Promise.all(hosts.map((host, i) => add(host, [9000 + i])));
  expect([(await search(hosts[1], 9000))[0], (await admin.query(BUILT)).rowCount]).toEqual([9000, 0]);
  await Promise.all(memories.map((memory) => memory.close()));
  await slow.query("COMMIT");
  await until(admin, BUILT);
  expect([(await search(tenant(opened(options)), 9001))[0], warned]).toEqual([9001, []]);
});

test("a build that was cut short is done again, though not on a pool's only connection", async () => {
  const { options, admin } = await storeOf(numbers(2100));
  await admin.query(`UPDATE pg_index SET indisvalid = false WHERE indexrelid = '${INDEX}'::regclass`);
  const [warned, pool] = [w.warnings(), new pg.Pool({ connectionString: options.url, max: 1 })];
  w.onCleanup(() => pool.end());
  expect((await search(tenant(opened({ path: options.path, index: options.index, pool })), 7))[0]).toBe(7);
  expect(warned).toEqual([expect.stringMatching(/only connection.*CREATE INDEX CONCURRENTLY/)]);
  await search(tenant(opened(options)), 7);
  await until(admin, BUILT);
});

test.each([3072, 4096])("a model of %d dimensions works, also after one of another size", async (dims) => {
  const { options } = await storeOf([1]);
  const store = tenant(opened({ ...options, index: indexOf(dims) }));
  await add(store, numbers(30, 2));
  expect(await search(store, 9000)).toEqual(nearest(9000, numbers(30, 2), dims).slice(0, 10));
});

test("vectors of zeros, and of numbers too large for half precision, are stored and ranked", async () => {
  const index = indexOf(
    2,
    (text) =>
      [
        [0, 0],
        [1e30, 1e30],
        [1e6, 1],
        [1, 0],
      ][text],
  );
  const store = tenant(opened({ ...(await onServer()), index }));
  await add(store, [0, 2]);
  await add(store, [1]);
  expect((await search(store, 3))[0]).toBe(2);
});

test.each(["vector", "hybrid"])(
  "pages of a %s search neither repeat nor skip what the index finds late",
  async (mode) => {
    // Vectors with no structure in many dimensions, among which the index misses many.
    const store = tenant(opened({ ...(await onServer()), index: indexOf(256, (text) => gaussian(Number(text), 256)) }));
    await add(store, numbers(2500));
    for (const query of numbers(5, 9000)) {
      const pages = [];
      for (let offset = 0; offset < 70; offset += 7)
        pages.push(...(await search(store, query, { mode, offset, limit: 7 })));
      expect(pages.toSorted()).toEqual((await search(store, query, { mode, limit: 70 })).toSorted());
    }
  },
);

test("an erasure does not wait for a build, and says what it left", async () => {
  const { options, admin } = await storeOf([1, 2]);
  const [warned, slow] = [w.warnings(), await connect(options.url)];
  await admin.query(`DROP INDEX ${INDEX}`);
  await slow.query("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
  const memory = opened(options);
  await search(tenant(memory), 1);
  await until(admin, `SELECT 1 FROM pg_index WHERE indexrelid = to_regclass('${INDEX}')`);
  const erase = (key, more) => memory.lineage.eraseMemory({ namespace: ["n"], key }, { tenant: "a", ...more });
  const saying = expect.stringMatching(/are erased, but .* is being built/);
  await erase("1");
  await expect(erase("2", { vacuumFull: true })).rejects.toMatchObject({ code: "STORAGE", message: saying });
  expect([warned, await search(tenant(memory), 1)]).toEqual([[saying], []]);
  await slow.query("COMMIT");
  await until(admin, BUILT);
});

test("erasing one memory of many takes its vector out of the index, and vacuumFull its words too", async () => {
  // By default the server passes over the indexes if under 2% of a table's pages have a dead row.
  const { memory, admin } = await storeOf(numbers(7000));
  await tenant(memory).put(["n"], "secret", { text: "9000", note: "zqxjkvw" });
  const key = `SELECT halfvec_send(l2_normalize($1::vector)::halfvec) AS bytes`;
  const vector = (await admin.query(key, [JSON.stringify(vectorOf(9000))])).rows[0].bytes.subarray(4).swap16();
  const holds = async (index, bytes) => {
    await admin.query("CHECKPOINT");
    const select = "SELECT position($2::bytea IN pg_read_binary_file(pg_relation_filepath($1))) > 0 AS holds";
    return (await admin.query(select, [index, bytes])).rows[0].holds;
  };
  const held = async () => [await holds(INDEX, vector), await holds("memlineage_items_terms", Buffer.from("zqxjkvw"))];
  expect(await held()).toEqual([true, true]);
  await memory.lineage.eraseMemory({ namespace: ["n"], key: "secret" }, { tenant: "a" });
  expect(await holds(INDEX, vector)).toBe(false);
  await memory.lineage.eraseMemory({ namespace: ["n"], key: "1" }, { tenant: "a", vacuumFull: true });
  expect(await held()).toEqual([false, false]);
});
