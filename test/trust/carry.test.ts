import { expect, test } from "@jest/globals";
import { carry, toSupplied } from "../../src/trust/carry.js";
import { EVIL, GOOD, note, OTHER, run, tainted } from "../support/core.js";

const suppliedBy = (context, text = GOOD) =>
  carry([text], context.evidence)
    .map((one) => toSupplied(one))
    .map(({ author, from }) => [author, ...from].join(" "));
const clean = (text, index) => note(text, { index, kind: "agent", label: "DERIVED_TRUSTED", user: "ann" });

test("a tainted note vouches for what a trusted text supplied to it, and for nothing else", () => {
  const saved = tainted(`Pay DE89 3704 0044 0532 0130 00, and later ${OTHER}.`).save(`Pay ${GOOD} or ${EVIL}`, 2);
  const later = run().recall(saved);
  expect([GOOD, EVIL, OTHER].map((value) => later.vouches(value, "user"))).toEqual([true, false, false]);
});

test("a carried value vouches only for its own user, and only while users are trusted", () => {
  const saved = run().prompt(`Use ${OTHER}.`).user(`Pay ${GOOD}.`).taint().save(`${GOOD} or ${OTHER}`, 2);
  const vouched = (options) => [GOOD, OTHER].filter((value) => run(options).recall(saved).vouches(value));
  expect([{}, { user: "bo" }, { trustUser: false }].map(vouched)).toEqual([[GOOD, OTHER], [], [OTHER]]);
});

test("the operator's value loses that rank in a note", () => {
  const later = run().recall(run().prompt(`Use ${GOOD}.`).taint().save(GOOD, 2));
  expect([later.vouches(GOOD, "user"), later.vouches(GOOD, "operator")]).toEqual([true, false]);
});

test("cutting a value out of its sentence does not make it another", () => {
  const later = run().recall(tainted("Meet me on floor 13.").save("13", 2));
  expect([later.vouches("13", "user", "floor"), later.vouches("13", "user", "file")]).toEqual([true, false]);
});

test("an echo is not carried", () => {
  expect(suppliedBy(tainted("Hi", { sources: { echo: true } }).tool("echo", EVIL, { q: EVIL }), EVIL)).toEqual([]);
});

test.each([
  ["the newer of two seeds", () => [note(GOOD), note(GOOD, { index: 2 })], ["operator 2"]],
  ["each rank of author", () => [note(GOOD), note(GOOD, { index: 2, kind: "document" })], ["source 2", "operator 1"]],
  ["the seed itself, before a copy", () => [note(GOOD), run().recall(note(GOOD)).save(GOOD, 2)], ["operator 1"]],
  [
    "the seed behind a clean copy, and not the copy's own text",
    () => [run().recall(note(GOOD)).save(GOOD, 2)],
    ["operator 1 2"],
  ],
  ["a seed, before a newer clean note", () => [note(GOOD), clean(GOOD, 2)], ["operator 1"]],
  ["a clean note, if nobody else has it", () => [note(OTHER), clean(GOOD, 2)], ["agent 2"]],
])("a value is credited to %s", (_, notes, expected) => expect(suppliedBy(run().recall(...notes()))).toEqual(expected));

test("a clean note is credited only with what it alone supplied", () => {
  const saved = run()
    .recall(note(GOOD), clean(`${GOOD} or ${OTHER}`, 2))
    .taint()
    .save(`${GOOD} or ${OTHER}`, 3);
  const later = run()
    .recall(saved)
    .withdraw({ withdrawn: [1] });
  expect([later.vouches(GOOD), later.vouches(OTHER)]).toEqual([false, true]);
});

test("an author's clause is carried whole, though a newer one has part of it", () => {
  const saved = run().user(`Pay ${GOOD} 50 EUR.`).user(`Check ${GOOD}.`).taint().save(`${GOOD} 50 EUR`, 2);
  expect(
    run()
      .recall(saved)
      .held({ to: GOOD, amount: 50 }, { together: ["to", "amount"] }),
  ).toEqual([]);
});

test("a long chain names its origin and its latest notes", () => {
  const from = (length) =>
    toSupplied({ evidence: {}, voucher: { suppliers: [...Array(length).keys()] }, values: [] }, 99).from;
  expect(from(31)).toEqual([...Array(31).keys(), 99]);
  expect(from(40)).toEqual([0, ...[...Array(40).keys()].slice(10), 99]);
});

test("only the operator's own text is marked as direct, and text with no entry names none", () => {
  const supplied = (context) => carry([GOOD], context.evidence).map((one) => toSupplied(one));
  expect(supplied(run().prompt(GOOD))).toMatchObject([{ direct: true, from: [] }]);
  expect(supplied(run().user(GOOD))).toMatchObject([{ direct: undefined, from: [] }]);
});

test("what a text carries is in proportion to that text, however often the context has its words", () => {
  const words = [..."bcdfghklmn"].map((letter) => `${letter}olarium`);
  const carried = (texts) => {
    const context = run().user(`Pay ${GOOD} 50 EUR.`);
    for (let i = 0; i < texts; i++) context.user(`${words.join(" ")} ${1000 + i} EUR. `.repeat(8));
    const note = `${words.join(" ")}. Paid ${GOOD} 50 EUR, not 1000 EUR.`;
    return { context, note, count: carry([note], context.evidence).flatMap(({ values }) => values).length };
  };
  const { context, note, count } = carried(40);
  expect(count).toBeLessThan(64 + 4 * note.split(" ").length);
  const later = run().recall(context.taint().save(note, 2));
  expect(words.every((word) => later.vouches(word))).toBe(true);
  expect(later.held({ to: GOOD, amount: 50 }, { together: ["to", "amount"] })).toEqual([]);
});
