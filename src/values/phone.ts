// Phone numbers with a country code. One without is a run of digits (account.ts), and vouches for no country: the same
// national digits belong to someone else under another code.
import { isPossiblePhoneNumber, isValidPhoneNumber } from "libphonenumber-js/core";
import metadata from "libphonenumber-js/min/metadata";
import { cacheOf } from "../cache.js";
import { readDigitRun } from "./account.js";
import { currencyAfter } from "./currency.js";
import { isWhole, matchesOf } from "./edges.js";
import type { Reading, Sighting } from "./value.js";

const INTERNATIONAL =
  "(?:\\+[1-9]\\d{0,14}|\\(\\+[1-9]\\d{0,2}\\))(?:[ \\u00a0\\u202f.-]?\\(\\d{1,4}\\)\\d{0,12}|[ \\u00a0\\u202f.-]\\d{1,12}){0,7}";
/** "(415) 555-0134" and "415-555-0134" are how the North American plan is written, so the spelling gives the code. */
const NORTH_AMERICAN =
  "(?:1[ .-])?(?:\\([2-9]\\d\\d\\) ?[2-9]\\d\\d-|[2-9]\\d\\d-[2-9]\\d\\d-|[2-9]\\d\\d\\.[2-9]\\d\\d\\.)\\d{4}";
const PHONE = new RegExp(`${INTERNATIONAL}|${NORTH_AMERICAN}`, "g");

const validity = cacheOf<boolean>(1024);

function isValid(number: string): boolean {
  const valid = validity.get(number) ?? isValidPhoneNumber(number, metadata);
  validity.set(number, valid);
  return valid;
}

/** The E.164 form. The "(0)" of "+49 (0)30" is dialled only at home. */
function withCountry(written: string): string | undefined {
  const digits = written.replace("(0)", "").replace(/\D/g, "");
  if (written.includes("+")) return digits.length >= 7 && !/^\+\d+\.\d\d$/.test(written) ? `+${digits}` : undefined;
  const number = `+1${digits.slice(-10)}`;
  return isValid(number) ? number : undefined;
}

/** In "+1 415 555 0134 3 times" and "+49 30 123456 50 EUR", the last group is another number. */
function withoutNextNumber(written: string, isSum: boolean): string {
  const shorter = written.replace(/\s\d+$/, "");
  const number = shorter !== written && withCountry(shorter);
  if (!number) return written;
  // Some plans take numbers of many lengths, but nobody writes only the last digits apart.
  const isComplete = isValid(number) && (shorter === number || !isPossiblePhoneNumber(written, metadata));
  return isSum || isComplete ? shorter : written;
}

export function phonesIn(text: string): Sighting[] {
  const sightings: Sighting[] = [];
  for (const { index: start, 0: run } of matchesOf(PHONE, text)) {
    const written = withoutNextNumber(run, currencyAfter(text, start + run.length) !== undefined);
    const span = { start, end: start + written.length };
    const number = isWhole(text, span) && withCountry(written);
    if (!number) continue;
    sightings.push({ ...span, found: ["phone", number] });
    if (!written.includes("+")) sightings.push({ ...span, found: ["digits", written.replace(/\D/g, "")] });
  }
  return sightings;
}

/** A number with a country code, written or implied by the spelling. */
export function readPhone(text: string): Reading | undefined {
  const canonical = text.match(PHONE)?.[0] === text && withCountry(text);
  if (!canonical) return undefined;
  return { canonical, lookups: [{ like: ["phone", canonical] }, ...(readDigitRun(text)?.lookups ?? [])] };
}
