// Reads a policy: a module whose default export is `{ sources, gate, recheck }`, or the same as JSON.
import { z } from "zod";
import { LineageError } from "../../src/errors.js";
import { RECHECK, type GateOptions, type GateSettings, type Recheck } from "../../src/gate/options.js";
import { ENTRIES, type Entries } from "../../src/gate/table.js";
import { valuesIn } from "../../src/operate/import/sources.js";
import { checked } from "../../src/options.js";
import { SOURCES, type Sources } from "../../src/trust/sources.js";
import { isRecord } from "../../src/values/text/json.js";
import { exportsOf, isModule } from "./modules.js";

const POLICY = z.strictObject({ sources: SOURCES.default({}), gate: ENTRIES, recheck: RECHECK.optional() });

export interface PolicyFile {
  readonly file: string;
  readonly sources: Sources;
  readonly entries: Entries;
  /** The entries that are not "open". */
  readonly gate: Readonly<Record<string, GateSettings>>;
  /** The gate as the operator wrote it, with no default filled in. */
  readonly written: Readonly<Record<string, GateOptions | "open">>;
  readonly recheck?: Recheck;
}

export async function readPolicy(file: string): Promise<PolicyFile> {
  return toPolicy(isModule(file) ? await defaultExportOf(file) : await documentIn(file), file);
}

export function toPolicy(given: unknown, file: string): PolicyFile {
  if (isRecord(given) && given.gate === undefined) {
    const fix = "tools" in given ? 'Rename its "tools" to "gate"' : "`memlineage init` drafts one";
    throw new LineageError("INVALID_INPUT", `${file} has no "gate". ${fix}.`);
  }
  const { sources, gate: table, recheck } = checked(POLICY, given, file, "INVALID_INPUT");
  const rules = Object.entries(table).flatMap(([name, entry]) => (entry === "open" ? [] : [[name, entry] as const]));
  const written = (given as { gate: PolicyFile["written"] }).gate;
  return { file, sources, entries: table, gate: Object.fromEntries(rules), written, recheck };
}

async function defaultExportOf(file: string): Promise<unknown> {
  const { default: policy } = await exportsOf(file);
  if (policy !== undefined) return policy;
  throw new LineageError("INVALID_INPUT", `${file} has no default export. Write \`export default { sources, gate }\`.`);
}

async function documentIn(file: string): Promise<unknown> {
  const values: unknown[] = [];
  for await (const [, value] of valuesIn(file)) values.push(value);
  return values.length === 1 ? values[0] : values;
}
