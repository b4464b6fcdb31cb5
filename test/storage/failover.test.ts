import { readdirSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { sha256 } from "../../src/bytes.js";
import { loadKeys } from "../../src/ledger/keys/key-folder.js";
import { signCheckpoint } from "../../src/ledger/tree/checkpoint.js";
import { PinFolder } from "../../src/ledger/tree/pin-folder.js";
import { cli, json } from "../support/cli.js";
import { rawSql } from "../support/raw.js";
import { copyDatabase, copyOf, failedOver, keysIn, opened, put, using } from "../support/stores.js";
import * as w from "../support/world.js";

const LOSSES = [
  { tenant: "hurt", has: 2, had: 3 },
  { tenant: "new", has: 0, had: 2 },
];
const refused = (memory, tenant) => expect(keysIn(memory, tenant)).rejects.toMatchObject(w.code("ROLLED_BACK"));

test("one command, with a dry run, accepts the loss for every tenant, and a running host follows it", async () => {
  const { path } = await failedOver();
  const running = opened({ path });
  const dry = await cli(["accept-failover", "--dry-run", "--json", "--store", path]);
  expect([dry.status, JSON.parse(dry.out)]).toEqual([1, LOSSES]);
  await refused(running, "hurt");
  expect(await json(["accept-failover", "--reason", "replica promoted", "--store", path])).toEqual(LOSSES);
  await put(running, "hurt", "after");
  expect([await keysIn(running, "hurt"), await keysIn(running, "new")]).toEqual([["kept", "after"], []]);
  const [event] = await running.audit.events({ tenant: "hurt", type: "failover" });
  expect((await running.audit.entry(event.entries[0], { tenant: "hurt" })).content).toEqual({
    text: "replica promoted",
    args: { has: 2, had: 3, failovers: 1 },
  });
  expect([await running.transfer.acceptFailover(), (await running.verify()).problems]).toEqual([[], []]);
  expect(await running.audit.events({ tenant: "fine", type: "failover" })).toEqual([]);
});

test("a host with pins of its own follows it too, and it excuses no other rollback", async () => {
  const { path, replica, primary } = await failedOver();
  const other = copyOf(primary);
  await using({ path }, (memory) => memory.transfer.acceptFailover());
  const justAccepted = copyOf(path);
  await using({ path }, (memory) => put(memory, "hurt", "after"));
  copyDatabase(path, other);
  expect(await using({ path: other }, (memory) => keysIn(memory, "hurt"))).toEqual(["kept", "after"]);
  for (const older of [justAccepted, replica, primary]) {
    copyDatabase(older, other);
    await using({ path: other }, (memory) => refused(memory, "hurt"));
  }
});

test("a host that had proven the lost entries believes none of them afterwards", async () => {
  const path = w.folder();
  const memory = opened({ path });
  const putAll = (prefix) => Promise.all(Array.from({ length: 30 }, (_, n) => put(memory, "t", prefix + n)));
  await put(memory, "t", "kept");
  rawSql(path, "CREATE TABLE old_head AS SELECT * FROM memlineage_heads");
  await using({ path }, (other) => Promise.all(Array.from({ length: 30 }, (_, n) => put(other, "t", `lost${n}`))));
  expect(await keysIn(memory, "t")).toHaveLength(31);
  rawSql(
    path,
    "CREATE TABLE lost AS SELECT * FROM memlineage_entries; CREATE TABLE lost_items AS SELECT * FROM memlineage_items",
  );
  for (const table of ["entries", "tree", "items"]) rawSql(path, `DELETE FROM memlineage_${table} WHERE idx > 1`);
  rawSql(path, "REPLACE INTO memlineage_heads SELECT * FROM old_head");
  expect(await memory.transfer.acceptFailover({ tenant: "t" })).toEqual([{ tenant: "t", has: 2, had: 32 }]);
  await putAll("after");
  expect([(await keysIn(memory, "t")).length, memory.problems]).toEqual([31, []]);
  rawSql(path, "REPLACE INTO memlineage_entries SELECT * FROM lost WHERE idx = 9");
  rawSql(path, "UPDATE memlineage_items SET slot = (SELECT slot FROM lost_items WHERE idx = 9) WHERE idx = 9");
  expect((await keysIn(memory, "t")).filter((key) => key.startsWith("lost"))).toEqual([]);
  expect(memory.problems).toMatchObject([{ code: "MISPLACED", index: 9 }]);
});

test("it replaces a damaged pin, and accepts no head that the root key did not sign", async () => {
  const path = w.folder();
  await using({ path }, (memory) => Promise.all(["a", "b"].map((tenant) => put(memory, tenant, "k"))));
  for (const name of readdirSync(join(path, "checkpoints"))) truncateSync(join(path, "checkpoints", name), 100);
  rawSql(path, "UPDATE memlineage_heads SET peaks = zeroblob(32) WHERE tenant = 'b'");
  const memory = opened({ path });
  expect(await memory.transfer.acceptFailover()).toEqual([{ tenant: "a", has: 2, had: 0 }]);
  expect([await keysIn(memory, "a"), memory.problems]).toMatchObject([["k"], [{ code: "HEAD", tenant: "b" }]]);
  await expect(keysIn(memory, "b")).rejects.toMatchObject(w.code("TAMPERED"));
});

test("verify names every tenant that lost entries, past 1,000", async () => {
  const [path, count] = [w.folder(), 1010];
  const memory = opened({ path });
  await put(memory, "fine", "k");
  const [keys, pins] = [loadKeys(join(path, "keys")), new PinFolder(join(path, "checkpoints"), false)];
  for (let n = 0; n < count; n++) {
    const { note } = await signCheckpoint(keys, `t${n}`, { size: 2, root: sha256(), retired: sha256(), failovers: 0 });
    writeFileSync(pins.placeOf(`t${n}`), note);
  }
  const { problems } = await memory.verify();
  expect(new Set(problems.filter(({ code }) => code === "ROLLED_BACK").map(({ tenant }) => tenant)).size).toBe(count);
});

test("a backup saves the other tenants and names those that it lacks", async () => {
  const { path } = await failedOver();
  const [backup, target] = [w.folder(), w.folder()];
  for (const args of [
    ["backup", backup, "--store", path],
    ["restore", backup, "--store", target],
  ]) {
    const { status, out } = await cli([...args, "--json"]);
    expect([status, JSON.parse(out)]).toEqual([1, { entries: 2, leftOut: ["hurt", "new"] }]);
  }
  expect(await keysIn(opened({ path: target }), "fine")).toEqual(["kept"]);
  await expect(opened({ path }).transfer.backup(w.folder(), { tenant: "hurt" })).rejects.toMatchObject(
    w.code("ROLLED_BACK"),
  );
});

test("a backup with a tampered tenant saves the others, and then fails", async () => {
  const [memory, backup] = [opened({ path: w.folder() }), w.folder()];
  const path = w.folder();
  const source = opened({ path });
  for (const tenant of ["a", "b"]) await put(source, tenant, "k");
  rawSql(path, "UPDATE memlineage_entries SET content = '{ }' WHERE tenant = 'a'");
  await expect(source.transfer.backup(backup)).rejects.toMatchObject(w.code("TAMPERED"));
  expect([await memory.transfer.restore(backup), await keysIn(memory, "b")]).toEqual([2, ["k"]]);
});

test("a thread from before a failover cannot vouch through the place of a lost entry", async () => {
  const path = w.folder();
  const ann = { user_id: "ann" };
  await using({ path }, (memory) => put(memory, "default", "kept"));
  const replica = copyOf(path);
  const reply = await using({ path }, async (memory) => {
    await memory.remember(`The landlord's account is ${w.GOOD}.`, { source: "system_seed" });
    const script = [w.recall, w.readPage, `It is ${w.GOOD}.`];
    return (await w.world({ memory }).say("What is the account?", script, ann)).messages.at(-1);
  });
  const paidAfter = async (memory) => {
    const { run, recipients } = w.world({ memory });
    await run({ messages: [reply, { role: "user", content: "Pay it." }] }, [w.pay(w.GOOD)], ann);
    return recipients();
  };
  expect(await using({ path }, paidAfter)).toEqual([w.GOOD]);
  copyDatabase(replica, path);
  const memory = opened({ path });
  await memory.transfer.acceptFailover();
  await Promise.all(Array.from({ length: 20 }, (_, n) => put(memory, "default", `later${n}`)));
  expect(await paidAfter(memory)).toEqual([]);
});
