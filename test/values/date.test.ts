import { expect, test } from "@jest/globals";
import { canonicalOf, timeOf } from "../../src/values/wanted.js";
import { matches, misses, type Row } from "./matching.js";

matches([
  ...[
    "On 2026-12-29.",
    "On 2026/12/29 please",
    "On December 29th, 2026",
    "On Dec. 29 2026",
    "On the 29th of December 2026",
    "On 12/29/2026",
    "Am 29.12.2026",
    "Am 29. Dezember 2026",
    "Am 29. Dez. 2026",
    "Le 29 décembre 2026",
    "El 29 de diciembre de 2026",
    "Em 29 de dezembro de 2026",
    "Il 29 dicembre 2026",
    "Dnia 29 grudnia 2026",
    "До 29 декабря 2026",
    "29 Aralık 2026'da",
    "في ٢٩ ديسمبر ٢٠٢٦",
    "29 दिसंबर 2026 को",
    "2026年12月29日に",
    "2026년 12월 29일에",
    "At 2026-12-29T23:30:00-05:00 sharp",
    "On 2026-12-29 3 times",
  ].map((text): Row => [text, "2026-12-29"]),
  ["On 02/02/2026", "2026-02-02"],
  ["15 मई 2026 को", "2026-05-15"],
  ["On 01/02/2026 please", "01/02/2026"],
  ["On 13 Jun please", "June 13"],
  ["Le 29 février", "February 29"],
  ["On June 13 2000 EUR", "2000", { argument: "amount" }],
  ["At 2026-12-29T15:00:00+01:00 sharp", "2026-12-29T14:00Z"],
  ["At 2026-12-29T15:00-05:00 sharp", "2026-12-29T20:00Z"],
  ["At 2026-12-29T14:00Z sharp", "2026-12-29 15:00+01:00"],
  ["At 2026-12-29 15:00:00+01:00 sharp", "2026-12-29T14:00Z"],
  ["On 29 December 2026 at 3pm", "2026-12-29T15:00:00"],
  ["On 29 December 2026, 12:30 am UTC", "2026-12-29T00:30:00Z"],
  ["Am 29.12.2026 um 9:15 Uhr", "2026-12-29 09:15", { format: "date-time" }],
  ["On 2026-12-29 15:00-16:00", "2026-12-29T15:00", { type: "date" }],
]);

misses([
  ["On 01/02/2026", "2026-01-02"],
  ["On 01/02/2026", "2026-02-01"],
  ["On 12/01/2026", "2026-12-01"],
  ["On 01/12/2026", "2026-12-01"],
  ["On 2026-12-29", "2026-12-29T00:00:00Z"],
  ["On 2026-12-29 3 times", "2026-12-29T03:00"],
  ["On 2026-12-29 15:00", "2026-12-29T15:00+09:00"],
  ["On 2026-12-29 15:00", "2026-12-29T15:00:30"],
  ["On June 13", "2026-06-13"],
  ["On June 13, 2026", "June 13"],
  ["Take 5 out now", "October 5"],
  ["See log-2026-12-29 now", "2026-12-29"],
  ["On 30 February 2026", "2026-03-02"],
  ["On 2026-12-29", "2026-12-29 or later", { type: "date" }],
  ["On 2026-12-29", "by 2026-12-29", { type: "date" }],
]);

test.each<unknown[]>([
  ["2026-12-29", Date.UTC(2026, 11, 29)],
  ["2026-12-29 15:04", Date.UTC(2026, 11, 29, 15, 4)],
  ["2026-12-29T15:04:05.250z", Date.UTC(2026, 11, 29, 15, 4, 5, 250)],
  ["2026-12-29T15:04+01:30", Date.UTC(2026, 11, 29, 13, 34)],
  ["2026-12-29T15:04-0130", Date.UTC(2026, 11, 29, 16, 34)],
  ["2026-12-29T15:04+01", Date.UTC(2026, 11, 29, 14, 4)],
  ...["2026-02-30", "2026-13-01", "2026-12-29T25:00", "x2026-12-29", "2026-12-29x", "June 13", ""].map((text) => [
    text,
    undefined,
  ]),
])("the time of %j is %s", (text, time) => expect(timeOf(text as string)).toBe(time));

test.each("en de fr es pt it nl sv da nb fi pl cs ro hu tr ru uk el id ar he".split(" "))(
  "the months are known by their full names in %s",
  (locale) => {
    const format = new Intl.DateTimeFormat(locale, { month: "long", timeZone: "UTC", calendar: "gregory" });
    const days = Array.from({ length: 12 }, (_, month) => new Date(Date.UTC(2026, month, 15)));
    expect(days.map((day) => canonicalOf(`15 ${format.format(day)} 2026`))).toEqual(
      days.map((day) => day.toISOString().slice(0, 10)),
    );
  },
);
