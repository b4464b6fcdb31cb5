// The `filter` of a search, with LangGraph's operators.
import { isDeepStrictEqual } from "node:util";
import { LineageError } from "../errors.js";
import { isRecord } from "../text/json.js";

type Test = (found: unknown, wanted: unknown) => boolean;

const equal: Test = (found, wanted) => found === wanted || isDeepStrictEqual(found, wanted);
const among: Test = (found, wanted) => Array.isArray(wanted) && wanted.some((one) => equal(found, one));

/** As numbers, like InMemoryStore; two strings that are not numbers, such as ISO dates, as text. */
function compare(found: unknown, wanted: unknown): number {
  const difference = Number(found) - Number(wanted);
  if (typeof found !== "string" || typeof wanted !== "string") return difference;
  if (!Number.isNaN(Number(found)) || !Number.isNaN(Number(wanted))) return difference;
  return found < wanted ? -1 : found > wanted ? 1 : 0;
}

const OPERATORS = new Map<string, Test>([
  ["$eq", equal],
  ["$ne", (found, wanted) => !equal(found, wanted)],
  ["$gt", (found, wanted) => compare(found, wanted) > 0],
  ["$gte", (found, wanted) => compare(found, wanted) >= 0],
  ["$lt", (found, wanted) => compare(found, wanted) < 0],
  ["$lte", (found, wanted) => compare(found, wanted) <= 0],
  ["$in", among],
  ["$nin", (found, wanted) => !among(found, wanted)],
]);

export function compileFilter(filter: Record<string, unknown>): (value: unknown) => boolean {
  // Stored values have been through JSON, so a Date in a filter must go the same way.
  const plain = (wanted: unknown): unknown =>
    typeof wanted === "object" ? JSON.parse(JSON.stringify(wanted)) : wanted;
  const tests = Object.entries(filter).flatMap(([field, condition]) => {
    const names = isRecord(condition) && typeof condition.toJSON !== "function" ? Object.keys(condition) : undefined;
    if (!names || (names.length && !names.some((name) => name.startsWith("$")))) {
      return [{ field, test: equal, wanted: plain(condition) }];
    }
    return names.map((name) => {
      const test = OPERATORS.get(name);
      if (test) return { field, test, wanted: plain((condition as Record<string, unknown>)[name]) };
      const known = [...OPERATORS.keys()].join(", ");
      throw new LineageError("INVALID_INPUT", `The filter on "${field}" has no operator ${name}. Use one of ${known}.`);
    });
  });
  const fieldOf = (value: unknown, field: string): unknown =>
    isRecord(value) && Object.hasOwn(value, field) ? value[field] : undefined;
  return (value) => tests.every(({ field, test, wanted }) => test(fieldOf(value, field), wanted));
}
