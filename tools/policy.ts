// The options of a GatedTool, checked against the tool's schema.
import type { StructuredToolInterface } from "@langchain/core/tools";
import { toJsonSchema } from "@langchain/core/utils/json_schema";
import { isInteropZodSchema, isZodSchemaV4 } from "@langchain/core/utils/types";
import { z } from "zod";
import { aMemory } from "../memory/engine/engine.js";
import type { LineageMemory } from "../memory/lineage-memory.js";
import { LineageError } from "../src/errors.js";
import type { Policy, Role, Rule } from "../src/gate/policy.js";
import { aFunction } from "../src/options.js";
import { isRecord } from "../src/text/json.js";
import type { Approve } from "./review.js";

/** The scalars inside an argument. For a tool with no static type, annotate the predicate's parameter yourself. */
export type LeafOf<T> = unknown extends T
  ? never
  : T extends readonly (infer Item)[]
    ? LeafOf<Item>
    : T extends Date | string | number | boolean
      ? T
      : T extends object
        ? LeafOf<T[keyof T]>
        : never;

/** A role, alone or with exceptions. */
export type ArgumentPolicy<Leaf = never> =
  | Role
  | {
      /** `authority` by default. */
      role?: Role;
      /** Values that need no vouching: a predicate, which gets each leaf, or globs such as `"*@acme.com"`. */
      allow?: ((value: Leaf) => boolean) | readonly string[];
      /** What a right value looks like. Repair may take the one value in the user's request that fits. */
      pattern?: RegExp;
    };

/** Options of {@link GatedTool}. */
export interface GatedToolOptions<Args = unknown> {
  memory: LineageMemory;
  /** By argument name; `"payee.iban"` names a nested one. An argument that is not listed is `authority`. */
  args?: (string extends keyof Args ? unknown : { [Name in keyof Args]?: ArgumentPolicy<LeafOf<Args[Name]>> }) & {
    [name: string]: ArgumentPolicy | undefined;
  };
  /**
   * What to do with a value that nothing trusted vouches for. `repair`, the default, replaces it where trusted
   * evidence allows, and refuses otherwise. `ask` repairs what it can and asks about the rest. `audit` only logs.
   */
  onUntrusted?: "repair" | "deny" | "ask" | "audit";
  /** Answers in place of an interrupt. It implies `onUntrusted: "ask"`. */
  approve?: Approve;
  /** Whether the user's message asks for this tool; repair needs that. By default English verbs that fit its name. */
  intent?: RegExp | ((request: string) => boolean);
}

const ROLE = z.enum(["content", "message", "authority", "user", "operator"]);
const REGEXP = z.custom<RegExp>(
  (value) => Object.prototype.toString.call(value) === "[object RegExp]",
  "expected a RegExp",
);
export const RULE = z.preprocess(
  (given) => (typeof given === "string" ? { role: given } : given),
  z.strictObject({
    role: ROLE.default("authority"),
    allow: z
      .union(
        [aFunction<(value: never) => unknown>(), z.array(z.string().min(1))],
        "expected a predicate or a list of globs",
      )
      .optional(),
    pattern: REGEXP.optional(),
  }),
);

export const OPTIONS = z
  .strictObject({
    memory: aMemory,
    args: z.record(z.string(), RULE).default({}),
    onUntrusted: z.enum(["repair", "deny", "ask", "audit"]).optional(),
    approve: aFunction<Approve>().optional(),
    intent: z.union([REGEXP, aFunction<(request: string) => boolean>()], "expected a RegExp or a function").optional(),
  })
  .refine(({ approve, onUntrusted = "ask" }) => !approve || onUntrusted === "ask" || onUntrusted === "audit", {
    message: '`approve` needs onUntrusted: "ask"',
  });

function jsonSchemaOf({ schema }: StructuredToolInterface): unknown {
  try {
    if (isZodSchemaV4(schema)) return z.toJSONSchema(schema as z.ZodType, { io: "input", unrepresentable: "any" });
    return isInteropZodSchema(schema) ? toJsonSchema(schema) : schema;
  } catch {
    return toJsonSchema(schema);
  }
}

/** The dotted name of each declared property, with the pattern that the schema gives it. */
function declaredIn(root: unknown): Map<string, string | undefined> {
  const declared = new Map<string, string | undefined>();
  const walk = (node: unknown, name: string, above: readonly unknown[]): void => {
    if (!isRecord(node) || above.includes(node) || declared.size > 10_000) return;
    const path = [...above, node];
    if (name && typeof node.pattern === "string" && !node.format) declared.set(name, node.pattern);
    const steps = typeof node.$ref === "string" ? node.$ref.split("/").slice(1) : undefined;
    const target = steps?.reduce<unknown>((at, step) => (at as Record<string, unknown> | undefined)?.[step], root);
    for (const same of [target, node.items, node.prefixItems, node.anyOf, node.oneOf, node.allOf].flat())
      walk(same, name, path);
    for (const [key, property] of Object.entries(isRecord(node.properties) ? node.properties : {})) {
      const inner = name ? `${name}.${key}` : key;
      if (!declared.has(inner)) declared.set(inner, undefined);
      walk(property, inner, path);
    }
  };
  walk(root, "", []);
  return declared;
}

function compiled(pattern: string | undefined): RegExp | undefined {
  try {
    return pattern?.startsWith("^") && pattern.endsWith("$") ? new RegExp(pattern, "u") : undefined;
  } catch {
    return undefined;
  }
}

export function policyFor(tool: StructuredToolInterface, given: Readonly<Record<string, Rule>>): Policy {
  const declared = declaredIn(jsonSchemaOf(tool));
  const unknown = Object.keys(given).filter((name) => !declared.has(name));
  if (unknown.length) {
    const known = [...declared.keys()].join(", ") || "none";
    const message = `GatedTool: args names "${unknown.join('", "')}", which the schema of ${tool.name} lacks.`;
    throw new LineageError("INVALID_OPTION", `${message} Its arguments are: ${known}.`);
  }
  return { tool: tool.name, rules: rulesFor(declared, given) };
}

/** A rule for each declared name: its own, or else its parent's. Parents come first in `declared`. */
export function rulesFor(
  declared: Iterable<[name: string, pattern?: string]>,
  given: Readonly<Record<string, Rule>>,
): Map<string, Rule> {
  const rules = new Map<string, Rule>();
  for (const [name, pattern] of declared) {
    const { pattern: _, ...inherited } = rules.get(name.slice(0, Math.max(0, name.lastIndexOf(".")))) ?? {
      role: "authority",
    };
    const rule: Rule = Object.hasOwn(given, name) ? given[name]! : inherited;
    rules.set(name, { ...rule, pattern: rule.pattern ?? compiled(pattern) });
  }
  return rules;
}
