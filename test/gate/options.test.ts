import { expect, test } from "@jest/globals";
import { gateOf } from "../support/core.js";

const approve = () => true;
const custom = { find: () => [], canonical: (value) => value };

test.each([
  ["admin", /"args.a.role"/],
  ["account", /"args.a.role": expected one of content, .*\{ type: "account" \}/],
  [{ maximum: 5 }, /"args.a".*maximum/],
  [{ type: "iban" }, /"args.a.type": expected one of email, url/],
  [{ type: null }, /"args.a.type"/],
  [{ type: { find: custom.find } }, /"args.a.type"/],
  [{ type: { canonical: custom.canonical } }, /"args.a.type"/],
  [{ max: 5 }, /"args.a.max": needs type: "amount" or "date"/],
  [{ type: "id", min: 5 }, /"args.a.min": needs type/],
  [{ within: ["/srv"] }, /"args.a.within": needs type: "path"/],
  [{ type: "email", sameSite: true }, /"args.a.sameSite": needs type: "url"/],
  [{ role: "content", type: "email" }, /"args.a.type": has no effect at the role "content"/],
  [{ role: "message", type: "email" }, /"args.a.type": has no effect/],
  [{ type: "amount", max: "200" }, /"args.a.max": expected a number/],
  [{ type: "amount", min: new Date(0) }, /"args.a.min": expected a number/],
  [{ type: "amount", max: -1 }, /"args.a.max": is below min/],
  [{ type: "date", min: 5 }, /"args.a.min": expected a Date/],
  [{ type: "date", max: "soon" }, /"args.a.max": expected a Date/],
  [{ type: "date", min: "2026-03-02", max: "2026-03-01" }, /is below min/],
  [{ type: "path", within: ["/srv/*"] }, /expected a folder/],
  [{ type: "path", within: ["*/srv"] }, /expected a folder/],
  [{ type: "url", allow: ["https://acme.example*"] }, /"args.a.allow"/],
  [{ allow: "*" }, /expected a predicate or a list of globs/],
  [{ allow: [""] }, /"args.a.allow/],
  [{ pattern: "^a$" }, /expected a RegExp/],
])("the rule %j is an error", (a, message) => expect(() => gateOf({ args: { a } })).toThrow(message));

test.each([
  [{ onUntrusted: "allow" }, /"onUntrusted"/],
  [{ receives: true }, /"receives"/],
  [{ intent: "pay" }, /expected a RegExp or a function/],
  [{ approve: true }, /expected a function/],
  [{ approve, onUntrusted: "deny" }, /`approve` needs onUntrusted: "ask"/],
  [{ together: ["a"] }, /name at least two/],
  [{ together: "ab" }, /"together": .*expected array/],
  [{ together: ["a", "b"], args: { b: "content" } }, /"together": names "b".*"content"/],
  [{ together: [["a", "b"]], args: { a: "message" } }, /names "a".*"message"/],
  [{ arguments: {} }, /arguments/],
])("the gate %j is an error", (options, message) => expect(() => gateOf(options)).toThrow(message));

test.each([
  [{ type: custom, allow: ["https://acme.example*"] }],
  [{ allow: ["https://acme.example*"] }],
  [{ type: "amount", min: 5, max: 5, allow: [7] }],
  [{ type: "date", min: "2026-03-01", max: "2026-03-01" }],
  [{ type: "url", allow: approve }],
])("the rule %j is kept as it is, at the role authority", (a) => {
  expect(gateOf({ args: { a } }).args.a).toEqual({ role: "authority", ...a });
});

test("short forms are filled in", () => {
  expect(gateOf({})).toEqual({ args: {}, together: [] });
  expect(gateOf({ args: { a: "user" }, together: ["a", "b"] })).toEqual({
    args: { a: { role: "user" } },
    together: [["a", "b"]],
  });
});

test.each([[undefined], ["ask"], ["audit"]])("approve goes with onUntrusted: %s", (onUntrusted) => {
  expect(gateOf({ approve, onUntrusted }).approve).toBe(approve);
});

test.each([
  [true, /Write \{\} to give every argument the default rule/],
  [{ recipient: "user" }, /has no option "recipient" \(known: args, .*goes inside `args`/],
])("the entry %j is refused with the form to write", (entry, message) => {
  expect(() => gateOf(entry)).toThrow(message);
});
