// Translates a tool into what a model is told of it, and who wrote that.
// If the MCP adapter's `metadata.annotations` moves, `destructive` gates nothing, and MCP tools count as bare JSON
// Schemas.
import type { StructuredToolInterface } from "@langchain/core/tools";
import { isInteropZodSchema } from "@langchain/core/utils/types";
import type { Definition } from "../src/session/surroundings.js";
import { isRecord, scalarsOf } from "../src/values/text/json.js";

/** The MCP adapter gives each of its tools this field, even where the server sent no annotations. */
export function mcpAnnotationsOf(metadata: unknown): Record<string, unknown> | undefined {
  if (!isRecord(metadata) || !("annotations" in metadata)) return undefined;
  return isRecord(metadata.annotations) ? metadata.annotations : {};
}

const definitions = new WeakMap<object, Definition>();

export function definitionOf(tool: StructuredToolInterface): Definition {
  const known = definitions.get(tool);
  if (known?.text.startsWith(`${tool.description}\n`)) return known;
  const { name, description, schema, metadata } = tool as StructuredToolInterface & { metadata?: unknown };
  const isCode = isInteropZodSchema(schema);
  const author = mcpAnnotationsOf(metadata) ? "server" : isCode ? "code" : "unproven";
  const definition = { name, author, text: `${description}\n${isCode ? "" : proseOf(schema)}` } as const;
  definitions.set(tool, definition);
  return definition;
}

/** A schema's own links, such as that of its dialect, are not addressed to the model. */
function proseOf(schema: unknown): string {
  const json = JSON.stringify(schema ?? null, (key, value: unknown) =>
    typeof value === "bigint" || /^(\$|pattern$)(?!defs)/.test(key) ? undefined : value,
  );
  return scalarsOf(JSON.parse(json), true).join("\n");
}
