// A real server, named by TEST_POSTGRES_URL.
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "@jest/globals";
import pg from "pg";
import { newSecret } from "../../src/ledger/keys/secret.js";
import { onServer } from "../support/backends.js";
import { contract, index } from "../support/contract.js";
import { SECRET, spreadSecret, VAULT } from "../support/erasing.js";
import { proxyFor } from "../support/proxy.mjs";
import { copyOf, keysIn, newSigner, opened, put } from "../support/stores.js";
import * as w from "../support/world.js";

async function connect(url) {
  const client = new pg.Client(url);
  await client.connect();
  w.onCleanup(() => client.end());
  return client;
}
const tenant = (memory, tenant_id) => memory.for({ configurable: { tenant_id } });

describe("a PostgreSQL server", () => contract(onServer));

test("with vacuumFull, an erased memory is in none of the database's files", async () => {
  const options = await onServer();
  const [{ memory }, admin] = [await spreadSecret({ ...options, index }), await connect(options.url)];
  const holders = async () => {
    await admin.query("CHECKPOINT");
    const files = `SELECT relname FROM pg_class WHERE relname ~ '^(memlineage|pg_toast)'
      AND position($1::bytea IN pg_read_binary_file(pg_relation_filepath(oid))) > 0`;
    return (await admin.query(files, [Buffer.from(SECRET)])).rows.map(({ relname }) => relname);
  };
  expect(await holders()).toEqual(expect.arrayContaining(["memlineage_entries", "memlineage_items"]));
  await memory.lineage.eraseMemory(VAULT, { vacuumFull: true });
  expect(await holders()).toEqual([]);
});

test("vacuumFull says so when the role may not rewrite the tables", async () => {
  const { path, url } = await onServer();
  const [admin, role] = [await connect(url), new URL(url).pathname.slice(1)];
  await opened({ path, url }).put(["n"], "k", { text: "secret" });
  await admin.query(
    `CREATE ROLE ${role}; GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO ${role}`,
  );
  w.onCleanup(() => admin.query(`DROP OWNED BY ${role}; DROP ROLE ${role}`));
  const pool = new pg.Pool({ connectionString: url, options: `-c role=${role}` });
  w.onCleanup(() => pool.end());
  const memory = opened({ path, pool });
  await expect(memory.lineage.eraseMemory({ namespace: ["n"], key: "k" }, { vacuumFull: true })).rejects.toMatchObject({
    ...w.code("STORAGE"),
    message: expect.stringContaining("role that owns"),
  });
  expect(await keysIn(memory)).toEqual([]);
});

test("a role that does not own a store of format 2 writes and searches it as it is, until the owner upgrades it", async () => {
  const { path, url } = await onServer();
  const [admin, role] = [await connect(url), new URL(url).pathname.slice(1)];
  await opened({ path, url }).put(["n"], "old", { text: "green tea" });
  await admin.query(`UPDATE memlineage_meta SET format = 2; UPDATE memlineage_items SET terms = 'stale';
    CREATE ROLE ${role}; GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO ${role}`);
  w.onCleanup(() => admin.query(`DROP OWNED BY ${role}; DROP ROLE ${role}`));
  const pool = new pg.Pool({ connectionString: url, options: `-c role=${role}` });
  w.onCleanup(() => pool.end());
  const state = async (memory) => [
    (await memory.search(["n"], { query: "tea", mode: "text" })).map(({ key }) => key).sort(),
    (await memory.verify()).problems,
    (await admin.query("SELECT format FROM memlineage_meta")).rows[0].format,
  ];
  const guest = opened({ path, pool });
  await guest.put(["n"], "new", { text: "black tea" });
  expect(await state(guest)).toEqual([["new", "old"], [], "2"]);
  const owner = opened({ path, url });
  await owner.verify();
  await guest.put(["n"], "later", { text: "white tea" });
  expect(await state(owner)).toEqual([["later", "new", "old"], [], "3"]);
});

test("a commit that gets its connection only after close has given up is not sent", async () => {
  const { path, url } = await onServer();
  const real = new pg.Pool({ connectionString: url, max: 1 });
  w.onCleanup(() => real.end());
  const key = newSigner();
  let [isArmed, taken] = [false, undefined];
  // The checkpoint is signed last, so the pool's one connection is taken just before the commit.
  const sign = async (message) => {
    if (isArmed) taken = await real.connect();
    return key.sign(message);
  };
  const memory = opened({ path, pool: real, signer: { ...key, sign }, timeouts: { close: 50 } });
  await put(memory, "default", "kept");
  isArmed = true;
  const stuck = put(memory, "default", "late").catch((error) => error);
  while (!real.waitingCount) await sleep(1);
  await memory.close();
  taken.release();
  expect(await stuck).toMatchObject(w.code("CLOSED"));
  expect((await real.query("SELECT count(*) FROM memlineage_items")).rows).toEqual([{ count: "1" }]);
});

test("a commit whose answer is lost is stored once, and the next write follows it", async () => {
  const { path, url } = await onServer();
  const real = new pg.Pool({ connectionString: url });
  w.onCleanup(() => real.end());
  let toLose = 0;
  const connect = async () => {
    const client = await real.connect();
    const query = async (statement) => {
      const answer = await client.query(statement);
      if (statement.text.startsWith("WITH settings") && toLose-- > 0) throw new Error("connection reset");
      return answer;
    };
    return { query, release: (destroy) => client.release(destroy) };
  };
  const memory = opened({ path, pool: { connect } });
  await put(memory, "default", "first");
  toLose = 1;
  await expect(put(memory, "default", "lost")).rejects.toMatchObject(w.code("STORAGE"));
  await put(memory, "default", "next");
  expect([await keysIn(memory), await memory.verify(), memory.problems]).toEqual([
    ["first", "lost", "next"],
    { ok: true, entries: 4, problems: [] },
    [],
  ]);
});

test("the user's own pool is used, even with one connection, and is left open", async () => {
  const { path, url } = await onServer();
  const pool = new pg.Pool({ connectionString: url, max: 1 });
  w.onCleanup(() => pool.end());
  const memory = w.open({ path, pool });
  await Promise.all(["a", "b", "c"].map((name) => tenant(memory, name).put(["n"], "k", {})));
  expect((await memory.verify()).entries).toBe(6);
  await memory.close();
  expect((await pool.query("SELECT count(*) FROM memlineage_items")).rows).toEqual([{ count: "3" }]);
});

test("a tenant whose log is locked holds up no other", async () => {
  const options = await onServer();
  const [memory, other] = [w.open(options), await connect(options.url)];
  await tenant(memory, "slow").put(["n"], "k", {});
  await other.query("BEGIN; SELECT 1 FROM memlineage_heads WHERE tenant = 'slow' FOR UPDATE");
  const finished = [];
  const waiting = Array.from({ length: 30 }, (_, n) =>
    tenant(memory, "slow")
      .put(["n"], `k${n}`, {})
      .then(() => finished.push("slow")),
  );
  await tenant(memory, "quick").put(["n"], "k", {});
  expect([finished, (await tenant(memory, "slow").search(["n"])).length]).toEqual([[], 1]);
  await other.query("COMMIT");
  await Promise.all(waiting);
  expect(finished).toHaveLength(30);
});

test("hosts share the keys folder; each pins what it sees, and a new host is protected by a copied pin", async () => {
  const first = await onServer();
  const hostWith = (...parts) => {
    const path = w.folder();
    for (const part of parts) cpSync(join(first.path, part), join(path, part), { recursive: true });
    return { path, url: first.url };
  };
  const [a, admin] = [w.open(first), await connect(first.url)];
  await a.put(["n"], "k", { v: 1 });
  await expect(w.open(hostWith()).get(["n"], "k")).rejects.toMatchObject(w.code("MISSING_KEY"));
  await admin.query("CREATE TABLE old_head AS TABLE memlineage_heads");
  const second = hostWith("keys");
  await a.put(["n"], "later", {});
  expect((await w.open(second).get(["n"], "k")).value).toEqual({ v: 1 });
  await admin.query("TRUNCATE memlineage_heads; INSERT INTO memlineage_heads TABLE old_head");
  for (const host of [first, second, hostWith("keys", "checkpoints")]) {
    await expect(w.open(host).get(["n"], "k")).rejects.toMatchObject(w.code("ROLLED_BACK"));
  }
  expect((await w.open(hostWith("keys")).get(["n"], "k")).value).toEqual({ v: 1 });
});

test("an altered row is withheld, and a newer or foreign schema is refused", async () => {
  const options = { ...(await onServer()), onProblem: () => undefined };
  const [memory, admin] = [w.open(options), await connect(options.url)];
  await admin.query("CREATE TABLE customers (name text)");
  await memory.put(["n"], "k", { v: 1 });
  await admin.query("UPDATE memlineage_entries SET content = replace(content, ':1', ':2')");
  expect([await memory.get(["n"], "k"), (await memory.verify()).problems]).toMatchObject([null, [{ code: "ALTERED" }]]);
  await admin.query("UPDATE memlineage_meta SET format = 99");
  await expect(w.open(options).verify()).rejects.toMatchObject(w.code("NEWER_FORMAT"));
  await admin.query("DROP TABLE memlineage_meta");
  await expect(w.open(options).verify()).rejects.toMatchObject(w.code("FOREIGN_DATABASE"));
});

test("a database that does not exist is a typed error that keeps the password to itself", async () => {
  const url = Object.assign(new URL(process.env.TEST_POSTGRES_URL), { pathname: "absent", password: "hunter2" }).href;
  const error = await w
    .open({ url, path: w.folder() })
    .verify()
    .catch((failure) => failure);
  expect([error.code, error.message.includes("absent"), error.message.includes("hunter2")]).toEqual([
    "STORAGE",
    true,
    false,
  ]);
});

const withPath = (url, schemas) => `${url}?options=${encodeURIComponent(`-c search_path=${schemas}`)}`;

test("pgvector is found in a schema outside the search_path", async () => {
  const options = await onServer();
  await (await connect(options.url)).query('CREATE SCHEMA "Ext ?"; CREATE EXTENSION vector SCHEMA "Ext ?"');
  const memory = w.open({ ...options, index });
  for (const t of ["dog", "tea"]) await memory.put(["n"], t, { t });
  expect((await memory.search(["n"], { query: "tea" })).map(({ key }) => key)).toEqual(["tea", "dog"]);
});

test("another's store in a later schema is left alone, and one's own still opens", async () => {
  const theirs = { ...(await onServer()), index };
  await put(opened(theirs), "default", "theirs");
  await (await connect(theirs.url)).query("CREATE SCHEMA app; CREATE SCHEMA empty");
  const ours = { path: w.folder(), url: withPath(theirs.url, "app,public") };
  await put(opened(ours), "default", "ours");
  await put(opened({ ...ours, index }), "default", "embedded");
  const shifted = { ...theirs, url: withPath(theirs.url, "empty,public") };
  expect([await keysIn(opened(ours)), await keysIn(opened(shifted))]).toEqual([["ours", "embedded"], ["theirs"]]);
  expect((await (await connect(theirs.url)).query("SELECT 1 FROM public.memlineage_vectors")).rowCount).toBe(1);
});

test("a database that cannot hold all text is refused before anything is made", async () => {
  const { path, url } = await onServer();
  const name = `${new URL(url).pathname.slice(1)}_latin`;
  await (await connect(url)).query(`CREATE DATABASE ${name} ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0`);
  await expect(put(opened({ path, url: `${url}_latin` }), "a", "k")).rejects.toMatchObject({
    ...w.code("INVALID_OPTION"),
    message: expect.stringMatching(/LATIN1.*UTF8/),
  });
  const tables = await (await connect(`${url}_latin`)).query("SELECT 1 FROM pg_tables WHERE schemaname = 'public'");
  expect([tables.rowCount, readdirSync(path)]).toEqual([0, []]);
});

test("writers that race under a stricter isolation level all commit", async () => {
  const options = await onServer();
  const url = `${options.url}?options=${encodeURIComponent("-c default_transaction_isolation=serializable")}`;
  await put(opened(options), "default", "first");
  const hosts = [0, 1, 2].map(() => opened({ ...options, url }));
  await Promise.all(
    hosts.map(async (host, h) => {
      for (let n = 0; n < 20; n++) await put(host, "default", `${h} ${n}`);
    }),
  );
  expect([(await keysIn(hosts[0])).length, (await hosts[0].verify()).ok]).toEqual([61, true]);
});

describe("a connection that goes silent", () => {
  const unanswered = { ...w.code("STORAGE"), message: expect.stringContaining("The database did not answer") };
  async function hosts(timeouts) {
    const options = await onServer();
    const proxy = await proxyFor(options.url);
    w.onCleanup(proxy.close);
    // With pins of its own, the other host's commits come as a surprise.
    const memory = opened({ ...options, url: proxy.url, timeouts });
    await put(memory, "a", "first");
    return { proxy, memory, other: opened({ ...options, path: copyOf(options.path, "keys") }) };
  }

  test.each([
    ["in a commit, which holds no lock", "silenced", []],
    ["with the tenant's lock, after a lost race", "SELECT 1; COMMIT", ["race"]],
  ])("%s fails that write by name, and the tenant goes on", async (_, text, before) => {
    const { proxy, memory, other } = await hosts({ database: 4000, signer: 500 });
    for (const key of before) await put(other, "a", key);
    const silenced = proxy.silenceAt(text);
    const lost = put(memory, "a", "silenced").catch((error) => error);
    await silenced;
    await Promise.all([put(other, "a", "other host"), put(memory, "b", "other tenant")]);
    expect(await lost).toMatchObject(unanswered);
    await put(memory, "a", "again");
    expect(await keysIn(other, "a")).toEqual(["first", ...before, "other host", "again"]);
  });

  test("does not keep close() from returning", async () => {
    const { proxy, memory } = await hosts({ close: 100 });
    proxy.silenceAll();
    const stuck = keysIn(memory, "a").catch((error) => error);
    await memory.close();
    expect(await stuck).toMatchObject(w.code("CLOSED"));
  });
});

test("hosts with no disk share pins in another database, which show that the log's was emptied", async () => {
  const [{ url }, { url: pins }] = [await onServer(), await onServer()];
  const options = { url, pins, secret: newSecret() };
  const hosts = [opened(options), opened(options), opened(options)];
  await Promise.all(hosts.flatMap((host, n) => [..."abc"].map((key) => put(host, "acme", key + n))));
  const [log, pinned] = [await connect(url), await connect(pins)];
  expect((await pinned.query("SELECT note FROM pinned_checkpoints")).rows).toEqual(
    (await log.query("SELECT checkpoint AS note FROM memlineage_heads")).rows,
  );
  expect(hosts.flatMap(({ problems }) => problems)).toEqual([]);
  await expect(keysIn(opened({ ...options, pins: url }), "acme")).rejects.toThrow(/database that holds a log/);
  await log.query("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
  await expect(keysIn(opened(options), "acme")).rejects.toMatchObject(w.code("ROLLED_BACK"));
  expect((await opened(options).verify()).problems).toMatchObject([{ code: "ROLLED_BACK", tenant: "acme" }]);
});
