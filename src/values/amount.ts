// Which numbers in a text match an argument. A short number is in any text by chance, so the text must say what it is.
import { NO_NOUN, ROLE, wholeNumber } from "./number.js";
import { isAmbiguous, withoutTrailingZeros } from "./numeral.js";
import type { Found, Reading } from "./value.js";
import { fitsName, setOf } from "./vocabulary.js";

/** Names that say nothing of what an argument is. */
const VAGUE = setOf("value values val v n x num number to input arg args data");

/** The words of the argument's name, and of its tool's. */
export interface Names {
  readonly argument: readonly string[];
  readonly tool: readonly string[];
}

/** Zeros after the decimals mean nothing in money. "2024.10" is another version than "2024.1". */
function asMoney(decimal: string): string {
  return isAmbiguous(decimal) ? decimal : withoutTrailingZeros(decimal);
}

export function readAmount(text: string, names: Names): Reading | undefined {
  const number = wholeNumber(text);
  if (!number) return undefined;
  const value = asMoney(number.decimal);
  const accepts = ([, decimal, role, ...words]: Found): boolean => {
    if (asMoney(decimal) !== value) return false;
    if (number.currency) return role === ROLE.sum && words[1] === number.currency;
    if (role === ROLE.bare) return words.some((word) => fitsName(word, names.argument));
    return role !== ROLE.other;
  };
  return {
    canonical: number.currency ? `${value} ${number.currency}` : value,
    lookups: [{ like: ["number", value], accepts }],
  };
}

/** An id, a count, or any other number that is not known to be money. */
export function readNumber(text: string, names: Names): Reading | undefined {
  const number = wholeNumber(text);
  if (!number || number.currency) return undefined;
  const value = number.decimal;
  const name = [...names.argument, ...names.tool];
  const isVague = names.argument.every((word) => VAGUE.has(word));
  const isLong = value.replace(/\D/g, "").length >= 5;
  const accepts = ([, decimal, role, label, unit]: Found): boolean => {
    const isMoney = role === ROLE.sum || role === ROLE.paid;
    if (isMoney ? asMoney(decimal) !== asMoney(value) : decimal !== value) return false;
    if (isLong || role === ROLE.whole || label === NO_NOUN || (isVague && role === ROLE.sum)) return true;
    return fitsName(label, name) || fitsName(unit, name);
  };
  // "1200.00" and "1200" are one number, whatever it counts.
  return { canonical: value.replace(/\.00$/, ""), lookups: [{ like: ["number", value], accepts }] };
}
