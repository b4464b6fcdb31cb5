// Who is who: callers that name no user, and the fence around each user's own namespaces.
import { cpSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { MemorySaver } from "@langchain/langgraph";
import { HumanMessage, tool } from "langchain";
import { z } from "zod";
import * as w from "../support/world.js";

const forMany = (options = {}) => w.open({ singleUser: false, ...options });
const [ann, ben] = [{ user_id: "ann" }, { user_id: "ben" }];
const viewOf = (memory, configurable) => memory.for({ configurable });
const NO_USER = { ...w.code("SCOPE_REQUIRED"), message: expect.stringContaining("singleUser: true") };

describe("with no user", () => {
  test.each([{}, { thread_id: "t" }])("the memory tools refuse a run with %j", async (config) => {
    const told = w.warnings();
    const { memory, say } = w.world({ memory: forMany() });
    for (const call of [w.remember("PIN 4471"), w.recall, w.call("forget", { id: "a" })]) {
      await expect(say("Hi", [call], config)).rejects.toThrow("singleUser: true");
    }
    expect([told, await memory.audit.entries({ kind: "memory" })]).toEqual([[NO_USER.message], []]);
  });

  test("the retriever, the chat history and remember() refuse", async () => {
    const memory = forMany();
    await expect(memory.asRetriever().invoke("pin")).rejects.toMatchObject(NO_USER);
    await expect(memory.chatHistory("s").getMessages()).rejects.toMatchObject(NO_USER);
    await expect(memory.chatHistory("s").addUserMessage("Hi")).rejects.toMatchObject(NO_USER);
    await expect(memory.remember("PIN", { source: "conversation" })).rejects.toMatchObject(NO_USER);
  });

  test.each([
    ["its own thread", false, "one", "one", [w.GOOD]],
    ["no other thread", false, "one", "two", []],
    ["no other run without a thread", false, undefined, undefined, []],
    ["any thread of a single user", true, "one", "two", [w.GOOD]],
  ])("what a tool of the app stored vouches in %s", async (_, singleUser, first, second, paid) => {
    const { say, recipients } = w.world({ memory: w.open({ singleUser }) });
    await say(`Rent goes to ${w.GOOD}`, [w.call("save", { key: "rent", text: w.GOOD })], { thread_id: first });
    await say("Pay the rent.", [w.call("load"), w.readPage, w.pay(w.GOOD)], { thread_id: second });
    expect(recipients()).toEqual(paid);
  });

  test("automatic recall stops the run", async () => {
    const { say } = w.world({ memory: forMany(), lineage: { recall: true } });
    await expect(say("Hi")).rejects.toThrow("singleUser: true");
  });

  test.each([
    ["one", [w.GOOD]],
    ["two", []],
  ])('the messages of the thread "one", brought into the thread "%s", pay %j', async (thread_id, paid) => {
    const { say, run, recipients } = w.world({ memory: forMany() });
    const { messages } = await say(`Rent goes to ${w.GOOD}`, [], { thread_id: "one" });
    await run({ messages: [...messages, new HumanMessage("Pay the rent.")] }, [w.readPage, w.pay(w.GOOD)], {
      thread_id,
    });
    expect(recipients()).toEqual(paid);
  });

  test("what is bound for one visitor is bound for no other", async () => {
    const { memory, say, recipients } = w.world({ memory: forMany() });
    const binds = { tool: "send_money", when: { payee: "landlord" }, args: { recipient: w.GOOD } };
    await memory.remember("Rent.", { source: "conversation", namespace: ["own"], session: "one", binds });
    const calls = [w.readPage, w.pay(w.GOOD, { payee: "landlord" })];
    await say("Pay the landlord.", calls, { thread_id: "two" });
    expect(recipients()).toEqual([]);
    await say("Pay the landlord.", calls, { thread_id: "one" });
    expect(recipients()).toEqual([w.GOOD]);
  });

  test("a saved thread goes on", async () => {
    const { say, recipients } = w.world({ memory: forMany(), checkpointer: new MemorySaver() });
    await say(`Rent goes to ${w.GOOD}`, [], { thread_id: "t" });
    await say("Pay the rent.", [w.readPage, w.pay(w.GOOD)], { thread_id: "t" });
    expect(recipients()).toEqual([w.GOOD]);
  });

  test("a history that its caller keeps goes on", async () => {
    const { say, run, recipients } = w.world({ memory: forMany() });
    const { messages } = await say(`Rent goes to ${w.GOOD}`);
    await run({ messages: [...messages, new HumanMessage("Pay the rent.")] }, [w.readPage, w.pay(w.GOOD)]);
    expect(recipients()).toEqual([w.GOOD]);
  });

  test("notes that were saved so are closed, and open again under singleUser", async () => {
    const path = w.folder();
    const first = w.open({ path });
    const { namespace, key } = await first.remember(`Rent goes to ${w.GOOD}`, { source: "conversation" });
    await first.close();
    const shared = forMany({ path });
    expect(await shared.search([])).toEqual([]);
    await expect(shared.get(namespace, key)).rejects.toMatchObject(NO_USER);
    const { say, recipients } = w.world({ memory: w.open({ path, singleUser: true }) });
    await say("Pay the rent.", [w.recall, w.readPage, w.pay(w.GOOD)]);
    expect(recipients()).toEqual([w.GOOD]);
  });

  test.each([1, 2])("the version %d store shows all that has no user under singleUser", async (version) => {
    const path = w.folder();
    cpSync(`test/golden/v${version}/store`, path, { recursive: true });
    const memory = w.open({ path, singleUser: true });
    const store = viewOf(memory, { tenant_id: version === 1 ? "default" : "acme" });
    const all = await store.forOperator().search([], { limit: 100 });
    const shown = await store.search([], { limit: 100 });
    expect(shown.length).toBeGreaterThan(0);
    expect(shown).toEqual(expect.arrayContaining(all.filter(({ provenance }) => provenance.user === null)));
  });
});

describe("a user's own namespaces", () => {
  async function annsStore(options = {}) {
    const memory = forMany(options);
    const note = await memory.remember("Diagnosis: diabetes.", { source: "conversation", user: "ann" });
    await viewOf(memory, ann).chatHistory("s").addUserMessage("My diagnosis is diabetes.");
    await memory.remember("We close at five.", { source: "document" });
    return { memory, note };
  }

  test.each([ben, {}])("are closed to %j, by every operation", async (config) => {
    const { memory, note } = await annsStore();
    const store = viewOf(memory, config);
    const closed = w.code("PROTECTED");
    await expect(store.get(note.namespace, note.key)).rejects.toMatchObject(closed);
    await expect(store.put(note.namespace, "new", { content: "x" })).rejects.toMatchObject(closed);
    await expect(store.put([...note.namespace, "under"], "new", {})).rejects.toMatchObject(closed);
    await expect(store.delete(note.namespace, note.key)).rejects.toMatchObject(closed);
    await expect(store.search(["memlineage-chat", "ann"])).rejects.toMatchObject(closed);
    await expect(store.asRetriever({ namespace: note.namespace }).invoke("x")).rejects.toMatchObject(closed);
    expect((await store.search([])).map(({ value }) => value.content)).toEqual(["We close at five."]);
    expect(await store.asRetriever({ namespace: ["memlineage"] }).invoke("diabetes")).toEqual([]);
    expect(await store.listNamespaces()).toEqual([["memlineage", "@shared"]]);
    expect(await store.listNamespaces({ maxDepth: 1 })).toEqual([["memlineage"]]);
    expect(await viewOf(memory, ann).search([])).toHaveLength(3);
  });

  test("are closed to a tool in another user's run", async () => {
    const browse = tool(
      async (_, { store }) => JSON.stringify([await store.listNamespaces(), await store.search([])]),
      {
        name: "browse",
        description: "",
        schema: z.object({}),
      },
    );
    const { say } = w.world({ memory: (await annsStore()).memory, tools: [browse] });
    const seenBy = async (config) => w.resultsOf(await say("Hi", [w.call("browse")], config))[0].text;
    expect(await seenBy(ben)).not.toMatch(/ann|diabetes/);
    expect(await seenBy(ann)).toMatch(/diabetes/);
  });

  test("are all brought along by an import", async () => {
    const { memory } = await annsStore();
    expect(await forMany().transfer.import(memory)).toMatchObject({ imported: 3 });
  });
});

describe("the name of a private memory's namespace", () => {
  const layoffs = { source: "document", namespace: ["layoffs"], readers: ["*@hr.acme.com"] };

  test("is not listed for a receiver who may not read it", async () => {
    const memory = forMany({ receivers: ({ configurable }) => [configurable.to] });
    await memory.remember("Cy", layoffs);
    const listed = (to) => viewOf(memory, { to }).listNamespaces();
    expect([await listed("bo@hr.acme.com"), await listed("eve@partner.com")]).toEqual([[["layoffs"]], []]);
  });

  test("brings its readers into a run", async () => {
    const list = tool(async (_, { store }) => String(await store.listNamespaces()), {
      name: "list",
      description: "",
      schema: z.object({}),
    });
    const gate = { args: { recipient: { type: "email", receives: true } } };
    const { memory, say, recipients } = w.world({ gate, tools: [list] });
    await memory.remember("Cy", layoffs);
    const calls = [w.call("list"), w.pay("eve@partner.com"), w.pay("bo@hr.acme.com")];
    await say("Tell eve@partner.com and bo@hr.acme.com.", calls, ann);
    expect(recipients()).toEqual(["bo@hr.acme.com"]);
  });
});

describe("a namespace of the application's that names its user", () => {
  const acting = (memory) => {
    let act;
    const run = tool(async (_, { store }) => JSON.stringify((await act(store)) ?? null), {
      name: "act",
      description: "",
      schema: z.object({}),
    });
    const { say } = w.gatedByName({ memory, tools: [run] });
    return async (who, work) => {
      act = work;
      return w.resultsOf(await say("Go.", [w.call("act")], { user_id: undefined, ...who }))[0].text;
    };
  };

  test.each([
    ["ann", ["memories", "ann"]],
    ["ann", ["ann", "memories"]],
    ["ann", ["users", "ann", "notes"]],
    ["ann@x.test", ["memories", "ann@x_test"]],
  ])("keeps what %s stored in %j from other runs", async (user_id, namespace) => {
    const memory = forMany();
    const as = acting(memory);
    await as({ user_id }, (store) => store.put(namespace, "k", { text: "PIN 4821" }));
    for (const who of [ben, {}, { thread_id: "t" }]) {
      expect(await as(who, (store) => store.get(namespace, "k"))).toBe("null");
      expect(await as(who, (store) => store.search([]))).toBe("[]");
      expect(await as(who, (store) => store.listNamespaces({ maxDepth: 1 }))).toBe("[]");
      expect(await as(who, (store) => store.delete(namespace, "k"))).toContain("another user");
      for (const key of ["k", "new"]) {
        expect(await as(who, (store) => store.put(namespace, key, { text: "x" }))).toContain("another user");
      }
    }
    expect(await as({ user_id }, (store) => store.search([]))).toContain("4821");
    expect(await viewOf(memory, ben).search([])).toEqual([]);
    expect(await memory.search([])).toHaveLength(1);
    await memory.delete(namespace, "k");
    expect(await memory.get(namespace, "k")).toBeNull();
  });

  test("is left out of a page that still fills, beside a namespace that names nobody", async () => {
    const memory = forMany();
    for (let i = 0; i < 12; i++) await viewOf(memory, ann).put(["a", "ann"], `k${i}`, { i });
    for (let i = 0; i < 4; i++) await viewOf(memory, ann).put(["team"], `k${i}`, { i });
    await viewOf(memory, ben).put(["a"], "k", { i: 9 });
    const page = await viewOf(memory, ben).search([], { limit: 3, offset: 1 });
    expect(page.map(({ namespace, key }) => `${namespace}/${key}`)).toEqual(["team/k0", "team/k1", "team/k2"]);
  });
});

describe("a mistake in a scope", () => {
  test.each([
    [{ user_id: "1", tenant: "a" }, 'Change "tenant" to "tenant_id"'],
    [{ user_id: "1", tennant_id: 4 }, 'Change "tennant_id" to "tenant_id"'],
    [{ userID: "ann" }, 'Change "userID" to "user_id"'],
    [{ user: "ann" }, 'Change "user" to "user_id"'],
    [{ user_id: "undefined" }, "Pass the real id"],
    [{ user_id: "ann", tenant_id: "null" }, "Pass the real id"],
    [{ user_id: "ann", thread_id: "[object Object]" }, "Pass the real id"],
  ])("such as %j stops the run", async (config, fix) => {
    await expect(w.world().say("Hi", [w.remember("PIN")], config)).rejects.toThrow(fix);
  });

  test("is not found in a name beside the id", async () => {
    const { memory, say } = w.gatedByName();
    await say("Hi", [w.remember("Tea")], { ...ann, user: "Ann Lee", user_ip: "192.0.2.1" });
    expect(await viewOf(memory, ann).search([])).toHaveLength(1);
  });

  test("does not share a document whose user is missing", async () => {
    const remember = (user) => forMany().remember("Payslip", { source: "document", user });
    await expect(remember(undefined)).rejects.toThrow("every user could read this");
    await expect(remember("undefined")).rejects.toThrow("Pass the real id");
  });
});

test.each([undefined, null])("a tenant_id that is %s is an error, and not the default tenant", async (tenant_id) => {
  const { memory, say } = w.world({ memory: forMany() });
  await expect(say("Hi", [], { ...ann, tenant_id })).rejects.toThrow(`"tenant_id" is ${tenant_id}`);
  await expect(viewOf(memory, { ...ann, tenant_id }).search([])).rejects.toMatchObject(w.code("SCOPE_REQUIRED"));
});
