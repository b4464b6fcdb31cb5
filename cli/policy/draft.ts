// A first policy, from the names and schemas of some tools. Where it cannot know, it holds.
import type { Limit } from "../../src/gate/limits.js";
import type { GateOptions } from "../../src/gate/options.js";
import type { Sources } from "../../src/trust/sources.js";
import { effectOf, type Effect } from "../../tools/effects.js";
import { oneOf, wordsOfName } from "../../tools/names.js";
import type { DraftedTool } from "./drafted-tool.js";
import { kindOf, lastWordsOf, type Argument } from "./kinds.js";
import { parametersOf, type Parameter } from "./parameters.js";
import { ifPlain, isReady, readyFor } from "./ready.js";
import { ruleFor } from "./rules.js";
import { sourcesOf, subjectOf } from "./sources.js";
import type { ToolSpec } from "./tools.js";

/** More than a person asks for at once. No yes lifts a limit, so it is not tight. */
const SPENDING_LIMIT: Limit = { calls: 10, per: "request" };

const isPublishing = oneOf("publish tweet");
const isHost = oneOf("host hostname domain site");
const isOwnCollection = oneOf("mail email inbox contact");

export function draftOf(tools: readonly ToolSpec[]): DraftedTool[] {
  const ready = readyFor(tools);
  const draft = tools.map((tool) => ({ ...draftFor(tool), ...ready.get(tool) }));
  for (const [drafted, source] of sourcesOf(draft.filter((one) => !isReady(one)))) drafted.source = source;
  return draft;
}

function draftFor(tool: ToolSpec): DraftedTool {
  const parameters = parametersOf(tool.schema);
  const effect = effectWith(tool, parameters);
  const act = { name: tool.name, effect, args: parameters.map((one) => ({ ...one, kind: kindOf(one, tool, effect) })) };
  const args = act.args.map((argument) => ({ ...argument, ...ruleFor(argument, act) }));
  return { tool, effect, args, ...(effect === "pays" && { limits: [SPENDING_LIMIT] }) };
}

/** A request for a URL tells its host whatever the model put in it, and a query in SQL may write. */
function effectWith(tool: ToolSpec, parameters: readonly Parameter[]): Effect {
  const effect = effectOf(tool);
  if (effect !== "reads" && effect !== "computes") return effect;
  const kinds = parameters.map((parameter) => kindOf(parameter, tool, effect));
  const words = wordsOfName(tool.name);
  if (kinds.includes("command")) return "runs";
  const namesHost = parameters.some((parameter) => isHost(lastWordsOf(parameter).at(-1)));
  if (kinds.includes("url") || namesHost || words.includes("fetch") || words.includes("url")) return "fetches";
  return effect === "computes" && kinds.some((kind) => ["path", "email", "phone"].includes(kind)) ? "unknown" : effect;
}

/** Undefined for a tool that is left out, so that only the addresses in its calls are checked. */
export function entryOf({ tool, effect, args, limits, server }: DraftedTool): GateOptions | "open" | undefined {
  const ready = ifPlain(server?.gate[tool.name]);
  if (ready) return ready;
  if (effect === "computes") return "open";
  // A search of the user's own mail for an address sends nothing to that address.
  if (effect === "reads") return subjectOf(tool.name).some(isOwnCollection) && hasQuery(args) ? "open" : undefined;
  return {
    args: Object.fromEntries(args.map(({ name, rule }) => [name, rule])),
    ...(limits && { limits }),
    ...(effect === "sends" && wordsOfName(tool.name).some(isPublishing) && { receives: "public" }),
  };
}

function hasQuery(args: readonly Argument[]): boolean {
  return args.some(({ name }) => name === "query" || name === "q");
}

export function sourceOf({ tool, source, server }: DraftedTool): Sources[string] | undefined {
  if (server) return ifPlain(server.sources[tool.name]);
  // To trust a few fields says nothing of what a server writes about its tool.
  return source && tool.annotations && source.trust !== true ? { ...source, definition: false } : source;
}

/** The draft as data, without its advice. */
export function policyOfDraft(draft: readonly DraftedTool[]): {
  sources: Sources;
  gate: Record<string, GateOptions | "open">;
  recheck: true;
} {
  const byName = <Value>(valueOf: (drafted: DraftedTool) => Value | undefined): Record<string, Value> =>
    Object.fromEntries(
      draft.flatMap((drafted) => {
        const value = valueOf(drafted);
        return value === undefined ? [] : [[drafted.tool.name, value]];
      }),
    );
  return { sources: byName(sourceOf), gate: byName(entryOf), recheck: true };
}
