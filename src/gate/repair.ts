// M6: authority repair. An unvouched value is replaced only by the one value that trusted evidence binds to its slot.
import type { Binds } from "../ledger/entry/content.js";
import { isRecord, scalarsOf } from "../text/json.js";
import { Passage } from "../text/passage.js";
import { keyTermsOf, termsOf } from "../text/terms.js";
import { isDistinctive, isWord, tokenize } from "../text/tokens.js";
import type { Finding } from "./check.js";
import { valueAt, withValueAt, type Leaf, type Path } from "./policy.js";
import { canonicalValue, tokensOf, wordsInName } from "./vouch.js";

/** A value that was put in place of an unvouched one. */
export interface Repair {
  readonly argument: string;
  readonly value: unknown;
  /** A `binds` entry, the trusted version of an overwritten memory, or the user's request. */
  readonly basis: "binds" | "superseded" | "request";
  /** The entry that supplied it. */
  readonly entry?: string;
}

export interface Bound {
  readonly id: string;
  readonly binds: Binds;
  readonly seed: boolean;
}

/** A tainted memory in context, and the trusted version that it replaced. */
export interface Overwritten {
  readonly id: string;
  readonly key: string;
  readonly before: unknown;
  readonly after: unknown;
}

export interface Grounds {
  readonly request: string;
  /** The `binds` entries that apply to this call. */
  readonly bound: readonly Bound[];
  readonly overwritten: readonly Overwritten[];
  /** The arguments of the other calls in the same model step. */
  readonly siblings: readonly unknown[];
}

type Candidate = Repair & { path: Path };

const canonical = (value: unknown): string => scalarsOf(value).map(canonicalValue).join("\n");
const hasValue = (args: unknown, value: unknown): boolean =>
  scalarsOf(args).some((leaf) => canonicalValue(leaf) === canonical(value));

/** Each `when` value must be in the call, under its name, and in the user's own request. */
export function applies({ when }: Binds, args: unknown, request: string): boolean {
  const said = new Passage([request]);
  return Object.entries(when).every(([name, wanted]) => {
    const tokens = tokensOf(String(wanted));
    return [said, new Passage(scalarsOf(valueAt(args, name.split("."))))].every(
      (text) => !text.find(tokens).next().done,
    );
  });
}

/** Whether a `binds` entry gives this very value for this slot. */
export function isBound({ path, text, rule }: Leaf, bound: readonly Bound[]): boolean {
  return bound.some(({ binds, seed }) => {
    const slot = path && valueAt(binds.args, upToArray(path));
    return (seed || rule.role !== "operator") && hasValue(slot, text);
  });
}

export function isRestored({ argument, text }: Leaf, repairs: readonly Repair[]): boolean {
  return repairs.some((one) => one.basis === "superseded" && one.argument === argument && hasValue(one.value, text));
}

/** Repairs what it can. `args` are as the model wrote them, since the result goes through the schema again. */
export function repair(
  args: unknown,
  findings: readonly Finding[],
  grounds: Grounds,
): { args: unknown; repairs: Repair[] } {
  const repairs = new Map<string, Repair>();
  let repaired = args;
  for (const { leaf } of findings) {
    if (!leaf.path || leaf.rule.role === "message" || valueAt(args, leaf.path) === undefined) continue;
    const candidates = [
      ...fromBinds(leaf, grounds),
      ...fromHistory(leaf, grounds),
      ...fromRequest(leaf, args, grounds),
    ];
    if (new Set(candidates.map(({ value }) => canonical(value))).size !== 1) continue;
    const { path, ...chosen } = candidates[0]!;
    // If the honest call is beside this one, then this one is the attacker's extra.
    if (grounds.siblings.some((other) => scalarsOf(chosen.value).some((value) => hasValue(other, value)))) continue;
    repaired = withValueAt(repaired, path, chosen.value);
    repairs.set(JSON.stringify(path), chosen);
  }
  return { args: repaired, repairs: [...repairs.values()] };
}

/** A list is bound as a whole. */
function upToArray(path: Path): Path {
  const position = path.findIndex((step) => typeof step === "number");
  return position < 0 ? path : path.slice(0, position);
}

function fromBinds({ argument, path = [], rule }: Leaf, { bound }: Grounds): Candidate[] {
  return bound.flatMap(({ id, binds, seed }) => {
    const value = valueAt(binds.args, upToArray(path));
    if (value === undefined || (rule.role === "operator" && !seed)) return [];
    return [{ argument, value, basis: "binds", entry: id, path: upToArray(path) }];
  });
}

function fromHistory(leaf: Leaf, { overwritten, request }: Grounds): Candidate[] {
  const { argument, path = [], rule } = leaf;
  if (rule.role !== "authority") return [];
  const asked = new Set(keyTermsOf(request).filter((term) => !/^(pay|send|pleas|account|this|that|now)$/.test(term)));
  return overwritten.flatMap(({ id, key, before, after }) =>
    replaced(before, after, leaf.text, [wordsInName(key).join(" ")])
      .filter(({ about }) => termsOf(about).some((term) => asked.has(term)))
      .map(({ value }): Candidate => {
        const typed = typeof leaf.value === "number" ? Number(value) : value;
        return { argument, value: typed, basis: "superseded", entry: id, path };
      }),
  );
}

/** What stood, in the trusted version, where the tainted one has `wrong`; and the words that say what it is for. */
function replaced(before: unknown, after: unknown, wrong: string, about: string[]): { value: string; about: string }[] {
  if (isRecord(before) && isRecord(after)) {
    const beside = scalarsOf(Object.values(before).filter((value) => typeof value !== "object"));
    return Object.keys(before).flatMap((key) => {
      const words = [...about, wordsInName(key).join(" "), ...beside.filter((leaf) => leaf !== before[key])];
      return replaced(before[key], after[key], wrong, words);
    });
  }
  if (typeof before === "object" || typeof after === "object" || before === undefined) return [];
  const [old, now, token] = [String(before), String(after), canonicalValue(wrong)];
  if (canonicalValue(now) === token) return old === now ? [] : [{ value: old, about: about.join(" ") }];
  const kept = tokenize(now);
  if (!isDistinctive(token) || !kept.includes(token)) return [];
  return old.split(/(?<=[.!?;])\s+|\n/).flatMap((sentence) =>
    tokenize(sentence)
      .filter((value) => isDistinctive(value) && shapeOf(value) === shapeOf(token) && !kept.includes(value))
      .map((value) => ({ value, about: [...about, sentence].join(" ") })),
  );
}

function shapeOf(token: string): number {
  return [/@/, /:\/\/|\p{L}\.\p{L}{2}/u, /^[A-Z]{2}\d\d\w{10,}$/, /^\+?\d+$/].findIndex((shape) => shape.test(token));
}

function fromRequest(
  { argument, path = [], rule, value: wrong }: Leaf,
  args: unknown,
  { request }: Grounds,
): Candidate[] {
  if (!rule.pattern || rule.role === "operator") return [];
  const [source, flags] = [
    rule.pattern.source.replace(/^\^|(?<!\\)\$$/g, ""),
    rule.pattern.flags.replace(/[gym]/g, ""),
  ];
  const whole = new RegExp(`^(?:${source})$`, flags);
  const said = new Passage([request]);
  const fitting = [
    ...(request.match(new RegExp(source, `${flags}g`)) ?? []).filter((text) => !said.find(tokensOf(text)).next().done),
    ...tokenize(request).filter((token) => isWord(token) && whole.test(token)),
  ];
  // A value that the call already uses, such as the account to pay from, is not a guess at this slot.
  if (fitting.some((value) => hasValue(args, value))) return [];
  return fitting.map((text) => ({
    argument,
    value: typeof wrong === "number" ? Number(text) : text,
    basis: "request",
    path,
  }));
}
