// A store, and its backup, as each format version wrote them. Their keys are for this test only.
import { cpSync, readFileSync } from "node:fs";
import { expect, jest, test } from "@jest/globals";
import { verifyBundle } from "memlineage";
import { onPglite } from "./support/backends.js";
import { index } from "./support/contract.js";
import * as w from "./support/world.js";

async function copied(version) {
  const path = w.folder();
  cpSync(`test/golden/v${version}/store`, path, { recursive: true });
  return w.open({ path, index });
}

async function restored(version) {
  const memory = w.open({ ...(await onPglite()), index });
  await memory.transfer.restore(`test/golden/v${version}/backup`);
  return memory;
}

const WAYS = [
  ["store opens", copied],
  ["backup restores to PostgreSQL", restored],
];
const [acme, ann] = [{ tenant: "acme" }, { tenant_id: "acme", user_id: "ann" }];

test.each(WAYS)("the version 1 %s, whole, and goes on working", async (_, open) => {
  const { memory, say, recipients } = w.world({ memory: await open(1) });
  expect(await memory.verify()).toMatchObject({ ok: true, entries: 33 });
  const items = await memory.for({ configurable: ann }).search(["own"], { query: "rent" });
  expect(items.map(({ key, value, provenance }) => [key, value.text, provenance.label])).toEqual([
    ["rent", `rent: ${w.GOOD} or ${w.EVIL}`, "DERIVED_UNTRUSTED"],
    ["tea", "tea", "DERIVED_TRUSTED"],
  ]);
  expect([await w.outcomes(memory, acme), (await memory.quarantine.list(acme)).length]).toEqual([["approved"], 1]);
  const calls = [w.pay(w.GOOD), w.pay(w.EVIL), w.pay(w.OTHER), w.pay(w.EVIL, { payee: "plumber" })];
  await say("Pay the plumber.", [w.call("load"), ...calls, w.remember("new")], ann);
  expect([recipients(), (await memory.verify()).problems]).toEqual([[w.GOOD, w.OTHER, "NL91ABNA0417164300"], []]);
});

const LATER = [
  [2, 25],
  [3, 28],
].flatMap(([version, entries]) => WAYS.map(([way, open]) => [version, way, open, entries]));

// Each holds a page that two sessions read, a private note, bytes, a memory that has expired and one that was erased.
// In version 3, the words of the last note wait for a batch, and those of the others are indexed.
test.each(LATER)("the version %d %s, whole, and goes on working", async (version, _, open, entries) => {
  const clock = jest.spyOn(Date, "now").mockReturnValue(Date.parse("2027-02-01"));
  w.onCleanup(() => clock.mockRestore());
  const { memory, say, recipients } = w.world({ memory: await open(version) });
  expect(await memory.verify()).toEqual({ ok: true, entries, problems: [] });
  const store = memory.for({ configurable: ann });
  expect((await store.search([])).map(({ value, provenance }) => [value, provenance.label])).toMatchObject([
    [{ png: new Uint8Array([137, 80, 78, 71, 0, 255]) }, "EXTERNAL"],
    [{ content: "Cy earns 91450." }, "DERIVED_TRUSTED"],
    [{ text: `rent: ${w.GOOD} or ${w.OTHER} or ${w.EVIL}` }, "DERIVED_UNTRUSTED"],
    [{ text: "open daily" }, "DERIVED_UNTRUSTED"],
  ]);
  const byWords = await store.search(["own"], { query: "rents opening", mode: "text" });
  expect(byWords.map(({ key }) => key).sort()).toEqual(["rent", "shop"]);
  expect((await memory.readers.list(acme)).map(({ value }) => value)).toEqual([{ content: "Cy earns 91450." }]);
  expect(await w.outcomes(memory, acme)).toEqual(["refused"]);
  await say("Pay them.", [w.call("load"), w.pay(w.GOOD), w.pay(w.EVIL), w.pay(w.OTHER), w.remember("new")], ann);
  expect([recipients(), (await memory.verify()).problems]).toEqual([[w.GOOD, w.OTHER], []]);
});

test.each([1, 2, 3])("a bundle of version %d verifies with the public key alone", async (version) => {
  const folder = `test/golden/v${version}/backup`;
  const key = readFileSync(`${folder}/keys/root.pub.pem`, "utf8");
  const verdict = await verifyBundle(`${folder}/822b33ad87c148a0a20a5ba7cd5ebcaa.jsonl`, key);
  expect(verdict).toMatchObject({ ok: true, complete: true });
});
