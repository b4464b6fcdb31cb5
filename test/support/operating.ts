// What an operator must be able to do on every back end.
import { cpSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { loadKeys } from "../../src/ledger/keys/key-folder.js";
import { openLog } from "../../src/ledger/open.js";
import { rowPages } from "../../src/ledger/view/pages.js";
import { copyOf, exported, failedOver, keysIn, newSigner, opened, passes, put } from "./stores.js";
import * as w from "./world.js";

export function operating(newStore) {
  test("a signer that never answers fails its own commit by name, and holds up no other tenant or host", async () => {
    const key = newSigner();
    let onAsked;
    const signer = { ...key, sign: (message) => (onAsked ? new Promise(onAsked) : key.sign(message)) };
    const options = await newStore();
    const [memory, other] = [
      opened({ ...options, signer, timeouts: { signer: 60_000, close: 50 } }),
      opened({ ...options, signer: key }),
    ];
    for (const tenant of ["a", "b"]) await put(memory, tenant, "first");
    const asked = new Promise((resolve) => (onAsked = resolve));
    const stuck = put(memory, "a", "stuck").catch((error) => error);
    const answer = await asked;
    onAsked = undefined;
    await Promise.all([put(memory, "b", "beside"), put(other, "a", "beside")]);
    await memory.close();
    expect(await stuck).toMatchObject(w.code("CLOSED"));
    answer(new Uint8Array(64));

    const silent = opened({
      ...options,
      signer: { ...key, sign: () => new Promise(() => {}) },
      timeouts: { signer: 50 },
    });
    const failures = await Promise.all(["x", "y"].map((name) => put(silent, "new", name).catch((error) => error)));
    const named = { ...w.code("TIMEOUT"), message: expect.stringContaining("The signer did not answer") };
    expect([failures, await keysIn(other, "a"), (await other.verify()).ok]).toMatchObject([
      [named, named],
      ["first", "beside"],
      true,
    ]);
  });

  test("all that signs is new, and all that was stored or proven still holds", async () => {
    const options = await newStore();
    const [memory, beside] = [opened(options), opened(options)];
    for (const tenant of ["a", "b"]) await put(beside, tenant, "old");
    const mac = () => loadKeys(join(options.path, "keys")).mac("stamp", "text");
    const [oldKey, oldBundle, oldMac] = [await memory.transfer.publicKey(), await exported(memory), mac()];
    const { checkpoint: since } = await memory.audit.checkpoint({ tenant: "a" });
    const [oldWriter] = await memory.keys.list({ tenant: "a" });

    const { publicKey, tenants } = await memory.keys.rotateRoot();
    expect([tenants, publicKey === oldKey, await beside.transfer.publicKey(), mac()]).toEqual([
      2,
      false,
      publicKey,
      oldMac,
    ]);
    expect(await memory.keys.list({ tenant: "a" })).toContainEqual({ ...oldWriter, active: false });
    rmSync(join(options.path, "keys/root.pem"));
    for (const tenant of ["a", "c"]) await put(beside, tenant, "new");
    const writers = (await memory.keys.list({ tenant: "a" })).filter(
      ({ principal }) => principal === oldWriter.principal,
    );
    expect(writers.map(({ active }) => active)).toEqual([true, false]);
    expect(await keysIn(opened(options), "a")).toEqual(["old", "new"]);
    expect((await opened({ ...options, readOnly: true }).verify()).problems).toEqual([]);
    expect((await memory.audit.checkpoint({ tenant: "a", since })).proof.length).toBeGreaterThan(0);
    expect(await memory.audit.events({ tenant: "b", type: "rotation" })).toHaveLength(1);

    const bundle = await exported(memory);
    expect([await passes(oldBundle, oldKey), await passes(bundle, oldKey), await passes(bundle, publicKey)]).toEqual([
      true,
      true,
      true,
    ]);
    const [backup, restored] = [w.folder(), opened({ path: w.folder() })];
    await memory.keys.rotateRoot();
    await memory.transfer.backup(backup);
    await restored.transfer.restore(backup);
    await put(restored, "a", "later");
    expect([await keysIn(restored, "a"), (await restored.verify()).problems]).toEqual([["old", "new", "later"], []]);
  });

  test("a host with a copy of the old keys is told so, and writes nothing", async () => {
    const options = await newStore();
    const memory = opened(options);
    await put(memory, "a", "old");
    const stale = { ...options, path: copyOf(options.path, "keys") };
    symlinkSync(join(options.path, "memory.db"), join(stale.path, "memory.db")); // The file, where there is one.
    const running = opened(stale);
    await put(running, "a", "before");
    await memory.keys.rotateRoot();
    for (const [host, tenant] of [
      [running, "a"],
      [running, "fresh"],
      [opened(stale), "a"],
    ]) {
      await expect(put(host, tenant, "after")).rejects.toMatchObject(w.code("WRONG_KEY"));
    }
    cpSync(join(options.path, "keys"), join(stale.path, "keys"), { recursive: true });
    await put(running, "fresh", "mended");
    expect([await keysIn(memory, "a"), await keysIn(memory, "fresh"), (await memory.verify()).ok]).toEqual([
      ["old", "before"],
      ["mended"],
      true,
    ]);
  });

  test("one tenant moves to another server, with its indexes and its failovers, and catches up", async () => {
    const { path } = await failedOver();
    const [source, first, second] = [opened({ path }), w.folder(), w.folder()];
    await source.transfer.acceptFailover();
    await source.transfer.backup(first, { tenant: "hurt" });
    expect(JSON.parse(readFileSync(join(first, "backup.json"), "utf8")).bundles).toHaveLength(1);
    const target = opened({ ...(await newStore()), path: copyOf(path, "keys") });
    await put(target, "resident", "k");
    await target.transfer.restore(first);
    await put(source, "hurt", "meanwhile");
    await source.transfer.backup(second);
    expect(await target.transfer.restore(second, { tenant: "hurt" })).toBe(1);
    const state = async ({ audit }) => [
      await audit.entries({ tenant: "hurt" }),
      await audit.checkpoint({ tenant: "hurt" }),
    ];
    expect(await state(target)).toEqual(await state(source));
    expect([await keysIn(target, "fine"), await keysIn(target, "resident"), (await target.verify()).ok]).toEqual([
      [],
      ["k"],
      true,
    ]);
    await expect(source.transfer.backup(w.folder(), { tenant: "hrt" })).rejects.toMatchObject(w.code("INVALID_INPUT"));
    await expect(target.transfer.restore(second, { tenant: "hrt" })).rejects.toMatchObject(w.code("INVALID_INPUT"));
  });

  // Pages end by their bytes, so a short page is not the end of a log. `npm run faults` checks the heap that this saves.
  test("every operator's scan reaches all of a log of large entries", async () => {
    const options = { ...(await newStore()), screen: false };
    const memory = opened(options);
    for (let n = 0; n < 5; n++) {
      await memory.remember(`${n} ${".".repeat(1_100_000)}`, { source: "document", sourceId: "big", user: "ann" });
    }
    const log = await openLog(
      { folder: options.path, postgres: options.pool ?? options.url, readOnly: true },
      () => undefined,
    );
    w.onCleanup(() => log.close());
    const pages = [];
    for await (const rows of rowPages(log.storage.reader, "default", 0)) pages.push(rows.length);
    expect(pages).toEqual([3, 2, 1]);

    expect(await memory.verify()).toEqual({ ok: true, entries: 6, problems: [] });
    expect([
      (await memory.audit.events()).length,
      (await memory.lineage.impact({ source: "big" })).standing.length,
      (await memory.drift.report()).volume.at(-1),
      await memory.reindex(),
    ]).toEqual([5, 5, 5, 5]);
    const [backup, restored] = [w.folder(), opened({ path: w.folder() })];
    await memory.transfer.backup(backup);
    await restored.transfer.restore(backup);
    expect([await restored.lineage.erase({ user: "ann" }), (await restored.verify()).problems]).toEqual([5, []]);
  });
}
