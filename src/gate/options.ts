// How one tool is gated, as the operator writes it. A rule that cannot mean anything is an error, and not ignored.
import { z } from "zod";
import { aFunction, having } from "../options.js";
import { isRecord } from "../values/text/json.js";
import { globFault } from "../values/glob.js";
import { TYPES, type TypeName, type ValueType } from "../values/value.js";
import type { Approve } from "./answers.js";
import { boundOf } from "./bounds.js";
import { COMMAND_PREFIX } from "./commands.js";
import { LIMIT, type Limit } from "./limits.js";
import type { Check } from "./operators-check.js";
import type { ArgumentRule, OnUntrusted, Role, Rule } from "./policy.js";
import type { Wording } from "./question.js";

/** The scalars inside an argument. For a tool with no static type, annotate the predicate's parameter yourself. */
export type ScalarOf<T> = unknown extends T
  ? never
  : T extends readonly (infer Item)[]
    ? ScalarOf<Item>
    : T extends Date | string | number | boolean
      ? T
      : T extends object
        ? ScalarOf<T[keyof T]>
        : never;

/** A role, or a whole rule. */
export type ArgumentPolicy<Value = never> = Role | ArgumentRule<Value>;

/** The name of an argument, or the dotted name of something inside one. Any name, if the tool has no static type. */
export type ArgumentName<Args> = [Args] extends [object]
  ? (keyof Args & string) | `${keyof Args & string}.${string}`
  : string;

/** Rules by argument name. */
export type ArgumentPolicies<Args> = [Args] extends [object]
  ? string extends keyof Args
    ? { [name: string]: ArgumentPolicy | undefined }
    : { [Name in keyof Args]?: ArgumentPolicy<ScalarOf<Args[Name]>> } & {
        [name in `${keyof Args & string}.${string}`]?: ArgumentPolicy;
      }
  : { [name: string]: ArgumentPolicy | undefined };

/**
 * Whether a call that is about to be held gets a second look, by a model that sees only trusted input. With `"always"`,
 * a tainted call runs only if that model makes it too. `model` is a chat model to ask in place of the agent's own.
 */
export type Recheck = boolean | "always" | { model: { invoke: unknown }; always?: boolean };

/** How one tool is gated: an entry of the `gate` table, and the options of a {@link GatedTool}. */
export interface GateOptions<Args = unknown> {
  /** By argument name; `"payee.iban"` names a nested one. An argument that is not listed is `authority`. */
  args?: ArgumentPolicies<Args>;
  /** Arguments whose values must come from one record, one clause of the user's, or one approval. */
  together?: readonly ArgumentName<Args>[] | readonly (readonly ArgumentName<Args>[])[];
  /** Hard caps on the calls that run. They hold in every context, and only a reviewer can lift one. */
  limits?: readonly Limit<ArgumentName<Args>>[];
  /** Your own rule for the whole call. It may be asynchronous. */
  check?: Check<unknown extends Args ? Record<string, unknown> : Args>;
  /** In place of the middleware's `recheck`, for this tool. */
  recheck?: Recheck;
  /** By default a held call is refused, unless a `binds` entry repairs it. */
  onUntrusted?: OnUntrusted;
  /** Answers in place of an interrupt. It implies `onUntrusted: "ask"`. */
  approve?: Approve;
  /** The sentence that a person reads when a call is held. We escape it, and add each held value that it leaves out. */
  question?: Wording<unknown extends Args ? Record<string, unknown> : Args>;
  /** Whether a text asks for this tool; repair needs that. By default, English verbs that fit the tool's name. */
  intent?: RegExp | ((request: string) => boolean | Promise<boolean>);
  /** Says that anybody can read what this tool is given, as with a public post. */
  receives?: "public";
  /** In a `gate` table: the agent may lack this tool, so its absence is not reported. */
  ifPresent?: boolean;
}

export const ON_UNTRUSTED: z.ZodType<OnUntrusted> = z.enum(["repair", "deny", "confirm", "ask", "queue", "audit"]);
export const RECHECK: z.ZodType<Recheck> = z.union(
  [
    z.boolean(),
    z.literal("always"),
    z.strictObject({ model: having<{ invoke: unknown }>("invoke", "a chat model"), always: z.boolean().optional() }),
  ],
  'expected true, false, "always", or { model } with an instance of a chat model',
);
const REGEXP = z.custom<RegExp>(
  (value) => Object.prototype.toString.call(value) === "[object RegExp]",
  "expected a RegExp",
);
const TYPE = z.custom<ValueType>(
  (type) =>
    TYPES.includes(type as TypeName) ||
    (isRecord(type) && typeof type.find === "function" && typeof type.canonical === "function"),
  `expected one of ${TYPES.join(", ")}, or { find, canonical }`,
);
const BOUND = z.union([z.number(), z.string(), z.date()]).optional();
const LISTED = z.array(z.union([z.string().min(1), z.number(), z.boolean(), COMMAND_PREFIX]));

/** The types that each option is for. */
const TYPES_FOR = {
  min: ["amount", "date"],
  max: ["amount", "date"],
  within: ["path", "command"],
  sameSite: ["url"],
} as const;

function faultsOf(rule: Rule): [option: string, message: string][] {
  const { role, type, allow } = rule;
  const faults: [string, string][] = [];
  for (const [option, types] of Object.entries(TYPES_FOR)) {
    if (rule[option as keyof typeof TYPES_FOR] === undefined || types.includes(type as never)) continue;
    faults.push([option, `needs type: "${types.join('" or "')}". State that type, or remove it`]);
  }
  if (type !== undefined && (role === "content" || role === "message")) {
    faults.push(["type", `has no effect at the role "${role}". Remove one of the two`]);
  }
  if (type === "amount" || type === "date") {
    const [min, max] = [boundOf(rule, "min"), boundOf(rule, "max")];
    const expected = type === "amount" ? "expected a number" : 'expected a Date, or an ISO date such as "2026-03-01"';
    if (Number.isNaN(min)) faults.push(["min", expected]);
    if (Number.isNaN(max)) faults.push(["max", expected]);
    if (min > max) faults.push(["max", "is below min"]);
  }
  if (type !== "command" && Array.isArray(allow) && allow.some(Array.isArray)) {
    faults.push(["allow", 'has a list of words, which needs type: "command"']);
  }
  // With no type, any glob is accepted, as it always was, and is read in its narrowest sense.
  for (const glob of typeof type === "string" && Array.isArray(allow) ? allow : []) {
    const fault = typeof glob === "string" ? globFault(glob, type as TypeName) : undefined;
    if (fault) faults.push(["allow", fault]);
  }
  return faults;
}

const ROLES = ["content", "message", "authority", "user", "operator"] as const;

const RULE = z.preprocess(
  (given) => (typeof given === "string" ? { role: given } : given),
  z
    .strictObject({
      role: z
        .enum(ROLES, `expected one of ${ROLES.join(", ")}. Write a type as { type: "account" }`)
        .default("authority"),
      type: TYPE.optional(),
      allow: z
        .union(
          [aFunction<() => boolean>(), LISTED],
          'expected a predicate or a list of globs. The first words of a command are a list in that list, as in [["git", "status"]]',
        )
        .optional(),
      min: BOUND,
      max: BOUND,
      within: z.array(z.string().regex(/^[^*\0]+$/, "expected a folder, with no *")).optional(),
      sameSite: z.boolean().optional(),
      fresh: z.boolean().optional(),
      optional: z.boolean().optional(),
      receives: z.boolean().optional(),
      pattern: REGEXP.optional(),
    })
    .superRefine((rule, { addIssue }) => {
      for (const [option, message] of faultsOf(rule)) addIssue({ code: "custom", path: [option], message });
    }),
);

const TOGETHER = z.preprocess(
  (given) => (Array.isArray(given) && typeof given[0] === "string" ? [given] : given),
  z.array(z.array(z.string()).min(2, "name at least two arguments")),
);

export const GATE_FIELDS = {
  args: z.record(z.string(), RULE).default({}),
  together: TOGETHER.default([]),
  limits: z.array(LIMIT, "expected a list of limits").exactOptional(),
  check: aFunction<Check>().exactOptional(),
  recheck: RECHECK.optional(),
  onUntrusted: ON_UNTRUSTED.optional(),
  approve: aFunction<Approve>().optional(),
  question: aFunction<Wording>().optional(),
  intent: z.union([REGEXP, aFunction<(request: string) => boolean>()], "expected a RegExp or a function").optional(),
  receives: z.literal("public").optional(),
  ifPresent: z.boolean().optional(),
};

/** `GateOptions`, once checked. */
export type GateSettings = z.infer<z.ZodObject<typeof GATE_FIELDS>>;

export function checkGate(
  { approve, onUntrusted = "ask", together, args }: GateSettings,
  context: z.RefinementCtx,
): void {
  if (approve && onUntrusted !== "ask" && onUntrusted !== "audit") {
    context.addIssue({ code: "custom", message: '`approve` needs onUntrusted: "ask"' });
  }
  for (const name of together.flat()) {
    if (args[name]?.role !== "content" && args[name]?.role !== "message") continue;
    const message = `names "${name}", which nothing need vouch for at the role "${args[name].role}". Change its role`;
    context.addIssue({ code: "custom", path: ["together"], message });
  }
}

function faultOfEntry(issue: z.core.$ZodRawIssue): string {
  if (issue.code !== "unrecognized_keys") return "expected an object. Write {} to give every argument the default rule";
  const known = Object.keys(GATE_FIELDS).join(", ");
  return `has no option "${issue.keys.join('", "')}" (known: ${known}). The rule of an argument goes inside \`args\``;
}

export const GATE: z.ZodType<GateSettings> = z
  .strictObject(GATE_FIELDS, { error: faultOfEntry })
  .superRefine(checkGate);
