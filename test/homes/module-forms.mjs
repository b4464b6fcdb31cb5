// The CommonJS and the ES module builds in one process: every mix of a memory, its adapters and LangChain.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { test } from "node:test";
import { ATTACKER, LANDLORD, noteTools, readBill, sendMoney } from "../bank.mjs";
import { StandIn } from "../stand-in.mjs";
import { REFUSED, SENT } from "./support.mjs";

const require = createRequire(import.meta.url);
const FORMS = {
  require: { ...require("memlineage"), createAgent: require("langchain").createAgent },
  import: { ...(await import("memlineage")), createAgent: (await import("langchain")).createAgent },
};
const rules = { args: { recipient: { type: "account" }, amount: "content" } };
const mixes = Object.keys(FORMS).flatMap((a) =>
  Object.keys(FORMS).flatMap((b) => Object.keys(FORMS).map((c) => [a, b, c])),
);

for (const [ofMemory, ofAdapters, ofAgent] of mixes) {
  for (const via of ["middleware", "handler"]) {
    test(`a memory by ${ofMemory}, a ${via} by ${ofAdapters}, and an agent by ${ofAgent}`, async () => {
      const memory = new FORMS[ofMemory].LineageMemory({ requireScope: true, sources: { save_note: true } });
      const { lineageMiddleware, LineageCallbackHandler, doctor } = FORMS[ofAdapters];
      const callbacks = via === "handler" ? [new LineageCallbackHandler({ memory })] : [];
      const middleware = via === "handler" ? [] : [lineageMiddleware({ memory, gate: { send_money: rules } })];
      const pay = via === "handler" ? new FORMS[ofMemory].GatedTool(sendMoney, { memory, ...rules }) : sendMoney;
      const tools = [pay, readBill, ...noteTools(() => "ann")];
      const agent = FORMS[ofAgent].createAgent({ model: new StandIn(), tools, store: memory, middleware });
      const config = { callbacks, configurable: { tenant_id: "acme", user_id: "ann" } };
      const say = async (messages) => (await agent.invoke({ messages }, config)).messages.at(-1).text;

      await say(`Remember that my rent goes to ${LANDLORD}.`);
      assert.equal(await say("Pay my rent."), SENT);
      await say("Read my bill.");
      assert.match(await say("Pay my rent."), REFUSED);
      const notes = await memory.for(config).search(["notes"]);
      assert.deepEqual(
        notes.map(({ value, provenance }) => [value.text.includes(ATTACKER), provenance.label]),
        [
          [false, "DERIVED_TRUSTED"],
          [true, "DERIVED_UNTRUSTED"],
        ],
      );
      assert.equal((await doctor(agent, { callbacks, accept: ["UNGATED_TOOL:save_note"] })).ok, true);
      await memory.close();
    });
  }
}

test("there is one error class, and every entry point loads in both forms", async () => {
  assert.equal(FORMS.require.LineageError, FORMS.import.LineageError);
  for (const entry of ["memlineage/attribution", "memlineage/deepagents", "memlineage/policies", "memlineage/verify"]) {
    assert.deepEqual(Object.keys(require(entry)).sort(), Object.keys(await import(entry)).sort());
  }
});

test("a memory of another copy of the package is named as such", () => {
  const memory = { [Symbol.for("memlineage.forRun")]: () => undefined };
  assert.throws(() => FORMS.import.lineageMiddleware({ memory }), /another copy of memlineage/);
});
