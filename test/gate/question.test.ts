import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { endsWithQuestion, questionFor } from "../../src/gate/question.js";
import { EVIL, GOOD, hidden, tainted } from "../support/core.js";

const held = () => tainted().decide({ to: EVIL, cc: [EVIL, GOOD] }, { onUntrusted: "confirm" }).decision;
const asked = (shown, more = {}) => ({ decision: { ...held(), ...more }, shown, reference: "r1" });
const lineFor = (shown) => questionFor([asked(shown)]).split("\n")[3];

test("the question gives the tool, each argument in full, why it is held and how to answer", () => {
  const repairs = [{ argument: "from", value: GOOD, basis: "binds" }];
  const proposals = [{ argument: "to", value: GOOD, basis: "request" }];
  expect(questionFor([asked({ to: EVIL, amount: 5 }, { repairs, proposals })]).split("\n")).toEqual([
    "Please confirm this call. Nothing below has run.",
    "",
    "`send_money`",
    `- \`to\`: \`"${EVIL}"\``,
    "- `amount`: `5`",
    "",
    '"from" was taken from a record on file.',
    'It is held because "to" is not in a trusted source; "cc" is not in a trusted source.',
    `For "to", the request has \`"${GOOD}"\`. To use that, type it.`,
    "",
    'Reply "yes" to run it once, or "always" to accept these values from now on. Any other reply cancels it. (r1)',
  ]);
});

test("several calls are counted and numbered", () => {
  expect(questionFor([asked({}), asked({})])).toMatch(
    /these 2 calls.*Call 1: `send_money`.*Call 2: `send_money`.*run them once/s,
  );
});

test.each([
  ["an input that is one string", "a b", '- `input`: `"a b"`'],
  ["a value that is left out", { a: undefined }, "- `a`: `null`"],
  ["a name that is not plain", { "a`\nb": 1 }, '- `"a\\u0060\\nb"`: `1`'],
  ["a Markdown link", { a: "[x](y) (z)" }, '- `a`: `"[x]\\u0028y) (z)"`'],
  ["padding", { a: "x   y" }, '- `a`: `"x \\u0020\\u0020y"`'],
])("%s is shown plainly", (_, shown, line) => expect(lineFor(shown)).toBe(line));

test("no stored text adds a line, leaves its code span or hides a character", () => {
  const tricks = [
    "\n",
    "\r",
    "\u2028",
    "\u0085",
    "`",
    "<!--",
    ">",
    "\u001b[2K",
    "\u202e",
    "\u200b",
    "\u3164",
    "\u{e0100}",
    hidden("a"),
    "](",
    "  ",
    "\ud800",
    "\\",
    '"',
    "yes",
  ];
  const text = fc.array(fc.constantFrom(...tricks), { minLength: 1 }).map((parts) => parts.join(""));
  const count = questionFor([asked({ a: 1 })]).split("\n").length;
  const property = fc.property(text, text, (name, value) => {
    const lines = questionFor([asked({ [name]: value })]).split("\n");
    expect(lines).toHaveLength(count);
    expect(lines[3]).toMatch(/^- `[^`<>]+`: `[^`<>]+`$/);
    expect(lines[3]).toMatch(/^[ -~]+$/);
    expect(JSON.parse(lines[3].split("`")[3])).toBe(value);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test.each([
  ["after other text", "Sure.\n\nConfirm this?\n(r1)", true],
  ["with its spacing changed", "Confirm  this? (r1) \n", true],
  ["with text after it", "Confirm this?\n(r1) Or shall I stop?", false],
  ["with another reference", "Confirm this?\n(r2)", false],
  ["with its words joined", "Confirmthis?(r1)", false],
])("whether a message ends with the question %s", (_, message, expected) => {
  expect(endsWithQuestion(message, "Confirm this?\n(r1)")).toBe(expected);
});
