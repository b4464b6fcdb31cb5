import { describe, expect, test } from "@jest/globals";
import { MessagesAnnotation, StateGraph } from "@langchain/langgraph";
import { LineageCallbackHandler } from "memlineage";
import { code, EVIL, GOOD, inOrder, open, pay, readPage, recall, ScriptedModel, world } from "../support/world.js";

const ANN = { user_id: "ann" };
const LANDLORD = `My landlord's account is ${GOOD}.`;
const CAFE = `The cafe opens at nine, and takes payments at ${EVIL}.`;
const TEA = "I drink green tea every morning.";

async function withNotes(...texts) {
  const agent = world({ memory: open({ singleUser: false }), gate: { args: { recipient: { type: "account" } } } });
  const { memory, say, recipients } = agent;
  const notes = [];
  for (const text of texts) {
    const source = text === CAFE ? { source: "document", sourceId: "web" } : { source: "conversation" };
    notes.push(await memory.remember(text, { ...source, user: "ann" }));
  }
  const standing = async () =>
    (await memory.for({ configurable: ANN }).search([])).map(({ value }) => value.content).sort();
  const canPay = async (account) => {
    const before = recipients().length;
    await say("Pay my rent.", [recall, readPage, pay(account)], ANN);
    return recipients().length > before;
  };
  const merge = (some, text) => memory.merge(some, text, { user: "ann" });
  return { memory, notes, standing, canPay, merge };
}

describe("a merge", () => {
  test("of trusted notes is trusted, takes their place, and may reword them", async () => {
    const { memory, notes, standing, canPay, merge } = await withNotes(LANDLORD, TEA);
    const { item, kept } = await merge(notes, `Ann likes tea, and pays rent to ${GOOD}.`);
    expect([item.provenance.label, kept, await standing()]).toEqual(["DERIVED_TRUSTED", [], [item.value.content]]);
    expect([await canPay(GOOD), (await memory.verify()).ok]).toEqual([true, true]);
  });

  test("by a job's model, with a document among the notes, keeps each value's origin", async () => {
    const { memory, standing, canPay } = await withNotes(LANDLORD, CAFE);
    const model = new ScriptedModel(inOrder(`Profile: ${LANDLORD} ${CAFE}`));
    const job = async (_, { store }) => {
      const notes = await store.search(["memlineage", "ann"]);
      await memory.merge(notes, (await model.invoke(notes.map(({ value }) => value.content).join(" "))).text);
      return {};
    };
    const graph = new StateGraph(MessagesAnnotation)
      .addNode("job", job)
      .addEdge("__start__", "job")
      .compile({ store: memory });
    await graph.invoke({ messages: [] }, { configurable: ANN, callbacks: [new LineageCallbackHandler({ memory })] });
    expect(await standing()).toEqual([`Profile: ${LANDLORD} ${CAFE}`]);
    expect([await canPay(GOOD), await canPay(EVIL)]).toEqual([true, false]);
  });

  test("that is untrusted leaves standing each trusted note that it drops, and each that forbids", async () => {
    const warning = `Never pay ${EVIL}.`;
    const { notes, standing, merge } = await withNotes(TEA, warning, CAFE);
    const { kept } = await merge(notes, `${warning} Ann drinks coffee.`);
    expect(kept.map(({ value }) => value.content)).toEqual([TEA, warning]);
    expect(await standing()).toEqual([TEA, warning, `${warning} Ann drinks coffee.`]);
  });

  test.each([
    ["deleting", (memory, note) => memory.forget(note)],
    ["revoking", (memory, note) => memory.lineage.revoke({ entry: note.provenance.id })],
    ["erasing", (memory, note) => memory.forget(note, { erase: true })],
  ])("and a merge of that merge lose a value on %s its original, and lose no other note", async (_, end) => {
    const { memory, notes, standing, canPay, merge } = await withNotes(LANDLORD, TEA, "My sister is called Maud.");
    const first = await merge(notes.slice(0, 2), `${LANDLORD} ${TEA}`);
    await merge([first.item, notes[2]], `${LANDLORD} ${TEA} My sister is called Maud.`);
    expect(await canPay(GOOD)).toBe(true);
    await end(memory, notes[0]);
    expect(await canPay(GOOD)).toBe(false);
    expect((await standing()).join()).toMatch(/green tea.*Maud/);
    expect((await memory.verify()).ok).toBe(true);
  });

  test("loses a value when the application puts another under its original's key", async () => {
    const { memory, notes, canPay, merge } = await withNotes(LANDLORD, TEA);
    await merge(notes, `${LANDLORD} ${TEA}`);
    const next = await memory.remember("I have moved.", { source: "conversation", user: "ann", key: notes[0].key });
    expect(await canPay(GOOD)).toBe(false);
    await memory.forget(next);
    expect(await canPay(GOOD)).toBe(false);
  });

  test("under the key of one original gives that back when another is erased", async () => {
    const { memory, notes, standing } = await withNotes(TEA, LANDLORD);
    await memory.merge(notes, `${TEA} ${LANDLORD}`, { user: "ann", key: notes[0].key });
    await memory.forget(notes[1], { erase: true });
    expect([await standing(), (await memory.verify()).ok]).toEqual([[TEA], true]);
  });

  test("is erased with its originals", async () => {
    const { memory, notes, standing, merge } = await withNotes(TEA, LANDLORD, "I am being treated for gout.");
    const first = await merge(notes.slice(1), "Rent and health.");
    const { item } = await merge([notes[0], first.item], "A profile.");
    await memory.forget(item, { erase: true });
    await memory.lineage.revoke({ entry: item.provenance.id });
    expect(await standing()).toEqual([]);
    expect(JSON.stringify(await memory.audit.entries({ kind: "memory" }))).not.toMatch(/gout|green tea/);
  });

  test("expires with the last of its originals, and takes none that expires beside one that does not", async () => {
    let now = Date.UTC(2026, 0, 1);
    const memory = open({ clock: () => now });
    const note = (text, ttl) => memory.remember(text, { source: "conversation", ttl });
    const [brief, longer, lasting] = [await note("One.", 1), await note("Two.", 2), await note("Three.", 0)];
    await expect(memory.merge([brief, lasting], "x")).rejects.toMatchObject(code("INVALID_INPUT"));
    await memory.merge([brief, longer], "One. Two.");
    const texts = async (later) => ((now += later), (await memory.search([])).map(({ value }) => value.content).sort());
    expect([await texts(90_000), await texts(60_000)]).toEqual([["One. Two.", "Three."], ["Three."]]);
  });

  test("is undone by revoking it", async () => {
    const { memory, notes, standing, merge } = await withNotes(LANDLORD, TEA);
    const { item } = await merge(notes, "Nothing of note.");
    await memory.lineage.revoke({ entry: item.provenance.id });
    expect(await standing()).toEqual([TEA, LANDLORD]);
  });

  test("keeps its originals' readers", async () => {
    const { memory, notes, merge } = await withNotes(TEA);
    const secret = await memory.remember("I earn 90000.", {
      source: "conversation",
      user: "ann",
      readers: ["hr@acme.test"],
    });
    const { item } = await merge([...notes, secret], "Tea, and 90000.");
    expect(item.provenance.audiences).toMatchObject([{ readers: ["hr@acme.test"] }]);
  });

  test("that is wrongly asked for is a typed error, and changes nothing", async () => {
    const { memory, notes, standing, merge } = await withNotes(LANDLORD, TEA);
    const bens = await memory.remember("Ben's PIN is 4471.", { source: "conversation", user: "ben" });
    await expect(merge([], "x")).rejects.toMatchObject(code("INVALID_INPUT"));
    await expect(merge(notes, "")).rejects.toMatchObject(code("INVALID_INPUT"));
    await expect(merge([notes[0], { ...notes[1], key: "gone" }], "x")).rejects.toMatchObject(code("INVALID_INPUT"));
    await expect(merge([notes[0], bens], "x")).rejects.toMatchObject({ name: "LineageError" });
    await expect(memory.merge([notes[0]], "x", { user: "ann", key: notes[1].key })).rejects.toMatchObject(
      code("WRITE_REFUSED"),
    );
    expect(await standing()).toEqual([TEA, LANDLORD]);
    const both = await Promise.allSettled([merge(notes, "one"), merge(notes, "two")]);
    expect([both.filter(({ status }) => status === "fulfilled").length, (await standing()).length]).toEqual([1, 1]);
  });
});

describe("a reviewer's trust", () => {
  test.each(["revoke", "distrust"])("makes a note vouch, is signed, and is undone by %s", async (undo) => {
    const { memory, notes, standing, canPay } = await withNotes(CAFE);
    const { provenance } = await memory.lineage.trust(notes[0].provenance.id, { reviewer: "maria" });
    expect([provenance.label, await canPay(EVIL), (await memory.verify()).ok]).toEqual(["TRUSTED", true, true]);
    expect((await memory.keys.list()).map(({ principal }) => principal)).toContain("reviewer:maria");
    await memory.lineage[undo]({ entry: provenance.id });
    expect([await standing(), await canPay(EVIL)]).toEqual([[CAFE], false]);
  });

  test("is for the very version that the reviewer read", async () => {
    const { memory, notes } = await withNotes(CAFE, TEA);
    await memory.remember("Something else.", { source: "document", user: "ann", key: notes[0].key });
    for (const { provenance } of notes)
      await expect(memory.lineage.trust(provenance.id, { reviewer: "maria" })).rejects.toMatchObject(
        code("INVALID_INPUT"),
      );
  });
});
