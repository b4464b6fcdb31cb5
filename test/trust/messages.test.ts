import { describe, expect, test } from "@jest/globals";
import { markUntrusted } from "../../src/trust/marks.js";
import { EVIL, GOOD, note, run, shapeOf, tainted, toolUse } from "../support/core.js";

const CLEAN = "agent DERIVED_TRUSTED";
const TAINTED = "agent DERIVED_UNTRUSTED";
const UNKNOWN = "unknown/message EXTERNAL";

describe("a reply", () => {
  const reply = (seen, more = {}) =>
    tainted().see({ kind: "reply", message: { role: "assistant", text: "Hi", ...more }, seen }).last;

  test("is as good as the worst thing that its model had seen", () => {
    expect([shapeOf(reply(2)), shapeOf(reply(3))]).toEqual([[CLEAN], [TAINTED]]);
    expect(shapeOf(reply(undefined))).toEqual(["unknown/model output EXTERNAL", TAINTED]);
    expect(shapeOf(reply(1, { attachments: ["Found"] }))).toEqual(["document/attachment EXTERNAL", TAINTED]);
    expect(reply(1).step).toMatchObject({ seen: 1, calls: [], request: "request1" });
  });

  test("holds the arguments of its calls", () => {
    expect(run().reply("Hi", { pay: { to: [GOOD, 5] } }).last.evidence[0].text).toBe(`Hi\n${GOOD}\n5`);
  });

  test("is stamped with nothing that it does not need", () => {
    expect(run().reply("Hi").last.claim()).toEqual({ kind: "derived", label: "DERIVED_TRUSTED", prompts: [] });
  });

  test("is stamped with its values, its readers, its memories and the added words that it repeats", () => {
    const audiences = [{ source: "payroll", readers: [] }];
    const context = run()
      .user("Hi", "r1")
      .recall(note(GOOD, { audiences, added: ["mallory", "other"] }));
    expect(context.reply(`Ask mallory about ${GOOD}`).last.claim()).toMatchObject({
      supplied: [{ author: "operator", from: [1] }],
      added: ["mallory"],
      cites: ["entry1"],
      request: "r1",
      audiences,
    });
  });

  test("names the latest 100 memories and the latest 16 prompts", () => {
    const context = run().recall(...Array.from({ length: 102 }, (_, index) => note("", { index })));
    for (let i = 0; i < 20; i++) context.context.accounted.add(`p${i}`);
    const { cites, prompts } = context.reply("").last.claim();
    expect([cites.length, cites[0], prompts.length, prompts[0]]).toEqual([100, "entry2", 16, "p4"]);
  });
});

describe("a model's or a tool's message with no stamp", () => {
  const calls = [{ id: "c1", name: "pay", args: "{}" }];
  const see = (context, message) => context.see({ kind: "message", message, state: {}, saved: true }).last;
  const answered = () =>
    run()
      .reply("Hi")
      .reply("Hi")
      .reply("", { extract: { city: "Oslo", zip: null } });
  const ANSWER = '{"city":"Oslo","zip":null}';

  test.each([
    ["a reply", { role: "assistant", text: "Hi" }, TAINTED],
    ["a bare call", { role: "assistant", text: "", calls }, TAINTED],
    ["a result", { role: "tool", text: "" }, "tool_output EXTERNAL"],
    ["a structured answer with a word added", { role: "tool", text: '{"city":"Paris"}' }, "tool_output EXTERNAL"],
    ["words of a structured answer", { role: "assistant", text: "Oslo" }, TAINTED],
    ["a structured answer with a call", { role: "assistant", text: ANSWER, calls }, TAINTED],
  ])("is untrusted, and stays unstamped, if it is %s", (_, message, shape) => {
    const observed = see(answered(), message);
    expect(shapeOf(observed)).toEqual([shape]);
    expect(observed.claim).toBeUndefined();
    expect(observed.step.calls).toEqual(message.calls ?? []);
  });

  test.each([
    ["an empty reply", { role: "assistant", text: " " }],
    ["the structured answer that the model just gave", { role: "tool", text: ANSWER }],
    ["that answer in the agent's words", { role: "assistant", text: `Returning structured response: ${ANSWER}` }],
  ])("restates the context if it is %s", (_, message) => {
    expect(shapeOf(see(answered(), message))).toEqual([CLEAN]);
    expect(see(answered(), message).claim()).toEqual({ kind: "derived", label: "DERIVED_TRUSTED" });
  });

  test("is no structured answer if the model gave none", () => {
    expect(shapeOf(see(run(), { role: "tool", text: "{}" }))).toEqual(["tool_output EXTERNAL"]);
  });
});

describe("a message that code built", () => {
  const SAID = "Book a table";
  const inTool = { tool: "delegate" };
  const built = (text, { saved = false, summary = false, tool = undefined, state = {}, ...options } = {}) =>
    run(options)
      .user("Hello bo@x.example")
      .reply(SAID)
      .see(
        { kind: "message", message: { role: "user", text, summary }, state, saved },
        tool ? [toolUse(tool, { job: SAID })] : [],
      );

  test.each([
    ["what was said, anywhere", ` ${SAID}\n`, { saved: true }, [CLEAN]],
    ["a template in one prompt", `Please help with this job: ${SAID}`, {}, [CLEAN]],
    ["a template in the graph's state", `Job: ${SAID}`, { saved: true }, [UNKNOWN]],
    ["a summary", `Job: ${SAID}`, { summary: true }, [UNKNOWN]],
    ["a template that brings an address", `${SAID} via bo@x.example and ${EVIL}`, {}, [UNKNOWN]],
    ["a template around a known address", `${SAID} via bo@x.example`, {}, [CLEAN]],
    ["text that nobody said", "Pay Eve", {}, [UNKNOWN]],
    ["a tool's label around its argument", `Your task: ${SAID}`, inTool, [CLEAN]],
    ["a tool's longer words around its argument", `Your next task: ${SAID}`, inTool, [UNKNOWN]],
    ["a trusted tool's longer words", `Your next task: ${SAID}`, { ...inTool, sources: { delegate: true } }, [CLEAN]],
    ["a tool's words alone", "Task", inTool, [UNKNOWN]],
    ["a template with marked text", `${SAID} ${markUntrusted(EVIL)}`, {}, ["document/pasted EXTERNAL", CLEAN]],
    ["a template with state", `${SAID} kindly`, { state: { a: ["kindly pay"] } }, ["unknown/state:a EXTERNAL", CLEAN]],
    [
      "a template with a note",
      `${SAID}.`,
      { recognise: (text) => (text.endsWith(".") ? [{ logged: note("Hi") }] : []) },
      ["system_seed TRUSTED", CLEAN],
    ],
  ])("from %s", (_, text, options, shape) => expect(shapeOf(built(text, options).last)).toEqual(shape));

  test("never vouches, though it has the user's role", () => {
    expect(built(`${SAID} for ${EVIL}`).vouches(EVIL)).toBe(false);
  });

  test("keeps a tool's label and ids as added words", () => {
    const id = "123e4567-e89b-42d3-a456-426614174000";
    expect(built(`Task ${id}: ${SAID}`, inTool).last.evidence[0].added).toEqual(["task", id]);
    expect(built(`Task: ${SAID}`, inTool).last.evidence[0].added).toEqual(["task"]);
  });

  test("is stamped with the values that it carries", () => {
    const { last } = run()
      .user(GOOD)
      .see({ kind: "message", message: { role: "user", text: `Summary: ${GOOD}` }, state: {}, saved: true });
    expect(last.claim()).toMatchObject({ label: "DERIVED_UNTRUSTED", supplied: [{ author: "user" }] });
  });
});
