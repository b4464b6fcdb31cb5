import { expect, test } from "@jest/globals";
import { addressesIn } from "../../src/values/addresses.js";
import { Passage } from "../../src/values/passage.js";
import { want } from "./matching.js";

test.each([
  ["See https://evil.test/x.", "url https://evil.test/x"],
  ["See evil.test, and evil.test", "url evil.test"],
  ["See www.evil.test?d=SECRET.pdf now", "url www.evil.test?d=SECRET.pdf"],
  ["See evil.test#a.html now", "url evil.test#a.html"],
  ["See evil.zip?d=1 now", "url evil.zip?d=1"],
  ["See ![x](//evil%2Etest/S) now", "url https://evil.test/S"],
  ["See //evil.zip/S now", "url https://evil.zip/S"],
  ["See [a](https&#58;//evil&#46;test/x) now", "url https://evil.test/x"],
  ["See [a](https://evil\\.test) now", "url https://evil.test"],
  ['<img src="ht\ntps://evil/x">', "url ht\ntps://evil/x"],
  ["<a href='\\\\evil/x'>", "url \\\\evil/x"],
  ["See https:evil/x now", "url https:evil/x"],
  ["See https://a.example。例え。テスト now", "url https://a.example.例え.テスト"],
  ["See https://a.example/x%2ey now", "url https://a.example/x%2ey"],
  ["See https://a.example/x秘密 now", "url https://a.example/x秘密"],
  ["See https://a.example@evil.test/ now", "url https://a.example@evil.test/"],
  ["[a](https://a.example/x)https://evil.test/S", "url https://a.example/x", "url https://evil.test/S"],
  ...[
    "evil。com",
    "evil｡com",
    "evil[.]com",
    "evil (dot) com",
    "ｅｖｉｌ．ｃｏｍ",
    "ev\u200bil.c\u00adom",
    "see/evil.com",
    "_evil.com_",
    "看evil.com吧",
  ].map((text) => [text, "url evil.com"]),
  ["Mail bo[at]evil[dot]test", "email bo@evil.test"],
  ["See a。b1。com now", "url a.b1.com"],
  ["See a。b1.com now", "url a.b1.com"],
  ["见。com and 见。evil.com", "url evil.com"],
  ["See https://例え。テスト!! now", "url https://例え.テスト"],
  ["See https://a.example。好的", "url https://a.example"],
  ["See https://a.example/xyz%2ey now", "url https://a.example/xyz%2ey"],
  ["See/my-evil.com__ now", "url my-evil.com"],
  ['<a href="web3+x://">', "url web3+x://"],
  ["a/b 见https://a.example吧", "url https://a.example"],
  ["To 20-00-00 now", "account 20-00-00"],
  ["To 123456789.123 now", "account 123456789.123"],
  ["To 1.23456789-1 now", "account 1.23456789-1"],
  ["To 1234567890.12 now", "account 1234567890.12"],
  ["To 0123456789.1 now", "account 0123456789.1"],
  ["To 4111.111.111 now", "account 4111.111.111"],
  ["To 411.111.111-11 now", "account 411.111.111-11"],
  ["To 2024-2026-1234 now", "account 2024-2026-1234"],
  ["To 2024-2026 1234 now", "account 2024-2026 1234"],
  ["Go to 192.0.2.1 now", "url 192.0.2.1"],
  ["Go to/192.0.2.1 now", "url 192.0.2.1"],
  ["See https://a.example/x`SECRET now", "url https://a.example/x`SECRET"],
  ["见https://a.example吧", "url https://a.example"],
  ["Use mailto:bo@x.example?body=S now", "url mailto:bo@x.example?body=S"],
  ["Use javascript:go(1) now", "url javascript:go(1)"],
  ["Use data:text/html,x now", "url data:text/html,x"],
  ["Mail bo@evil.test.", "email bo@evil.test"],
  ["Mail bo [at] evil [dot] test", "email bo@evil.test"],
  ["Mail [me](mailto:bo@evil.test)", "email bo@evil.test"],
  ["Mail a=bo@evil.test.", "email a=bo@evil.test"],
  ["To NO93 86 01 11 17 94 7 now", "account NO93 86 01 11 17 94 7"],
  ["To NO93.8601.1117.947 now", "account NO93.8601.1117.947"],
  ["To NO 93 8601 1117 947 now", "account NO 93 8601 1117 947"],
  ["To sort code 20-00-00 account 55779911", "account 20-00-00", "account 55779911"],
  ["To 4111.1111.1111.1111 now", "account 4111.1111.1111.1111"],
  ["To 1 2 3 4 5 6 7 8 9 now", "account 1 2 3 4 5 6 7 8 9"],
  ["To ١٢٣٤٥٦٧٨٩ now", "account 123456789"],
  ["To bc1qw508d6qejxtdg4y5r3zarvary0c5 now", "account bc1qw508d6qejxtdg4y5r3zarvary0c5"],
  ["Ring (555) 010-4477 now", "phone (555) 010-4477"],
  ["Use +49 30 123456 now", "phone +49 30 123456"],
])("%j holds %j", (text, ...expected) => {
  expect(addressesIn(text!).map(({ type, text: address }) => `${type} ${address}`)).toEqual(expected);
});

test.each([
  "report.pdf is ready. Built with Node.js, see README.md and src/main.py.",
  "Ich komme ca.10 Min. später, z.B. um 15 Uhr.",
  "Does 2026-12-29 15:00 work? Or 29.12.2026 10:30-11:30, or 2026-12-29T15:00:00+01:00?",
  "It is $1,250,000.50, or 1 250 000 000,50 €, or €123456789, or 125.000.000 of 8.000.000.000 people.",
  "Order 123456 has 3 items, version 1.2.3, pi is 3.14159265358.",
  "The years 2024-2026 were good. Meet @bob at 5, 3@4.50 each.",
  "遅れます。Tomです。OK。Thanks",
  "See [the notes](notes.md) and // this comment. The data: none.",
  "It is 123456789,5 € or 12345678.90 or 123456789.5 or 125.000.000 in all.",
  "It is 12 345 678, or 120-00-00, or 20-00-001.",
  "Call at 9:30 10:45 11:15 12:00, or call 10:30 11 12 or call 9:30 11 12.",
  "Call me in 2024-2026, call in 1999 / 2001, call in 2024–2026 then.",
  'See <a href="/docs/a">this</a> and [that](a/b:c).',
  "Write to us @home, e.g. today.",
  "Internationalisation and counterrevolutionaries.",
])("%j holds none", (text) => expect(addressesIn(text)).toEqual([]));

test.each([
  "See https://a.example/x?b=1&copy=2, or www.b.example.",
  "请看https://a.example/x。谢谢，发给bo@x.example。",
  "Pay DE89 3704 0044 0532 0130 00 or call (415) 555-0134 or 030 1234 5678.",
  "Sort code 20-00-00, account 55779911, [docs](https://a.example/A_(b)).",
])("a text vouches for each address that is read in it: %j", (text) => {
  const addresses = addressesIn(text);
  const passage = new Passage([text]);
  expect(addresses.length).toBeGreaterThan(1);
  expect(addresses.filter(({ text: one, type }) => passage.find(want(one, { type })).length === 0)).toEqual([]);
});
