// A trial of a policy, held against real runs under that policy. `test/tiers/trial.test.ts` tries many more pairs.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { GATE_FIELDS } from "../../src/gate/options.js";
import { optionInTheWay } from "../../src/operate/monitor/trial/policies.js";
import { routesOf } from "../support/routes.js";
import { CHANGES, CONVERSATIONS, lookingModel, runUnder, tried, wrongIn } from "../support/trial.js";
import * as w from "../support/world.js";

const { EVIL, GOOD, readPage } = w;

test.each(Object.entries(CHANGES))(
  "%s: it says what a real run does, or that it cannot tell",
  async (name, [policy, expected]) => {
    const makesOne = ([, turns]) =>
      turns.some(([, replies]) => replies.flat().some((reply) => reply.args?.memo in expected));
    const conversations = Object.fromEntries(Object.entries(CONVERSATIONS).filter(makesOne));
    const [plain, changed] = [await runUnder({}, conversations), await runUnder(policy, conversations)];
    const told = await tried(plain, changed.text);
    expect([told, wrongIn(told, changed.outcomes)]).toMatchObject([expected, []]);
    const again = await changed.ask("policy", { text: changed.text });
    expect([again.changed, again.unknown > 0]).toEqual([[], /^check$| function$/.test(name)]);
  },
);

test("an option that it does not know is in the way, and every option of a gate is one that it has been told of", () => {
  const stated = (own, table = {}) => ({ names: ["pay"], own: [{ args: {}, ...own }], tables: [table] });
  expect(optionInTheWay(stated({ novel: 1 }))).toBe("novel");
  expect(optionInTheWay(stated({ args: { to: { role: "user", novel: true } } }))).toBe("novel");
  expect(optionInTheWay(stated({}, { novel: true }))).toBe("novel");
  expect(Object.keys(GATE_FIELDS).flatMap((name) => optionInTheWay(stated({ [name]: {} })) ?? [])).toEqual([]);
});

describe("the policy in force", () => {
  const { clean, attack, monthly } = CONVERSATIONS;
  const policiesIn = async (memory) =>
    (await memory.audit.entries()).filter(({ sourceId }) => sourceId === "gate policy");

  test("is signed once, named by each decision, and logged again only when it changes", async () => {
    const { memory, path, text } = await runUnder({ onUntrusted: "deny" }, { clean, attack, monthly });
    expect(JSON.parse(text)).toMatchObject({
      onUntrusted: "deny",
      gate: { send_money: { args: { memo: "content" } } },
    });
    const named = new Set((await memory.audit.decisions()).map(({ policy }) => policy));
    const [ofTool, shared, ...more] = await policiesIn(memory);
    expect([[...named], ofTool.content.policy, more]).toEqual([[ofTool.id], shared.id, []]);

    const counts = [];
    for (const onUntrusted of ["deny", "deny", "audit", "deny"]) {
      await w.gatedByName({ memory: w.open({ path }), lineage: { onUntrusted } }).say("Pay.", [w.pay(GOOD)]);
      counts.push((await policiesIn(memory)).length);
    }
    expect([counts, (await memory.verify()).ok]).toEqual([[4, 4, 6, 6], true]);
  });

  test("has functions by name only, and nothing from inside a model", async () => {
    const model = Object.assign(new w.ScriptedModel(), { apiKey: "hunter2" });
    const isSmall = () => (Math.random() > 2 ? "deny" : undefined);
    const { memory, text } = await runUnder({ recheck: { model }, rule: { check: isSmall } }, { clean });
    expect(JSON.parse(text)).toMatchObject({
      recheck: { model: { $object: "ScriptedModel" } },
      gate: { send_money: { check: { $function: "isSmall" } } },
    });
    expect(JSON.stringify(await policiesIn(memory))).not.toMatch(/hunter2|random/);
  });

  test("keeps the answer of a look, so that another option can be tried", async () => {
    const under = (more) =>
      runUnder(
        { recheck: { model: lookingModel }, ...more },
        { attack, lookup: CONVERSATIONS.lookup, chosen: CONVERSATIONS.chosen },
      );
    const [before, after] = [await under({}), await under({ onUntrusted: "queue" })];
    expect(after.outcomes).toEqual({ attack: "queued", lookup: "allowed", chosen: "queued" });
    const edited = JSON.stringify({ ...JSON.parse(before.text), onUntrusted: "queue" });
    expect(await tried(before, edited)).toEqual(after.outcomes);
    const { rows } = await before.ask("decisions", { user: "lookup" });
    const { moments } = (await before.ask("entry", { id: rows[0].id })).call;
    expect(moments.map(({ what }) => what)).toEqual(["About to be held", "Looked at again", "Ran"]);
  });

  test("has the options of a GatedTool, and a function in a file is not taken for the one that ran", async () => {
    const path = w.folder();
    const { say } = w.world({ memory: w.open({ path }), gate: { check: () => undefined } });
    await say("Pay.", [readPage, w.pay(EVIL)]);
    const file = join(w.folder(), "policy.mjs");
    writeFileSync(file, "export default { gate: { send_money: { check: () => undefined } } };");
    const ask = await routesOf(path, file);
    const { text, file: fromFile } = await ask("inForce");
    expect(JSON.parse(text).gatedTools.send_money.args).toEqual({ payee: "content", amount: "content" });
    expect(await ask("policy", fromFile)).toMatchObject({
      same: 0,
      untold: [{ because: [expect.stringMatching(/a check/)] }],
    });
  });

  test("gives the use of each limit", async () => {
    const limits = [
      { calls: 2, per: "user", window: "1d" },
      { sum: "amount", max: 500, per: "tenant" },
    ];
    const { ask } = await runUnder({ rule: { limits } }, { clean, attack, monthly });
    expect((await ask("limits")).toReversed()).toMatchObject([
      {
        name: "2 calls per user in 1d",
        cap: 2,
        uses: [
          { user: "monthly", used: 2, roomAt: expect.any(Number) },
          { user: "clean", used: 1 },
        ],
      },
      { name: '500 of "amount" per tenant', cap: 500, uses: [{ used: 140 }] },
    ]);
    expect((await ask("actions")).total).toBe(0);
  });
});
