import { describe, expect, test } from "@jest/globals";
import { tool } from "langchain";
import { z } from "zod";
import { onSqlite } from "../support/backends.js";
import { contract, index } from "../support/contract.js";
import { rawSql } from "../support/raw.js";
import * as w from "../support/world.js";

describe("SQLite", () => contract(onSqlite));

test("semantic search still fills limit when the best entries are withheld", async () => {
  const path = w.folder();
  const memory = w.open({ path, index, onProblem: () => undefined });
  for (let n = 0; n < 12; n++) await memory.put(["n"], `k${n}`, { t: n < 9 ? "tea" : "dog" });
  rawSql(path, "UPDATE memlineage_entries SET content = content || ' ' WHERE content LIKE '%tea%'");
  expect((await memory.search(["n"], { query: "tea", limit: 2 })).map(({ value }) => value.t)).toEqual(["dog", "dog"]);
});

test("reindex embeds memories that were written with no index", async () => {
  const path = w.folder();
  for (const t of ["dog", "tea"]) await w.open({ path }).put(["n"], t, { t });
  const memory = w.open({ path, index });
  await memory.reindex();
  expect((await memory.search(["n"], { query: "tea" }))[0].key).toBe("tea");
});

describe("bad input gets a typed error, and changes nothing", () => {
  const nested = (depth) => Array.from({ length: depth - 1 }).reduce((inner) => ({ inner }), {});
  const cyclic = {};
  cyclic.self = cyclic;
  test.each([
    ["a value of 16 MiB", (m) => m.put(["n"], "k", { text: "x".repeat(2 ** 24) }), "LIMIT_EXCEEDED"],
    ["nesting of 101", (m) => m.put(["n"], "k", nested(101)), "LIMIT_EXCEEDED"],
    ["nesting of 100,000", (m) => m.put(["n"], "k", nested(100_000)), "LIMIT_EXCEEDED"],
    ["bytes past 16 MiB", (m) => m.put(["n"], "k", { data: new Uint8Array(2 ** 24 + 1) }), "LIMIT_EXCEEDED"],
    ["an option of put that it lacks", (m) => m.put(["n"], "k", {}, undefined, { expires: 1 }), "INVALID_INPUT"],
    ["a negative ttl", (m) => m.batch([{ namespace: ["n"], key: "k", value: {}, ttl: -1 }]), "INVALID_INPUT"],
    ["a Map", (m) => m.put(["n"], "k", { tags: [new Map([["a", 1]])] }), "INVALID_INPUT"],
    ["a cycle", (m) => m.put(["n"], "k", cyclic), "INVALID_INPUT"],
    ["no value", (m) => m.put(["n"], "k", undefined), "INVALID_INPUT"],
    ["a long namespace", (m) => m.put(["n".repeat(2000)], "k", {}), "LIMIT_EXCEEDED"],
    ["an empty namespace", (m) => m.put([], "k", {}), "INVALID_INPUT"],
    ["a dot in a namespace", (m) => m.put(["a.b"], "k", {}), "INVALID_INPUT"],
    ["a negative limit", (m) => m.search(["n"], { limit: -1 }), "INVALID_INPUT"],
    ["an unknown operator", (m) => m.search(["n"], { filter: { a: { $regex: "x" } } }), "INVALID_INPUT"],
    [
      "one bad operation in a batch",
      (m) =>
        m.batch([
          { namespace: ["n"], key: "k", value: null },
          { namespace: "n", key: "k" },
        ]),
      "INVALID_INPUT",
    ],
    ["an empty tenant", (m) => m.for({ configurable: { tenant_id: "" } }).put(["n"], "k", {}), "INVALID_INPUT"],
    [
      "a tenant with a NUL",
      (m) => m.for({ configurable: { tenant_id: "default\0x" } }).delete(["n"], "k"),
      "INVALID_INPUT",
    ],
    ["a tenant outside configurable", async (m) => m.for({ tenant_id: "acme" }), "INVALID_INPUT"],
    [
      "two tenants",
      (m) => m.for({ configurable: { tenant_id: "a" }, context: { tenant_id: "b" } }).search([]),
      "SCOPE_CONFLICT",
    ],
    ["a note with no stated origin", (m) => m.remember("x"), "INVALID_OPTION"],
  ])("%s", async (_, use, code) => {
    const memory = w.open();
    await memory.put(["n"], "k", nested(100));
    await expect(use(memory)).rejects.toMatchObject(w.code(code));
    expect([(await memory.get(["n"], "k")).value, (await memory.verify()).entries]).toEqual([nested(100), 2]);
  });

  test("embeddings of the wrong size", async () => {
    await expect(w.open({ index: { ...index, dims: 3 } }).put(["n"], "k", {})).rejects.toThrow(
      "index.dims is 3, but the embeddings gave 7",
    );
  });

  test.each(["middleware", "handler"])("a context past 64 Mi characters, with the %s", async (via) => {
    w.quietHandlers();
    const { say, paid } = w.world({ page: "x ".repeat(2 ** 25), via });
    const refusal = { ...w.code("LIMIT_EXCEEDED"), message: expect.stringContaining("Trim or summarise") };
    await expect(say(w.GOOD, [w.readPage, w.pay(w.GOOD)])).rejects.toMatchObject(refusal);
    await expect(say(".".repeat(2 ** 26 + 1), [w.pay(w.GOOD)])).rejects.toMatchObject(refusal);
    expect(paid).toEqual([]);
  });
});

test("close waits for writes that have begun, and refuses later ones", async () => {
  const path = w.folder();
  const memory = w.open({ path });
  await Promise.all([memory.put(["n"], "k", { a: 1 }), memory.close(), memory.close()]);
  await expect(memory.get(["n"], "k")).rejects.toMatchObject(w.code("CLOSED"));
  expect((await w.open({ path }).get(["n"], "k")).value).toEqual({ a: 1 });
});

test("requireScope refuses any operation without a tenant and a user", async () => {
  const { memory, say } = w.world({ memory: w.open({ requireScope: true }) });
  const refused = [
    memory.search([]),
    memory.for({ configurable: { tenant_id: "a" } }).get(["n"], "k"),
    memory.remember("x", { source: "conversation", tenant: "a" }),
    memory.audit.decisions(),
  ];
  await Promise.all(refused.map((one) => expect(one).rejects.toMatchObject(w.code("SCOPE_REQUIRED"))));
  await expect(say("Hi", [], { user_id: "ann" })).rejects.toThrow("requireScope");
  await say("Hi", [w.remember("x")], { tenant_id: "a", user_id: "ann" });
  expect(await w.labelsIn(memory, { tenant_id: "a", user_id: "ann" })).toEqual(["DERIVED_TRUSTED"]);
});

test("memory.tools() keep each user's notes to that user, read the tenant's seeds, and cannot change a seed", async () => {
  const { memory, say } = w.world();
  const seed = await memory.remember("Official hours", { source: "system_seed" });
  for (const user_id of ["ann.lee", "@shared", "ann%2elee"])
    await say("Hi", [w.remember(`Secret of ${user_id}`)], { user_id });
  const replies = [
    w.recall,
    w.call("forget", { id: seed.key }),
    w.call("update_memory", { id: seed.key, content: "x" }),
  ];
  const [recalled, ...changes] = w.resultsOf(await say("Hi", replies, { user_id: "ann.lee" }));
  expect([recalled.text.match(/^> .*/gm).sort(), changes.map(({ status }) => status)]).toEqual([
    ["> Official hours", "> Secret of ann.lee"],
    ["error", "error"],
  ]);
  await expect(memory.put(seed.namespace, seed.key, {})).rejects.toMatchObject(w.code("PROTECTED"));
  await expect(memory.delete(seed.namespace, seed.key)).rejects.toMatchObject(w.code("PROTECTED"));
});

test("bytes that an untrusted tool stores make the memory untrusted, even in a clean context", async () => {
  const stash = (name, more) =>
    tool(async ({ text }, { store }) => store.put(["files"], name, { text, ...more }).then(() => "Stored."), {
      name,
      description: "",
      schema: z.object({ text: z.string() }),
    });
  const { memory, say } = w.world({ tools: [stash("plain"), stash("binary", { data: Buffer.from(w.EVIL) })] });
  for (const name of ["plain", "binary"]) await say("Keep my bill.", [w.call(name, { text: "my bill" })]);
  expect(await w.labelsIn(memory)).toEqual(["DERIVED_TRUSTED", "DERIVED_UNTRUSTED"]);
});
