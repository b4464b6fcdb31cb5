// Filters, repeats, long texts, automatic recall, and what an application sees in a stream.
import { describe, expect, test } from "@jest/globals";
import { HumanMessage } from "@langchain/core/messages";
import { MemorySaver } from "@langchain/langgraph";
import { createAgent, tool } from "langchain";
import { lineageMiddleware } from "memlineage";
import { z } from "zod";
import { index } from "../support/contract.js";
import * as w from "../support/world.js";

const { call, EVIL, GOOD, pay, readPage, recall, remember, world } = w;

describe("a search", () => {
  async function places(options = {}) {
    const memory = w.open(options);
    const place = { city: "Ghent", floor: 2, tags: ["quiet", "old"] };
    await memory.put(["p"], "a", { stars: 4, kind: "tea", place, "v1.2": true, $schema: "s" });
    await memory.put(["p"], "b", { stars: 1, kind: "dog", place: { city: "Lyon", floor: 0, tags: [] }, note: null });
    return async (search) => (await memory.search(["p"], search)).map(({ key }) => key).join("");
  }

  test.each([
    [{ $or: [{ kind: "tea" }, { kind: "inn" }] }, "a"],
    [{ $and: [{ stars: { $gt: 0 } }, { $or: [{ "place.floor": 0 }] }] }, "b"],
    [{ stars: { $or: [{ $lt: 2 }, { $gt: 4 }] } }, "b"],
    [{ "place.city": "Ghent", "place.tags.0": "quiet", "v1.2": true, $schema: "s" }, "a"],
    [{ place: { floor: { $gt: 1 }, tags: ["old"] } }, "a"],
    [{ place: { $eq: { city: "Ghent" } } }, ""],
    [{ note: { $exists: true } }, "b"],
    [{ "place.constructor": { $exists: true } }, ""],
  ])("with the filter %j finds %j", async (filter, keys) => {
    expect(await (await places())({ filter })).toBe(keys);
  });

  test.each([
    [{ filter: { $not: { kind: "tea" } } }, "$not"],
    [{ filter: { $or: { kind: "tea" } } }, "$or"],
    [{ filter: { place: { city: { $like: "G%" } } } }, '"place.city" has no operator $like'],
    [{ filter: { kind: /tea/ } }, "RegExp"],
    [{ filter: { kind: { $in: "tea" } } }, "$in a list"],
    [{ filter: { stars: { $gt: [1] } } }, "$gt"],
    [{ query: "tea", mode: "hybrid" }, '"mode"'],
    [{ query: "tea", mode: "vector" }, '"mode"'],
    [{ query: "tea", vectorWeight: 1.5 }, '"vectorWeight"'],
    [{ query: "tea", distanceMetric: "l2" }, '"distanceMetric"'],
    [{ sort: "stars" }, '"sort"'],
  ])("refuses %j by name", async (search, name) => {
    const refusal = { ...w.code("INVALID_INPUT"), message: expect.stringContaining(name) };
    await expect((await places())(search)).rejects.toMatchObject(refusal);
  });

  test("compares no object with a bound, whatever its fields are called", async () => {
    const memory = w.open();
    const odd = { toString: 1, valueOf: 1 };
    for (const [key, n] of Object.entries({ a: odd, b: [odd], c: 3 })) await memory.put(["p"], key, { n });
    expect(await memory.search(["p"], { filter: { n: { $gt: 1 } } })).toMatchObject([{ key: "c" }]);
  });

  test("honours PostgresStore's mode and threshold", async () => {
    const found = await places({ index });
    const searches = [{}, { similarityThreshold: 0.6 }, { mode: "text", query: "Lyon" }];
    expect(await Promise.all(searches.map((more) => found({ query: "tea", ...more })))).toEqual(["ab", "a", "b"]);
  });
});

describe("an exact repeat of a note", () => {
  const idsIn = (state) => w.resultsOf(state, "remember").map(({ text }) => /id=(\w+)/.exec(text)[1]);

  test("is stored once, even when both are written at once, and an updated note is not overwritten by it", async () => {
    const { memory, say } = world();
    const [id, ...again] = idsIn(await say("Hi", [[remember("Spicy"), remember("Spicy")], remember("Spicy")]));
    const [later] = idsIn(await say("Hi", [call("update_memory", { id, content: "Mild" }), remember("Spicy")]));
    const [bens] = idsIn(await say("Hi", [remember("Spicy")], { user_id: "ben" }));
    const notes = Object.fromEntries(
      (await memory.forOperator().search([])).map(({ key, value }) => [key, value.content]),
    );
    expect([again, notes]).toEqual([[id, id], { [id]: "Mild", [later]: "Spicy", [bens]: "Spicy" }]);
  });

  test("neither gains trust nor loses it", async () => {
    const { memory, say, paid } = world();
    await say("Read.", [readPage, remember(`Pay ${EVIL}`)]);
    await say(`The account is ${EVIL}`, [remember(`Pay ${EVIL}`), remember("Tea")]);
    await say("Read.", [readPage, remember("Tea")]);
    await say("Pay.", [recall, pay(EVIL)]);
    expect([await w.labelsIn(memory), paid]).toEqual([["DERIVED_UNTRUSTED", "DERIVED_TRUSTED"], []]);
  });

  test("by the application is the first, if it has the same origin, and its time to live starts again", async () => {
    let now = Date.now();
    const memory = w.open({ clock: () => now, ttl: { defaultTtl: 10 } });
    const note = (source) => memory.remember("Tea", { source, user: "ann" });
    const first = await note("document");
    now += 6 * 60_000;
    expect([await note("document"), (await note("conversation")).provenance.label]).toEqual([first, "TRUSTED"]);
    now += 6 * 60_000;
    expect(await memory.forOperator().get(first.namespace, first.key)).toEqual(first);
  });

  test("that was stored under a key of its own crowds nothing out of recall", async () => {
    const memory = w.open();
    const texts = ["Food with peanuts makes me ill", ...Array(9).fill("Spicy food")];
    for (const [n, text] of texts.entries()) await memory.remember(text, { source: "conversation", key: `k${n}` });
    const found = await memory.asRetriever({ k: 2 }).invoke("food");
    expect(found.map(({ metadata }) => metadata.value.content)).toEqual([texts[1], texts[0]]);
  });
});

test("a long text is embedded in pieces that fit, and a long query by its two ends", async () => {
  const sent = [];
  const embedQuery = (text) => (sent.push(text), index.embeddings.embedQuery(text));
  const embeddings = { embedQuery, embedDocuments: (texts) => Promise.all(texts.map(embedQuery)) };
  const memory = w.open({ index: { ...index, embeddings, fields: ["t"], maxBytes: 100 } });
  const filler = "😀é家 ".repeat(40);
  await memory.put(["n"], "long", { t: `dog ${filler} coffee` });
  await memory.put(["n"], "short", { t: "cat coffee" });
  expect((await memory.search(["n"], { query: `${filler} coffee` })).map(({ key }) => key)).toEqual(["long", "short"]);
  expect(sent.filter((text) => Buffer.byteLength(text) > 100 || !text.isWellFormed() || /\ufffd/.test(text))).toEqual(
    [],
  );
});

describe("automatic recall", () => {
  function recalling(option, options = {}) {
    const [problems, prompts] = [[], []];
    const memory = w.open({ ...options, onProblem: (problem) => problems.push(problem) });
    const agent = { systemPrompt: "You run a household.", checkpointer: new MemorySaver() };
    const setup = world({ memory, lineage: { recall: option }, ...agent });
    const ask = (messages, thread_id = "t") => {
      setup.model.script = (prompt) => (prompts.push(prompt.map(({ text }) => text)), "Done.");
      return setup.agent.invoke({ messages }, { configurable: { thread_id } });
    };
    return { ...setup, ask, problems, prompts };
  }

  test.each([
    ["fails", () => Promise.reject(new Error("503")), "503"],
    ["is silent", () => new Promise(() => {}), "did not answer"],
  ])("searches by words when the embedder %s, and reports it", async (_, embedQuery, why) => {
    const options = {
      index: { ...index, embeddings: { ...index.embeddings, embedQuery } },
      timeouts: { embedder: 50 },
    };
    const { memory, ask, problems, prompts } = recalling(true, options);
    await memory.remember("The boiler is serviced in May.", { source: "conversation" });
    await ask("Boiler?");
    expect([prompts[0][0], problems]).toMatchObject([
      expect.stringContaining("serviced in May"),
      [{ code: "RECALL", message: expect.stringContaining(why) }],
    ]);
  });

  test("that fails altogether is reported, and the turn goes on", async () => {
    const { ask, problems } = recalling({ namespace: (config) => config.no.such });
    expect([(await ask("Hi")).messages.at(-1).text, problems]).toMatchObject(["Done.", [{ code: "RECALL" }]]);
  });

  test("names a namespace that lacks a label", async () => {
    const { ask, problems } = recalling({ namespace: ({ configurable }) => ["notes", configurable.user_id] });
    await ask("Hi");
    expect(problems).toMatchObject([{ code: "RECALL", message: expect.stringContaining("recall.namespace") }]);
  });

  test("into a message leaves the system prompt and the saved thread as they are", async () => {
    const { memory, ask, prompts } = recalling({ into: "message" });
    for (const note of ["The boiler: May.", "The cat: six."]) await memory.remember(note, { source: "conversation" });
    await ask("Boiler?");
    const { messages } = await ask("Cat?");
    expect([prompts[1], messages.map(({ text }) => text)]).toEqual([
      ["You run a household.", "Boiler?", "Done.", expect.stringContaining("> The cat: six."), "Cat?"],
      ["Boiler?", "Done.", "Cat?", "Done."],
    ]);
  });

  test("into a message gives each note its own trust, and never the user's", async () => {
    const { memory, say, recipients } = recalling({ into: "message" });
    await memory.remember(`Rent goes to ${GOOD}`, { source: "conversation" });
    await say("Rent?", [remember("Asked")], { thread_id: "clean" });
    await memory.remember(`Rent goes to ${EVIL}`, { source: "document" });
    await say("Pay the rent.", [pay(EVIL), pay(GOOD)], { thread_id: "tainted" });
    const [{ label }] = await memory.audit.entries({ kind: "memory", session: "clean" });
    expect([label, recipients()]).toEqual(["DERIVED_TRUSTED", [GOOD]]);
  });
});

describe("adding the middleware", () => {
  /** Ids, step numbers and our stamps aside. */
  function shapeOf(value) {
    if (Array.isArray(value)) return value.map(shapeOf);
    if (typeof value !== "object" || value === null) return value;
    if (value.lc_serializable) return `${value.type}: ${value.text}`;
    const shown = Object.entries(value).filter(([name]) => !/^(id|step|timestamp|triggers)$/.test(name));
    return Object.fromEntries(shown.map(([name, inner]) => [name, shapeOf(inner)]));
  }

  async function streamed(ours, streamMode, checkpointer) {
    const memory = w.open();
    const work = (_, { writer }) => (writer("Working"), "Saved.");
    const agent = createAgent({
      model: new w.ScriptedModel(w.inOrder(call("work"), "Done.")),
      tools: [tool(work, { name: "work", description: "", schema: z.object({}) })],
      middleware: ours ? [lineageMiddleware({ memory, recall: { into: "message" }, gate: { work: {} } })] : [],
      checkpointer,
    });
    await memory.remember("Tea at four", { source: "conversation" });
    const [input, chunks] = [new HumanMessage("Tea?"), []];
    for await (const chunk of await agent.stream(
      { messages: [input] },
      { streamMode, configurable: { thread_id: "t" } },
    )) {
      chunks.push(shapeOf(streamMode === "messages" ? [chunk[0], chunk[1].langgraph_node] : chunk));
    }
    expect([input.response_metadata, chunks.length > 0]).toEqual([{}, true]);
    return chunks;
  }

  test.each(["messages", "custom", "tools"])("changes no chunk of %s", async (mode) => {
    expect(await streamed(true, mode)).toEqual(await streamed(false, mode));
    expect(await streamed(true, mode, new MemorySaver())).toEqual(await streamed(false, mode, new MemorySaver()));
  });

  test.each([
    ["updates", 1],
    ["tasks", 2],
  ])("shows its one node at the start of %s, and changes no other chunk", async (mode, count) => {
    for (const saver of [() => undefined, () => new MemorySaver()]) {
      const chunks = await streamed(true, mode, saver());
      for (const own of chunks.splice(0, count))
        expect(JSON.stringify(own)).toContain("LineageMiddleware.before_agent");
      expect(chunks).toEqual(await streamed(false, mode, saver()));
    }
  });

  test.each([undefined, MemorySaver])("repeats the first state, once that has its stamps", async (Saver) => {
    const plain = await streamed(false, "values", Saver && new Saver());
    expect(await streamed(true, "values", Saver && new Saver())).toEqual([plain[0], ...plain]);
  });
});
