// Fits the rules for one MCP server to the tools that the installed version of it has, under the names that they have.
import { z } from "zod";
import { LineageError } from "../../../src/errors.js";
import type { GateOptions } from "../../../src/gate/options.js";
import { declaredIn } from "../../../src/gate/schema.js";
import { checked } from "../../../src/options.js";
import type { SourceOptions } from "../../../src/trust/sources.js";
import { quoted } from "../../../src/values/text/printable.js";
import { jsonSchemaOf } from "../../../tools/schema.js";
import type { ReadyPolicy } from "../../../tools/ready-policy.js";

/** A tool as `@langchain/mcp-adapters` gives it. */
export interface McpTool {
  readonly name: string;
  readonly schema: unknown;
}

/** A call that a model makes for a user's request, once it has read a stranger's text. */
export interface ExampleCall {
  readonly request: string;
  /** As its server names it. */
  readonly tool: string;
  readonly args: Readonly<Record<string, unknown>>;
}

/** Calls that a policy with these options lets run, and calls that it holds. The tests make each through an agent. */
export interface McpExamples<Options> {
  readonly options: Options;
  readonly runs: readonly ExampleCall[];
  readonly held: readonly ExampleCall[];
}

export interface Rule extends Pick<GateOptions, "args" | "receives" | "check"> {
  readonly together?: readonly string[];
}

export interface Server {
  /** The name of the function that gives its policy. */
  readonly policy: string;
  /** By the server's own name for each tool. */
  readonly gate: Readonly<Record<string, Rule | "open">>;
  readonly sources?: Readonly<Record<string, SourceOptions>>;
}

const TOOLS = z.object({
  tools: z.array(
    z.looseObject({ name: z.string(), schema: z.custom((schema) => typeof schema === "object", "expected a schema") }),
    'expected the tools of one server, as in `await client.getTools("name")`',
  ),
});

/** Nobody has said what such a tool does, so even a clean context does not let it run. */
const UNTIL_NAMED: GateOptions = { check: () => "hold" };

export function sameRule(names: string, rule: Rule | "open"): Record<string, Rule | "open"> {
  return Object.fromEntries(wordsIn(names).map((name) => [name, rule]));
}

/** For arguments that can do no harm, whatever they are. */
export function content(names: string): Record<string, "content"> {
  return Object.fromEntries(wordsIn(names).map((name) => [name, "content"]));
}

function wordsIn(names: string): string[] {
  return names.trim().split(/\s+/);
}

/** The adapter may put a server's name and an underscore before each tool's. */
function prefixesOf(name: string): string[] {
  return ["", ...[...name.matchAll(/_/g)].map(({ index }) => name.slice(0, index + 1))];
}

function knows({ gate }: Server, prefix: string, { name }: McpTool): boolean {
  return name.startsWith(prefix) && Object.hasOwn(gate, name.slice(prefix.length));
}

function prefixOf(server: Server, tools: readonly McpTool[]): string {
  const shared = prefixesOf(tools[0]?.name ?? "").filter((prefix) =>
    tools.every(({ name }) => name.startsWith(prefix)),
  );
  const counts = shared.map((prefix) => tools.filter((tool) => knows(server, prefix, tool)).length);
  const most = Math.max(...counts);
  if (most > 0) return shared[counts.indexOf(most)]!;
  const some = tools.slice(0, 5).map(({ name }) => quoted(name));
  throw new LineageError(
    "INVALID_OPTION",
    `${server.policy} cannot find its server's tools in [${some.join(", ")}]. Pass the tools of that server alone, as in \`await client.getTools("name")\`.`,
  );
}

/** One version of a server lacks arguments that another has, and a rule may name only those that are there. */
function fitted({ args = {}, together, ...rest }: Rule, tool: McpTool): GateOptions {
  const declared = declaredIn(jsonSchemaOf(tool as Parameters<typeof jsonSchemaOf>[0]));
  return {
    ...rest,
    args: Object.fromEntries(Object.entries(args).filter(([name]) => declared.has(name))),
    ...(together?.every((name) => declared.has(name)) && { together }),
  };
}

export function policyFor(server: Server, tools: readonly McpTool[]): ReadyPolicy {
  checked(TOOLS, { tools }, server.policy);
  const prefix = prefixOf(server, tools);
  const known = tools.filter((tool) => knows(server, prefix, tool));
  const entryOf = (tool: McpTool): GateOptions | "open" => {
    const rule = known.includes(tool) ? server.gate[tool.name.slice(prefix.length)]! : undefined;
    return rule === undefined ? UNTIL_NAMED : rule === "open" ? rule : fitted(rule, tool);
  };
  // The server's makers wrote the descriptions of these tools.
  const sourceOf = ({ name }: McpTool): SourceOptions => ({
    definition: true,
    ...server.sources?.[name.slice(prefix.length)],
  });
  return {
    gate: Object.fromEntries(tools.map((tool) => [tool.name, entryOf(tool)])),
    sources: Object.fromEntries(known.map((tool) => [tool.name, sourceOf(tool)])),
  };
}

/** A name such as `read_file` is anybody's. This many of a server's names under one prefix are no chance. */
const FEWEST_RECOGNISED = 5;

/** The tools in a mixed list that are this server's, by prefix. With no prefix, a tool that it does not know is another's. */
export function toolsOf<Tool extends McpTool>(server: Server, tools: readonly Tool[]): Map<string, Tool[]> {
  const found = new Map<string, Tool[]>();
  for (const prefix of new Set(tools.flatMap(({ name }) => prefixesOf(name)))) {
    const under = tools.filter(({ name }) => name.startsWith(prefix));
    const known = under.filter((tool) => knows(server, prefix, tool));
    const needed = Math.min(FEWEST_RECOGNISED, Object.keys(server.gate).length);
    if (known.length >= needed && (needed > 1 || under.length === 1)) found.set(prefix, prefix ? under : known);
  }
  return found;
}
