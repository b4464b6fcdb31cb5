// The times in an export. One that could be read in two ways is refused, and never guessed at.
import { types } from "node:util";
import { quoted } from "../../values/text/printable.js";

/** ISO 8601 and SQL's spellings of it, with the year first. */
const YEAR_FIRST =
  /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ] ?(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?)? ?(?:Z|UTC|GMT)? ?(?:([+-]\d\d)(?::?(\d\d))?)?$/i;
/** As in mail and HTTP. */
const IN_WORDS = /^(?:\w{3}, )?(\d\d?) (\w{3}) (\d{4}) (\d\d:\d\d(?::\d\d)? (?:GMT|UTC|[+-]\d{4}))$/;
const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
/** Within these years, seconds and each thousandth of them cannot be taken for one another. */
const [EARLIEST, LATEST] = [Date.UTC(1980, 0), Date.UTC(2200, 0)];

function fromUnix(count: number): number | undefined {
  const time = [count * 1000, count, count / 1e3, count / 1e6].find((ms) => ms >= EARLIEST && ms < LATEST);
  return time && Math.round(time);
}

function fromText(text: string): number | undefined {
  if (/^\d+(\.\d+)?$/.test(text)) return fromUnix(Number(text));
  const yearFirst = text.replace(
    IN_WORDS,
    (_, day: string, month: string, year: string, rest: string) =>
      `${year}-${MONTHS.indexOf(month.toLowerCase()) + 1}-${day} ${rest}`,
  );
  const match = YEAR_FIRST.exec(yearFirst);
  if (!match) return undefined;
  const [, year, month, day, hour = "0", minute = "00", second = "00", fraction = "0", hours = "+00", minutes = "00"] =
    match;
  const date = `${year}-${month!.padStart(2, "0")}-${day!.padStart(2, "0")}`;
  // `Date` would take the 30th of February for a day in March.
  if (!new Date(date).toJSON()?.startsWith(date)) return undefined;
  const time = Date.parse(`${date}T${hour.padStart(2, "0")}:${minute}:${second}.${fraction}${hours}:${minutes}`);
  return Number.isNaN(time) ? undefined : time;
}

/** Undefined for a field that is empty. A time that names no zone is in UTC. */
export function timeOf(given: unknown, field: string): number | undefined {
  if (given === undefined || given === null || given === "") return undefined;
  const isPlain = ["string", "number", "bigint"].includes(typeof given);
  const time = types.isDate(given) ? given.getTime() : isPlain ? fromText(String(given).trim()) : undefined;
  if (time !== undefined && !Number.isNaN(time)) return time;
  const shown = isPlain ? quoted(String(given).slice(0, 64)) : "its value";
  throw new Error(
    `"${field}": ${shown} is no time that can be read in only one way. Write it as 2025-03-01T10:00:00Z.`,
  );
}

/** As `timeOf`, but a date with no time of day gives the end of that day, in UTC. */
export function endOf(given: unknown, field: string): number | undefined {
  const time = timeOf(given, field);
  const isDay = typeof given === "string" && /^\d{4}[-/.]\d\d?[-/.]\d\d?$/.test(given.trim());
  return isDay ? time! + 86_400_000 : time;
}
