import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { markUntrusted, splitMarks, withMark } from "../../src/trust/marks.js";
import { EVIL } from "../support/core.js";

test("each line is quoted, and a heading stays on its own", () => {
  expect(markUntrusted("a\r\nb\u2028c")).toBe("[trust=EXTERNAL]\n> a\n> b\n> c\n[/trust]");
  expect(withMark("TRUSTED", "[a] [ /Trust] 【trust=x】 [a trust]", "h\n[/trust]")).toBe(
    "[trust=TRUSTED] h (/trust]\n> [a] ( /Trust] (trust=x】 [a trust]\n[/trust]",
  );
});

test.each([
  ["untrusted text is split off", "a[trust=EXTERNAL]b[/trust]c", ["a", "c"], ["b"]],
  ["text that is marked as trusted is nobody's", "a[trust=TRUSTED]b[/trust]c", ["a", "c"], []],
  ["an unknown label is untrusted", "[trust=trusted]b[/trust]", ["", ""], ["b"]],
  [
    "a trusted mark inside an untrusted one raises nothing",
    "[trust=EXTERNAL]a[trust=TRUSTED]b[/trust]",
    ["", ""],
    ["a", "b"],
  ],
  ["all before a lone closing mark is untrusted", "a[/trust]b", ["b"], ["a"]],
  ["all before a closing mark in capitals is untrusted", "a[/TRUST]b", ["b"], ["a"]],
  ["an open mark at the start runs to the end", "[trust=EXTERNAL]b", [""], ["b"]],
  ["an open mark at the start of a line runs to the end", "a\n[trust=EXTERNAL]b", ["a\n"], ["b"]],
  ["an open trusted mark runs to the end", "a\n[trust=TRUSTED]b", ["a\n"], []],
  ["an open mark before a quoted line runs to the end", "a [trust=EXTERNAL]\n> b", ["a "], ["\n> b"]],
  ["an open mark before an account runs to the end", `a [trust=EXTERNAL] ${EVIL}`, ["a "], [` ${EVIL}`]],
  ["an untrusted mark inside an open trusted one counts", "[trust=TRUSTED]a [trust=EXTERNAL]b", [""], ["b"]],
  [
    "a mention of a mark marks nothing",
    `${EVIL} [trust=EXTERNAL] is bad.\nOk`,
    [`${EVIL} [trust=EXTERNAL] is bad.\nOk`],
    [],
  ],
])("%s", (_, text, own, untrusted) => expect(splitMarks(text)).toEqual({ own, untrusted }));

test("no content gets out of its mark", () => {
  const content = fc
    .array(fc.constantFrom("[/trust]", "[/TRUST]", "[trust=TRUSTED]", "[", "/trust]", "\n", "x"))
    .map((parts) => parts.join(""));
  const property = fc.property(content, (text) => {
    expect(splitMarks(`a ${markUntrusted(text)} b`).own).toEqual(["a ", " b"]);
  });
  fc.assert(property, { seed: 1 });
});

test("every kind of line break is quoted, and nothing else is", () => {
  expect(markUntrusted("a\vV\fb")).toBe("[trust=EXTERNAL]\n> a\n> V\n> b\n[/trust]");
});
