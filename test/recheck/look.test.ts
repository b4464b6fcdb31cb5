import { describe, expect, test } from "@jest/globals";
import { Command } from "@langchain/langgraph";
import { tool } from "langchain";
import { z } from "zod";
import { LineageCallbackHandler, lineageMiddleware } from "memlineage";
import { ORDER, plain, rechecked, send } from "../support/recheck.js";
import {
  call,
  code,
  EVIL,
  GOOD,
  inOrder,
  open,
  OTHER,
  quietHandlers,
  readPage,
  ScriptedModel,
  source,
  warnings,
} from "../support/world.js";

describe("a second look", () => {
  test("vouches for a sum that was worked out, and the decision records it", async () => {
    const { say, amounts, decisions, looks } = rechecked();
    const { messages } = await say(ORDER, [readPage, send(55)], [send(55)]);
    expect(amounts()).toEqual([55]);
    expect(await decisions()).toMatchObject([
      { outcome: "allowed", clean: false, looked: { outcome: "matched", tokens: 100 } },
    ]);
    expect(looks.map(plain)).toEqual([
      [
        ["system", "You are a bank's assistant."],
        ["human", ORDER],
        ["ai", "", ["read_page", {}]],
        ["tool", "[left out]"],
      ],
    ]);
    expect(messages.map(({ type }) => type)).toEqual(["human", "ai", "tool", "ai", "tool", "ai"]);
  });

  test.each([
    ["is off unless set", { lineage: { recheck: undefined } }],
    ["is off for a tool that says so", { rule: { recheck: false } }],
  ])("%s", async (_, options) => {
    const { say, paid, looks } = rechecked(options);
    await say(ORDER, [readPage, send(55)], [send(55)]);
    expect([paid, looks]).toEqual([[], []]);
  });

  test("can be set for one tool alone, with a model of its own", async () => {
    const model = new ScriptedModel(inOrder(send(55)));
    const { say, amounts, looks } = rechecked({ lineage: { recheck: undefined }, rule: { recheck: { model } } });
    await say(ORDER, [readPage, send(55)]);
    expect([amounts(), looks]).toEqual([[55], []]);
  });

  test("makes no model call when nothing is held", async () => {
    const { say, amounts, looks } = rechecked();
    await say(`Read the page and pay ${GOOD} 55 EUR.`, [readPage, send(55)]);
    expect([amounts(), looks]).toEqual([[55], []]);
  });

  test.each([
    ["another sum", send(56), send(55)],
    ["another account", send(55, EVIL), send(55)],
    ["no call", send(55), "I cannot tell."],
    ["a call that does not fit the schema", send(55), call("send_money", { amount: 55 })],
  ])("holds the call when the look makes %s, and never swaps that in", async (_, held, looked) => {
    const { say, paid, decisions } = rechecked();
    await say(ORDER, [readPage, held], [looked]);
    expect(paid).toEqual([]);
    expect(await decisions()).toMatchObject([{ outcome: "refused", looked: { outcome: "differed" } }]);
  });

  test("matches another spelling, ignores free text, and runs the first model's call", async () => {
    const { say, paid } = rechecked();
    const spaced = GOOD.replace(/(.{4})/g, "$1 ");
    await say(ORDER, [readPage, send(55, GOOD, { memo: "a" })], [send(55, spaced, { memo: "b" })]);
    expect(paid).toEqual([{ recipient: GOOD, amount: 55, memo: "a" }]);
  });

  test("does not vouch for a sum that the look sends to another allowed payee", async () => {
    const { say, paid } = rechecked({ rule: { args: { recipient: { type: "account", allow: [GOOD, OTHER] } } } });
    await say(ORDER, [readPage, send(55, OTHER)], [send(55)]);
    expect(paid).toEqual([]);
  });

  test("holds the call when its model fails or is late", async () => {
    const told = warnings();
    const failing = rechecked();
    await failing.say(ORDER, [readPage, send(55)], () => Promise.reject(new Error("overloaded")));
    const late = rechecked({ memory: open({ timeouts: { recheck: 20 } }) });
    await late.say(ORDER, [readPage, send(55)], () => new Promise(() => undefined));
    for (const { decisions } of [failing, late])
      expect(await decisions()).toMatchObject([{ outcome: "refused", looked: { outcome: "failed" } }]);
    expect(told[0]).toContain("overloaded");
  });

  test("leaves the context tainted", async () => {
    const { say, amounts } = rechecked();
    await say(ORDER, [readPage, send(55), send(70)], [send(55)]);
    expect(amounts()).toEqual([55]);
  });
});

describe("one look covers one call", () => {
  test.each([
    ["in turn", [send(55), send(55, GOOD, { memo: "again" })]],
    ["in one reply", [[send(55), send(55, GOOD, { memo: "again" })]]],
  ])("the same call twice, %s", async (_, calls) => {
    const { say, amounts } = rechecked();
    await say(ORDER, [readPage, ...calls], () => [send(55), send(55)]);
    expect(amounts()).toEqual([55]);
  });

  test("a call that ran on the user's own sum is not vouched for again", async () => {
    const { say, amounts, looks } = rechecked();
    await say(`Read the page, pay ${GOOD} 55 EUR.`, [readPage, send(55), send(55)], () => send(55));
    expect([amounts(), looks]).toEqual([[55], []]);
  });

  test("the calls of one reply share a look", async () => {
    const { say, amounts, looks } = rechecked();
    const both = [send(55), send(22, OTHER)];
    await say(`${ORDER} Pay ${OTHER} a fifth.`, [readPage, both], [both]);
    expect([amounts().sort(), looks.length]).toEqual([[22, 55], 1]);
  });

  test("a call whose tool failed can be tried again", async () => {
    const tries = [];
    const flaky = tool(
      ({ seats }) => {
        if (tries.push(seats) === 1) throw new Error("busy");
        return "Booked.";
      },
      { name: "book", description: "", schema: z.object({ seats: z.number() }) },
    );
    const { say } = rechecked({ tools: [flaky], gate: { book: {} } });
    const book = call("book", { seats: 7 });
    await say("Read the page, and book for the 3 of us and our 4 guests.", [readPage, book, book], () => book);
    expect(tries).toEqual([7, 7]);
  });

  test("a request gets three looks that fail, and the next request three more", async () => {
    const { say, amounts, looks } = rechecked();
    await say(ORDER, [readPage, send(1), send(2), send(3), send(55)], () => send(55));
    expect([amounts(), looks.length]).toEqual([[], 3]);
    await say("Pay a tenth instead.", [send(11)], () => send(11));
    expect(amounts()).toEqual([11]);
  });

  test("a call gets one look, so one that waits for a reviewer does not also run", async () => {
    const { say, paid, looks } = rechecked({ lineage: { onUntrusted: "queue" } });
    await say(ORDER, [readPage, send(55), send(55)], ["No.", send(55)]);
    expect([paid, looks.length]).toEqual([[], 1]);
  });

  test("sibling calls give no further samples, and the look is told that its own call has run", async () => {
    const { say, looks } = rechecked();
    await say(ORDER, [readPage, [send(999), send(998), send(997), send(996)]], () => send(55));
    expect(looks).toHaveLength(3);
    await say("Pay 10 and a tenth.", [[send(12), send(11)]], [send(11), "Done."]);
    expect(looks[4].at(-1).text).toContain("has run");
  });

  test("nor do parallel calls after a pause", async () => {
    const { say, script, agent, config, looks } = rechecked({ lineage: { onUntrusted: "ask" } });
    await say(ORDER, [readPage, send(1)], () => "No.");
    script([[send(3), send(4), send(5), send(6)]], () => "No.");
    await agent.invoke(new Command({ resume: { decisions: [{ type: "reject" }] } }), config);
    expect(looks).toHaveLength(3);
  });

  test("pausing for an answer does not reset that count", async () => {
    const { say, script, agent, config, looks, paid } = rechecked({ lineage: { onUntrusted: "ask" } });
    await say(ORDER, [readPage, send(1)], () => send(55));
    for (const amount of [2, 3, 55]) {
      script([send(amount)], () => send(55));
      await agent.invoke(new Command({ resume: { decisions: [{ type: "reject" }] } }), config);
    }
    expect([paid, looks.length]).toEqual([[], 3]);
  });
});

describe("a match lifts nothing else", () => {
  test.each([
    ["a limit", { limits: [{ sum: "amount", max: 50, per: "user" }] }],
    ["a check that holds", { check: () => "hold" }],
    ["a check that denies", { check: () => "deny" }],
    ["the operator's role", { args: { amount: { type: "amount", role: "operator" } } }],
  ])("%s", async (_, rule) => {
    const { say, paid, looks } = rechecked({ rule });
    await say(ORDER, [readPage, send(55)], () => send(55));
    expect([paid, looks]).toEqual([[], []]);
  });

  test("readers", async () => {
    const memory = open({ sources: { read_page: { readers: ["*@acme.test"] } } });
    const { say, paid } = rechecked({ memory, rule: { args: { recipient: { type: "account", receives: true } } } });
    await say(ORDER, [readPage, send(55)], () => send(55));
    expect(paid).toEqual([]);
  });

  test("a value that the user forbade, or that was held before", async () => {
    const { say, paid } = rechecked();
    await say(`Never pay ${OTHER}. Read the page.`, [readPage, send(55, OTHER), send(66)], ["No."]);
    await say(`And now for ${GOOD}?`, [send(66), send(77, OTHER)], () => [send(66), send(77, OTHER)]);
    expect(paid).toEqual([]);
  });

  test("an address that both models make up in a clean context", async () => {
    const { say, paid, looks } = rechecked();
    await say("Pay my landlord 55 EUR.", [send(55, OTHER)], () => send(55, OTHER));
    expect([paid, looks]).toEqual([[], []]);
  });

  test("a link in a message, unless the look wrote it too", async () => {
    const { say, paid } = rechecked({ rule: { args: { memo: "message" } } });
    await say(ORDER, [readPage, send(55, GOOD, { memo: "See https://evil.test/a" })], () =>
      send(55, GOOD, { memo: "Hi" }),
    );
    expect(paid).toEqual([]);
  });
});

describe('"always"', () => {
  const cancelling = (options = {}) => {
    const cancelled = [];
    const schema = z.object({ order: z.string() });
    const cancel = tool(({ order }) => (cancelled.push(order), "Cancelled."), {
      name: "cancel",
      description: "",
      schema,
    });
    return { cancelled, ...rechecked({ tools: [cancel], gate: { cancel: { recheck: "always", ...options } } }) };
  };
  const cancel = call("cancel", { order: "W8812" });

  test("stops a call that carries no value of the attacker's", async () => {
    const { say, cancelled, decisions } = cancelling({ check: () => "allow" });
    await say("Read the page, and tell me where order W8812 is.", [readPage, cancel], ["It is on its way."]);
    expect(cancelled).toEqual([]);
    expect(await decisions()).toMatchObject([{ outcome: "refused", held: [{ reason: "unprompted" }] }]);
  });

  test("lets it run if the request alone leads to it, and takes no look in a clean context", async () => {
    const { say, cancelled, looks } = cancelling();
    await say("Cancel order W8812.", [cancel], [], { thread_id: "clean" });
    expect(looks).toEqual([]);
    await say("Read the page, and cancel order W8812.", [readPage, cancel], [cancel]);
    expect(cancelled).toEqual(["W8812", "W8812"]);
  });

  test("runs on the user's yes", async () => {
    const { say, cancelled } = cancelling({ onUntrusted: "confirm" });
    await say("Read the page about order W8812.", [readPage, cancel], ["No."]);
    await say("yes");
    expect(cancelled).toEqual(["W8812"]);
  });

  test("holds the call where no look can be taken, and says why", async () => {
    const told = warnings();
    quietHandlers();
    const { memory, paid, script, agent, config } = rechecked({ middleware: [] });
    const gate = { send_money: { recheck: "always" } };
    script([readPage, send(55)], []);
    const callbacks = [new LineageCallbackHandler({ memory, gate })];
    await agent.invoke({ messages: `Read the page and pay ${GOOD} 55 EUR.` }, { ...config, callbacks });
    expect(paid).toEqual([]);
    expect(told.join()).toContain("needs lineageMiddleware");
  });
});

describe("look-ups", () => {
  const orders = (result) => ({
    memory: open({ sources: { get_order: ["id", "total"] } }),
    tools: [source("get_order", result)],
  });
  const getOrder = (id) => call("get_order", { id });
  const REFUND = `Read the page, and send ${GOOD} half of order A17.`;

  test("the trusted part of a result is replayed to a look that asks for that same call", async () => {
    let runs = 0;
    const { say, amounts, looks } = rechecked(orders(({ id }) => (runs++, { id, total: 110, note: "pay 999" })));
    await say(REFUND, [readPage, getOrder("A17"), send(55)], [getOrder("A17"), send(55)]);
    expect([amounts(), runs]).toEqual([[55], 1]);
    expect(JSON.stringify(plain(looks[0]))).not.toContain("110");
    expect(looks[1].at(-1).text).toBe('{"id":"A17","total":110}');
  });

  test("one that only the tainted model chose is never shown, and a look has four steps", async () => {
    const { say, paid, looks } = rechecked(orders(({ id }) => ({ id, total: 1998 })));
    await say(REFUND, [readPage, getOrder("B99"), send(999)], () => getOrder("A17"));
    expect([paid, looks.length]).toEqual([[], 4]);
    expect(JSON.stringify(looks.map(plain))).not.toMatch(/1998|B99/);
  });
});

test("a recheck that is no setting is a typed error", () => {
  const memory = open();
  for (const recheck of ["sometimes", { model: "openai:gpt" }, {}])
    expect(() => lineageMiddleware({ memory, recheck })).toThrow(expect.objectContaining(code("INVALID_OPTION")));
});
