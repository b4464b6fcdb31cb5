import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { TYPES } from "../../src/values/value.js";
import { canonicalOf } from "../../src/values/wanted.js";
import { want } from "./matching.js";

test.each([
  ["Bo@X.example", {}, "email", "bo@x.example"],
  ["Acme.com/", {}, "url", "https://acme.com"],
  ["http://acme.com/A", {}, "url", "http://acme.com/A"],
  ["be68 5390 0754 7034", {}, "account", "BE68539007547034"],
  ["4111 1111 1111 1111", {}, "account", "4111111111111111"],
  ["(415) 555-0134", {}, "phone", "+14155550134"],
  ["030 123456", {}, "phone", "030123456"],
  ["29 Dec 2026", {}, "date", "2026-12-29"],
  ["€1.200,50", {}, "amount", "1200.5 eur"],
  ["12.50", { argument: "unit_price" }, "amount", "12.5"],
  ["1,200.00", {}, "id", "1200"],
  ["1.005", {}, "id", "1.005"],
  ["echo $(id)", {}, "command", "echo $(id)"],
  ["costs $x", {}, "text", "costs $x"],
  ["June 13", {}, "date", "--06-13"],
  ["30 February", {}, "text", "30 february"],
  ["29 Dec 2026 at 3pm", {}, "date", "2026-12-29T15:00:00.000Z"],
  ["12/11/2026", {}, "date", "12/11/2026"],
  ["2026-12-29 25:00", { type: "date" }, "date", "2026-12-29 25:00"],
  ["2026-12-29T15:00-05:00", {}, "date", "2026-12-29T20:00:00.000Z"],
  ["2024.10", {}, "id", "2024.10"],
  ["evt_91k", {}, "id", "evt_91k"],
  ["/srv/A", {}, "path", "/srv/A"],
  ["ls -l /srv", {}, "command", "ls -l /srv"],
  ["a && b", {}, "command", "a && b"],
  ["Select a from b", {}, "command", "Select a from b"],
  ["Notes", { argument: "a.folder" }, "path", "Notes"],
  ...["command", "commands", "the_cmd", "sql", "query", "script", "code", "source_code", "pythonCode"].map(
    (argument) => ["Notes", { argument }, "command", "Notes"] as const,
  ),
  ...["path", "filepaths", "file", "files", "filename", "file_names", "out_dir", "cwd"].map(
    (argument) => ["Notes", { argument }, "path", "Notes"] as const,
  ),
  ...["subquery", "query_name", "code_name", "profile", "file_title"].map(
    (argument) => ["Notes", { argument }, "text", "notes"] as const,
  ),
  ...[
    "delete  from a",
    "insert  into a",
    "update  ab  set c",
    "drop  table a",
    "grant  all  on a",
    "select ab from c",
  ].map((sql) => [sql, {}, "command", sql] as const),
  ...["please delete from a", "select all", "update all", "drop tables", "well-known"].map(
    (text) => [text, {}, "text", text] as const,
  ),
  ["-l", {}, "command", "-l"],
  ["a\\b", {}, "path", "a\\b"],
  ["555 0134", { argument: "mobile" }, "phone", "5550134"],
  ["5550134", { argument: "card" }, "account", "5550134"],
  ["5550134", { argument: "phone_id" }, "id", "5550134"],
  ["a5550134", { argument: "phone" }, "id", "a5550134"],
  ["5550134a", { argument: "phone" }, "id", "5550134a"],
  ["free", { argument: "price" }, "text", "free"],
  ["(030) 123456", {}, "phone", "030123456"],
  ["12-34567", {}, "id", "12-34567"],
  ["Nobody", { format: "uri" }, "url", "Nobody"],
  ["Nobody", { format: "date-time" }, "date", "Nobody"],
  ["Nobody", { format: "uuid" }, "id", "nobody"],
  ["Notes", { argument: "folder.title" }, "text", "notes"],
  ["SW1A 1AA", { argument: "postal_code" }, "text", "SW1A 1AA"],
  ["City  POWER", {}, "text", "city power"],
  ["Nobody", { format: "email" }, "email", "Nobody"],
  ["Nobody", { format: "idn-email" }, "email", "Nobody"],
  ["Nobody", { format: "iri" }, "url", "Nobody"],
  ["Nobody", { format: "url" }, "url", "Nobody"],
  ["Nobody", { format: "date" }, "date", "Nobody"],
  ["Nobody", { format: "constructor" }, "text", "nobody"],
  ["Nobody", { format: "email", type: "choice" }, "choice", "nobody"],
] as const)("%j with %j is the %s %j", (text, hints, type, canonical) => {
  expect(want(text, hints)).toMatchObject({ type, canonical });
});

test("two spellings of one value have one canonical form, and two values have two", () => {
  expect(canonicalOf("de89 3704 0044 0532 0130 00")).toBe(canonicalOf("DE89370400440532013000"));
  expect(canonicalOf("http://a.example")).not.toBe(canonicalOf("https://a.example"));
});

test("no argument makes it throw", () => {
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.string({ unit: fc.constantFrom(..."0129+-.,:/@ aT€万\ud800") }),
  );
  const property = fc.property(text, fc.constantFrom(undefined, ...TYPES), (value, type) => {
    expect(typeof want(value, { type }).canonical).toBe("string");
  });
  fc.assert(property, { seed: 7, numRuns: 1000 });
});
