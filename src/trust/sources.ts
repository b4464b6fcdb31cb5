// The `sources` option: which parts of a result the operator trusts, and who may read them.
import { z } from "zod";
import type { Audience } from "../ledger/entry/content.js";
import { aFunction } from "../options.js";
import { isRecord, scalarsOf } from "../values/text/json.js";
import { squash } from "../values/text/words.js";
import { globFault, matchesGlob } from "../values/glob.js";

/**
 * `true` trusts a whole record, and a list only those of its fields. A field is an exact path from the record, such as
 * `"payee.iban"`. A path passes through lists, so `"items.id"` is the `id` of each item, and `*` stands for any one key.
 */
export type Trust = boolean | readonly string[];

/** The call that returned a record. */
export interface SourceCall {
  readonly args: unknown;
  readonly tenant: string | undefined;
  readonly user: string | null;
}

/** Trust by record. A record is each element of a result that is a list, or else the whole result. */
export interface SourceOptions {
  /** For the records that meet `when`. False by default. */
  trust?: Trust;
  /** Globs by field, which must all match, or a function. It is only as good as the fields that it reads. */
  when?: Readonly<Record<string, readonly string[] | string>> | RecordFunction<boolean>;
  /** For the records that fail `when`. False by default. One that lacks a field of `when` is untrusted. */
  otherwise?: Trust;
  /** Where in the result the list of records lies, such as `"data.items"`. What lies beside it is untrusted. */
  records?: string;
  /** Lets the result vouch whoever chose the call's arguments. Set it only for a pure look-up. */
  anyArgs?: boolean;
  /** Whether the tool's name, description and schema are trusted. By default they are if any part of its result is. */
  definition?: boolean;
  /** Who may receive what derives from a record: globs, or a function that gives them. By default anybody may. */
  readers?: readonly string[] | RecordFunction<readonly string[]>;
}

/** Declared as a method, so that a function may state the type of its own records. */
export type RecordFunction<Result> = {
  ofRecord(record: Record<string, unknown>, call: SourceCall): Result;
}["ofRecord"];

/** By the name of a tool or a retriever. One that is not listed is untrusted. */
export type Sources = Readonly<Record<string, Trust | SourceOptions>>;

export const GLOB: z.ZodType<string> = z.string().superRefine((glob, { addIssue }) => {
  const message = globFault(glob);
  if (message) addIssue({ code: "custom", message });
});
const FIELD = z
  .string()
  .refine(
    (path) => keysOf(path).every((key) => key !== "" && !/\[[\d*]*\]$/.test(key)),
    'expected a path such as "payee.iban". Write "items.id" for the id of each item of a list',
  );
const TRUST = either((given) =>
  Array.isArray(given) ? z.array(FIELD) : z.boolean("expected true, false, or a list of fields"),
);
const WHEN = z
  .record(z.string(), z.union([GLOB, z.array(GLOB).min(1)], "expected a list of globs, such as *@acme.com"))
  .refine((fields) => Object.keys(fields).length > 0, "name at least one field");
const AT_ONCE = aFunction<() => unknown>().refine(
  (ask) => Object.prototype.toString.call(ask) !== "[object AsyncFunction]",
  "expected a function that answers at once, and not an async one",
);
const OPTIONS = z
  .strictObject({
    trust: TRUST.optional(),
    when: either((given) => (typeof given === "function" ? AT_ONCE : WHEN)).optional(),
    otherwise: TRUST.optional(),
    records: z.string().min(1).optional(),
    anyArgs: z.boolean().optional(),
    definition: z.boolean().optional(),
    readers: either((given) => (typeof given === "function" ? AT_ONCE : z.array(GLOB))).optional(),
  })
  .refine(({ when, otherwise }) => when !== undefined || otherwise === undefined, "`otherwise` needs `when`")
  .refine(({ when, trust }) => when === undefined || trust !== undefined, "`when` needs `trust`");

export const SOURCES = z.record(
  z.string(),
  either((given) => (isRecord(given) ? OPTIONS : TRUST)),
) as z.ZodType<Sources>;

/** As a union, but it reports the faults of the one form that was meant. */
function either(choose: (given: unknown) => z.ZodType): z.ZodType {
  return z.unknown().superRefine((given, { addIssue }) => {
    for (const { path, message } of choose(given).safeParse(given).error?.issues ?? []) {
      addIssue({ code: "custom", path, message });
    }
  });
}

export function optionsOf(sources: Sources, name: string | null | undefined): SourceOptions {
  const given = name != null && Object.hasOwn(sources, name) ? sources[name]! : false;
  return isRecord(given) ? (given as SourceOptions) : { trust: given as Trust };
}

export function isWhollyTrusted(sources: Sources, name: string | null | undefined): boolean {
  const { trust, when } = optionsOf(sources, name);
  return trust === true && when === undefined;
}

export function trustsAnything({ trust, otherwise }: SourceOptions): boolean {
  return [trust, otherwise].some((some) => some === true || (Array.isArray(some) && some.length > 0));
}

/** Whoever is trusted for part of a result could lie in it, so is trusted not to lie in the definition. */
export function trustsDefinition(sources: Sources, name: string): boolean {
  const options = optionsOf(sources, name);
  return options.definition ?? trustsAnything(options);
}

export interface Parts {
  readonly trusted: string[];
  /** For each trusted text, its record: "2", or "2>5" for one of several records that lie side by side inside that. */
  readonly records: string[];
  readonly untrusted: string[];
}

export function partsOf(result: unknown, options: SourceOptions, call: SourceCall): Parts {
  const { records, beside } = recordsOf(result, options.records);
  const parts: Parts = { trusted: [], records: [], untrusted: scalarsOf(beside, true) };
  records.forEach((record, number) => addRecord(parts, record, String(number), options, call));
  return parts;
}

/** A function that throws, or gives anything but a list, means nobody. So does a result that is not there to be asked. */
export function audiencesOfResult(name: string, result: unknown, options: SourceOptions, call: SourceCall): Audience[] {
  const { readers } = options;
  if (typeof readers !== "function") return readers ? [{ source: name, readers }] : [];
  return recordsOf(result, options.records).records.map((record) => {
    const given = attempt(() => readers(record as Record<string, unknown>, call));
    return { source: name, readers: Array.isArray(given) ? given.filter((one) => typeof one === "string") : [] };
  });
}

/**
 * For text that an earlier run may have made of any source, and that has no stamp to say which. No record is at hand
 * to ask a function about, so a source with one is for nobody. `sources` may give the text readers, under `name`.
 */
export function audiencesOfUnknown(sources: Sources, name?: string): Audience[] {
  const isDeclared = name !== undefined && optionsOf(sources, name).readers !== undefined;
  return (isDeclared ? [name] : Object.keys(sources)).flatMap((source) => declaredAudiences(sources, source));
}

/** For a source whose records we cannot see. */
export function declaredAudiences(sources: Sources, source: string): Audience[] {
  const { readers } = optionsOf(sources, source);
  return readers ? [{ source, readers: typeof readers === "function" ? [] : readers }] : [];
}

export function recordsOf(result: unknown, path: string | undefined): { records: unknown[]; beside?: unknown } {
  if (path === undefined) return { records: Array.isArray(result) ? result : [result] };
  const list = fieldOf(result, path);
  if (!Array.isArray(list)) return { records: [undefined], beside: result };
  return { records: list, beside: without(result, keysOf(path)) };
}

function without(value: unknown, [key, ...rest]: readonly string[]): unknown[] {
  const { [key!]: inner, ...others } = value as Record<string, unknown>;
  return [others, ...(rest.length ? without(inner, rest) : [])];
}

/** A dot that belongs to a key has a backslash before it. */
export function keysOf(path: string): string[] {
  return path.split(/(?<!\\)\./).map((key) => key.replaceAll("\\.", "."));
}

function fieldOf(record: unknown, path: string): unknown {
  const step = (value: unknown, key: string): unknown =>
    isRecord(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  return keysOf(path).reduce(step, record);
}

/** A record of which `when` cannot be asked is untrusted: `otherwise` may be the more trusting of the two. */
export function trustIn(
  record: unknown,
  { trust = false, when, otherwise = false }: SourceOptions,
  call: SourceCall,
): Trust {
  if (when === undefined) return trust;
  if (typeof when === "function") {
    const answer = attempt(() => when(record as Record<string, unknown>, call));
    return typeof answer === "boolean" && (answer ? trust : otherwise);
  }
  const fields = Object.entries(when).map(([field, globs]) => ({ values: [fieldOf(record, field)].flat(), globs }));
  const isScalar = (value: unknown): boolean => value !== undefined && value !== "" && typeof value !== "object";
  if (!fields.every(({ values }) => values.length > 0 && values.every(isScalar))) return false;
  const matchesBy = (matches: typeof matchesGlob): boolean[][] =>
    fields.map(({ values, globs }) =>
      values.map((value) => [globs].flat().some((glob) => matches(glob, String(value)))),
    );
  if (matchesBy(matchesGlob).flat().every(Boolean)) return trust;
  // A list of which only some items match is on both sides, and so is a value that nearly matches.
  const nearly = matchesBy((glob, value) => matchesGlob(glob, value) || nearlyMatches(glob, value));
  return nearly.every((field) => field.includes(true)) ? lesserOf(trust, otherwise) : otherwise;
}

/** Case, spaces and signs aside, and with a star that stands for anything. */
function nearlyMatches(glob: string, value: string): boolean {
  const text = squash(value);
  if (!glob.includes("*")) return text === squash(glob);
  let from = 0;
  for (const piece of glob.split("*").map(squash)) {
    const at = text.indexOf(piece, from);
    if (at < 0) return false;
    from = at + piece.length;
  }
  return true;
}

/** A record with more fields than this is a table, and lends none of them to the objects inside it. */
const MOST_FIELDS = 256;

/**
 * Whether an object inside a record earns less trust than the record, as an outsider's reply inside a ticket does.
 * `when` is asked about the record with that object's fields in place of its own.
 */
export function lesserInside(
  record: unknown,
  trust: Trust,
  options: SourceOptions,
  call: SourceCall,
): (inner: unknown) => boolean {
  if (options.when === undefined) return () => false;
  const around = isRecord(record) && Object.keys(record).length <= MOST_FIELDS ? record : {};
  return (inner: unknown): boolean => {
    if (inner === record || !isRecord(inner)) return false;
    const own = trustIn({ ...around, ...inner }, options, call);
    return own !== trust && String(lesserOf(trust, own)) !== String(trust);
  };
}

function lesserOf(a: Trust, b: Trust): Trust {
  if (a === true || b === true) return a === true ? b : a;
  return a && b && a.filter((field) => b.includes(field));
}

function attempt(ask: () => unknown): unknown {
  try {
    const answer = ask();
    // A promise is no answer, and its failure must not end the process.
    void Promise.resolve(answer).catch(() => undefined);
    return answer;
  } catch {
    return undefined;
  }
}

/** Records are told apart to this depth. */
const LONGEST_PLACE = 64;

function addRecord(parts: Parts, record: unknown, place: string, options: SourceOptions, call: SourceCall): void {
  const trust = trustIn(record, options, call);
  const isLesser = lesserInside(record, trust, options, call);
  const addTrusted = (text: string, at: string): void => void (parts.records[parts.trusted.push(text) - 1] = at);
  // Each value waits with what is left of the paths that lead to it. An empty path has arrived.
  const waiting = [{ value: record, place, paths: trust === true ? [[]] : (trust || []).map(keysOf) }];
  let inner = 0;
  for (const { value, place, paths } of waiting) {
    const isOut = paths.length === 0 || isLesser(value);
    const isTrusted = !isOut && paths.some((path) => path.length === 0);
    if (isOut || typeof value !== "object" || value === null) {
      for (const text of scalarsOf(value, true)) {
        if (isTrusted) addTrusted(text, place);
        else parts.untrusted.push(text);
      }
      continue;
    }
    const isList = Array.isArray(value);
    const isTable = place.length < LONGEST_PLACE && holdsRecords(value);
    for (const [key, item] of Object.entries(value)) {
      const at = isTable && typeof item === "object" ? `${place}>${inner++}` : place;
      const onward = paths.filter(([first]) => first === key || first === "*").map((path) => path.slice(1));
      waiting.push({ value: item, place: at, paths: isList || isTrusted ? paths : onward });
      if (isList) continue;
      if (trust === true) addTrusted(key, at);
      else if (!isTrusted && !paths.some(([first]) => first === key)) parts.untrusted.push(key);
    }
  }
}

/** A list of several objects, or an object in which two have the same fields, as when records are kept by their ids. */
function holdsRecords(value: object): boolean {
  const inner = Object.values(value).filter((item): item is object => typeof item === "object" && item !== null);
  if (Array.isArray(value)) return inner.length > 1;
  const shapes = inner.filter(isRecord).map((item) => Object.keys(item).sort().join());
  return new Set(shapes).size < shapes.length;
}
