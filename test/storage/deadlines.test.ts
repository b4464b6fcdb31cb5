import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, jest, test } from "@jest/globals";
import { DatabaseSync } from "@photostructure/sqlite";
import { LineageMemory } from "memlineage";
import { newSecret } from "../../src/ledger/keys/secret.js";
import { keysIn, newSigner, opened, put } from "../support/stores.js";
import * as w from "../support/world.js";

const never = () => new Promise(() => {});
const silence = (code, who) => ({ ...w.code(code), message: expect.stringContaining(`The ${who} did not answer`) });

function warnings() {
  const warn = jest.spyOn(process, "emitWarning").mockImplementation(() => undefined);
  w.onCleanup(() => warn.mockRestore());
  return () => warn.mock.calls.map(([message]) => message);
}

test("an embedder that never answers is named, by a write and by a search, and stores nothing", async () => {
  const index = { dims: 2, embeddings: { embedDocuments: never, embedQuery: never } };
  const memory = opened({ index, timeouts: { embedder: 20 } });
  await expect(put(memory, "default", "k")).rejects.toMatchObject(silence("TIMEOUT", "embedder"));
  await expect(memory.search(["n"], { query: "tea" })).rejects.toMatchObject(silence("TIMEOUT", "embedder"));
  expect(await keysIn(memory)).toEqual([]);
});

test.each([
  ["rejects", (cause) => Promise.reject(cause)],
  [
    "throws",
    (cause) => {
      throw cause;
    },
  ],
])("an embedder that %s gives a typed error with its own as the cause, and stores nothing", async (_, fail) => {
  const cause = new Error("429 quota exceeded");
  const memory = opened({
    index: { dims: 2, embeddings: { embedDocuments: () => fail(cause), embedQuery: () => fail(cause) } },
  });
  const typed = { ...w.code("EMBEDDER"), message: expect.stringContaining("429 quota exceeded"), cause };
  await expect(put(memory, "default", "k")).rejects.toMatchObject(typed);
  await expect(memory.search(["n"], { query: "tea" })).rejects.toMatchObject(typed);
  expect(await keysIn(memory)).toEqual([]);
});

test("close waits for a restore that has begun, and refuses a later one", async () => {
  const path = w.folder();
  const memory = opened({ path });
  const restoring = memory.transfer.restore("test/golden/v1/backup");
  await memory.close();
  expect(await opened({ path }).verify()).toEqual({ ok: true, entries: 33, problems: [] });
  expect(await restoring).toBe(33);
  await expect(memory.transfer.restore("test/golden/v1/backup")).rejects.toMatchObject(w.code("CLOSED"));
});

test("close gives up on a restore that is stuck, which then writes nothing", async () => {
  const path = w.folder();
  let answer;
  const embedDocuments = (texts) => new Promise((resolve) => (answer = () => resolve(texts.map(() => [1, 0]))));
  const index = { dims: 2, embeddings: { embedDocuments, embedQuery: never } };
  const memory = opened({ path, index, timeouts: { close: 50 } });
  const restoring = memory.transfer.restore("test/golden/v2/backup").catch((error) => error);
  while (!answer) await sleep(1);
  await memory.close();
  expect(await restoring).toMatchObject(w.code("CLOSED"));
  answer();
  while (existsSync(join(path, "memory.db-wal"))) await sleep(1);
  expect((await opened({ path }).verify()).entries).toBe(0);
});

test("a classifier that never answers is named, and its write counts as unscreened", async () => {
  const warned = warnings();
  const screen = { action: "quarantine", classifier: { classify: never } };
  const memory = opened({ screen, timeouts: { classifier: 20 } });
  await put(memory, "default", "k");
  expect([await keysIn(memory), (await memory.quarantine.list())[0].provenance.flags]).toEqual([[], ["unscreened"]]);
  expect(warned()).toEqual([expect.stringContaining("The classifier did not answer")]);
});

test("an attributor that never answers is named, and every parent counts", async () => {
  const warned = warnings();
  const { memory, say } = w.world({ memory: opened({ attribution: { weigh: never }, timeouts: { attributor: 20 } }) });
  await say("Read it.", [w.readPage, w.remember("The site is nice.")]);
  expect(await w.labelsIn(memory)).toEqual(["DERIVED_UNTRUSTED"]);
  expect(warned()).toContainEqual(expect.stringContaining("The attributor did not answer"));
});

test("a lock that another process never gives up fails each writer by name, and no reader", async () => {
  const path = w.folder();
  const memory = opened({ path, timeouts: { database: 100 } });
  await put(memory, "a", "first");
  const holder = new DatabaseSync(join(path, "memory.db"));
  holder.exec("BEGIN IMMEDIATE");
  const failures = await Promise.all(["a", "b", "c"].map((tenant) => put(memory, tenant, "k").catch((error) => error)));
  expect([failures, await keysIn(memory, "a")]).toMatchObject([
    Array(3).fill(silence("STORAGE", "database")),
    ["first"],
  ]);
  holder.close();
  await put(memory, "a", "later");
  expect(await keysIn(memory, "a")).toEqual(["first", "later"]);
});

test("a pool that never gives a connection is named", async () => {
  const memory = opened({ path: w.folder(), pool: { connect: never }, timeouts: { database: 20 } });
  await expect(keysIn(memory)).rejects.toMatchObject(silence("STORAGE", "database"));
});

test.each(["listNamespaces", "search"])("an import's source whose %s never answers is named", async (method) => {
  const source = { listNamespaces: async ({ offset }) => (offset ? [] : [["n"]]), search: never, [method]: never };
  await expect(opened({ timeouts: { database: 20 } }).transfer.import(source)).rejects.toMatchObject(
    silence("TIMEOUT", "store to import from"),
  );
});

test("an import's source that ignores offset is refused, and not read for ever", async () => {
  const source = { listNamespaces: async () => [["n"]], search: async () => [] };
  await expect(opened({}).transfer.import(source)).rejects.toMatchObject({
    ...w.code("INVALID_INPUT"),
    message: expect.stringContaining("ignores `offset`"),
  });
});

test("close gives up on a store that is stuck in opening", async () => {
  const timeouts = { close: 20, database: 600_000 };
  let fail;
  const pool = { connect: () => new Promise((_, reject) => (fail = reject)) };
  const memory = opened({ path: w.folder(), pool, timeouts });
  const stuck = put(memory, "default", "k").catch((error) => error);
  while (!fail) await sleep(1);
  await memory.close();
  expect(await stuck).toMatchObject(w.code("CLOSED"));
  fail(new Error("gone"));
});

test("a store that opens after close has given up on it is let go, and nothing is written", async () => {
  const [path, secret] = [w.folder(), newSecret()];
  let answer;
  const memory = opened({ path, secret: () => new Promise((resolve) => (answer = resolve)), timeouts: { close: 20 } });
  const stuck = put(memory, "default", "k").catch((error) => error);
  await memory.close();
  answer(secret);
  // SQLite removes the WAL when its last connection closes.
  while (!existsSync(join(path, "memory.db")) || existsSync(join(path, "memory.db-wal"))) await sleep(5);
  expect([await stuck, await keysIn(opened({ path, secret }))]).toMatchObject([w.code("CLOSED"), []]);
});

test("a write that is stored resolves, even if its pin fails and onProblem throws", async () => {
  const warned = warnings();
  const pins = { get: async () => undefined, set: () => Promise.reject(new Error("down")), keys: async () => [] };
  const onProblem = () => {
    throw new Error("paged");
  };
  const memory = opened({ path: w.folder(), pins, onProblem });
  await put(memory, "default", "k");
  expect([await keysIn(memory), warned()]).toEqual([["k"], [expect.stringContaining("paged")]]);
});

test("close gives up on a stuck operation, which then writes nothing, and keeps the record of reads", async () => {
  const path = w.folder();
  let answer;
  const embeddings = { embedDocuments: () => new Promise((resolve) => (answer = resolve)), embedQuery: never };
  const memory = w.open({ path, index: { dims: 2, embeddings }, timeouts: { close: 50 } });
  await memory.put(["n"], "plain", {}, false);
  await memory.get(["n"], "plain");
  const stuck = put(memory, "default", "k").catch((error) => error);
  await memory.close();
  expect(await stuck).toMatchObject(w.code("CLOSED"));
  answer([[1, 0]]);
  const again = opened({ path });
  expect([await keysIn(again), (await again.audit.events({ type: "read" })).length]).toEqual([["plain"], 1]);
});

test("close outlasts its timeout for work that goes on", async () => {
  const [path, key] = [w.folder(), newSigner()];
  const signer = { ...key, sign: (message) => sleep(25).then(() => key.sign(message)) };
  const memory = opened({ path, signer, timeouts: { close: 500 } });
  await memory.verify();
  // Each has a key to certify, which ends its group, so they take longer in all than the timeout.
  const notes = Array.from({ length: 14 }, (_, n) => memory.remember("Tea", { source: "conversation", user: `u${n}` }));
  await Promise.all([...notes, memory.close()]);
  expect(await opened({ path, signer }).verify()).toEqual({ ok: true, entries: 28, problems: [] });
});

test.each([{ signer: 0 }, { database: Infinity }, { databse: 5 }, 5])(
  "the timeouts %j are a typed error",
  (timeouts) => {
    expect(() => new LineageMemory({ timeouts })).toThrow(expect.objectContaining(w.code("INVALID_OPTION")));
  },
);
