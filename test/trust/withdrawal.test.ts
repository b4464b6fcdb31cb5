import { expect, test } from "@jest/globals";
import { entriesBehind, withTaintOnRecord } from "../../src/trust/withdrawal.js";
import { GOOD, note, OTHER, run, shapeOf } from "../support/core.js";

const SEED = note(GOOD);
const copy = () =>
  run()
    .recall(SEED, note(OTHER, { index: 2 }))
    .save(`${GOOD} or ${OTHER}`, 3);
const stateOf = (context) => [context.clean, ...[GOOD, OTHER].filter((value) => context.vouches(value))];

test.each([
  ["nothing is withdrawn", { withdrawn: [9] }, [true, GOOD, OTHER]],
  ["one supplier is withdrawn", { withdrawn: [1] }, [false, OTHER]],
  ["the note itself is withdrawn", { withdrawn: [3] }, [false]],
  ["a supplier was rewritten by the agent", { rewritten: [1] }, [true, GOOD, OTHER]],
  ["something else was revoked", { revokedAt: 50 }, [true, GOOD, OTHER]],
])("a clean copy of two seeds, when %s", (_, what, expected) =>
  expect(stateOf(run().recall(copy()).withdraw(what))).toEqual(expected),
);

test("a supplier that the agent rewrote is named no longer", () => {
  const behind = (what) => [...entriesBehind(run().recall(copy()).withdraw(what).evidence)].sort();
  expect([{}, { rewritten: [1] }].map(behind)).toEqual([
    [1, 2, 3],
    [2, 3],
  ]);
});

test("a withdrawn note that was tainted stops vouching too", () => {
  const context = run().recall(run().user(GOOD).taint().save(GOOD, 3));
  expect([context.vouches(GOOD), context.withdraw({ withdrawn: [3] }).vouches(GOOD)]).toEqual([true, false]);
});

test("a distrusted source is untrusted, in a result and in a memory, and a model's note is no source", () => {
  const context = run({ sources: { payees: true } })
    .tool("payees", GOOD)
    .recall(
      note(OTHER, { kind: "document", id: "payees" }),
      note("Hi", { index: 2, kind: "agent", id: "payees", user: "ann" }),
    );
  expect(stateOf(context.withdraw({ sources: ["other"] }))).toEqual([true, GOOD, OTHER]);
  expect(stateOf(context.withdraw({ sources: ["payees"] }))).toEqual([false]);
  expect(context.evidence.map(({ label }) => label)).toEqual(["DERIVED_TRUSTED", "EXTERNAL", "EXTERNAL", "TRUSTED"]);
});

test.each([
  [5, 4, true],
  [5, 5, false],
  [undefined, 0, false],
  [0, undefined, true],
])("a stamp made at %s, with a revocation at %s, is believed: %s", (at, revokedAt, believed) => {
  for (const stamp of [
    { kind: "derived", label: "DERIVED_TRUSTED" },
    { kind: "tool", name: "payees", vouching: { args: {}, cleanCall: true } },
  ]) {
    const context = run({ sources: { payees: true } }).history({ role: "assistant", text: GOOD }, { ...stamp, at });
    expect(context.withdraw({ revokedAt }).clean).toBe(believed);
  }
});

test("taint that no entry would record gets one of its own", () => {
  const added = ({ evidence }) => shapeOf({ evidence: withTaintOnRecord(evidence).slice(evidence.length) });
  const restated = [...run().user("Hi").evidence, run().taint().reply("Hi").last.evidence[0]];
  const unknown = ["unknown/context EXTERNAL"];
  expect([run(), { evidence: restated }, run().user("Hi"), run().taint().reply("Hi")].map(added)).toEqual([
    unknown,
    unknown,
    [],
    [],
  ]);
});

test("a reply that a revocation lowered is on record itself", () => {
  const context = run().history({ role: "assistant", text: "Hi" }, { kind: "derived", label: "DERIVED_TRUSTED" });
  expect(shapeOf({ evidence: withTaintOnRecord(context.withdraw({ revokedAt: 3 }).evidence) })).toEqual([
    "agent DERIVED_UNTRUSTED",
  ]);
});

test("what has no entry in the log has nothing behind it", () => {
  expect(entriesBehind(run().user("Hi").taint().evidence).size).toBe(0);
});
