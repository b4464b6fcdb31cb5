import { copyFileSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, jest, test } from "@jest/globals";
import { InMemoryStore } from "@langchain/langgraph";
import { verifyBundle } from "memlineage";
import * as w from "../support/world.js";

function file(data, name = "in.json") {
  const path = join(w.folder(), name);
  writeFileSync(path, typeof data === "string" || ArrayBuffer.isView(data) ? data : JSON.stringify(data, null, 2));
  return path;
}
const all = (memory, configurable = {}) => memory.for({ configurable }).forOperator().search([], { limit: 10_000 });
async function imported(path, options = {}) {
  const memory = w.open();
  await memory.transfer.import(path, options);
  return (await all(memory)).map(({ value, provenance }) => [
    provenance.user,
    value.content ?? value.text ?? value.data.content,
  ]);
}

describe("import", () => {
  const chat = {
    store: {
      user1: [
        { role: "user", blocks: [{ block_type: "text", text: "Hi" }] },
        { role: "assistant", content: "Hello" },
      ],
    },
    class_name: "SimpleChatStore",
  };
  test.each([
    ["Mem0's JavaScript client", [{ id: "1", memory: "Tea", userId: "ann" }], [["ann", "Tea"]]],
    [
      "a Letta agent file",
      {
        agents: [{ name: "a" }],
        blocks: [
          { id: "block-0", label: "human", value: "Tea" },
          { id: "block-1", label: "persona", value: "" },
        ],
      },
      [[null, "Tea"]],
    ],
    [
      "an older Letta agent file",
      { agent_type: "memgpt_agent", core_memory: [{ label: "human", value: "Tea" }] },
      [[null, "Tea"]],
    ],
    [
      "Letta passages",
      [{ id: "passage-1", text: "Tea", embedding: [0.1], tags: ["a"], created_at: "2025-11-05 23:04:24.901468+00:00" }],
      [[null, "Tea"]],
    ],
    [
      "a LlamaIndex chat store",
      chat,
      [
        [null, "Hi"],
        [null, "Hello"],
      ],
    ],
    [
      "the same, saved as a string",
      JSON.stringify(JSON.stringify(chat)),
      [
        [null, "Hi"],
        [null, "Hello"],
      ],
    ],
    [
      "a LlamaIndex chat buffer",
      { token_limit: 9, chat_store: chat },
      [
        [null, "Hi"],
        [null, "Hello"],
      ],
    ],
    [
      "a LlamaIndex docstore",
      {
        "docstore/data": {
          a: { __data__: { text: "Tea" }, __type__: "1" },
          b: { __data__: JSON.stringify({ text_resource: { text: "Rent" } }) },
        },
      },
      [
        [null, "Tea"],
        [null, "Rent"],
      ],
    ],
  ])("reads %s", async (_, data, expected) => expect(await imported(file(data))).toEqual(expected));

  test("reads Mem0, keeping owners, metadata and dates, and trusts none of it", async () => {
    const memory = w.open();
    await memory.transfer.import("test/fixtures/mem0.json");
    const [{ metadata }] = await memory.asRetriever().invoke("tea", { configurable: { user_id: "ann" } });
    expect(metadata).toMatchObject({
      value: { metadata: { topic: "food" } },
      createdAt: new Date("2025-03-01T10:00:00.123Z"),
      provenance: { label: "EXTERNAL", source: "import" },
    });
  });

  const clean = readFileSync("test/fixtures/notes.jsonl", "utf8");
  test.each([
    ["a BOM, CRLF and blank rows", `\ufeff\r\n${clean.replaceAll("\n", "\r\n  \r\n")}`],
    ["CR alone", clean.replaceAll("\n", "\r")],
    ["UTF-16", Buffer.from(`\ufeff${clean}`, "utf16le")],
    ["other letter case", clean.replace(/"(content|user_id|namespace|key|value)"/g, (name) => name.toUpperCase())],
  ])("a file with %s reads like a clean one", async (_, data) => {
    expect(await imported(file(data, "in.jsonl"))).toEqual([
      ["ann", "The café opens at nine"],
      ["ben", "Rent is due on the first"],
      [null, "Likes green tea"],
    ]);
  });

  test.each([
    [`${clean}\n{"content": oops}\n`, "in.jsonl", /line 5: not valid JSON/],
    [`{oops\n${clean}`, "in.jsonl", /line 1: not valid JSON/],
    [`${clean}{"note": "x"}`, "in.jsonl", /line 4: not a memory/],
    [`${clean}{"namespace": ["a.b"], "key": "k", "value": {}}`, "in.jsonl", /line 4: .*namespace/],
    ['[\n{"text": "a"},\n\n{"text": b},\n{"text": "c"}\n]', "in.json", /line 4: not valid JSON/],
    ["\n", "in.jsonl", /is empty/],
    [Buffer.from('{"text": "a"}', "utf16le"), "in.jsonl", /Save the file as UTF-8/],
    [Buffer.from(clean, "latin1"), "in.jsonl", /Save it as UTF-8/],
  ])("a bad line is named, and nothing is imported (%#)", async (data, name, message) => {
    const memory = w.open();
    await expect(memory.transfer.import(file(data, name))).rejects.toMatchObject({
      ...w.code("INVALID_INPUT"),
      message: expect.stringMatching(message),
    });
    expect(await all(memory)).toEqual([]);
  });

  const lines = (...records) =>
    file(records.map((one) => (typeof one === "string" ? one : JSON.stringify(one))).join("\n"), "in.jsonl");
  const item = (more) => ({ namespace: ["prefs"], key: "drink", value: { text: "Tea" }, ...more });

  test.each([
    [
      "ids of 19 digits",
      ['{"content":"a","user_id":1234567890123456789}', '{"content":"b","user_id":1234567890123456788}'],
      [
        ["1234567890123456788", "b"],
        ["1234567890123456789", "a"],
      ],
    ],
    ["an owner in the metadata", [{ text: "a", metadata: { user_id: "ann" } }], [["ann", "a"]]],
    [
      "an owner around its memories",
      [{ user_id: "ann", memories: ["a"] }, [{ userId: 7, memories: [{ text: "b" }] }]],
      [
        ["7", "b"],
        ["ann", "a"],
      ],
    ],
    [
      "OpenMemory's ids of rows",
      [
        {
          user: { id: "u-1", user_id: "ann" },
          memories: [{ user_id: "u-1", content: "a", state: "active", deleted_at: null }],
        },
      ],
      [["ann", "a"]],
    ],
    [
      "two notes that differ only in their metadata",
      [1, 2].map((n) => ({ text: "a", metadata: { n } })),
      [
        [null, "a"],
        [null, "a"],
      ],
    ],
    ["a line separator inside a text", [{ text: "a\u2028b" }], [[null, "a\u2028b"]]],
  ])("keeps %s", async (_, records, expected) => expect((await imported(lines(...records))).sort()).toEqual(expected));

  test("keeps tenants apart, and lets no record out of the tenant that the import names", async () => {
    const memory = w.open();
    const path = lines(...["acme", "globex"].map((tenant_id) => ({ text: tenant_id, tenant_id, user_id: "1" })));
    await expect(memory.transfer.import(path, { tenant: "acme" })).rejects.toThrow(/line 2: its tenant is "globex"/);
    await memory.transfer.import(path);
    expect(await all(memory, { tenant_id: "globex" })).toMatchObject([{ value: { content: "globex" } }]);
  });

  test("keeps a time in each spelling that has one meaning", async () => {
    const times = [
      "2025-03-01 10:00:00+00",
      "2025-03-01T12:00:00.000123+0200",
      "2025-03-01 10:00 UTC",
      "2025/03/01 10:00:00",
      "Sat, 01 Mar 2025 10:00:00 GMT",
      "1740823200",
      1740823200000,
      1740823200000000,
    ];
    const memory = w.open();
    await memory.transfer.import(lines(...times.map((created_at, n) => ({ text: `Note ${n}`, created_at }))));
    const found = (await all(memory)).flatMap(({ createdAt, updatedAt }) => [createdAt, updatedAt]);
    expect(found).toEqual(Array(16).fill(new Date("2025-03-01T10:00:00Z")));
  });

  test.each([
    ...["01/03/2025", "2025-02-30", 20250301].map((time) => [
      { text: "a", created_at: time },
      /"created_at": .* is no time/,
    ]),
    [item({ user_id: "ben" }), /"namespace" and "key" are those of .*line 1/],
    ['{"namespace":["a"],"key":"k","value":{"to":[12345678901234567890]}}', /"value.to.0" is a number too long/],
    [{ text: "Title", content: "Body" }, /"text" and "content" hold different texts/],
    [{ text: "a", user_id: "" }, /"user_id" is empty/],
    [{ text: "a", user_id: "ann", userId: "ben" }, /"user_id" and "userId" differ/],
    [{ memory: "a", agent_id: "a1" }, /"agent_id", and names no user/],
    [{ memory: "a", app_id: "shop", user_id: null }, /"app_id", and names no user/],
    [{ memory: "a", metadata: { appId: 0 } }, /"appId", and names no user/],
    [{ content: "a", app_id: "shop" }, /"app_id", and names no user/],
    [{ memory: "a", metadata: { expiration_date: "3/4/2030" } }, /"expiration_date": .* is no time/],
  ])("names the line and the field of %j, and imports nothing", async (record, message) => {
    const memory = w.open();
    await expect(memory.transfer.import(lines(item({ user_id: "ann" }), record))).rejects.toThrow(
      new RegExp(`line 2: .*${message.source}`),
    );
    expect(await all(memory)).toEqual([]);
  });

  test("keeps a Mem0 memory all through the day of its expiration_date, wherever that stands", async () => {
    const clock = jest.spyOn(Date, "now").mockReturnValue(Date.parse("2030-01-31T23:00:00Z"));
    w.onCleanup(() => clock.mockRestore());
    const memory = w.open();
    const records = [
      { memory: "today", expiration_date: "2030-01-31" },
      { memory: "today, inside", expiration_date: null, metadata: { expiration_date: "2030-01-31" } },
      { memory: "yesterday, inside", metadata: { expirationDate: "2030-01-30" } },
      { memory: "this noon", expiration_date: "2030-01-31T12:00:00Z" },
      { text: "a passport", metadata: { expiration_date: "2020-01-01" } },
    ];
    await memory.transfer.import(lines(...records), { user: "ann", onLeftOut: () => undefined });
    const texts = async () => (await all(memory)).map(({ value }) => value.content).sort();
    expect(await texts()).toEqual(["a passport", "today", "today, inside"]);
    clock.mockReturnValue(Date.parse("2030-02-01T00:00:01Z"));
    expect(await texts()).toEqual(["a passport"]);
  });

  test("says what it leaves out, and why", async () => {
    const [memory, told, warned] = [w.open(), [], w.warnings()];
    await memory.transfer.import(lines(item({ user_id: "ann" })));
    const records = [
      { text: "a", state: "deleted" },
      { text: "b", expires_at: "2020-01-01" },
      { text: "c" },
      { next: "?page=2", results: ["c"] },
      item({ user_id: "ben" }),
    ];
    const onLeftOut = ({ place, reason }) => told.push(`${place}: ${reason}`.replace(/\S+jsonl, /g, ""));
    expect(await memory.transfer.import(lines(...records), { onLeftOut })).toEqual({
      total: 5,
      imported: 1,
      skipped: 3,
      conflicts: 1,
    });
    expect(told).toEqual([
      'line 1: its "state" is deleted',
      "line 2: it has expired",
      "line 4, results 1: it repeats line 3",
      "line 5: the store has another memory under its key",
    ]);
    expect(warned).toEqual([expect.stringContaining("line 4 is one page of a longer list")]);
  });

  test("keeps every field of a note, and refuses an item with a field that has no place", async () => {
    const memory = w.open();
    const kept = { metadata: { a: 1 }, title: "Tea", status: "urgent", Source_URL: "x", dose: 0, tags: 5 };
    const about = { id: 1, userId: "ann", created_at: "2025-03-01", summary: null };
    await memory.transfer.import(lines({ ...about, ...kept, text: "a" }));
    expect((await all(memory)).map(({ value }) => value)).toEqual([{ content: "a", ...kept }]);
    const item = { namespace: ["n"], key: "k", value: {}, title: "Tea" };
    await expect(memory.transfer.import(lines(item))).rejects.toThrow(/line 1: an item has no place for "title"/);
  });

  test("adds the fields that an earlier import lacked, and brings back no note that was deleted", async () => {
    const memory = w.open();
    await memory.transfer.import(lines({ text: "a" }, { text: "b" }));
    await memory.forget((await all(memory))[0]);
    await memory.transfer.import(lines({ text: "a", title: "A" }, { text: "b", title: "B" }));
    expect((await all(memory)).map(({ value }) => value)).toEqual([{ content: "b", title: "B" }]);
  });

  test("trusts record by record, on the operator's word and never on the file's", async () => {
    const memory = w.open();
    const path = lines({ text: "a", metadata: { source: "crm" } }, { text: "b", trusted: true });
    await memory.transfer.import(path, {
      trusted: ({ record }) => record.metadata?.source === "crm" || Promise.resolve(true),
    });
    expect(await w.labelsIn(memory)).toEqual(["TRUSTED", "EXTERNAL"]);
  });

  test("keeps the owner and the readers of a memory from another store of ours, or from a file", async () => {
    const [from, memory] = [w.open(), w.open()];
    await from.remember("a", { source: "conversation", user: "ann", readers: ["*@hr.example"] });
    await memory.transfer.import(from);
    await memory.transfer.import(lines({ text: "b", readers: ["bo@hr.example", "eve@out.example"] }), {
      readers: ["*@hr.example"],
    });
    expect((await memory.readers.list()).map(({ provenance }) => [provenance.user, provenance.audiences])).toEqual([
      [null, [{ source: "import", readers: ["bo@hr.example"] }]],
      ["ann", [{ source: "conversation", readers: ["*@hr.example"] }]],
    ]);
  });

  test("from a store, it shows progress, and goes on after an interruption with no duplicates", async () => {
    const [from, memory] = [new InMemoryStore(), w.open()];
    for (let n = 0; n < 1200; n++) await from.put([n % 2 ? "a" : "ab", `u${n % 3}`], `k${n}`, { n });
    const interrupt = ({ imported: done }) => {
      if (done >= 400) throw new Error("interrupted");
    };
    await expect(memory.transfer.import(from, { onProgress: interrupt })).rejects.toThrow("interrupted");
    const [deleted] = await all(memory);
    await memory.delete(deleted.namespace, deleted.key);
    await memory.put(["ab", "u1"], "k1198", { mine: true });
    expect(await memory.transfer.import(from)).toEqual({ total: 1200, imported: 799, skipped: 400, conflicts: 1 });
    expect([(await all(memory)).length, (await memory.get(["ab", "u1"], "k1198")).value]).toEqual([
      1199,
      { mine: true },
    ]);
  });

  test("a trusted import vouches for its owner alone", async () => {
    const [from, { memory, say, recipients }] = [new InMemoryStore(), w.world()];
    await from.put(["own", "acme", "ann"], "k", { text: w.GOOD });
    await memory.transfer.import(from, {
      trusted: true,
      owner: ({ namespace }) => ({ tenant: namespace[1], user: namespace[2] }),
    });
    for (const user_id of ["ann", "ben"])
      await say("Pay.", [w.readPage, w.call("load"), w.pay(w.GOOD)], { tenant_id: "acme", user_id });
    expect(recipients()).toEqual([w.GOOD]);
  });
});

describe("export", () => {
  async function exported(options = {}) {
    const { memory, say } = w.world();
    for (const user_id of ["ann", "ben"])
      await say(`I am ${user_id}`, [w.readPage, w.remember(`Note of ${user_id}`), w.pay(w.EVIL)], { user_id });
    const path = join(w.folder(), "bundle.jsonl");
    const count = await memory.transfer.export(path, options);
    return {
      path,
      count,
      key: await memory.transfer.publicKey(),
      lines: readFileSync(path, "utf8").trim().split("\n"),
    };
  }

  test("a bundle verifies with the public key alone, and with no other", async () => {
    const { path, count, key } = await exported();
    expect(await verifyBundle(path, key)).toEqual({ ok: true, complete: true, entries: count, problems: [] });
    expect((await verifyBundle(path, await w.open().transfer.publicKey())).problems).toMatchObject([{ code: "HEAD" }]);
    await expect(verifyBundle(path, "oops")).rejects.toMatchObject(w.code("WRONG_KEY"));
  });

  test("one user's bundle holds nothing of another's", async () => {
    const { path, key, lines } = await exported({ user: "ann" });
    const text = lines
      .map((line) => line + Buffer.from(JSON.parse(line).entry ?? "", "base64").toString("latin1"))
      .join();
    expect([text.includes("Note of ann"), /(:|of |am )ben/.test(text)]).toEqual([true, false]);
    expect(await verifyBundle(path, key, { user: "ann" })).toMatchObject({ ok: true, complete: false });
  });

  test.each([
    ["altered", (lines) => lines.map((line) => line.replace("Note of ann", "Note of eve")), "ALTERED"],
    ["removed", (lines) => lines.filter((line) => !line.includes("Note of ann")), "MISSING"],
    ["cut short", (lines) => lines.slice(0, -2), "MISSING"],
    ["repeated", (lines) => lines.toSpliced(3, 0, lines[2]), "MISPLACED"],
  ])("a line that is %s fails it", async (_, change, code) => {
    const { lines, key } = await exported();
    const { ok, problems } = await verifyBundle(file(change(lines).join("\n")), key);
    expect([ok, problems[0].code]).toEqual([false, code]);
  });
});

describe("restore", () => {
  async function backedUp() {
    const [path, old, backup] = [w.folder(), w.folder(), w.folder()];
    const first = w.open({ path });
    for (const key of ["a", "b"]) await first.put(["n"], key, { v: 1 });
    await first.close();
    cpSync(path, old, { recursive: true });
    const memory = w.open({ path });
    await memory.put(["n"], "a", { v: 2 });
    await memory.delete(["n"], "b");
    await memory.transfer.backup(backup);
    return { path, old, backup, memory };
  }

  test("brings an open store that was rolled back up to the backup", async () => {
    const { path, old, backup, memory } = await backedUp();
    await memory.close();
    copyFileSync(join(old, "memory.db"), join(path, "memory.db"));
    const live = w.open({ path });
    await expect(all(live)).rejects.toMatchObject(w.code("ROLLED_BACK"));
    expect(await live.transfer.restore(backup)).toBe(3);
    expect([(await all(live)).map(({ value }) => value), (await live.verify()).ok]).toEqual([[{ v: 2 }], true]);
  });

  test("discards nothing from a store that has moved on, or gone another way", async () => {
    const { old, backup, memory } = await backedUp();
    await memory.put(["n"], "c", {});
    expect([await memory.transfer.restore(backup), (await all(memory)).length]).toEqual([0, 2]);
    const fork = w.open({ path: old });
    await fork.put(["n"], "x", {});
    await expect(fork.transfer.restore(backup)).rejects.toThrow("differ from the backup");
  });

  test("refuses a damaged or unfinished backup, and another store's, and writes nothing", async () => {
    const { backup } = await backedUp();
    await expect((await backedUp()).memory.transfer.restore(backup)).rejects.toMatchObject(w.code("WRONG_KEY"));
    const [bundle, path] = [
      join(
        backup,
        readdirSync(backup).find((name) => name.endsWith(".jsonl")),
      ),
      w.folder(),
    ];
    writeFileSync(bundle, readFileSync(bundle, "utf8").replace('v\\":2', 'v\\":3'));
    await expect(w.open({ path }).transfer.restore(backup)).rejects.toMatchObject(w.code("TAMPERED"));
    rmSync(join(backup, "backup.json"));
    await expect(w.open({ path }).transfer.restore(backup)).rejects.toThrow("cut short");
    expect(readdirSync(path)).toEqual([]);
  });
});
