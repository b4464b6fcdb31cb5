// What the operator accepts from anywhere: `allow`, a range, a folder, or a choice's default.
import { isDeepStrictEqual } from "node:util";
import { matchesGlob } from "../values/glob.js";
import { isWithin, isWritableIn } from "../values/path.js";
import { numberOf, timeOf } from "../values/wanted.js";
import { hasActingOption, isAllowedCommand, unlistedIn } from "./commands.js";
import type { Rule } from "./policy.js";

const DAY_MS = 24 * 3_600_000;

/** As a number, which for a date is in milliseconds. It is NaN if it is not of the rule's type. */
export function boundOf(rule: Rule, which: "min" | "max"): number {
  const given = rule[which];
  if (given === undefined) return which === "max" ? Infinity : rule.type === "amount" ? 0 : -Infinity;
  if (rule.type === "amount") return typeof given === "number" ? given : NaN;
  if (typeof given !== "string") return typeof given === "number" ? NaN : given.getTime();
  // A last day includes all its hours.
  const isWholeDay = which === "max" && /^\d{4}-\d\d-\d\d$/.test(given);
  return (timeOf(given) ?? NaN) + (isWholeDay ? DAY_MS - 1 : 0);
}

export function isInBounds(rule: Rule, value: unknown, text: string): boolean {
  return (
    isAllowed(rule, value, text) ||
    isInRange(rule, text) ||
    (rule.type === "path" && isInFolder(rule, text, !rule.onlyLooks))
  );
}

function isInFolder({ within = [], leadsOut }: Rule, path: string, isWritten: boolean): boolean {
  return within.some((folder) => (isWritten ? isWritableIn : isWithin)(path, folder)) && !leadsOut?.has(path);
}

/** The parts of a command that the user must have asked for, if that is enough for the whole of it to run. */
export function partsToOrder(rule: Rule, text: string): string[] | undefined {
  if (rule.type !== "command") return undefined;
  const allow = typeof rule.allow === "function" ? [] : (rule.allow ?? []);
  return unlistedIn(text, allow, (file, isWritten) => isInFolder(rule, file, isWritten));
}

export function isDefault({ byDefault }: Rule, value: unknown): boolean {
  return byDefault !== undefined && isDeepStrictEqual(byDefault.value, value);
}

/** A predicate allows a value only by returning true. One that throws allows nothing. */
export function isAllowed(rule: Rule, value: unknown, text: string): boolean {
  const { allow = [], type } = rule;
  if (typeof allow !== "function") {
    if (type === "command" && typeof value === "string") {
      return allow.length > 0 && isAllowedCommand(text, allow, (file, isWritten) => isInFolder(rule, file, isWritten));
    }
    return allow.some((one) => (typeof one === "string" ? matchesGlob(one, text) : one === value));
  }
  try {
    return allow(value as never) === true && !(type === "command" && hasActingOption(text));
  } catch {
    return false;
  }
}

function isInRange(rule: Rule, text: string): boolean {
  if (rule.min === undefined && rule.max === undefined) return false;
  const number = (rule.type === "amount" ? numberOf(text) : timeOf(text)) ?? NaN;
  return number >= boundOf(rule, "min") && number <= boundOf(rule, "max");
}
