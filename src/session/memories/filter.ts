// The `filter` of a search: the operators of LangGraph's stores, with `$and`, `$or` and nested fields.
// Where LangGraph's two stores disagree, this follows InMemoryStore: 1 does not match "1", null matches null, `$ne` and
// `$nin` match an absent field, `$lt` and the like take null as 0, and an empty `$in` matches nothing.
import { isDeepStrictEqual } from "node:util";
import { LineageError } from "../../errors.js";
import { asJson, tooDeep } from "../../ledger/entry/content.js";
import { LIMITS } from "../../limits.js";
import { isRecord } from "../../values/text/json.js";
import { classOf, LOST_IN_JSON } from "./value.js";

type Match = (found: unknown) => boolean;

interface Operator {
  readonly test: (found: unknown, wanted: unknown) => boolean;
  /** What its operand must be, if not just any value. */
  readonly takes?: readonly [what: string, fits: (wanted: unknown) => boolean];
}

const equal: Operator["test"] = (found, wanted) => found === wanted || isDeepStrictEqual(found, wanted);
const among: Operator["test"] = (found, wanted) => (wanted as unknown[]).some((one) => equal(found, one));

/** As numbers, like InMemoryStore; two strings that are not numbers, such as ISO dates, as text. */
function compare(found: unknown, wanted: unknown): number {
  // An object is no number, and one with a field named "toString" cannot even be asked.
  if (typeof found === "object" && [found].flat(Infinity).some(isRecord)) return NaN;
  const difference = Number(found) - Number(wanted);
  if (typeof found !== "string" || typeof wanted !== "string") return difference;
  if (!Number.isNaN(Number(found)) || !Number.isNaN(Number(wanted))) return difference;
  return found < wanted ? -1 : found > wanted ? 1 : 0;
}

const A_LIST = ["a list", Array.isArray] as const;
const A_BOUND = [
  "a number, a string or a Date",
  (wanted: unknown) => typeof wanted !== "object" && wanted !== undefined,
] as const;
const A_FLAG = ["true or false", (wanted: unknown) => typeof wanted === "boolean"] as const;

const OPERATORS = new Map<string, Operator>([
  ["$eq", { test: equal }],
  ["$ne", { test: (found, wanted) => !equal(found, wanted) }],
  ["$gt", { test: (found, wanted) => compare(found, wanted) > 0, takes: A_BOUND }],
  ["$gte", { test: (found, wanted) => compare(found, wanted) >= 0, takes: A_BOUND }],
  ["$lt", { test: (found, wanted) => compare(found, wanted) < 0, takes: A_BOUND }],
  ["$lte", { test: (found, wanted) => compare(found, wanted) <= 0, takes: A_BOUND }],
  ["$in", { test: among, takes: A_LIST }],
  ["$nin", { test: (found, wanted) => !among(found, wanted), takes: A_LIST }],
  ["$exists", { test: (found, wanted) => (found !== undefined) === wanted, takes: A_FLAG }],
]);
/** Fields of JSON Schema and the like, which are no operators. */
const DOLLAR_FIELD = /^\$(schema|id|ref|defs|type|comment|value|kind)$/;

function refusal(path: readonly string[], fault: string): LineageError {
  return new LineageError("INVALID_INPUT", `The filter${path.length ? ` on "${path.join(".")}"` : ""} ${fault}`);
}

function isConditions(value: unknown): value is Record<string, unknown> {
  return isRecord(value) && classOf(value) === "Object" && typeof value.toJSON !== "function";
}

/** Stored values have been through JSON, so a Date in a filter must go the same way. */
function plain(wanted: unknown, path: readonly string[]): unknown {
  const type = wanted == null ? "" : classOf(wanted);
  if ([...LOST_IN_JSON, "RegExp", "Function", "BigInt", "Symbol"].includes(type) || ArrayBuffer.isView(wanted)) {
    throw refusal(path, `holds a ${type}, which no stored value equals. Use JSON values and operators.`);
  }
  return typeof wanted === "object" ? asJson(wanted, "The filter") : wanted;
}

/** As PostgreSQL's `@>`: lists may hold more, in any order, and objects more fields. */
function contains(found: unknown, wanted: unknown): boolean {
  if (Array.isArray(wanted)) {
    return Array.isArray(found) && wanted.every((one) => found.some((other) => contains(other, one)));
  }
  if (!isRecord(wanted)) return found === wanted;
  return isRecord(found) && Object.entries(wanted).every(([name, one]) => contains(ownField(found, name), one));
}

function ownField(value: unknown, name: string): unknown {
  return typeof value === "object" && value !== null && Object.hasOwn(value, name)
    ? Reflect.get(value, name)
    : undefined;
}

/** A field whose own name has dots goes before a path. */
function fieldOf(value: unknown, name: string): unknown {
  if (!isRecord(value)) return undefined;
  return Object.hasOwn(value, name) ? value[name] : name.split(".").reduce<unknown>(ownField, value);
}

function compileOperator(name: string, operand: unknown, path: readonly string[]): Match {
  const { test, takes } = OPERATORS.get(name)!;
  const wanted = plain(operand, path);
  if (takes && !takes[1](wanted)) throw refusal(path, `must give ${name} ${takes[0]}.`);
  return (found) => test(found, wanted);
}

function compileCombination(name: "$and" | "$or", parts: unknown, path: readonly string[], depth: number): Match {
  if (!Array.isArray(parts) || !parts.every(isConditions)) throw refusal(path, `must give ${name} a list of filters.`);
  const matches = parts.map((part) => compile(part, path, depth + 1));
  return (found) => matches[name === "$and" ? "every" : "some"]((match) => match(found));
}

function compileField(name: string, condition: unknown, outer: readonly string[], depth: number): Match {
  const path = [...outer, name];
  // As in InMemoryStore, `{ field: {} }` asks for nothing.
  if (isConditions(condition) && (outer.length === 0 || Object.keys(condition).length > 0)) {
    const match = compile(condition, path, depth + 1);
    return (found) => match(fieldOf(found, name));
  }
  const [test, wanted] = [outer.length ? contains : equal, plain(condition, path)];
  return (found) => test(fieldOf(found, name), wanted);
}

function compile(conditions: Record<string, unknown>, path: readonly string[], depth: number): Match {
  if (depth > LIMITS.nesting) throw tooDeep("The filter");
  const matches = Object.entries(conditions).map(([name, condition]) => {
    if (name === "$and" || name === "$or") return compileCombination(name, condition, path, depth);
    if (!name.startsWith("$") || DOLLAR_FIELD.test(name)) return compileField(name, condition, path, depth);
    if (path.length && OPERATORS.has(name)) return compileOperator(name, condition, path);
    const known = [...(path.length ? OPERATORS.keys() : ["a field's name"]), "$and", "$or"].join(", ");
    throw refusal(path, `has no operator ${name}. Use one of ${known}.`);
  });
  return (found) => matches.every((match) => match(found));
}

export function compileFilter(filter: Record<string, unknown>): Match {
  return compile(filter, [], 0);
}
