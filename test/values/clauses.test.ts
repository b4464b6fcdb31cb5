import { expect, test } from "@jest/globals";
import { clausesOf } from "../../src/values/clauses.js";

test.each([
  ["Pay A $5000,", "pay B $5"],
  ["Pay A 5.", "Pay B 6!", "Pay C?", "No;", "yes"],
  ["Pay A 5 and", "pay B 6, then", "stop"],
  ["Zahle A 5 und", "B 6"],
  ["Pay $5000 to A,", "to B $5"],
  ["Pay A 5.", "to B send 6"],
  ["Pay 5 to A and", "to B 6"],
  ["Pay 5 to A, and", "to B 6"],
  ["Pay my landlord 950 EUR, to DE89 3704 0044 0532 0130 00"],
  ["Pay 950 EUR,\nto Ann, by Friday"],
  ["Pay Ann, for rent $5,", "for tax $6"],
  ["Pay 50 EUR to A,", "to B 60 EUR"],
  ["Pay Ann 50, for 12 days"],
  ["Pay $1.", "Pay Ann, for rent $5"],
  ["Pay Y 1,200.50 on June 13, 2026 at https://a.example/a;b"],
  ["Pay Mr. Lee Rs. 500 for no. 13"],
  ['Pay "Tom and Jerry, Inc" 5'],
  ["给甲５，０００元，", "给乙5元。", "好"],
  ["ادفع 5،", "ادفع 6"],
  ["भेजो 5।", "भेजो 6"],
])("the clauses are %j", (...clauses) => expect(clausesOf(clauses.join(" "))).toEqual(clauses));

test("a line break cuts, even within quotes", () => {
  expect(clausesOf('Do "A 5\nB 6"\n\nC 7')).toEqual(['Do "A 5', 'B 6"', "C 7"]);
});

test("a long quote has clauses of its own", () => {
  expect(clausesOf(`"${"Pay A 5. ".repeat(20)}Stop"`)).toHaveLength(21);
});

test("a blank text has none", () => expect(clausesOf(" ")).toEqual([]));
