// The policy that `memlineage init` drafts, with no edit.
import { draftOf, policyOfDraft } from "../../cli/policy/draft.js";
import { questionsAbout, type Question } from "../../cli/policy/questions.js";
import type { ToolSpec } from "../../cli/policy/tools.js";
import { callsIn, type Policy, type RecordedRun } from "./data.js";

/** With no `answerTo`, it is the draft that is made with no terminal. */
export function draftedFor(tools: readonly ToolSpec[], answerTo?: (question: Question) => string): Policy {
  const draft = draftOf(tools);
  for (const question of answerTo ? questionsAbout(draft) : []) {
    if (!question.take(answerTo!(question))) throw new Error(`The answer does not fit: ${question.text}`);
  }
  // A replay has no model to take a second look.
  const { sources, gate } = policyOfDraft(draft);
  return { sources, gate };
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
