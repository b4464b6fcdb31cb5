import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { packEntry, unpackEntry } from "../../src/ledger/storage/packed-entry.js";

const entries = readFileSync("test/golden/v1/backup/822b33ad87c148a0a20a5ba7cd5ebcaa.jsonl", "utf8")
  .trim()
  .split("\n")
  .flatMap((line) => JSON.parse(line).entry ?? [])
  .map((entry) => Buffer.from(entry, "base64"));

test("each entry is over 100 bytes shorter when packed, and comes back exactly", () => {
  expect(Math.min(...entries.map((bytes) => bytes.length - packEntry(bytes).length))).toBeGreaterThan(100);
  expect(entries.map((bytes) => unpackEntry(packEntry(bytes)))).toEqual(entries);
  expect(entries.map(unpackEntry)).toEqual(entries);
});

test("an entry comes back exactly whatever its fields hold, even the escape or a phrase", () => {
  const [start, whole] = [entries[0].subarray(0, 11), entries[1]];
  const piece = fc.oneof(
    fc.uint8Array({ min: 0xfe, maxLength: 3 }),
    fc.uint8Array({ maxLength: 4 }),
    fc.tuple(fc.nat(whole.length), fc.nat(60)).map(([from, length]) => whole.subarray(from, from + length)),
  );
  const property = fc.property(fc.array(piece), (pieces) => {
    const bytes = Buffer.concat([start, ...pieces]);
    expect(Buffer.from(unpackEntry(packEntry(bytes)))).toEqual(bytes);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
