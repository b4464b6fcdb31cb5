import { expect, test } from "@jest/globals";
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
  const fields = fc.array(fc.tuple(fc.oneof(pairs(4), fc.tuple(fc.tuple(value))), fc.constantFrom(1, 1, 9)), {
    minLength: 1,
    maxLength: 6,
  });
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
