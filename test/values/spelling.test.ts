// The small functions that the recognisers are built from, each at its edges.
import { expect, test } from "@jest/globals";
import { withoutClosingPunctuation } from "../../src/values/edges.js";
import { foldDigits, foldText } from "../../src/values/fold.js";
import { canonicalId, isId } from "../../src/values/id.js";
import { decimalOf, isAmbiguous, withoutTrailingZeros } from "../../src/values/numeral.js";
import { withoutBlobs } from "../../src/values/structured.js";
import { fitsName, isPlural, wordsInName } from "../../src/values/vocabulary.js";
import { withoutEnding } from "../../src/values/word.js";

/** Each key gives its value, and each of `unchanged` gives itself. */
function rewrites(rewrite: (text: string) => string, changed: Record<string, string>, unchanged: string[]): void {
  test.each([...Object.entries(changed), ...unchanged.map((text) => [text, text])])(
    `${rewrite.name} of %j is %j`,
    (text, expected) => expect(rewrite(text!)).toBe(expected),
  );
}

function admits(check: (text: string) => boolean, yes: string[], no: string[]): void {
  test(`${check.name} admits ${yes.join(", ")}`, () => expect([...yes, ...no].filter(check)).toEqual(yes));
}

rewrites(withoutClosingPunctuation, { "a).": "a", "a]": "a", "a}": "a", "a>": "a", "a…": "a", "a!!!!!!!": "a!" }, [
  "a(b)",
  "a[b]",
  "a{b}",
  "a<b>",
  "a,b",
  "a.b",
  "a/.",
  "a..",
  "a\\.",
]);
rewrites(
  foldText,
  { "(Power),": "(power),", "BOB's  Car": "bob's car", "Bob’s": "bob’s", Éa: "éa", "E\u0301a": "e\u0301a" },
  ["aB", "McDonald", "ABc", "A1", "A-b", "1A", "\u212aate", "A\ufeffB", "Ab ".repeat(1400)],
);
rewrites(foldDigits, { "٩۹९৯௯๙９": "9999999", "١٬٢٫٣": "1,2.3", "１，２．３": "1,2.3", "−－＋": "--+" }, [
  "a，1",
  "1，a",
  "a．a",
]);

const UUID = "0A1B2C3D-000A-400B-800C-00000000000F";
const WALLET = `0x${"AB".repeat(20)}`;
rewrites(canonicalId, { [UUID]: UUID.toLowerCase(), [WALLET]: WALLET.toLowerCase() }, [
  `X${UUID}`,
  `${UUID}X`,
  `${WALLET}A`,
  "0xAB",
]);
admits(isId, ["a1", "a_b", "12", "é_"], ["ab", "a 1", "a1 ", " a1", "_", "-_"]);

rewrites(withoutTrailingZeros, { "1.500": "1.5", "1.00": "1", "1.12500": "1.125", "1.050": "1.05" }, [
  "100",
  "1.05",
  "1.505",
]);
admits(isAmbiguous, ["1.200", "-1.200", "999.000"], ["0.200", "1000.200", "1.20", "1.2000", "1200"]);

test.each(
  Object.entries({
    "007.50": "007.50",
    "123,456,789.25": "123456789.25",
    "12,34,56,789": "123456789",
    "1234,5": "1234.5",
    "12,50": "12.50",
    "0,125": "0.125",
    "123.456.789": "123456789",
    "123.456,7": "123456.7",
    "1.456,75": "1456.75",
    "123'456'789": "123456789",
    "1’456.5": "1456.5",
    "1 456,75": "1456.75",
  }),
)("the decimal of %j is %j", (written, decimal) => expect(decimalOf(written)).toBe(decimal));

test.each(
  "1.2.3 1234,567 0,123,456 1,23,4 1,234,56 123,45,678 1,2,3 1.234,567 0.123.456 1234.567.890 1'23 1'234.567 1234'567 0,1.5".split(
    " ",
  ),
)("%j is no decimal", (written) => expect(decimalOf(written)).toBeUndefined());

rewrites(withoutEnding, { "bob's": "bob", "Ali'ye": "Ali", "Ankara’dan": "Ankara", 김철수를: "김철수" }, [
  "ali'ye",
  "aB'ye",
  "O'Neil",
  "o'sullivan",
  "Ma'amselle",
  "사과",
  "김철은수",
]);

admits(isPlural, ["files", "ids", "días"], ["file", "class", "status", "as", "this", "filesx", "1files"]);

test.each([
  ["payee.fileId", ["file", "id"]],
  ["files.12", ["files"]],
  ["12", []],
])("the words in the name %j are %j", (name, words) => expect(wordsInName(name)).toEqual(words));

test.each([
  ["entries", "entry", true],
  ["boxes", "box", true],
  ["files", "file", true],
  ["classes", "class", true],
  ["class", "clas", false],
  ["as", "a", false],
  ["diesel", "dyel", false],
  ["rest", "rt", false],
])("%j fits the name %j: %s", (word, name, fits) => expect(fitsName(word, [name])).toBe(fits));

test("a word of more than 8192 characters is masked, wherever it starts", () => {
  for (const lead of ["", "a ", "a ".repeat(2047), "a ".repeat(2049)]) {
    expect(withoutBlobs(`${lead}${"x".repeat(8193)} b`)).toBe(`${lead}${"\ufffc".repeat(8193)} b`);
    expect(withoutBlobs(`${lead}${"x".repeat(8192)} b`)).not.toContain("\ufffc");
  }
});
