// Someone can edit the database, and has no key.
import { copyFileSync, cpSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { generateKeyPairSync, sign } from "node:crypto";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import * as cbor from "@ipld/dag-cbor";
import { LineageMemory } from "memlineage";
import { contentHash } from "../../src/ledger/entry/content.js";
import { entryId } from "../../src/ledger/entry/entry.js";
import { unpackEntry } from "../../src/ledger/storage/packed-entry.js";
import { rawSql } from "../support/raw.js";
import * as w from "../support/world.js";

const NS = ["n"];
const own = (memory, tenant_id = "default") => memory.for({ configurable: { tenant_id } });
const textsIn = async (store) => (await store.search(NS)).map(({ value }) => value.text);

/** Entries: 0 a certificate, 1 "old", 2 "a", 3 "b", 4 "gone", 5 "new" (supersedes 1), 6 a certificate, 7 a tombstone. */
async function filled() {
  const path = w.folder();
  const problems = [];
  const options = { path, onProblem: (problem) => problems.push(problem) };
  const memory = w.open(options);
  for (const [key, text] of [
    ["k", "old"],
    ["a", "a"],
    ["b", "b"],
    ["g", "gone"],
    ["k", "new"],
  ])
    await own(memory).put(NS, key, { text });
  await own(memory).delete(NS, "g");
  expect(await textsIn(own(memory))).toEqual(["new", "a", "b"]);
  return { path, memory, problems, reopen: async () => (await memory.close(), w.open(options)) };
}

function forge(path, index, change) {
  const [[bytes, salt, content]] = rawSql(
    path,
    "SELECT bytes, salt, content FROM memlineage_entries WHERE idx = ?",
    index,
  );
  const text = content.replace('"text":"a"', '"text":"forged"');
  const forged = cbor.encode({ ...cbor.decode(unpackEntry(bytes)), content: contentHash(salt, text), ...change });
  rawSql(
    path,
    "UPDATE memlineage_entries SET bytes = ?, id = ?, content = ? WHERE idx = ?",
    forged,
    entryId(forged),
    text,
    index,
  );
}

function reword(path, words) {
  rawSql(path, "REPLACE INTO memlineage_new_words VALUES (2, ?)", words.join(" "));
}

const sql =
  (...statements) =>
  (path) =>
    statements.forEach((statement) =>
      rawSql(path, statement.replace(/\b(entries|items|retired|tree|new_words)\b/g, "memlineage_$1")),
    );
const ATTACKS = [
  [
    "altered content",
    sql(`UPDATE entries SET content = replace(content, '"text":"a"', '"text":"x"') WHERE idx = 2`),
    ["new", "b"],
    "ALTERED",
    2,
  ],
  [
    "altered bytes",
    sql("UPDATE entries SET bytes = CAST(bytes || x'00' AS BLOB) WHERE idx = 2"),
    ["new", "b"],
    "ALTERED",
    2,
  ],
  [
    "a number too large for JavaScript",
    sql("UPDATE entries SET salt = 9223372036854775807 WHERE idx = 2"),
    ["new", "b"],
    "ALTERED",
    2,
  ],
  ["a wrong type", sql("UPDATE entries SET bytes = 7, salt = 'x' WHERE idx = 2"), ["new", "b"], "ALTERED", 2],
  ["emptied content", sql("UPDATE entries SET content = NULL, salt = NULL WHERE idx = 2"), ["new", "b"], "MISSING", 2],
  ["a removed row", sql("DELETE FROM entries WHERE idx = 2"), ["new", "b"], "MISSING", 2],
  [
    "a removed row and index row",
    sql("DELETE FROM entries WHERE idx = 2", "DELETE FROM items WHERE idx = 2"),
    ["new", "b"],
    "MISSING",
    2,
  ],
  ["a removed index row", sql("DELETE FROM items WHERE idx = 2"), ["new", "b"], "INDEX", 2],
  ["removed search words", sql("DELETE FROM new_words WHERE item = 2"), ["new", "a", "b"], "INDEX", 2],
  ["added search words", (path) => reword(path, ["a", "pay"]), ["new", "a", "b"], "INDEX", 2],
  ["other search words", (path) => reword(path, ["b"]), ["new", "a", "b"], "INDEX", 2],
  [
    "a row between two places",
    sql("INSERT INTO entries SELECT tenant, 2.5, id, kind, tag, bytes, salt, content FROM entries WHERE idx = 1"),
    ["new", "a", "b"],
    "FORGED",
    2.5,
  ],
  [
    "text that is not UTF-8",
    sql("UPDATE entries SET content = CAST(x'ff80' AS TEXT) WHERE idx = 2"),
    ["new", "b"],
    "ALTERED",
    2,
  ],
  [
    "swapped rows",
    sql("UPDATE entries SET idx = -idx WHERE idx IN (2, 3)", "UPDATE entries SET idx = 5 + idx WHERE idx < 0"),
    ["new"],
    "MISPLACED",
    2,
  ],
  ["swapped index rows", sql("UPDATE items SET idx = 5 - idx WHERE idx IN (2, 3)"), ["new"], "INDEX", 2],
  ["a forged row", (path) => forge(path, 2, {}), ["new", "b"], "FORGED", 2],
  ["a forged label", (path) => forge(path, 2, { label: "TRUSTED" }), ["new", "b"], "FORGED", 2],
  ["an old version put back", sql("UPDATE items SET idx = 1 WHERE idx = 5"), ["a", "b"], "STALE", 1],
  [
    "that, with its successor and its retired bit gone",
    sql(
      "UPDATE items SET idx = 1 WHERE idx = 5",
      "DELETE FROM entries WHERE idx = 5",
      "UPDATE retired SET bits = zeroblob(1024)",
    ),
    undefined,
    "MISSING",
    5,
  ],
  [
    "a row past the signed log",
    sql(
      "INSERT INTO entries SELECT tenant, 99, id, kind, tag, bytes, salt, content FROM entries WHERE idx = 1",
      "UPDATE items SET idx = 99 WHERE idx = 5",
    ),
    ["a", "b"],
    "FORGED",
    99,
  ],
];

describe.each(["while it is open", "while it is closed"])("%s", (when) => {
  test.each(ATTACKS)("%s is never recalled as good, and verify names it", async (_, tamper, left, code, index) => {
    const store = await filled();
    const memory = when.endsWith("open") ? store.memory : await store.reopen();
    tamper(store.path);
    const recalled = await textsIn(own(memory));
    expect(recalled).toEqual(left ?? recalled.filter((text) => text === "a" || text === "b"));
    const { ok, problems } = await memory.verify();
    expect([ok, problems]).toEqual([
      false,
      expect.arrayContaining([expect.objectContaining({ code, index, tenant: "default" })]),
    ]);
  });
});

test("a withheld entry is reported by id, and limit is still filled", async () => {
  const { path, memory, problems } = await filled();
  const { id } = (await own(memory).get(NS, "a")).provenance;
  ATTACKS[0][1](path);
  expect((await own(memory).search(NS, { limit: 2 })).map(({ key }) => key)).toEqual(["k", "b"]);
  expect(problems).toMatchObject([{ id, code: "ALTERED" }]);
  expect((await memory.verify()).problems).toMatchObject([{ id }]);
});

test("no value in any column ends the process, and verify notices each that matters", async () => {
  const columns = {
    entries: "tenant idx id kind tag bytes salt content",
    items: "tenant slot ns idx words",
    new_words: "terms",
    tree: "tenant idx hashes",
    heads: "tenant checkpoint peaks pages",
    retired: "tenant page bits",
  };
  const { path, memory } = await filled();
  await memory.close();
  for (const [table, names] of Object.entries(columns)) {
    for (const name of names.split(" ")) {
      const retyped = `iif(typeof(${name}) = 'blob', CAST(${name} AS TEXT), CAST(${name} AS BLOB))`;
      // A number followed by a NUL is still that number.
      const withNul = /^(idx|page|words)$/.test(name) ? [] : [`CAST(${name} || x'0041' AS TEXT)`];
      for (const value of [`CAST(${name} || x'ff80' AS TEXT)`, ...withNul, retyped]) {
        const copy = w.folder();
        cpSync(path, copy, { recursive: true });
        rawSql(copy, `UPDATE memlineage_${table} SET ${name} = ${value}`);
        const opened = w.open({ path: copy, readOnly: true, onProblem: () => undefined });
        const texts = await textsIn(own(opened)).catch(
          ({ code }) => (expect(code).toMatch(/TAMPERED|ROLLED_BACK/), []),
        );
        expect(["new", "a", "b"]).toEqual(expect.arrayContaining(texts));
        expect([table, value, (await opened.verify()).ok]).toEqual([table, value, false]);
      }
    }
  }
});

test("a memory that was just read is withheld once its row changes, and follows each write of any process", async () => {
  const { path, memory, problems } = await filled();
  const text = async (key) => (await own(memory).get(NS, key))?.value.text;
  expect([await text("a"), await text("b"), await text("a")]).toEqual(["a", "b", "a"]);
  for (const [writer, next] of [
    [memory, "mine"],
    [w.open({ path }), "theirs"],
  ]) {
    await Promise.all([text("b"), own(writer).put(NS, "b", { text: next }), text("b")]);
    expect([await text("b"), await text("a")]).toEqual([next, "a"]);
  }
  await own(memory).delete(NS, "b");
  expect([await text("b"), await text("a"), problems]).toEqual([undefined, "a", []]);
  ATTACKS[0][1](path);
  expect([await text("a"), problems]).toMatchObject([undefined, [{ code: "ALTERED" }]]);
});

test("the right search words, written again, are no fault", async () => {
  const { path, memory } = await filled();
  reword(path, ["a"]);
  expect((await memory.verify()).problems).toEqual([]);
});

test("a proof that stops at a subtree proven earlier still catches swapped rows", async () => {
  const path = w.folder();
  const writer = w.open({ path });
  await Promise.all(Array.from({ length: 63 }, (_, i) => own(writer).put(NS, String(i + 1), { text: i + 1 })));
  const store = own(w.open({ path, auditReads: false, onProblem: () => undefined }));
  expect((await store.get(NS, "8")).value).toEqual({ text: 8 });
  // Rows, index rows and leaves all agree with each other afterwards.
  for (const table of ["entries", "items"]) {
    sql(
      `UPDATE ${table} SET idx = -idx WHERE idx IN (12, 14)`,
      `UPDATE ${table} SET idx = 26 + idx WHERE idx < 0`,
    )(path);
  }
  sql("UPDATE tree SET idx = -idx WHERE idx IN (12, 14)", "UPDATE tree SET idx = 26 + idx WHERE idx < 0")(path);
  const texts = await Promise.all(["11", "12", "14"].map(async (key) => (await store.get(NS, key))?.value.text));
  expect(texts).toEqual([11, undefined, undefined]);
});

test("an entry moved to another namespace or tenant is withheld there", async () => {
  const { path, memory } = await filled();
  for (const key of ["x", "y"]) await own(memory, "other").put(NS, key, { text: key });
  sql(
    "UPDATE items SET ns = 'evil.' WHERE idx = 3",
    "DELETE FROM entries WHERE tenant = 'other' AND idx = 2",
    "UPDATE entries SET tenant = 'other' WHERE idx = 2",
  )(path);
  expect([
    await own(memory).search(["evil"]),
    await own(memory).listNamespaces(),
    await textsIn(own(memory, "other")),
  ]).toEqual([[], [NS], ["x"]]);
});

test("reindex mends the indexes from the log", async () => {
  const { path, memory } = await filled();
  sql("UPDATE items SET idx = 1 WHERE idx = 5", "DELETE FROM items WHERE idx = 2")(path);
  expect(await memory.reindex()).toBe(3);
  expect([(await textsIn(own(memory))).sort(), (await memory.verify()).problems]).toEqual([["a", "b", "new"], []]);
});

describe("an older copy", () => {
  async function rolledBack() {
    const { path, reopen } = await filled();
    const [memory, copy] = [await reopen(), w.folder()];
    cpSync(path, copy, { recursive: true });
    await own(memory).delete(NS, "a");
    await memory.close();
    return { path, copy, restore: () => copyFileSync(join(copy, "memory.db"), join(path, "memory.db")) };
  }

  test("of the database is refused and named, until the operator drops the pin", async () => {
    const { path, restore } = await rolledBack();
    restore();
    const memory = w.open({ path });
    for (const use of [() => own(memory).get(NS, "a"), () => own(memory).put(NS, "z", {})]) {
      await expect(use()).rejects.toMatchObject(w.code("ROLLED_BACK"));
    }
    const [{ code, message }] = (await memory.verify()).problems;
    expect(code).toBe("ROLLED_BACK");
    rmSync(/delete (.*)\.$/.exec(message)[1]);
    expect(await textsIn(own(w.open({ path })))).toEqual(["new", "a", "b"]);
  });

  test("that has since grown past the pin is a fork", async () => {
    const { path, copy, restore } = await rolledBack();
    const fork = w.open({ path: copy });
    for (const key of "xyz") await own(fork).put(NS, key, {});
    await fork.close();
    restore();
    expect((await w.open({ path }).verify()).problems).toMatchObject([
      { code: "ROLLED_BACK", message: expect.stringContaining("forked") },
    ]);
  });

  test("of the pins, as after a crash between commit and pin, is no fault", async () => {
    const { path, copy } = await rolledBack();
    cpSync(join(copy, "checkpoints"), join(path, "checkpoints"), { recursive: true });
    expect((await w.open({ path }).verify()).ok).toBe(true);
  });

  test("that is empty, or lacks a whole tenant, is named too", async () => {
    const { path } = await rolledBack();
    rmSync(join(path, "memory.db"));
    expect((await w.open({ path }).verify()).problems).toMatchObject([{ code: "ROLLED_BACK", tenant: "default" }]);
  });
});

describe("opening", () => {
  const snapshot = (path) =>
    readdirSync(path, { recursive: true })
      .sort()
      .map((name) => [name, statSync(join(path, name)).isFile() && readFileSync(join(path, name), "base64")]);
  const otherKeys = async (path) =>
    cpSync(join((await filled()).path, "keys"), join(path, "keys"), { recursive: true });
  const foreign = (make) => (path) => {
    for (const name of readdirSync(path)) rmSync(join(path, name), { recursive: true });
    make(path);
  };

  test.each([
    [
      "another program's database",
      foreign((path) => rawSql(path, "CREATE TABLE customers (name)")),
      "FOREIGN_DATABASE",
    ],
    [
      "a file that is no database",
      foreign((path) => writeFileSync(join(path, "memory.db"), "hello ".repeat(100))),
      "FOREIGN_DATABASE",
    ],
    ["a newer format", (path) => rawSql(path, "UPDATE memlineage_meta SET format = 4"), "NEWER_FORMAT"],
    ["a missing keys folder", (path) => rmSync(join(path, "keys"), { recursive: true }), "MISSING_KEY"],
    ...["root.pem", "root.pub.pem", "principals.key"].map((name) => [
      `a missing ${name}`,
      (path) => rmSync(join(path, "keys", name)),
      "MISSING_KEY",
    ]),
    ["a damaged key", (path) => writeFileSync(join(path, "keys/root.pem"), "oops"), "WRONG_KEY"],
    ["another store's keys", otherKeys, "WRONG_KEY"],
  ])("%s is a typed error, and nothing is changed", async (_, damage, code) => {
    const { path, memory } = await filled();
    await memory.close();
    await damage(path);
    const before = snapshot(path);
    await expect(own(w.open({ path })).put(NS, "k", {})).rejects.toMatchObject(w.code(code));
    expect(snapshot(path)).toEqual(before);
  });

  test("a store that is closed lets go of its file, even after a snapshot", async () => {
    const { path, memory } = await filled();
    await Promise.all(Array.from({ length: 12 }, () => memory.verify()));
    await memory.close();
    expect(readdirSync(path).sort()).toEqual(["checkpoints", "keys", "memory.db"]);
  });

  test("SQLite is a release that loses no commit when processes share a WAL", () => {
    const [[version]] = rawSql(w.folder(), "SELECT sqlite_version()");
    expect(version.localeCompare("3.51.3", "en", { numeric: true })).toBeGreaterThanOrEqual(0);
  });

  test("keys, pins and the database are for their owner only", async () => {
    const { path } = await filled();
    const names = readdirSync(path, { recursive: true });
    expect(names).toEqual(expect.arrayContaining(["keys/root.pem", "keys/principals.key", "memory.db"]));
    expect(names.filter((name) => statSync(join(path, name)).mode & 0o077)).toEqual([]);
  });

  test("a signer keeps the root key off the disk, and a faulty one writes nothing", async () => {
    const { privateKey, publicKey } = generateKeyPairSync("ed25519");
    const signer = {
      publicKey: Buffer.from(publicKey.export({ format: "jwk" }).x, "base64url"),
      sign: async (message) => sign(null, message, privateKey),
    };
    const path = w.folder();
    await w.open({ path, signer }).put(NS, "k", { text: "kms" });
    await expect(
      w.open({ path, signer: { ...signer, sign: () => new Uint8Array(64) } }).put(NS, "x", {}),
    ).rejects.toMatchObject(w.code("WRONG_KEY"));
    expect([await textsIn(w.open({ path, signer })), readdirSync(join(path, "keys")).includes("root.pem")]).toEqual([
      ["kms"],
      false,
    ]);
  });

  test.each([
    { pth: "x" },
    { path: 5 },
    { tau: 1 },
    { sources: { a: "yes" } },
    { sources: ["a"] },
    { url: "mysql://x" },
    { attribution: {} },
    { index: { dims: 3 } },
    null,
  ])("the options %j are a typed error", (options) =>
    expect(() => new LineageMemory(options)).toThrow(expect.objectContaining(w.code("INVALID_OPTION"))),
  );
});
