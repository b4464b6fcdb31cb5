import { describe, expect, test } from "@jest/globals";
import fc from "fast-check";
import { readPiece } from "../../src/values/field.js";
import { Passage } from "../../src/values/passage.js";
import { type Piece, piecesOf } from "../../src/values/pieces.js";
import { Glance, sieveFor } from "../../src/values/sieve.js";
import { type Found, TYPES } from "../../src/values/value.js";
import { want } from "./matching.js";

const numRuns = Number(process.env.PROPERTY_RUNS ?? 60);

const VALUES = `bo@x.example|Bo@X.example|zoë@münchen.example|zoë@xn--mnchen-3ya.example|https://a.example/x|a.example/x
  |https://A.example:443/x|http://a.example|www.b.example|https://a.example/é|https://a.example/%C3%A9|ftp://a.example/x
  |https://пример.рф/a|BE68 5390 0754 7034|BE68539007547034|NL91 ABNA 0417 1643 00|MT84 MALT 0110 0001 2345 MTLC AST0 01S
  |(415) 555-0134|+14155550134|4155550134|+49 (0)30 123456|+4930123456|030 123456|1200|1,200.00|1.200|1.2k|1 200 €|１２００
  |1万5000|15000|5만|50000|13|-13|007|12.50|12.5|50EUR|USD|2026-12-29|29 December 2026|Dec 9|9.12.2026|2026年12月9日|2026-12-09
  |2026-12-31T23:00-05:00|2027-01-01T04:00Z|1 Jan 2027 at 4am|/srv/a|npm test|ls -l|City Power|city power|team lunch|Bob|Bob's
  |dry|on|the|The Who|@me|evt_91k|ref:AB-12|AB-12|田中|田中太郎|김철수에게|김철수|ΟΔΟΣ|οδος|İzmir|café|ﬁle|राहुल|Foo™|*|.`
  .split("|")
  .map((one) => one.trim());
const GLUE = [" ", " ", " ", ", ", ". ", "\n", "\n\n", " pay ", " file ", " € ", " $", ": ", " run: ", ' "', '" '];
const value = fc.constantFrom(...VALUES);
const glue = fc.constantFrom(...GLUE, "`", "に", "-", "", " the ", "\nto ", " ends. Then ", "\n```\n");
const textOf = (pairs: string[][]) => pairs.flat().join("");
const pairs = (maxLength: number) => fc.array(fc.tuple(glue, value), { minLength: 1, maxLength });
const hints = fc.record({
  type: fc.oneof({ weight: 3, arbitrary: fc.constant(undefined) }, fc.constantFrom(...TYPES)),
  argument: fc.constantFrom("to", "amount", "file_id", "command", "phone"),
});

function valuesOf(pieces: Piece[]): { found: Found; clause: number }[] {
  const values: { found: Found; clause: number }[] = [];
  for (const piece of pieces) readPiece(piece, false, (found, at) => values.push({ found, clause: piece.start + at }));
  return values;
}

test("a sieve passes the piece that a value was found in", () => {
  const check = (text: string) => {
    const piece = { text, start: 0 };
    expect(valuesOf([piece]).filter(({ found }) => !sieveFor(found)(new Glance(piece)))).toEqual([]);
  };
  VALUES.forEach(check);
  fc.assert(fc.property(pairs(5).map(textOf), check), { seed: 11, numRuns });
});

test("sifting changes no answer", () => {
  const tally = { found: 0, repeated: 0 };
  const fields = fc.array(
    fc.tuple(
      fc.oneof(pairs(4), fc.array(fc.tuple(fc.constant(""), value), { minLength: 1, maxLength: 1 })),
      fc.constantFrom(1, 1, 9),
    ),
    {
      minLength: 1,
      maxLength: 6,
    },
  );
  const property = fc.property(fields, pairs(4), hints, fc.boolean(), (given, other, hint, fragments) => {
    // The copies come first, so that a value's places are used up before a longer value is reached.
    const texts = [
      ...given.flatMap(([some, copies]) => Array<string>(copies - 1).fill(some[0]!.at(-1)!)),
      ...given.map(([some]) => textOf(some)),
    ];
    const [sifted, read] = [true, false].map((sifts) => new Passage(texts, { sifts, fragments })) as [Passage, Passage];
    for (const note of [textOf(other), texts.at(-1)!, given.map(([some]) => textOf(some)).join(" ")]) {
      const repeated = read.repeatedIn(new Passage([note]));
      tally.repeated += repeated.length;
      expect(sifted.repeatedIn(new Passage([note]))).toEqual(repeated);
    }
    for (const text of [...given.flatMap(([some]) => some), ...other].map((pair) => pair.at(-1)!)) {
      const found = read.find(want(text, hint));
      tally.found += found.length;
      expect(sifted.find(want(text, hint))).toEqual(found);
    }
    for (const origin of ["https://a.example", "http://www.b.example", "https://xn--e1afmkfd.xn--p1ai"]) {
      expect(sifted.hasOrigin(origin)).toBe(read.hasOrigin(origin));
    }
  });
  fc.assert(property, { seed: 12, numRuns });
  expect(Math.min(tally.found, tally.repeated)).toBeGreaterThan(numRuns);
});

test("cutting a long field changes no value, and parts no clause", () => {
  const filler = `${"Filler ".repeat(19)}ends`;
  const cut = fc.constantFrom(`\n${filler}\n`, ` ${filler}. Then `, `\n\n${filler}\n\n`, `, ${filler}\nto `);
  const property = fc.property(fc.array(fc.tuple(cut, pairs(3).map(textOf)), { maxLength: 5 }), (some) => {
    const text = `${textOf(some)}\n${"x".repeat(4096)}`;
    const byClause = (pieces: Piece[]) => {
      const clauses = new Map<number, Set<string>>();
      for (const { found, clause } of valuesOf(pieces)) {
        // A short word does not keep a neighbour from the sentence before a cut.
        const kept = found[0] === "word" ? found.toSpliced(2, 1) : found;
        clauses.set(clause, (clauses.get(clause) ?? new Set<string>()).add(kept.join("|")));
      }
      return [...clauses].sort(([a], [b]) => a - b).map(([, values]) => [...values].sort());
    };
    expect(byClause(piecesOf(text, false))).toEqual(byClause([{ text, start: 0 }]));
  });
  fc.assert(property, { seed: 13, numRuns });
});

test.each<[Found, ...string[]]>([
  [["word", "pay"], "payment", "repay", "p ay", "Привет"],
  [["word", "иван"], "и и в а ш н", "ивлан"],
  [["name", "Ann Lee"], "Ann and Lee", "Ann Ray"],
  [["phrase", "big team lunch"], "team dinner", "big lunch"],
  [["number", "50"], "150", "501", "12.50", "５１"],
  [["email", "bo@x.example"], "al@x.example", "bo@y.example"],
  [["email", "bo@xn--mller-kva.de"], "bo@x.example"],
  [["url", "a.example/x"], "a.example/y", "b.example/x"],
  [["url", "a.example:8443/%C3%A9"], "b.example:8443/é"],
  [["iban", "BE68539007547034"], "BE68539007547035"],
  [["phone", "+14155550134"], "+14155550135", "+15155550134"],
  [["date", "2026-12-09"], "2025-12-09", "2026-12-19", "2026-12-91"],
  [["date", "--12-29"], "28 December"],
  [["date", "01/02/2026"], "01/03/2026"],
  [["date", "2026-12-29T15:00:00.000Z"], "2026-12-29 at noon, I am told: no"],
])("the sieve for %j holds back what cannot be it", (found, ...texts) => {
  expect(texts.filter((text) => sieveFor(found)(new Glance({ text, start: 0 })))).toEqual([]);
});

describe("a sifted passage", () => {
  const eight = (text: string) => Array<string>(8).fill(text);

  test.each([
    [["1.2k", "7"], "1200"],
    [["7", "1 200,50 €"], "1200.5"],
    [["+49 (0)30 123456"], "+4930123456"],
    [["Text (415) 555-0134"], "+14155550134"],
    [["NL91 ABNA 0417 1643 00"], "NL91ABNA0417164300"],
    [["Mail zoë@münchen.example"], "zoë@xn--mnchen-3ya.example"],
    [["Mail bo@xn--mnchen-3ya.example"], "bo@münchen.example"],
    [["See https://a.example:443/é"], "https://a.example/%C3%A9"],
    [["On 9 Dec 2026"], "2026-12-09"],
    [["On 2026-12-09"], "9 Dec 2026"],
    [["On 29 December"], "December 29"],
    [["On 01/02/2026"], "01/02/2026"],
    [["At 2026-12-31T23:00-05:00"], "2027-01-01T04:00Z"],
    [["On 1 Jan 2027 at 4am"], "2027-01-01T04:00Z"],
    [["On 1 Jan 2027 at 4 pm"], "2027-01-01T16:00Z"],
    [["Use 'on' now", " on ", "carry on"], "on"],
    [["Use '*' now"], "*"],
    [["Delete /a now"], "/a"],
    [["Η ΟΔΟΣ."], "οδοσ"],
    [["김철수에게 보내줘"], "김철수"],
    [["Cancel the big team lunch"], "team lunch"],
    [[...eight("Ann"), ...eight("Lee"), "Ask for Ann Lee now"], "Ann Lee"],
    [[...eight("npm"), ...eight("test"), ...eight("npm test"), "Try `npm test it` now"], "npm test it"],
    [[...eight("Hague"), "Go to The Hague now"], "The Hague"],
    [[...eight("bo@x.example"), ...eight("mail"), "mail bo@x.example"], "mail bo@x.example"],
    [[`Use ${"x".repeat(300)} now`], "x".repeat(300)],
    [[`Use ${"1234567890".repeat(6)}x now`], `${"1234567890".repeat(6)}x`],
  ])("of %j holds %j, and repeats it as a full read does", (fields, text) => {
    const [sifted, read] = [true, false].map((sifts) => new Passage(fields, { sifts })) as [Passage, Passage];
    const note = () => new Passage([`I noted ${text} today`]);
    const repeated = sifted.repeatedIn(note());
    expect(repeated).toEqual(read.repeatedIn(note()));
    expect(Passage.of(repeated).find(want(text))).not.toEqual([]);
    expect(sifted.find(want(text))).toEqual(read.find(want(text)));
  });

  test("gives the places of what it repeats in order", () => {
    const passage = new Passage(["beta", "alpha", "beta"], { sifts: true });
    const fields = passage.repeatedIn(new Passage(["alpha beta"])).map(({ field }) => field);
    expect([...new Set(fields)]).toEqual([0, 1, 2]);
  });

  test("has the origins of its links", () => {
    const passage = new Passage(["See https://a.example/x", "or http://b.example"], { sifts: true });
    const origins = ["https://a.example", "http://a.example", "http://b.example"];
    expect(origins.map((origin) => passage.hasOrigin(origin))).toEqual([true, false, true]);
  });

  test("answers a text with more words than are worth sifting for", () => {
    const note = new Passage([Array.from({ length: 2100 }, (_, at) => `w${at}`).join(" ")]);
    expect(new Passage(["w2099"], { sifts: true }).repeatedIn(note)).not.toEqual([]);
  });
});

describe("a long field", () => {
  const LONG = "x ".repeat(2100);
  const rest = (text: string, isFragment = false) => piecesOf(LONG + text, isFragment).slice(1);

  test.each([
    ["one\nTwo", "Two"],
    ["one\n- two", "- two"],
    ["it ends. Two", "Two"],
    ["it ends? Two", "Two"],
    ["one\nTwo\nThree", "Two\nThree"],
    ["'a' one\nTwo 'b'", "Two 'b'"],
    ["note: a\n\nTwo", "Two"],
    ["ask Mr. Lee"],
    ["ask mrs. Lee"],
    ["it ends. two"],
    ["see /srv/ends. Two"],
    ["one\n two"],
    ["one\n. Two"],
    ["pay 5,\nto Ann"],
    ["'one\nTwo'"],
    ["'one' note: a\nTwo 'b'"],
    ["note:\nTwo"],
    [`run: a\n${LONG}`],
  ])("that ends in %j is cut before %j", (text, ...pieces) => {
    expect(rest(text).map((piece) => piece.text)).toEqual(pieces);
  });

  test("is not cut if it is short", () => expect(piecesOf(`${"x ".repeat(200)}\nTwo`, false)).toHaveLength(1));

  test("is a value whole, as is what a colon introduces, and no piece of either is", () => {
    const line = "y".repeat(2100);
    const introduced = `${line} a\n${line} b\nlast c`;
    const text = `first ${line}\nNote, see: ${introduced}\n`;
    const passage = new Passage([text]);
    const isHeld = (value: string) => passage.find(want(value, { type: "command" })).length > 0;
    expect([text, introduced, `first ${line}`, `${line} a`, "last c"].map(isHeld)).toEqual([
      true,
      true,
      false,
      false,
      false,
    ]);
    expect(piecesOf(text, false)).toHaveLength(4);
    expect(piecesOf(text, true).flatMap(({ marked }) => marked)).toEqual([]);
  });
});
