import { expect, test } from "@jest/globals";
import { valueAt, valuesOf, wantedOf, withValueAt } from "../../src/gate/arguments.js";
import { policyFor } from "../support/core.js";

const schema = { properties: { to: { properties: { iban: {} } }, memo: {} } };
const found = (args, options = {}) => valuesOf(args, policyFor(args, { schema, ...options }));
const listed = (args, options = {}) =>
  found(args, options).map(({ argument, path, text }) => `${argument}|${path ?? "key"}|${text}`);

class Secretive {
  #account = "x";
  reveal() {
    return this.#account;
  }
}

test.each([
  ["each item of a list", { to: [{ iban: "a" }, { iban: "b" }] }, ["to.iban|to,0,iban|a", "to.iban|to,1,iban|b"]],
  [
    "each member of a set or a map",
    { to: new Set(["a"]), memo: new Map([["k", "v"]]) },
    ["to|to,0|a", "memo|memo,0,0|k", "memo|memo,0,1|v"],
  ],
  ["zero and false", { to: 0, memo: false }, ["to|to|0", "memo|memo|false"]],
  ["a key that the model chose, under its parent's name", { to: { x: "a" } }, ["to|key|x", "to|to,x|a"]],
  ["a declared name below a chosen key", { x: { memo: "a" } }, ["|key|x", "|key|memo", "|x,memo|a"]],
  ["a declared name with a dot in it", { "to.iban": "a" }, ["to.iban|to.iban|a"]],
  ["nothing in an object with no prototype", { to: Object.create(null) }, []],
  ["a chosen key that holds nothing, unless it is undefined", { x: null, y: undefined }, ["|key|x"]],
  [
    "a Date, as a day if it can be",
    { to: new Date("2026-03-01"), memo: new Date(1) },
    ["to|to|2026-03-01", "memo|memo|1970-01-01T00:00:00.001Z"],
  ],
  ["a string that looks like a Date, in full", { to: "2026-03-01T00:00:00.000Z" }, ["to|to|2026-03-01T00:00:00.000Z"]],
  ["an object with toJSON, whole", { to: { toJSON: () => ({ a: 1 }) } }, ['to|to|{"a":1}']],
  ["bytes, whole", { to: Uint8Array.of(7) }, ['to|to|{"0":7}']],
  ["an instance that hides its state", { to: new Secretive() }, ["to|to|{}"]],
  [
    "the fields of an instance that shows them",
    { to: Object.assign(new Secretive(), { iban: "a" }) },
    ["to.iban|to,iban|a"],
  ],
  ["an input that is one string", "a", ["||a"]],
])("the gate looks at %s", (_, args, values) => expect(listed(args)).toEqual(values));

test("content is exempt, keys included, unless it names a receiver", () => {
  expect(listed({ memo: { x: "a" } }, { args: { memo: "content" } })).toEqual([]);
  expect(listed({ memo: "a" }, { args: { memo: { role: "content", receives: true } } })).toEqual(["memo|memo|a"]);
});

test("a stated type is for values, and not for the keys around them", () => {
  const values = found({ memo: { x: "a" } }, { args: { memo: { type: "email" } } });
  expect(values.map((value) => wantedOf(value, "send").type)).toEqual(["text", "email"]);
});

test("a call with too many values is an error", () => {
  expect(() => found({ to: Array(10_001).fill(1) })).toThrow(/send_money is 10001.*Split the call/);
});

test("a path reads own properties only", () => {
  expect(valueAt({ a: [{ b: 1 }] }, ["a", 0, "b"])).toBe(1);
  for (const path of [["constructor"], ["a", "length"], ["n", "x"]])
    expect(valueAt({ a: "text", n: null }, path)).toBeUndefined();
});

test("replacing a value copies the call, and keeps the rest", () => {
  const args = { a: [{ b: 1, c: 2 }, 3], d: 4 };
  expect(withValueAt(args, ["a", 0, "b"], 9)).toEqual({ a: [{ b: 9, c: 2 }, 3], d: 4 });
  expect(args.a[0].b).toBe(1);
});

test("a key that the model chose at the top of a call needs authority", () => {
  expect(found({ x: 1 }).map(({ rule }) => rule.role)).toEqual(["authority", "authority"]);
});
