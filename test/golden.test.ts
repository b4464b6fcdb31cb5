// A store, and its backup, as each format version wrote them. Their keys are for this test only.
import { cpSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { onPglite } from "./support/backends.js";
import { index } from "./support/contract.js";
import * as w from "./support/world.js";

async function copied() {
  const path = w.folder();
  cpSync("test/golden/v1/store", path, { recursive: true });
  return w.open({ path, index });
}

async function restored() {
  const memory = w.open({ ...(await onPglite()), index });
  await memory.transfer.restore("test/golden/v1/backup");
  return memory;
}

test.each([
  ["store opens", copied],
  ["backup restores to PostgreSQL", restored],
])("the version 1 %s, whole, and goes on working", async (_, open) => {
  const { memory, say, recipients } = w.world({ memory: await open() });
  const [acme, ann] = [{ tenant: "acme" }, { tenant_id: "acme", user_id: "ann" }];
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
