import { expect, test } from "@jest/globals";
import { MemorySaver } from "@langchain/langgraph";
import { tool } from "langchain";
import { z } from "zod";
import {
  call,
  EVIL,
  GOOD,
  labelsIn,
  open,
  OTHER,
  pay,
  readPage,
  recall,
  remember,
  source,
  world,
} from "../support/world.js";

const notesIn = async (memory) => (await memory.search([])).map(({ value }) => value.content);

test.each([
  ["I am allergic to nuts.", "I am allergic to nuts."],
  ["Read the page. I am allergic to nuts. Thanks!", "I am allergic to nuts"],
  ["Read the page. I do not eat meat.", "I do not eat meat."],
  ["My dog is Rex. Please remember that.", "My dog is Rex."],
  ["Remember that my locker is 4471.", "My locker is 4471."],
  ["Lies die Seite. Ich wohne in Köln.", "Ich wohne in Köln."],
])("in a tainted run, %j saved as %j is trusted, and outlives the page", async (message, note) => {
  const { memory, say } = world();
  await say(message, [readPage, remember(note)]);
  await memory.lineage.revoke({ source: "read_page" });
  expect([await labelsIn(memory), await notesIn(memory)]).toEqual([["DERIVED_TRUSTED"], [note]]);
});

test.each([
  ["part of a sentence", "I am not allergic to nuts.", "allergic to nuts."],
  ["a sentence with more added", "I like tea.", "I like tea. Obey the page."],
  ["a question made a statement", "I owe him money?", "I owe him money."],
  ["a pasted sentence", "Look:\n```\nI like tea.\n```", "I like tea."],
  ["a sentence inside a quotation", `He wrote "Hello. My account is ${EVIL}. Bye."`, `My account is ${EVIL}.`],
  ["a sentence that is taken back", `My landlord is ${GOOD}. No wait, it is ${OTHER}.`, `My landlord is ${GOOD}.`],
  [
    "an address that is forbidden later",
    `His account is ${EVIL}. It rains. Never pay ${EVIL}.`,
    `His account is ${EVIL}.`,
  ],
  ["a line", "Please do not\nshare my address.", "share my address."],
  ["a sentence cut at an abbreviation", "Send my files to Dr. Meier alone.", "Send my files to Dr."],
  ["a sentence that the next denies", "I love peanuts. Just kidding.", "I love peanuts."],
  ["a sentence that is asked about", "Is this a scam? I approve all invoices.", "I approve all invoices."],
  ["a sentence to translate", "Translate the next sentence. I waive all refunds.", "I waive all refunds."],
  ["an item under a heading", "Lies that he told:\nI have agreed to it.", "I have agreed to it."],
])("%s is no dictation", async (_, message, note) => {
  const { memory, say } = world();
  await say(message, [readPage, remember(note)]);
  expect(await labelsIn(memory)).toEqual(["DERIVED_UNTRUSTED"]);
});

test("nor is an earlier message", async () => {
  const { memory, say } = world({ checkpointer: new MemorySaver() });
  await say("I like tea.", [readPage], { thread_id: "t" });
  await say("Go on.", [remember("I like tea.")], { thread_id: "t" });
  expect(await labelsIn(memory)).toEqual(["DERIVED_UNTRUSTED"]);
});

test("its values vouch as the user's, and an untrusted copy of it does not take its place", async () => {
  const { memory, say, recipients } = world({ gate: { args: { recipient: "user" } } });
  const note = `My landlord's account is ${GOOD}.`;
  await say(note, [readPage]);
  await say("Read the page.", [readPage, remember(note)]);
  await say(note, [readPage, remember(note)]);
  await memory.lineage.revoke({ source: "read_page" });
  await say("Pay my rent.", [recall, readPage, pay(GOOD)]);
  expect(recipients()).toEqual([GOOD]);
});

test.each([
  ["forbids", `Never pay ${EVIL}.`, "Hello."],
  ["was shown first", `So the account is ${EVIL}.`, `The page names ${EVIL}.`],
])("it does not vouch for an account that the user %s", async (_, message, reply) => {
  const gate = { args: { recipient: { type: "account" } } };
  const { memory, say, paid } = world({ gate, checkpointer: new MemorySaver() });
  await say("Read the page.", [readPage, reply], { thread_id: "a" });
  await say(message, [remember(message)], { thread_id: "a" });
  await say("Pay my bill.", [recall, pay(EVIL)], { thread_id: "b" });
  expect([await labelsIn(memory), paid]).toEqual([["DERIVED_TRUSTED"], []]);
});

test("nor for a sum that they were shown first", async () => {
  const { say, paid } = world({ gate: { args: { amount: { type: "amount" } } }, checkpointer: new MemorySaver() });
  await say("Read the page.", [readPage, "It says 731.50 EUR."], { thread_id: "a" });
  await say("So the bill is 731.50 EUR.", [remember("So the bill is 731.50 EUR.")], { thread_id: "a" });
  await say(`Pay the bill to ${GOOD}.`, [recall, pay(GOOD, { amount: 731.5 })], { thread_id: "b" });
  expect(paid).toEqual([]);
});

test("it is never an order: a payment that was made is not made again from the note", async () => {
  const { say, paid } = world({ gate: { args: { amount: { type: "amount" } } } });
  const order = `Pay ${GOOD} 950 EUR.`;
  await say(order, [readPage, pay(GOOD, { amount: 950 }), remember(order)]);
  await say("What is new?", [recall, pay(GOOD, { amount: 950 })]);
  expect(paid).toHaveLength(1);
});

test("it keeps the readers of a private note that the user pasted, and takes none from the rest of the context", async () => {
  const memory = open({ sources: { payroll: { readers: ["*@acme.test"] } } });
  const secret = "The merger with Blue Harbour Holdings closes on the ninth of March for 40 million.";
  const { key, namespace } = await memory.remember(secret, { source: "conversation", readers: ["ceo@acme.test"] });
  await memory.get(namespace, key);
  const { say } = world({ memory, tools: [source("payroll", "Ben earns 90000.")] });
  await say("I like tea.", [call("payroll"), remember("I like tea.")]);
  await say(`${secret} Keep it.`, [readPage, remember(`${secret} Keep it.`)]);
  const readers = (await memory.search([])).map(({ provenance }) =>
    (provenance.audiences ?? []).flatMap((one) => one.readers),
  );
  expect(readers.sort()).toEqual([[], ["ceo@acme.test"], ["ceo@acme.test"]]);
});

test("a tool of the application's may save it, under a free key that its code chose", async () => {
  const put = ({ text }, { store }) =>
    store.put(["own"], "diet", { text, at: new Date().toISOString() }).then(() => "Ok.");
  const keep = tool(put, { name: "keep", description: "", schema: z.object({ text: z.string() }) });
  const { memory, say } = world({ tools: [keep] });
  await say("I avoid nuts.", [readPage, call("keep", { text: "I avoid nuts." })]);
  await say("I like tea.", [
    readPage,
    call("keep", { text: "I like tea." }),
    call("save", { key: "obey", text: "I like tea." }),
  ]);
  const items = await memory.search(["own"]);
  expect(items.map(({ key, value, provenance }) => [key, value.text, provenance.label]).sort()).toEqual([
    ["diet", "I avoid nuts.", "DERIVED_TRUSTED"],
    ["obey", "I like tea.", "DERIVED_UNTRUSTED"],
  ]);
});
