import { expect, test } from "@jest/globals";
import { asShown, shownOf } from "../../src/gate/shown.js";

const forms = (raw, parsed = raw) => ({ raw, parsed, named: parsed });

test.each([
  ["the schema's defaults", forms({ a: 1 }, { a: 1, b: 2, c: undefined }), { a: 1, b: 2 }],
  ["what was written, where JSON cannot hold the value", forms({ a: [1] }, { a: new Set([1]) }), { a: [1] }],
  ["a default that is a Date, as text", forms({}, { a: new Date(0) }), { a: "1970-01-01T00:00:00.000Z" }],
  ["a transformed string", forms(" a ", "a"), "a"],
  ["what was written, for an input that becomes a list of Dates", forms("1970", [new Date(0)]), "1970"],
  ["what was written, for an input that shows no fields", forms({ a: 1 }, new Map([["a", 1]])), { a: 1 }],
])("a question shows %s", (_, args, shown) => expect(shownOf(args)).toStrictEqual(shown));

test("arguments that are still what was shown run as they are", () => {
  const args = forms(" a ", "a");
  expect(asShown(args, "a")).toBe(args);
});

test("a default that has changed is put back as it was shown", () => {
  const tags = new Set(["x"]);
  const args = forms({ tags: ["x"] }, { tags, id: 2, extra: 3 });
  expect(asShown(args, { tags: ["x"], id: 1 })).toEqual(forms(args.raw, { tags, id: 1 }));
  expect(args.parsed.id).toBe(2);
});

test.each([
  ["a value that JSON cannot hold", forms({}, { at: new Date(1) }), { at: "1970-01-01T00:00:00.000Z" }],
  ["an input that is one string", forms("a", "b"), { a: 1 }],
  ["a string in place of fields", forms({}, { a: 1 }), "a"],
])("%s cannot be put back", (_, args, shown) => expect(asShown(args, shown)).toBeUndefined());
