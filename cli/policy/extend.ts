// Turns held arguments into additions to a policy. No rule that the operator wrote is changed.
import { isAbsolute, relative, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { LineageError } from "../../src/errors.js";
import type { GateOptions } from "../../src/gate/options.js";
import type { Role } from "../../src/gate/policy.js";
import { isRecord } from "../../src/values/text/json.js";
import { quoted } from "../../src/values/text/printable.js";
import { optionsOf } from "../../src/trust/sources.js";
import type { PolicyFile } from "./file.js";
import type { Holds } from "./held.js";
import { keyOf, literalOf } from "./literal.js";

export const NO_POLICY: PolicyFile = { file: "", sources: {}, entries: {}, gate: {}, written: {} };

export interface Additions {
  /** By source, all the fields to trust, with those that the policy trusts already. */
  readonly fields: Map<string, string[]>;
  /** By tool, the roles of arguments for which the policy has no rule. */
  readonly roles: Map<string, Record<string, Role>>;
}

export function additionsTo(base: PolicyFile, { suggestions, incurable }: Holds): Additions {
  const fields: Additions["fields"] = new Map();
  const roles: Additions["roles"] = new Map();
  for (const { tool, argument, role, held, prose, fields: helping } of suggestions) {
    const open = helping.filter(({ source }) => takesFields(base, source));
    const best = open.toSorted((a, b) => b.count - a.count)[0];
    if (best) {
      const known = fields.get(best.source) ?? (optionsOf(base.sources, best.source).trust || []);
      fields.set(best.source, [...new Set([...(known as string[]), best.field])]);
    }
    const drafted = helping.length === 0 && role === "authority" && prose === held ? "message" : role;
    if (argument && !hasRule(base, tool, argument)) roles.set(tool, { ...roles.get(tool), [argument]: drafted });
  }
  // A tool that was held stays behind the gate, even where there is nothing to suggest for it.
  for (const tool of [...suggestions.map((one) => one.tool), ...incurable.keys()]) {
    if (!roles.has(tool) && !Object.hasOwn(base.entries, tool)) roles.set(tool, {});
  }
  return { fields, roles };
}

/** `true`, `false` and `when` each say all that the operator means to trust. */
function takesFields({ sources }: PolicyFile, source: string): boolean {
  const { trust, when } = optionsOf(sources, source);
  return !Object.hasOwn(sources, source) || (typeof trust !== "boolean" && when === undefined);
}

function hasRule({ entries, gate }: PolicyFile, tool: string, argument: string): boolean {
  if (!Object.hasOwn(gate, tool)) return Object.hasOwn(entries, tool);
  const { args, together } = gate[tool]!;
  return [...Object.keys(args), ...together.flat()].some((name) => `${argument}.`.startsWith(`${name}.`));
}

/** The whole policy, as JSON can hold it. */
export function extendedData(base: PolicyFile, { fields, roles }: Additions): object {
  const sources = [...fields].map(([name, trust]) => {
    const before = base.sources[name];
    return [name, isRecord(before) ? { ...before, trust } : trust];
  });
  const gate = [...roles].map(([name, args]) => {
    const before = base.written[name] as GateOptions | undefined;
    return [name, { ...before, args: { ...before?.args, ...args } }];
  });
  const policy = {
    sources: { ...base.sources, ...Object.fromEntries(sources) },
    gate: { ...base.written, ...Object.fromEntries(gate) },
    recheck: base.recheck,
  };
  // Without its `when` function, a source would be trusted for every record.
  return JSON.parse(
    JSON.stringify(policy, (key, value: unknown) => {
      const isModel = key === "recheck" && isRecord(value) && "model" in value;
      if (typeof value !== "function" && !(value instanceof RegExp) && !isModel) return value;
      const message = `${base.file}: ${quoted(key)} is ${isModel ? "a model" : "a function or a RegExp"}, which JSON cannot hold. Leave out --json.`;
      throw new LineageError("INVALID_OPTION", message);
    }),
  ) as object;
}

/** A module that imports the operator's own, which thus keeps its functions and its comments. */
export function extendedModule(base: PolicyFile, { fields, roles }: Additions): string[] {
  const sources = [...fields].map(([name, trust]) => {
    const before = `base.sources[${quoted(name)}]`;
    const value = isRecord(base.sources[name]) ? `{ ...${before}, trust: ${literalOf(trust)} }` : literalOf(trust);
    return `    ${keyOf(name)}: ${value},`;
  });
  const gate = [...roles].map(([name, args]) => {
    const before = `base.gate[${quoted(name)}]`;
    const added = Object.entries(args).map(([argument, role]) => `${keyOf(argument)}: ${quoted(role)}`);
    const value = Object.hasOwn(base.gate, name)
      ? `{ ...${before}, args: { ...${before}.args, ${added.join(", ")} } }`
      : literalOf({ args });
    return `    ${keyOf(name)}: ${value},`;
  });
  return [
    "// Drafted by `memlineage suggest`. Save it in the folder where that ran, and move what you keep into your policy.",
    `import base from ${quoted(specifierOf(base.file))};`,
    "",
    "export default {",
    "  ...base,",
    ...["  sources: {", "    ...base.sources,", ...sources, "  },"],
    ...["  gate: {", "    ...base.gate,", ...gate, "  },"],
    "};",
  ];
}

function specifierOf(file: string): string {
  if (isAbsolute(file)) return pathToFileURL(file).href;
  return `./${relative(".", file).split(sep).map(encodeURIComponent).join("/")}`;
}
