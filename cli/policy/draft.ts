// A first policy, from the names and schemas of some tools. It errs towards holding, and trusts no source.
import type { GateOptions } from "../../src/gate/options.js";
import type { Sources } from "../../src/trust/sources.js";
import { effectOf, type Effect } from "../../tools/effects.js";
import { oneOf, wordsOfName } from "../../tools/names.js";
import { parametersOf } from "./parameters.js";
import { kindOf, ruleFor, type DraftedRule, type Kind } from "./rules.js";
import type { ToolSpec } from "./tools.js";

export interface DraftedArgument extends DraftedRule {
  readonly name: string;
  readonly kind: Kind;
}

export interface DraftedTool {
  readonly tool: ToolSpec;
  /** Every tool is gated, except one that `reads`. */
  readonly effect: Effect;
  readonly args: readonly DraftedArgument[];
  /** Anybody can read what it is given. */
  readonly isPublic: boolean;
}

const isPublishing = oneOf("publish tweet");
const isHost = oneOf("host hostname domain site");

export function draftFor(tool: ToolSpec): DraftedTool {
  const parameters = parametersOf(tool.schema);
  const words = wordsOfName(tool.name);
  let effect = effectOf(tool);
  if (effect === "reads") {
    // A request for a URL tells its host whatever the model put in it, and a query in SQL may write.
    const kinds = parameters.map((parameter) => kindOf(parameter, tool.name, "reads"));
    const namesHost = parameters.some(({ name }) => isHost(wordsOfName(name).at(-1)));
    if (kinds.includes("command")) effect = "runs";
    else if (kinds.includes("url") || namesHost || words.includes("fetch") || words.includes("url")) effect = "fetches";
  }
  const args = parameters.map((parameter) => {
    const kind = kindOf(parameter, tool.name, effect);
    return { name: parameter.name, kind, ...ruleFor(parameter, kind, effect) };
  });
  return { tool, effect, args, isPublic: effect === "sends" && words.some(isPublishing) };
}

/** The draft as data, without its advice. */
export function policyOfDraft(draft: readonly DraftedTool[]): { sources: Sources; gate: Record<string, GateOptions> } {
  const gated = draft.filter(({ effect }) => effect !== "reads");
  const entries = gated.map(({ tool, args, isPublic }): [string, GateOptions] => [
    tool.name,
    { args: Object.fromEntries(args.map(({ name, rule }) => [name, rule])), ...(isPublic && { receives: "public" }) },
  ]);
  return { sources: {}, gate: Object.fromEntries(entries) };
}
