// Reads the tools that a policy is drafted for: a module's exports, or a file of names and JSON Schemas.
import { isTool } from "../../memory/inner-tool.js";
import { LineageError } from "../../src/errors.js";
import { valuesIn } from "../../src/operate/import/sources.js";
import { isRecord, sortedJson } from "../../src/values/text/json.js";
import { quoted } from "../../src/values/text/printable.js";
import { mcpAnnotationsOf } from "../../tools/definition.js";
import type { DescribedTool } from "../../tools/effects.js";
import { jsonSchemaOf } from "../../tools/schema.js";
import { exportsOf, isModule } from "./modules.js";
import { parametersOf } from "./parameters.js";

export interface ToolSpec extends DescribedTool {
  /** A JSON Schema. */
  readonly schema: unknown;
  /** A JSON Schema of its result, which an MCP server may give. */
  readonly resultSchema?: unknown;
}

const SCHEMA_KEYS = ["schema", "parameters", "input_schema", "inputSchema", "args_json_schema", "args_schema"];
/** A schema with no properties has only these keys. Any other may hide arguments that we would not see. */
const OF_EMPTY_SCHEMA = /^(?:\$.*|type|title|description|properties|required|additionalProperties|strict|default)$/;
const SHAPE = 'A tool is { "name", "description", "schema" }, where "schema" is a JSON Schema.';

export async function toolsIn(file: string): Promise<ToolSpec[]> {
  const tools = isModule(file) ? await toolsOfModule(file) : await toolsOfJson(file);
  const byName = new Map<string, ToolSpec>();
  for (const tool of tools) {
    const same = byName.get(tool.name);
    if (same && sortedJson(same.schema) !== sortedJson(tool.schema)) {
      throw fault(file, `two tools are named ${quoted(tool.name)}, with different schemas. Rename or remove one.`);
    }
    byName.set(tool.name, same ?? tool);
  }
  return [...byName.values()];
}

function fault(place: string, what: string): LineageError {
  return new LineageError("INVALID_INPUT", `${place}: ${what}`);
}

function schemaOf(given: Record<string, unknown>): unknown {
  const schema = SCHEMA_KEYS.map((key) => given[key]).find((one) => one !== undefined && one !== null);
  // Bedrock wraps it once more.
  return isRecord(schema) && isRecord(schema.json) ? schema.json : schema;
}

/** OpenAI, Letta and Bedrock each wrap a definition under a key of their own. */
function unwrapped(given: unknown): unknown {
  if (!isRecord(given)) return given;
  const inner = [given.function, given.json_schema, given.toolSpec].find(isRecord);
  return inner ? { name: given.name, description: given.description, ...inner } : given;
}

/** A tool that is drafted with no arguments has no rule for those that it really takes. */
function checkSchema(schema: unknown, name: string, place: string): void {
  const isRead = isRecord(schema) && (parametersOf(schema).length > 0 || isEmptySchema(schema));
  if (isRead) return;
  throw fault(place, `the schema of ${quoted(name)} is not a JSON Schema of an object. ${SHAPE}`);
}

function isEmptySchema({ type = "object", properties = {}, ...rest }: Record<string, unknown>): boolean {
  const isPlain = ([key, value]: [string, unknown]): boolean =>
    OF_EMPTY_SCHEMA.test(key) && key !== "$ref" && !(/^(?:title|description)$/.test(key) && isRecord(value));
  return /^object$/i.test(String(type)) && isRecord(properties) && Object.entries(rest).every(isPlain);
}

function toSpec(given: unknown, place: string, key?: string): ToolSpec {
  const tool = unwrapped(given);
  if (!isRecord(tool)) throw fault(place, `it is not a tool. ${SHAPE}`);
  const name = tool.name ?? key;
  if (typeof name !== "string" || name.trim() === "") throw fault(place, `the tool has no name. ${SHAPE}`);
  if (name === "__proto__") throw fault(place, 'no policy can name a tool "__proto__". Rename it.');
  const written = schemaOf(tool);
  if (written === undefined) {
    throw fault(place, `${quoted(name)} has no schema. ${SHAPE} For a tool with no arguments, write "schema": {}.`);
  }
  const schema = isRecord(written) ? jsonSchemaOf({ schema: written }) : written;
  checkSchema(schema, name, place);
  return {
    name,
    description: typeof tool.description === "string" ? tool.description : "",
    schema,
    resultSchema: tool.outputSchema,
    // Only MCP calls a schema "inputSchema" and leaves it unwrapped.
    annotations:
      mcpAnnotationsOf(tool) ?? mcpAnnotationsOf(tool.metadata) ?? (tool.inputSchema === written ? {} : undefined),
  };
}

async function toolsOfJson(file: string): Promise<ToolSpec[]> {
  const tools: ToolSpec[] = [];
  for await (const [place, value] of valuesIn(file)) tools.push(...toolsOfValue(value, place));
  if (tools.length === 0) throw fault(file, `it lists no tool. ${SHAPE}`);
  return tools;
}

function toolsOfValue(value: unknown, place: string): ToolSpec[] {
  if (Array.isArray(value)) return value.map((tool, i) => toSpec(tool, `${place}, tool ${i + 1}`));
  if (!isRecord(value)) return [toSpec(value, place)];
  // An MCP server's answer to `tools/list`, with its JSON-RPC envelope or without.
  const { tools } = "jsonrpc" in value && isRecord(value.result) ? value.result : value;
  if (Array.isArray(tools)) return toolsOfValue(tools, place);
  if (typeof value.name === "string" || value.type === "function" || "toolSpec" in value) return [toSpec(value, place)];
  return Object.entries(value).map(([name, tool]) => {
    const where = `${place}, ${quoted(name)}`;
    // Any other JSON object, such as a policy, would otherwise be read as tools that have no arguments.
    if (!isRecord(tool) || (schemaOf(tool) ?? tool.description) === undefined) {
      throw fault(where, `it is not a tool. ${SHAPE}`);
    }
    return toSpec(tool, where, name);
  });
}

async function toolsOfModule(file: string): Promise<ToolSpec[]> {
  const found = definitionsIn(await exportsOf(file), new Set());
  if (found.length === 0) {
    throw fault(file, "it exports no tool. Export your tools, one by one or as `export const tools = [...]`.");
  }
  return found.map((tool) => toSpec(tool, file));
}

/** It looks inside lists, plain objects and toolkits, and not inside models, clients and the like. */
function definitionsIn(value: unknown, seen: Set<unknown>): unknown[] {
  if (typeof value !== "object" || value === null || seen.has(value)) return [];
  seen.add(value);
  if (Array.isArray(value)) return value.flatMap((item) => definitionsIn(item, seen));
  const fields = unwrapped(value) as Record<string, unknown>;
  const isPlain = [null, Object.prototype].includes(Object.getPrototypeOf(value) as object | null);
  if (typeof fields.name === "string" && schemaOf(fields) !== undefined && (isPlain || isTool(value))) return [value];
  return definitionsIn(isPlain ? Object.values(value) : fields.tools, seen);
}
