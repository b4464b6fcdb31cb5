import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { audiencesOf, mayRead, narrowed } from "../../src/trust/readers.js";
import { note, run } from "../support/core.js";

const of = (source, ...readers) => ({ source, readers });
const MAILS = [{ to: ["ann@x.example", "bo@x.example"] }, { to: ["bo@x.example", "cy@x.example", 7] }];

test.each([
  ["globs hold for the whole result", ["*@x.example"], ["*@x.example"]],
  ["a function is asked of each record, and the answers intersect", (mail) => mail.to, ["bo@x.example"]],
  ["a function keeps only text", (_, { user }) => [user, 7], ["ann"]],
  ["a function that throws means nobody", (mail) => mail.cc.all, []],
  ["a function that gives no list means nobody", () => "*", []],
])("%s", (_, readers, expected) => {
  expect(run({ sources: { inbox: { readers } } }).tool("inbox", MAILS).last.evidence[0].audiences).toEqual([
    of("inbox", ...expected),
  ]);
});

test("a result that lacks its list of records is for nobody", () => {
  const inbox = { records: "items", readers: (mail) => mail.to };
  expect(audiencesOf(run({ sources: { inbox } }).tool("inbox", "Error").evidence)).toEqual([of("inbox")]);
});

test("a tool's result is as private as what it read", () => {
  const audiences = [of("payroll", "hr")];
  expect(
    run().tool("digest", "Summary", {}, { reads: [note("Pay", { audiences })] }).last.evidence[0].audiences,
  ).toEqual(audiences);
});

test.each([
  ["equal audiences are one", [of("a", "*@x.example"), of("a", "*@x.example")], [of("a", "*@x.example")]],
  [
    "a list is cut down by a glob",
    [of("a", "*@x.example"), of("a", "b@x.example", "c@y.example")],
    [of("a", "b@x.example")],
  ],
  ["two globs both stay", [of("a", "*@x.example", "c"), of("a", "b@*")], [of("a", "*@x.example", "c"), of("a", "b@*")]],
  ["lists that only join alike are two lists", [of("a", "b", "c"), of("a", "bc")], [of("a")]],
  [
    "lists with the same globs are one",
    [of("a", "*@x.example", "b", "c"), of("a", "c", "*@x.example")],
    [of("a", "*@x.example", "c")],
  ],
  ["two sources both stay", [of("a", "x"), of("b", "x")], [of("a", "x"), of("b", "x")]],
])("%s", (_, given, expected) => expect(narrowed(given)).toEqual(expected));

test("past 32 audiences, they become one, of the readers that all of them name", () => {
  const many = (length) =>
    narrowed(
      Array.from({ length }, (_, i) => of(`s${i}`, "*@x.example", `*@${i}.example`, i ? "a@y.example" : "*@y.example")),
    );
  expect(many(32)).toHaveLength(32);
  expect(many(33)).toEqual([of("several sources", "*@x.example", "a@y.example")]);
});

test("narrowing admits exactly the same receivers", () => {
  const people = ["a@x.example", "b@x.example", "a@y.example"];
  const audience = fc.record({
    source: fc.constantFrom("s", "t"),
    readers: fc.subarray([...people, "*@x.example", "*"]),
  });
  const admitted = (audiences) => people.filter((one) => audiences.every((some) => mayRead(one, some)));
  let merged = 0;
  const property = fc.property(fc.array(audience, { maxLength: 5 }), (audiences) => {
    merged += Number(narrowed(audiences).length < audiences.length && admitted(audiences).length > 0);
    expect(admitted(narrowed(audiences))).toEqual(admitted(audiences));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
  expect(merged).toBeGreaterThan(10);
});

test.each([
  [
    "a result is as private as the tools that were just called",
    "tool",
    { weather: {}, payroll: { who: "cy" } },
    [of("payroll", "bo", "cy", "acme", "ann")],
  ],
  ["a result is public if they are", "tool", { weather: {} }, undefined],
  ["a result with no call is as private as every source", "tool", {}, [of("payroll"), of("wiki", "*@x.example")]],
  ["so is a reply", "assistant", { weather: {} }, [of("payroll"), of("wiki", "*@x.example")]],
])("with no stamp, %s", (_, role, calls, audiences) => {
  const payroll = { readers: (row, { args, tenant, user }) => [row.owner, args.who, tenant, user] };
  const context = run({ sources: { payroll, weather: true, wiki: { readers: ["*@x.example"] } } })
    .reply("")
    .reply("")
    .reply("", calls);
  const { last } = context.see({ kind: "message", message: { role, text: '{"owner":"bo"}' }, state: {}, saved: true });
  expect(last.evidence[0].audiences).toEqual(audiences);
});

test("long lists of names intersect by look-up, however each is spelt", () => {
  const staff = (from) => Array.from({ length: 2000 }, (_, i) => `u${from + i}@x.example`);
  const [one, other] = [of("a", ...staff(0), "Bo@X.example"), of("a", ...staff(1999), "bo@x.example")];
  expect(narrowed([one, other])).toEqual([of("a", "u1999@x.example", "Bo@X.example", "bo@x.example")]);
});
