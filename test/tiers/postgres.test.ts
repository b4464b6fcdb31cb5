// A real server, named by TEST_POSTGRES_URL.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import pg from "pg";
import { onServer } from "../support/backends.js";
import { contract } from "../support/contract.js";
import * as w from "../support/world.js";

async function connect(url) {
  const client = new pg.Client(url);
  await client.connect();
  w.onCleanup(() => client.end());
  return client;
}
const tenant = (memory, tenant_id) => memory.for({ configurable: { tenant_id } });

describe("a PostgreSQL server", () => contract(onServer));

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
