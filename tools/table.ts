// Gating by name: the `gate` option of the middleware and of the handler.
import type { StructuredToolInterface } from "@langchain/core/tools";
import { isTool } from "../memory/inner-tool.js";
import type { Frame, Run } from "../memory/runs/run.js";
import { checkSpelling } from "../src/gate/near-miss.js";
import type { GateOptions } from "../src/gate/options.js";
import { policyOf } from "../src/gate/schema.js";
import { entryIn, type Table } from "../src/gate/table.js";
import type { Sources } from "../src/trust/sources.js";
import { definitionOf } from "./definition.js";
import type { ArgumentsOf } from "./gated-tool.js";
import { jsonSchemaOf } from "./schema.js";

/**
 * How each tool is gated, by its name. `"open"` says that a tool is never held. Give it your tools' type, and a
 * misspelt tool or argument does not compile.
 *
 * @example
 * const gate: GateTable<typeof tools> = { send_money: { args: { recipient: { type: "account" } } }, read_bill: "open" };
 */
export type GateTable<Tools extends readonly StructuredToolInterface[] = readonly StructuredToolInterface[]> = {
  readonly [Tool in Tools[number] as Tool["name"]]?: GateOptions<ArgumentsOf<Tool>> | "open";
};

/** Throws if a table or `sources` misspells one of these tools, or a table names an argument that its tool lacks. */
export function checkNames(
  { tables, sources }: { tables: readonly Table[]; sources: Sources },
  tools: readonly StructuredToolInterface[],
  otherNames: Iterable<string> = [],
): void {
  const names = new Set([...tools.map(({ name }) => name), ...otherNames]);
  checkSpelling("sources", Object.keys(sources), names);
  for (const table of tables) {
    checkSpelling("gate", Object.keys(table.gate ?? {}), names);
    for (const tool of tools) {
      const entry = entryIn(table, tool.name);
      if (entry && entry !== "open") policyOf(tool.name, entry, jsonSchemaOf(tool));
    }
  }
}

/** Tells a run of tools that it has. Returns whether any is new to it. */
export function learn(run: Run, given: readonly unknown[]): boolean {
  const tools = given.filter(isTool).filter((tool) => run.tools.get(tool.name) !== tool);
  for (const tool of tools) {
    run.tools.set(tool.name, tool);
    if (!run.descriptions.has(tool)) run.descriptions.set(tool, tool.description);
    run.host.toolNames.set(tool.name, true);
    run.surroundings.define(definitionOf(tool));
  }
  return tools.length > 0;
}

/** As `checkNames`, for the tools that a run has shown, and for those of which it has shown only the names. */
export function checkNamesIn(
  { run, tables }: Pick<Frame, "run" | "tables">,
  given: readonly unknown[],
  names: string[] = [],
): void {
  checkNames({ tables, sources: run.host.trust.sources }, given.filter(isTool), [...run.tools.keys(), ...names]);
}
