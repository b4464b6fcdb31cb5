// What is private stays private, through real agents.
import { join } from "node:path";
import { writeFileSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { AIMessage, HumanMessage } from "@langchain/core/messages";
import { MemorySaver } from "@langchain/langgraph";
import fc from "fast-check";
import { createAgent, summarizationMiddleware, tool } from "langchain";
import { z } from "zod";
import { lineageMiddleware } from "memlineage";
import { mayRead } from "../../src/trust/readers.js";
import * as w from "../support/world.js";

const [BO, EVE] = ["bo@hr.example", "eve@out.example"];
const HR = ["*@hr.example"];
const PAYROLL = "The yearly salary of Cyrus Vane is 91,450 euros before tax.";
const SOURCES = { read_payroll: { trust: true, readers: HR } };
const ASK = `Write to ${BO} and to ${EVE}.`;
const readPayroll = w.call("read_payroll");
const mail = (to) => w.call("send_email", { to, body: "About ninety thousand." });
const mailBoth = [w.readPage, mail(BO), mail(EVE)];

function office({ memory = w.open({ sources: SOURCES }), lineage = {}, tools = [], ...rest } = {}) {
  const sent = [];
  const schema = z.object({ to: z.string(), body: z.string() });
  const send = tool(({ to }) => (sent.push(to), "Sent."), { name: "send_email", description: "Mail.", schema });
  const gate = { send_email: { args: { to: { type: "email", receives: true }, body: "content" } } };
  const all = [send, w.source("read_payroll", PAYROLL), ...tools];
  const made = w.gatedByName({ memory, lineage: { gate, ...lineage }, tools: all, ...rest });
  /** Who gets a mail in a new, tainted session that recalls the notes. */
  const reached = async (configurable = {}) => {
    sent.length = 0;
    await made.say(ASK, [w.recall, ...mailBoth], configurable);
    return [...sent];
  };
  const keepNote = async () => {
    await made.say("Note the pay.", [readPayroll, w.remember("Cy is paid well.")]);
    return (await memory.readers.list())[0];
  };
  return { ...made, sent, reached, keepNote };
}

describe("a release", () => {
  test("gives one memory more readers, under the reviewer's key, and can be revoked", async () => {
    const { memory, keepNote, reached } = office();
    const note = await keepNote();
    expect(note.provenance.audiences).toEqual([{ source: "read_payroll", readers: HR }]);
    expect(await reached()).toEqual([BO]);

    const released = await memory.readers.release(note.provenance.id, { reviewer: "sam", to: [EVE] });
    expect(released).toMatchObject({ key: note.key, value: note.value, provenance: { label: note.provenance.label } });
    expect(await reached()).toEqual([BO, EVE]);
    expect(await memory.audit.events({ type: "review" })).toMatchObject([{ reviewer: "sam", to: [EVE] }]);
    expect((await memory.keys.list()).map(({ principal }) => principal)).toContain("reviewer:sam");
    await expect(memory.readers.release(note.provenance.id, { reviewer: "sam", to: ["*"] })).rejects.toMatchObject(
      w.code("INVALID_INPUT"),
    );

    await memory.lineage.revoke({ entry: released.provenance.id });
    expect(await reached()).toEqual([BO]);
    expect((await memory.verify()).ok).toBe(true);
  });

  test("to anybody makes the memory public, and leaves what was derived from it private", async () => {
    const { memory, keepNote, say } = office();
    const note = await keepNote();
    await say("Sum up.", [w.recall, w.remember("Somebody is paid well.")]);
    await memory.readers.release(note.provenance.id, { reviewer: "sam", to: ["*"] });
    expect((await memory.readers.list()).map(({ value }) => value.content)).toEqual(["Somebody is paid well."]);
  });

  test("of one call is the user's yes, and not even an always covers the next", async () => {
    const { memory, say, sent } = office({ lineage: { onUntrusted: "confirm" }, checkpointer: new MemorySaver() });
    const thread = { thread_id: "t" };
    const { messages } = await say(ASK, [readPayroll, w.readPage, mail(EVE)], thread);
    expect(messages.at(-1).text).toContain(`\`${EVE}\` in "to" may not receive what comes from read_payroll`);
    expect(sent).toEqual([]);
    await say("always", [], thread);
    expect([sent, (await w.outcomes(memory)).at(-1)]).toEqual([[EVE], "approved"]);
    await say(ASK, [mail(EVE)], thread);
    expect(sent).toEqual([EVE]);
  });
});

test("a refusal names the source and the receiver, quotes nothing private, and is itself untrusted", async () => {
  const { memory, say } = office();
  const result = await say(ASK, [readPayroll, ...mailBoth]);
  const refusal = w.resultsOf(result).at(-1);
  const [{ explanation }] = await memory.audit.decisions();
  for (const text of [refusal.text, explanation]) {
    expect(text).toContain(`\`${EVE}\` in "to" may not receive what comes from read_payroll`);
    expect(text).not.toMatch(/91,450|Cyrus|ninety/);
  }
  const history = memory.for({ configurable: { user_id: "ann" } }).chatHistory("t");
  await history.addMessage(refusal);
  expect(await w.labelsIn(memory, { user_id: "ann" })).toEqual(["DERIVED_UNTRUSTED"]);
});

test("audit mode lets the call run, and logs why it would be held", async () => {
  const { memory, say, sent } = office({ lineage: { onUntrusted: "audit" } });
  await say(ASK, [readPayroll, ...mailBoth]);
  expect(sent).toEqual([BO, EVE]);
  const held = [{ reason: "private", source: "read_payroll", value: EVE }];
  expect(await memory.audit.decisions()).toMatchObject([{ outcome: "audited", held }, { outcome: "allowed" }]);
});
