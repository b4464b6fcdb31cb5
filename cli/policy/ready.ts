// Finds the tools for which there is a ready policy. Most of those have functions, so a module imports them. JSON takes
// the rules that are plain data, and goes without the others.
import { mcpServersIn, type RecognisedServer } from "../../extras/policies/mcp/recognise.js";
import { holdsCode } from "../../src/gate/described.js";
import { parametersOf } from "./parameters.js";
import type { ToolSpec } from "./tools.js";

export interface Ready {
  /** The entry of `codingPolicy` that fits it. */
  readonly asCoding?: string;
  readonly server?: RecognisedServer<ToolSpec>;
}

const SHELL = /^(?:execute|bash|shell|terminal|(?:run|execute)_(?:shell_|terminal_)?(?:command|cmd))$/;

/** The arguments that each file tool of the coding policy must have. */
const FILE_TOOLS = new Map([
  ["read_file", ["file_path"]],
  ["grep", ["pattern"]],
  ["write_file", ["file_path", "content"]],
  ["edit_file", ["file_path", "old_string", "new_string", "replace_all"]],
  ["delete", ["file_path"]],
]);

function takes({ schema }: ToolSpec, names: readonly string[]): boolean {
  const declared = parametersOf(schema).map(({ name }) => name);
  return names.every((name) => declared.includes(name));
}

export function readyFor(tools: readonly ToolSpec[]): Map<ToolSpec, Ready> {
  const ready = new Map<ToolSpec, Ready>();
  for (const tool of tools)
    if (SHELL.test(tool.name) && takes(tool, ["command"])) ready.set(tool, { asCoding: "execute" });
  for (const tool of ready.size > 0 ? tools : []) {
    const names = FILE_TOOLS.get(tool.name);
    if (names && takes(tool, names)) ready.set(tool, { asCoding: tool.name });
  }
  for (const server of mcpServersIn(tools.filter(({ annotations }) => annotations))) {
    for (const tool of server.tools) ready.set(tool, { server });
  }
  return ready;
}

export function isReady({ asCoding, server }: Ready): boolean {
  return asCoding !== undefined || server !== undefined;
}

/** Undefined for a value that has a function anywhere in it. */
export function ifPlain<Value>(value: Value): Value | undefined {
  return holdsCode(value) ? undefined : value;
}
