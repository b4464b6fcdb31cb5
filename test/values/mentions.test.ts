import { expect, test } from "@jest/globals";
import { isBare, Mentions } from "../../src/values/mentions.js";
import type { Found } from "../../src/values/value.js";

test.each([
  ["on", true],
  ["to the *", true],
  ["*".repeat(32), true],
  ["*".repeat(33), false],
  ["on time", false],
  ["", false],
])("%j is bare: %s", (text, expected) => expect(isBare(text)).toBe(expected));

test.each<[string, Found, boolean]>([
  ["ask Ann at bo@x.example", ["word", "Ann"], true],
  ["npm and test, then npm test", ["unit", "npm test"], true],
  ["on 29 December 2026", ["word", "December"], true],
  ["at 2026-12-29T15:00Z sharp", ["unit", "at 2026-12-29T15:00Z sharp"], true],
  ["mail bo@x.example", ["word", "bo"], false],
  ["mail bo@x.example", ["word", "example"], false],
  ["mail bo@x.example", ["unit", "mail bo"], false],
  ["turn it on", ["unit", "on"], true],
  ["turn it on", ["literal", "-on"], false],
  ["all of the team", ["phrase", "some of the"], false],
  ["a * b", ["unit", "*"], true],
  ["a + b", ["unit", "*"], false],
])("%j mentions %j: %s", (text, found, expected) => {
  expect(new Mentions(text).of(found)).toEqual(expected ? found : undefined);
});

test("runs start at each word that names something, take an address whole, and grow to the text's ends", () => {
  const mentions = new Mentions("Mail the bo@a.example now");
  const runs = mentions.shortestRuns();
  expect(runs.map((run) => mentions.wordsIn(run))).toEqual(["mail", "bo a example", "now"]);
  const around = [...runs, { start: 0, end: 2 }, { start: 1, end: 2 }].map((run) => mentions.around(run));
  expect(around.map((some) => some.map((run) => mentions.wordsIn(run)))).toEqual([
    ["mail the"],
    ["the bo a example", "bo a example now"],
    ["bo a example now"],
    ["mail the bo a example"],
    ["mail the", "the bo a example"],
  ]);
  expect(["mail", "", "post"].map((cue) => mentions.hasCue(cue))).toEqual([true, true, false]);
});
