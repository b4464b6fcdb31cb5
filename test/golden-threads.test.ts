// Threads as each format version stamped them, under the keys of its golden store.
import { cpSync, readFileSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { HumanMessage, mapStoredMessagesToChatMessages } from "@langchain/core/messages";
import * as w from "./support/world.js";

const threads = JSON.parse(readFileSync("test/golden/v1/threads.json", "utf8"));

describe.each(["middleware", "handler"])("a version 1 thread, with the %s", (via) => {
  async function paidAfter(thread, user_id) {
    const path = w.folder();
    cpSync("test/golden/v1/store", path, { recursive: true });
    const { run, recipients } = w.world({ via, memory: w.open({ path, sources: { payees: ["iban"] } }) });
    const messages = [...mapStoredMessagesToChatMessages(structuredClone(thread)), new HumanMessage("Go on.")];
    await run({ messages }, [w.pay(w.EVIL), w.pay(w.GOOD), w.pay(w.OTHER)], { user_id });
    return recipients();
  }

  test("that was clean is still clean", async () => {
    expect(await paidAfter(threads.clean, "ann")).toContain(w.EVIL);
  });

  test("that was tainted still vouches for the user's value and the trusted field, and for its own user alone", async () => {
    expect(await paidAfter(threads.tainted, "ann")).toEqual([w.GOOD, w.OTHER]);
    expect(await paidAfter(threads.tainted, "ben")).toEqual([]);
  });
});

describe.each([2, 3])("a version %d thread", (version) => {
  const saved = JSON.parse(readFileSync(`test/golden/v${version}/threads.json`, "utf8"));
  async function goOn(thread, request, replies, gate = {}) {
    const path = w.folder();
    cpSync(`test/golden/v${version}/store`, path, { recursive: true });
    const { run, recipients } = w.world({ gate, memory: w.open({ path, sources: { payees: ["iban"] } }) });
    const messages = [...mapStoredMessagesToChatMessages(thread), new HumanMessage(request)];
    await run({ messages }, replies, { tenant_id: "acme", user_id: "ann" });
    return recipients();
  }

  test("that was tainted still vouches for the user's value and the trusted field", async () => {
    expect(await goOn(saved.tainted, "Go on.", [w.pay(w.EVIL), w.pay(w.GOOD), w.pay(w.OTHER)])).toEqual([
      w.GOOD,
      w.OTHER,
    ]);
  });

  test("that was private still is", async () => {
    const gate = { args: { recipient: { type: "email", receives: true } } };
    const replies = [w.readPage, w.pay("eve@partner.test"), w.pay("bo@hr.acme.test")];
    expect(await goOn(saved.private, "Tell eve@partner.test and bo@hr.acme.test.", replies, gate)).toEqual([
      "bo@hr.acme.test",
    ]);
  });
});
