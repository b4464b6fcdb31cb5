import { expect, test } from "@jest/globals";
import { LIMITS } from "../../src/limits.js";
import { Context } from "../../src/trust/context.js";
import { makeUnknown } from "../../src/trust/evidence.js";
import { observe } from "../../src/trust/observe.js";
import { note, run, tainted, toolUse } from "../support/core.js";

test("observing changes nothing", () => {
  const { setting, context } = run();
  expect(observe({ kind: "unseen", what: "x" }, setting).evidence).toHaveLength(1);
  expect(context).toEqual(new Context());
});

test("taint is never shed", () => expect(tainted().user("Hi").context.derivedLabel).toBe("DERIVED_UNTRUSTED"));

test("a memory is in a context once, and each tool at work has gathered it", () => {
  const uses = [toolUse("inner"), toolUse("outer")];
  const { context } = run()
    .recall(note("Hi"))
    .see({ kind: "memory", logged: note("Hi"), stands: true }, uses);
  expect(context.evidence).toHaveLength(1);
  expect(context.memories.size).toBe(1);
  for (const { gathered } of uses) expect(gathered.has(context.evidence[0])).toBe(true);
});

test("behind a step are its reply, what came before it, and the surroundings whenever we learn of them", () => {
  const { context } = run().user("a").reply("b").user("c");
  context.add(makeUnknown("d", "definition:x"), true);
  const texts = (step) =>
    context
      .behind(step)
      .map(({ text }) => text)
      .join("");
  expect([texts(context.steps[0]), texts(undefined)]).toEqual(["dab", "dabc"]);
  expect(context.memories.size).toBe(0);
});

test("a step from history has all that came before it", () => {
  const message = { role: "assistant", text: "", calls: [{ id: "c", name: "pay", args: "{}" }] };
  expect(run().user("a").history(message, { kind: "derived", label: "DERIVED_TRUSTED" }).context.steps[0].seen).toBe(2);
});

test.each([
  [{ id: "pay", name: "pay", args: "1" }, 1],
  [{ id: "pay", args: "1" }, 1],
  [{ name: "pay", args: "2" }, 2],
  [{ id: "pay", name: "pay", args: "3" }, undefined],
  [{ id: "other", name: "pay", args: "1" }, undefined],
  [{ id: "pay", name: "look", args: "1" }, undefined],
  [{ args: "1" }, undefined],
])("the call %j was last made in step %j", (call, number) => {
  const { context } = run().reply("", { pay: 1 }).reply("", { look: 1, pay: 1 }).reply("", { pay: 2 });
  expect(context.stepOf(call)).toEqual(number && { step: context.steps[number], name: "pay" });
});

test("what was said is kept trimmed, by its speaker, unless it is blank", () => {
  expect([
    ...run()
      .user(" Hi ")
      .reply(" ", { pay: { to: "Bo" } }).context.sayings,
  ]).toEqual([
    ["Hi", "user"],
    ["Bo", "model"],
  ]);
});

test("a context that grows past a limit is an error", () => {
  expect(() => new Context().add(makeUnknown("x".repeat(LIMITS.contextChars + 1), "x"))).toThrow(
    /length of the text.*Trim/,
  );
  const context = new Context();
  context.evidence.length = LIMITS.contextItems;
  expect(() => context.add(makeUnknown("", "x"))).toThrow(/number of messages/);
});
