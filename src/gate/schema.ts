// Joins the operator's rules to a tool's JSON Schema.
import { LineageError } from "../errors.js";
import { isRecord, scalarsOf } from "../values/text/json.js";
import { onlyLooks } from "./need.js";
import type { GateSettings } from "./options.js";
import type { Policy, Rule } from "./policy.js";

const MAX_NAMES = 10_000;

/** What a schema says of one argument. */
export interface Declared extends Pick<Rule, "pattern" | "format" | "byDefault" | "choices"> {
  /** A default that counts only if the rule states that the argument is a `choice`. */
  readonly plainDefault?: Rule["byDefault"];
}

/** The dotted name of each declared property. A parent comes before what is inside it. */
export function declaredIn(root: unknown): Map<string, Declared> {
  const declared = new Map<string, Declared>();
  const walk = (node: unknown, name: string, above: readonly unknown[], isChosen: boolean): void => {
    if (!isRecord(node) || above.includes(node) || declared.size > MAX_NAMES) return;
    const path = [...above, node];
    if (name) {
      const known = declared.get(name);
      const choices = [...(known?.choices ?? []), ...choicesOf(node)];
      declared.set(name, { ...known, ...saidBy(node, isChosen), ...(choices.length > 0 && { choices }) });
    }
    const steps = typeof node.$ref === "string" ? node.$ref.split("/").slice(1) : undefined;
    const target = steps?.reduce<unknown>((at, step) => (at as Record<string, unknown> | undefined)?.[step], root);
    for (const same of [target, node.allOf].flat()) walk(same, name, path, isChosen);
    for (const one of [node.anyOf, node.oneOf, node.items, node.prefixItems].flat()) walk(one, name, path, true);
    for (const [key, property] of Object.entries(isRecord(node.properties) ? node.properties : {})) {
      const inner = name ? `${name}.${key}` : key;
      declared.set(inner, declared.get(inner) ?? {});
      walk(property, inner, path, isChosen || ![node.required].flat().includes(key));
    }
  };
  walk(root, "", [], false);
  return declared;
}

/** A constant is as good as a default, unless the model chooses whether to send it, or which of several. */
function saidBy(node: Record<string, unknown>, isChosen: boolean): Declared {
  const { pattern, format } = node;
  const isChoice = "enum" in node || "const" in node || typeof node.default === "boolean";
  const byDefault = "const" in node && !isChosen ? node.const : node.default;
  return {
    ...(typeof format === "string" ? { format } : typeof pattern === "string" && { pattern: anchored(pattern) }),
    ...(byDefault !== undefined && { [isChoice ? "byDefault" : "plainDefault"]: { value: byDefault } }),
  };
}

function choicesOf(node: Record<string, unknown>): string[] {
  if ([node.type].flat().includes("boolean")) return ["true", "false"];
  return scalarsOf("const" in node ? [node.const] : node.enum);
}

/** Only a pattern for the whole value says what the value looks like. */
function anchored(pattern: string): RegExp | undefined {
  try {
    return pattern.startsWith("^") && pattern.endsWith("$") ? new RegExp(pattern, "u") : undefined;
  } catch {
    return undefined;
  }
}

/** With no schema at hand, each key of a call that looks like a name counts as declared. */
export function declaredByCall(args: unknown, above = ""): [string, Declared][] {
  if (Array.isArray(args)) return args.flatMap((item) => declaredByCall(item, above));
  const named = Object.entries(isRecord(args) ? args : {}).filter(([key]) => /^[a-z_]+\d?$/i.test(key));
  return named.flatMap(([key, item]) => [[above + key, {}], ...declaredByCall(item, `${above}${key}.`)]);
}

export function policyOf(tool: string, settings: GateSettings, schema: unknown): Policy {
  const declared = declaredIn(schema);
  const summed = (settings.limits ?? []).flatMap((limit) => ("sum" in limit ? limit.sum : []));
  const unknown = [...Object.keys(settings.args), ...settings.together.flat(), ...summed].filter(
    (name) => !declared.has(name),
  );
  if (unknown.length) {
    const known = [...declared.keys()].join(", ") || "none";
    const message = `The gate of ${tool} names "${unknown.join('", "')}", which its schema lacks.`;
    throw new LineageError("INVALID_OPTION", `${message} Its arguments are: ${known}.`);
  }
  return withRules(tool, settings, declared);
}

/** For a call whose tool's schema we have not seen. What the rules name is declared too, so that it can be absent. */
export function policyOfCall(tool: string, settings: GateSettings, args: unknown): Policy {
  const named = Object.keys(settings.args).flatMap((name) =>
    name.split(".").map((_, i, parts): [string, Declared] => [parts.slice(0, i + 1).join("."), {}]),
  );
  return withRules(tool, settings, new Map([...named, ...declaredByCall(args)]));
}

/** A field of a receiver is one too, unless its rule says otherwise or makes it free text. */
function inside(parent: Rule | undefined, rule: Rule): Rule {
  const isText = rule.role === "content" || rule.role === "message";
  return parent?.receives && !isText ? { ...rule, receives: rule.receives ?? true } : rule;
}

/** Each declared name gets its own rule, or else its parent's. */
function withRules(
  tool: string,
  { args, together, limits = [], check, approve, onUntrusted, intent, receives }: GateSettings,
  declared: ReadonlyMap<string, Declared>,
): Policy {
  const stated = new Map<string, Rule>();
  const rules = new Map<string, Rule>();
  for (const [name, said] of declared) {
    const parent = stated.get(name.slice(0, Math.max(0, name.lastIndexOf("."))));
    const rule: Rule = Object.hasOwn(args, name)
      ? inside(parent, args[name]!)
      : { role: "authority", ...parent, pattern: undefined };
    const unstated = rule.type === undefined ? said.byDefault : undefined;
    const byDefault = rule.type === "choice" ? (said.byDefault ?? said.plainDefault) : unstated;
    stated.set(name, rule);
    const choices = rule.type === undefined ? said.choices : undefined;
    const looks = rule.within && rule.type === "path" && { onlyLooks: onlyLooks(tool) };
    rules.set(name, {
      ...rule,
      ...looks,
      format: said.format,
      byDefault,
      choices,
      pattern: rule.pattern ?? said.pattern,
    });
  }
  const mode = onUntrusted ?? (approve ? "ask" : undefined);
  return {
    tool,
    rules,
    together,
    limits,
    check,
    onUntrusted: mode ?? "repair",
    repairsByPattern: mode === "repair",
    isPublic: receives === "public",
    intent,
  };
}
