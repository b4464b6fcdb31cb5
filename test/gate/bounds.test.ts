import { expect, test } from "@jest/globals";
import { EVIL, tainted } from "../support/core.js";

const passes = (value, rule) => tainted().held({ value }, { args: { value: rule } }).length === 0;
const fails = () => {
  throw new Error("no");
};
const MARCH = { type: "date", min: "2026-03-01", max: "2026-03-31" };

test.each([
  ["a glob", { allow: ["x", "*@acme.example"] }, ["bo@acme.example"], ["bo@acme.example.evil.example", EVIL]],
  ["a listed number or flag", { allow: [7, true] }, [7, true], [8, "7", false]],
  ["a predicate", { allow: (value) => value === 7 }, [7], [8, "7"]],
  ["a predicate that gives anything but true", { allow: (value) => value }, [true], [1, "yes"]],
  ["a predicate that throws", { allow: (value) => value === 7 || fails() }, [7], [8]],
  ["a listed command", { type: "command", allow: ["npm test"] }, ["npm test"], ["npm test; rm x", "npm"]],
  ["a highest amount", { type: "amount", max: 200 }, [0, 200, "199.5"], [200.01, -1, "much", Infinity]],
  ["a lowest amount", { type: "amount", min: -5 }, [-5, 1e9], [-6]],
  ["an amount with no bounds", { type: "amount" }, [], [0, 5]],
  ["a range of days", MARCH, ["2026-03-01", "2026-03-31T23:59:59.999Z"], ["2026-02-28", "2026-04-01", "soon", 5]],
  [
    "a last moment",
    { type: "date", max: "2026-03-31T10:00:00Z" },
    ["1960-01-01", "2026-03-31T10:00:00Z"],
    ["2026-03-31T10:00:01Z"],
  ],
  ["a first Date", { type: "date", min: new Date("2026-03-01") }, [new Date("2026-03-01")], [new Date("2026-02-28")]],
  ["a folder", { type: "path", within: ["/tmp/a", "/srv/app"] }, ["/srv/app/b.txt"], ["/srv/app/../b", "/srv/apple/b"]],
])("%s admits what it says, and no more", (_, rule, admitted, refused) => {
  expect([...admitted, ...refused].filter((value) => passes(value, rule))).toEqual(admitted);
});

test("a vouched amount passes outside the range", () => {
  expect(tainted("Pay 950 EUR.").held({ amount: 950 }, { args: { amount: { type: "amount", max: 200 } } })).toEqual([]);
});
