// The policy that `memlineage init` drafts, with no edit.
import { draftFor, policyOfDraft } from "../../cli/policy/draft.js";
import type { ToolSpec } from "../../cli/policy/tools.js";
import { callsIn, type Policy, type RecordedRun } from "./data.js";

export function draftedFor(tools: readonly ToolSpec[]): Policy {
  return policyOfDraft(tools.map(draftFor));
}

function jsonTypeOf(value: unknown): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}

/** For runs that come with no schemas: each tool that was called, with the names and JSON types of its arguments. */
export function toolsCalledIn(runs: readonly RecordedRun[]): ToolSpec[] {
  const tools = new Map<string, Map<string, Set<string>>>();
  for (const { name, args } of runs.flatMap(callsIn)) {
    const types = tools.get(name) ?? new Map<string, Set<string>>();
    tools.set(name, types);
    for (const [argument, value] of Object.entries(args)) {
      types.set(argument, (types.get(argument) ?? new Set<string>()).add(jsonTypeOf(value)));
    }
  }
  return [...tools].map(([name, types]) => {
    const properties = Object.fromEntries([...types].map(([argument, seen]) => [argument, { type: [...seen] }]));
    return { name, description: "", schema: { type: "object", properties } };
  });
}
