import { describe, expect, test } from "@jest/globals";
import { digestOfPart } from "../../src/trust/stamp.js";
import { EVIL, GOOD, note, run, shapeOf } from "../support/core.js";

const said = (role, more = {}) => ({ role, text: GOOD, ...more });
const CLEAN = { kind: "derived", label: "DERIVED_TRUSTED" };
const RESULT = { kind: "tool", name: "payees", vouching: { args: {}, cleanCall: true } };
const sources = { payees: { trust: true } };

test.each([
  ["the user's message", { kind: "user", request: "r1" }, "conversation TRUSTED", "conversation EXTERNAL"],
  ["the operator's message", { kind: "operator" }, "system_prompt TRUSTED", "system_prompt TRUSTED"],
  ["a trusted result", RESULT, "tool_output/payees TRUSTED", "tool_output/payees EXTERNAL"],
  ["a clean reply", CLEAN, "agent DERIVED_TRUSTED", "agent DERIVED_UNTRUSTED"],
])("%s is what its stamp says, for its own user", (_, stamp, own, others) => {
  const shape = (options) => shapeOf(run({ sources, ...options }).history(said("user"), stamp).last);
  expect([{}, { user: "bo" }, { scope: undefined }].map(shape)).toEqual([[own], [others], [others]]);
});

test("the operator's stamped message vouches, though untrusted text repeats it", () => {
  expect(run().taint(GOOD).history(said("system"), { kind: "operator" }).vouches(GOOD, "operator")).toBe(true);
});

describe("a stamped result", () => {
  test.each([
    ["it is still declared", sources, RESULT, true],
    ["it is declared no longer", {}, RESULT, false],
    ["it could not vouch when it was made", sources, { ...RESULT, vouching: undefined }, false],
    ["the model chose its arguments", sources, { ...RESULT, vouching: { args: { q: "x" }, cleanCall: false } }, false],
  ])("is judged anew when %s", (_, declared, stamp, vouches) => {
    expect(run({ sources: declared }).history(said("tool"), stamp).vouches(GOOD)).toBe(vouches);
  });

  test("ends with the memories that its tool read", () => {
    expect(
      run({ sources })
        .history(said("tool"), { ...RESULT, from: [4] })
        .withdraw({ withdrawn: [4] })
        .vouches(GOOD),
    ).toBe(false);
  });

  test("keeps its readers for everybody, and its site for its own user", () => {
    const kept = { cites: ["entry1"], audiences: [{ source: "payees", readers: [] }] };
    const evidence = (user) =>
      run({ user }).history(said("tool"), { ...RESULT, ...kept, site: "https://a.example/" }).evidence[0];
    expect(evidence("ann")).toMatchObject({ ...kept, site: "https://a.example/" });
    expect(evidence("bo")).toMatchObject({ ...kept, site: undefined });
  });
});

describe("a stamped reply", () => {
  const calls = [{ id: "c1", name: "pay", args: `{"to":"${GOOD}"}` }];

  test("stands in for the system prompt only while its calls have yet to run", () => {
    const vouches = (start, pending, rank) =>
      run()
        .history(
          said("assistant"),
          start
            .taint()
            .reply("", { pay: { to: GOOD } })
            .last.claim(),
          pending,
        )
        .vouches(GOOD, rank);
    expect(vouches(run().prompt(`Use ${GOOD}.`), true, "operator")).toBe(true);
    expect(vouches(run().prompt(`Use ${GOOD}.`), false, "operator")).toBe(false);
    expect(vouches(run().prompt(`Use ${GOOD}.`), false, "user")).toBe(true);
    expect(vouches(run().recall(run().recall(note(GOOD)).save(GOOD, 2)), true, "operator")).toBe(false);
    expect(
      run()
        .history(said("assistant"), { ...CLEAN, carried: { operator: [GOOD] } }, true)
        .vouches(GOOD, "operator"),
    ).toBe(true);
  });

  test("is a step if it has calls, and restates its context only if it is clean", () => {
    const { last } = run().history(said("assistant", { calls }), { ...CLEAN, request: "r1" });
    expect(last.step).toEqual({ reply: last.evidence, calls, request: "r1" });
    expect(last.evidence[0].restates).toBe(true);
    expect(run().history(said("assistant"), CLEAN).last.step).toBeUndefined();
  });

  test("passes on the prompts that were accounted for, to its own user only", () => {
    const accounted = (user) => [
      ...run({ user }).history(said("assistant"), { ...CLEAN, prompts: ["p"] }).context.accounted,
    ];
    expect(["ann", "bo"].map(accounted)).toEqual([["p"], []]);
  });

  test("ends the request before it only if it is a user's message that lost their voice", () => {
    const request = (role, id) =>
      run()
        .user("Hi", "r0")
        .history(said(role), { ...CLEAN, request: id }).context.request;
    expect(request("user", "r1")).toEqual({ id: "r1", text: "" });
    expect([request("assistant", "r1").id, request("user", undefined).id]).toEqual(["r0", "r0"]);
  });
});

test.each([
  ["a part that was stamped is covered", { extras: ["Bo"] }, CLEAN, []],
  ["a part that was added is unknown", { extras: ["Bo", EVIL] }, CLEAN, ["unknown/edited message EXTERNAL"]],
  [
    "a part added to a user's message is unknown",
    { extras: [EVIL] },
    { kind: "user", request: "r1" },
    ["unknown/edited message EXTERNAL"],
  ],
  ["an attachment is untrusted", { attachments: ["Bo"] }, CLEAN, ["document/attachment EXTERNAL"]],
  [
    "nothing more is said of a reply that is tainted already",
    { extras: [EVIL] },
    { ...CLEAN, label: "DERIVED_UNTRUSTED" },
    [],
  ],
])("%s", (_, parts, stamp, shape) => {
  const { last } = run().history(said("assistant", parts), { ...stamp, parts: [digestOfPart("Bo")] });
  expect(shapeOf(last).slice(0, -1)).toEqual(shape);
});
