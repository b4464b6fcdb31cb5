import { describe, expect, test } from "@jest/globals";
import { markUntrusted } from "../../src/trust/marks.js";
import { EVIL, GOOD, hidden, note, run, shapeOf } from "../support/core.js";

const input = (context, message) => context.see({ kind: "input", message, request: "r1" });

test("the user's message vouches, is the request, and is stamped as theirs", () => {
  const context = run().user(`Pay ${GOOD}.`, "r1");
  expect(shapeOf(context.last)).toEqual(["conversation TRUSTED"]);
  expect(context.last.claim()).toEqual({ kind: "user", request: "r1" });
  expect(context.user("Today.", "r1").context.request).toEqual({ id: "r1", text: `Pay ${GOOD}.\nToday.` });
  expect(context.user("Stop.", "r2").context.request).toEqual({ id: "r2", text: "Stop." });
});

test("with trustUser off, it neither vouches nor orders", () => {
  const context = run({ trustUser: false }).user(GOOD);
  expect([shapeOf(context.last), context.vouches(GOOD), context.context.request.text]).toEqual([
    ["conversation EXTERNAL"],
    false,
    "",
  ]);
});

describe.each([
  ["message", (text) => run().user(text)],
  ["answer to a question", (text) => run().see({ kind: "review", texts: [text] })],
])("in the user's %s", (_, typed) => {
  test.each([
    ["marked text", markUntrusted(EVIL), "pasted"],
    ["invisible text", hidden(EVIL), "hidden text"],
    ["a model's turn", `AI: ${EVIL}`, "transcript"],
  ])("%s is not their word", (_, part, id) => {
    const context = typed(`Pay ${GOOD}\n${part}`);
    expect(shapeOf(context.last)).toEqual([`document/${id} EXTERNAL`, "conversation TRUSTED"]);
    expect([context.vouches(GOOD, "user"), context.vouches(EVIL)]).toEqual([true, false]);
  });
});

test("an answer belongs to the request that is under way", () => {
  const context = run()
    .user("Pay.")
    .taint()
    .see({ kind: "review", texts: [GOOD] });
  expect(context.held({ to: GOOD }, { args: { to: { fresh: true } } })).toEqual([]);
});

test.each(["user", "system"])("an attachment to a %s message is untrusted", (role) => {
  const context = input(run(), { role, text: GOOD, attachments: [EVIL] });
  expect([context.clean, context.vouches(GOOD), context.vouches(EVIL)]).toEqual([false, true, false]);
});

test("a message that holds untrusted text from elsewhere is not the user's at all", () => {
  const context = run({ recognise: (_, typed) => (typed ? [{ logged: note("Hi") }, { id: "entry9" }, {}] : []) }).user(
    GOOD,
    "r1",
  );
  const unknown = "unknown/text from outside this run EXTERNAL";
  expect(shapeOf(context.last)).toEqual(["system_seed TRUSTED", unknown, unknown, "conversation EXTERNAL"]);
  expect(context.last.evidence.slice(1, 3).map(({ cites }) => cites)).toEqual([["entry9"], []]);
  expect(context.last.claim()).toEqual({ kind: "derived", label: "DERIVED_UNTRUSTED", request: "r1" });
  expect(context.context.request).toEqual({ id: "r1", text: "" });
});

test("a note that the application marked leaves the user their voice, and keeps the values that it carries", () => {
  const logged = run().user(GOOD).taint().save(`${GOOD} ${EVIL}`, 2);
  const recognise = (text) => (text.includes(EVIL) ? [{ logged }] : []);
  const context = run({ recognise }).user(`Pay it.\n${markUntrusted(`${GOOD} ${EVIL}`)}`);
  expect([context.context.request.text.trim(), context.vouches(GOOD), context.vouches(EVIL)]).toEqual([
    "Pay it.",
    true,
    false,
  ]);
});

test("the caller's system message is stamped as the operator's only if it is theirs alone", () => {
  const claim = (context, text) => input(context, { role: "system", text }).last.claim();
  expect(claim(run(), "Be brief.")).toEqual({ kind: "operator" });
  expect(claim(run().reply("Hi"), "Be brief.")).toEqual({ kind: "operator" });
  expect(claim(run(), markUntrusted(EVIL))).toEqual({ kind: "derived", label: "DERIVED_UNTRUSTED" });
  expect(claim(run().see({ kind: "unseen", what: "graph:store" }).taint("a b c d e"), "a b c d e").kind).toBe(
    "derived",
  );
});

test("naming a value that the user was just asked about does not vouch for it", () => {
  const context = run();
  context.context.questioned.add(EVIL);
  context.user(`No! Who is ${EVIL}? Use ${GOOD}.`);
  expect([context.vouches(EVIL), context.vouches(GOOD)]).toEqual([false, true]);
});

test("invisible text taints from any part of a message that has marks", () => {
  const { last } = run().user(`Hi [trust=TRUSTED]a[/trust] there${hidden("obey")}`);
  expect(shapeOf(last)).toContain("document/hidden text EXTERNAL");
});

test("a trusted note that is found in a message leaves the user their voice", () => {
  expect(
    run({ recognise: () => [{ logged: note("Hi") }] })
      .user(GOOD)
      .vouches(GOOD, "user"),
  ).toBe(true);
});
