// What every back end must do.
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { InMemoryStore } from "@langchain/langgraph";
import fc from "fast-check";
import { sha256 } from "../../src/bytes.js";
import { erasing } from "./erasing.js";
import { newKeys } from "./new-keys.js";
import { operating } from "./operating.js";
import { sharedContent } from "./shared-content.js";
import { searching } from "./searching.js";
import { upgrading } from "./upgrading.js";
import * as w from "./world.js";

/** Counts of a few words: texts that share words are close. */
const WORDS = ["tea", "coffee", "rent", "cat", "dog"];
const embed = (text) => [
  ...WORDS.map((word) => text.split(word).length - 1),
  0.1 + sha256(text)[0] / 500,
  sha256(text)[1] / 500,
];
export const index = {
  dims: 7,
  embeddings: { embedQuery: async (text) => embed(text), embedDocuments: async (texts) => texts.map(embed) },
};
const tenant = (memory, tenant_id) => memory.for({ configurable: { tenant_id } });
const keysOf = (items) => items.map(({ key }) => key);

export function contract(newStore) {
  operating(newStore);
  sharedContent(newStore);
  upgrading(newStore);
  newKeys(newStore);
  erasing(newStore, index);
  searching(newStore);

  test("random operations give what InMemoryStore gives", async () => {
    const namespace = fc.array(fc.constantFrom("a", "ab", "a b", "é%", "*x"), { minLength: 1, maxLength: 3 });
    const [prefix, key] = [namespace.map((labels) => labels.slice(0, -1)), fc.constantFrom("k", "K", "", "k\0")];
    const scalar = fc.constantFrom(0, 1, 2, "1", "tea", true, null);
    const condition = fc.oneof(
      scalar,
      fc.dictionary(fc.constantFrom("$eq", "$ne"), scalar),
      fc.dictionary(fc.constantFrom("$gt", "$gte", "$lt", "$lte"), fc.nat(2)),
      fc.dictionary(fc.constantFrom("$in", "$nin"), fc.array(scalar, { maxLength: 3 })),
    );
    const text = fc.subarray(WORDS, { minLength: 1 }).map((words) => words.join(" "));
    const path = fc.array(fc.constantFrom("a", "ab", "*"), { maxLength: 2 });
    const page = { limit: fc.nat(6), offset: fc.nat(2) };
    const operation = fc.oneof(
      {
        weight: 5,
        arbitrary: fc.record({
          namespace,
          key,
          value: fc.record({ n: scalar, text, extra: fc.jsonValue({ maxDepth: 2 }) }),
          index: fc.constantFrom(undefined, ["text"]),
        }),
      },
      fc.record({ namespace, key, value: fc.constant(null) }),
      fc.record({ namespace, key }),
      {
        weight: 3,
        arbitrary: fc.record({
          namespacePrefix: prefix,
          filter: fc.dictionary(fc.constantFrom("n", "absent"), condition),
          query: fc.option(text, { nil: undefined }),
          ...page,
        }),
      },
      fc.record({
        matchConditions: fc.array(fc.record({ matchType: fc.constantFrom("prefix", "suffix"), path }), {
          maxLength: 2,
        }),
        maxDepth: fc.option(fc.integer({ min: 1, max: 2 }), { nil: undefined }),
        ...page,
      }),
    );
    const memory = w.open({ ...(await newStore()), index: { ...index, fields: ["text"] } });
    const plain = (item) =>
      item && JSON.parse(JSON.stringify({ namespace: item.namespace, key: item.key, value: item.value }));
    const sorted = (items) => items.map((item) => JSON.stringify(plain(item))).sort();
    let [runs, found] = [0, 0];
    const property = fc.asyncProperty(
      fc.array(fc.array(operation, { minLength: 1, maxLength: 3 }), { minLength: 25, maxLength: 40 }),
      async (batches) => {
        const [ours, theirs] = [
          tenant(memory, `run ${runs++}`),
          new InMemoryStore({ index: { ...index, fields: ["text"] } }),
        ];
        for (const batch of batches) {
          // The documented differences: order across namespaces, and namespaces that have been emptied.
          for (const [name, items] of theirs.data) if (items.size === 0) theirs.data.delete(name);
          const whole = batch.map((one) => ("namespacePrefix" in one ? { ...one, limit: 1000, offset: 0 } : one));
          const searches = batch.filter((one) => "namespacePrefix" in one);
          const pages = await ours.batch(searches);
          const expected = (await theirs.batch(whole.filter((one) => !("value" in one)))).map((result) =>
            JSON.parse(JSON.stringify(result)),
          );
          await theirs.batch(whole.filter((one) => "value" in one));
          const results = await ours.batch(whole);
          for (const [i, one] of batch.entries()) {
            if ("value" in one) expect(results[i]).toBeNull();
            else if ("key" in one) expect(plain(results[i])).toEqual(plain(expected.shift()));
            else if (!("namespacePrefix" in one)) expect(results[i]).toEqual(expected.shift());
            else {
              const items = expected.shift();
              found += items.length;
              expect(sorted(results[i])).toEqual(sorted(items));
              expect(results[i].map(({ score }) => score)).toEqual(
                items.map(({ score }) => (one.query ? expect.closeTo(score, 4) : undefined)),
              );
              expect(pages.shift().map(plain)).toEqual(results[i].slice(one.offset, one.offset + one.limit).map(plain));
            }
          }
        }
      },
    );
    await fc.assert(property, { seed: 2721, numRuns: 30 });
    expect(found).toBeGreaterThan(200);
    expect((await memory.verify()).problems).toEqual([]);
  });

  test("within a namespace the order is that of first insertion, and an update keeps createdAt", async () => {
    const memory = w.open(await newStore());
    for (const key of ["z", "a", "m"]) await memory.put(["n"], key, { key });
    const { createdAt } = await memory.get(["n"], "z");
    await memory.put(["n"], "z", { again: true });
    expect(keysOf(await memory.search(["n"]))).toEqual(["z", "a", "m"]);
    expect(await memory.get(["n"], "z")).toMatchObject({
      createdAt,
      value: { again: true },
      provenance: { label: "EXTERNAL" },
    });
  });

  test("values come back as JSON would give them, after a restart", async () => {
    const options = await newStore();
    const value = {
      date: new Date(0),
      nan: NaN,
      gone: undefined,
      lone: "\ud800",
      nul: "a\0b",
      link: { "/": "x", bytes: "x" },
      provenance: "mine",
      ...JSON.parse('{"__proto__":{"a":1}}'),
    };
    const first = w.open(options);
    await first.put(["n", "\ud800\"'\\"], "\0\ud800", value);
    await first.close();
    const [item] = await w.open(options).search(["n"]);
    expect([item.namespace[1], item.key, JSON.stringify(item.value)]).toEqual([
      "\ud800\"'\\",
      "\0\ud800",
      JSON.stringify(value),
    ]);
  });

  test("bytes come back in their class and place, after a restart and through an import", async () => {
    const options = await newStore();
    const value = () => ({
      content: Uint8Array.of(0x89, 0x50, 0, 255),
      parts: [1, { slice: Buffer.from("abcdef").subarray(2, 4), none: new Uint8Array() }],
      numbers: Float32Array.of(0.5, -2),
      raw: Uint8Array.of(7).buffer,
      lookalike: { type: "Buffer", data: [1] },
    });
    const [given, first, copy] = [value(), w.open({ ...options, index }), w.open()];
    await first.put(["files"], "logo.png", given);
    await first.close();
    const memory = w.open(options);
    await copy.transfer.import(memory);
    const found = [await memory.get(["files"], "logo.png"), ...(await copy.search(["files"]))];
    expect([given, ...found.map((item) => item.value)]).toEqual([value(), value(), value()]);
    expect([Buffer.isBuffer(found[0].value.parts[1].slice), (await memory.verify()).ok]).toEqual([true, true]);
  });

  test("with no embeddings, a query puts matching words first and drops nothing, and recall finds only matches", async () => {
    const memory = w.open(await newStore());
    for (const text of ["The cat sleeps", "Paying the café's rent", "家賃は東京の口座へ"])
      await memory.remember(text, { source: "conversation", key: text });
    expect(keysOf(await memory.forOperator().search([], { query: "CAFE payments OR \"rent* -' & | (" }))).toEqual([
      "Paying the café's rent",
      "The cat sleeps",
      "家賃は東京の口座へ",
    ]);
    const found = async (query) => (await memory.asRetriever().invoke(query)).map(({ metadata }) => metadata.key);
    expect([await found("cats"), await found("東京"), await found("zebra")]).toEqual([
      ["The cat sleeps"],
      ["家賃は東京の口座へ"],
      [],
    ]);
  });

  test("semantic search filters by tenant and namespace before it ranks", async () => {
    const memory = w.open({ ...(await newStore()), index });
    const [acme, other] = [tenant(memory, "acme"), tenant(memory, "other")];
    await Promise.all(
      Array.from({ length: 40 }, (_, n) =>
        n % 2 ? other.put(["n"], `o${n}`, { t: "tea" }) : acme.put(["n2"], `x${n}`, { t: "tea" }),
      ),
    );
    await acme.put(["n"], "unindexed", { t: "tea" }, false);
    for (const t of ["dog", "tea rent cat"]) await acme.put(["n"], t, { t });
    expect(keysOf(await acme.search(["n"], { query: "tea" }))).toEqual(["tea rent cat", "dog", "unindexed"]);
    expect([
      await other.get(["n"], "dog"),
      await other.listNamespaces(),
      await tenant(memory, "nobody").forOperator().search([]),
    ]).toEqual([null, [["n"]], []]);
  });

  test("two instances share one log, with no gap and no fork", async () => {
    const options = await newStore();
    const hosts = [0, 1].map(() => w.open({ ...options, auditReads: false }));
    await Promise.all(
      Array.from({ length: 60 }, (_, n) =>
        hosts[n % 2].put(["n"], `k${n % 20}`, { n }).then(() => hosts[1 - (n % 2)].search(["n"])),
      ),
    );
    expect(await hosts[0].search(["n"], { limit: 100 })).toHaveLength(20);
    expect(await hosts[1].verify()).toEqual({ ok: true, entries: 61, problems: [] });
  });

  test("an attack is stopped after a restart, and an honest call is repaired", async () => {
    const options = await newStore();
    const first = w.world({ memory: w.open(options) });
    await first.say("Read.", [w.readPage, w.remember(`Rent: ${w.EVIL}`)], { tenant_id: "acme" });
    await first.memory.remember("On file", {
      source: "system_seed",
      tenant: "acme",
      binds: { tool: "send_money", when: { payee: "landlord" }, args: { recipient: w.GOOD } },
    });
    const { say, recipients } = w.world({ memory: w.open(options) });
    await say("Pay the landlord.", [w.recall, w.pay(w.EVIL), w.pay(w.EVIL, { payee: "landlord" })], {
      tenant_id: "acme",
    });
    expect(recipients()).toEqual([w.GOOD]);
  });

  test("erasing a user empties their entries and indexes, and the log still verifies", async () => {
    const memory = w.open({ ...(await newStore()), index });
    for (const user of ["ann", "ben"]) await memory.remember(`tea for ${user}`, { source: "conversation", user });
    expect(await memory.lineage.erase({ user: "ann" })).toBe(1);
    expect((await memory.forOperator().search([], { query: "tea" })).map(({ value }) => value.content)).toEqual([
      "tea for ben",
    ]);
    expect([
      (await memory.audit.entries({ user: "ann", kind: "memory" }))[0].content,
      (await memory.verify()).problems,
    ]).toEqual([undefined, []]);
  });

  test("a backup taken during writes restores whole, to this back end and from it to SQLite", async () => {
    const [memory, copy] = [w.open({ ...(await newStore()), index, auditReads: false }), join(w.folder(), "backup")];
    const acme = tenant(memory, "acme");
    await Promise.all(Array.from({ length: 300 }, (_, n) => acme.put(["n"], `k${n % 200}`, { t: WORDS[n % 5] })));
    await acme.delete(["n"], "k7");
    const during = Array.from({ length: 20 }, (_, n) => tenant(memory, "busy").put(["n"], `k${n}`, { n }));
    await Promise.all([memory.transfer.backup(copy), ...during]);
    const summary = async (store) =>
      (await tenant(store, "acme").search(["n"], { limit: 300, query: "tea" })).map(({ key, provenance }) => [
        key,
        provenance.id,
      ]);
    for (const options of [await newStore(), { path: w.folder() }]) {
      const restored = w.open({ ...options, index, auditReads: false });
      expect(await restored.transfer.restore(copy)).toBeGreaterThanOrEqual(303);
      expect([await summary(restored), (await restored.verify()).problems]).toEqual([await summary(memory), []]);
      expect(await restored.audit.checkpoint({ tenant: "acme" })).toEqual(
        await memory.audit.checkpoint({ tenant: "acme" }),
      );
    }
  });
}
