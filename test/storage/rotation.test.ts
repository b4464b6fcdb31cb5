import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { cli, json } from "../support/cli.js";
import { rawSql } from "../support/raw.js";
import { copyDatabase, copyOf, exported, keysIn, newSigner, opened, passes, put, using } from "../support/stores.js";
import * as w from "../support/world.js";

test("whoever holds the old keys can add nothing, even for a host with no pins", async () => {
  const path = w.folder();
  await using({ path }, (memory) => put(memory, "a", "old"));
  const thief = copyOf(path);
  const { publicKey } = await json(["rotate-root", "--store", path]);
  const forged = await using({ path: thief }, async (memory) => {
    for (const key of "uvwxyz") await put(memory, "a", key);
    return exported(memory);
  });
  const [header, ...lines] = readFileSync(forged, "utf8").split("\n");
  const honest = JSON.parse(readFileSync(await using({ path }, exported), "utf8").split("\n")[0]);
  const withHandover = join(w.folder(), "bundle.jsonl");
  writeFileSync(withHandover, [JSON.stringify({ ...JSON.parse(header), keys: honest.keys }), ...lines].join("\n"));
  expect([await passes(forged, publicKey), await passes(withHandover, publicKey)]).toEqual([false, false]);
  for (const host of [path, copyOf(path, "keys")]) {
    copyDatabase(thief, host);
    await expect(keysIn(opened({ path: host }), "a")).rejects.toThrow("retired root key");
  }
});

test("a rotation that stops at any signature leaves a store that works, and is finished by the next", async () => {
  const [original, old, next] = [w.folder(), newSigner(), newSigner()];
  await using({ path: original, signer: old }, (memory) => Promise.all(["a", "b"].map((one) => put(memory, one, "k"))));
  // The handover, and then a certificate and a checkpoint for each tenant.
  for (let allowed = 0; allowed < 5; allowed++) {
    const path = copyOf(original);
    let left = allowed;
    const failing = {
      ...next,
      sign: (message) => (left-- > 0 ? next.sign(message) : Promise.reject(new Error("down"))),
    };
    await expect(using({ path, signer: old }, ({ keys }) => keys.rotateRoot({ signer: failing }))).rejects.toThrow(
      "The signer failed: down",
    );
    const memory = opened({ path, signer: allowed ? next : old });
    expect([await keysIn(memory, "a"), await keysIn(memory, "b")]).toEqual([["k"], ["k"]]);
    await memory.keys.rotateRoot({ signer: next });
    expect(readdirSync(join(path, "keys")).filter((name) => name.startsWith("rotation"))).toEqual([
      "rotation.1.done",
      "rotation.1.json",
    ]);
    expect((await opened({ path, signer: next }).verify()).problems).toEqual([]);
  }
});

test("a tenant that is refused keeps the rotation open, and holds up no other", async () => {
  const path = w.folder();
  const memory = opened({ path });
  for (const tenant of ["a", "b"]) await put(memory, tenant, "k");
  for (const table of ["heads", "entries", "tree", "items"])
    rawSql(path, `DELETE FROM memlineage_${table} WHERE tenant = 'a'`);
  await expect(memory.keys.rotateRoot()).rejects.toThrow("The rotation is not finished");
  expect(await memory.audit.events({ tenant: "b", type: "rotation" })).toHaveLength(1);
  await memory.transfer.acceptFailover();
  expect([(await memory.keys.rotateRoot()).tenants, (await memory.verify()).ok]).toEqual([0, true]);
});

test("the version 1 store rotates, and its backup from before still restores into it", async () => {
  const memory = opened({ path: copyOf("test/golden/v1/store") });
  await memory.keys.rotateRoot();
  expect([await memory.transfer.restore("test/golden/v1/backup"), (await memory.verify()).problems]).toEqual([0, []]);
  const backup = w.folder();
  await memory.transfer.backup(backup);
  await expect(opened({ path: copyOf("test/golden/v1/store") }).transfer.restore(backup)).rejects.toMatchObject(
    w.code("WRONG_KEY"),
  );
});

test("a rotation that would rotate nothing, or move a KMS key to disk, is refused", async () => {
  const signer = newSigner();
  const { keys } = opened({ path: w.folder(), signer });
  for (const rotate of [() => keys.rotateRoot(), () => keys.rotateRoot({ signer }), () => w.open().keys.rotateRoot()]) {
    await expect(rotate()).rejects.toMatchObject(w.code("INVALID_OPTION"));
  }
});

test("accepting a failover takes a log that a retired key signed only when it is told to", async () => {
  const path = w.folder();
  await using({ path }, (memory) => put(memory, "a", "old"));
  const thief = copyOf(path);
  await using({ path }, async (memory) => {
    await memory.keys.rotateRoot();
    await put(memory, "new", "lost");
  });
  await using({ path: thief }, (memory) => put(memory, "a", "forged"));
  copyDatabase(thief, path);
  const memory = opened({ path });
  await expect(memory.transfer.acceptFailover()).rejects.toMatchObject({
    ...w.code("ROLLED_BACK"),
    message: expect.stringContaining("--retired-key"),
  });
  await expect(keysIn(memory, "a")).rejects.toThrow("retired root key");
  expect(await keysIn(memory, "new")).toEqual([]);
  expect((await cli(["accept-failover", "--dry-run", "--store", path])).out).toContain("signed by a retired key");
  expect(await json(["accept-failover", "--retired-key", "--store", path])).toEqual([
    { tenant: "a", has: 3, had: 4, retiredKey: true },
  ]);
  expect(await keysIn(memory, "a")).toEqual(["old", "forged"]);
});

test("while a rotation is open, the old key cannot take back a tenant that the new key has signed", async () => {
  const path = w.folder();
  await using({ path }, (memory) => put(memory, "a", "old"));
  const thief = copyOf(path);
  await using({ path }, (memory) => memory.keys.rotateRoot());
  rmSync(join(path, "keys", "rotation.1.done"));
  // The thief signs a failover of their own, which would excuse any rollback.
  const older = copyOf(thief);
  await using({ path: thief }, (memory) => put(memory, "a", "dropped"));
  copyDatabase(older, thief);
  await using({ path: thief }, async (memory) => {
    await memory.transfer.acceptFailover();
    await put(memory, "a", "forged");
  });
  copyDatabase(thief, path);
  const memory = opened({ path });
  await expect(keysIn(memory, "a")).rejects.toThrow("retired root key");
  await expect(memory.transfer.acceptFailover()).rejects.toThrow("--retired-key");
});
