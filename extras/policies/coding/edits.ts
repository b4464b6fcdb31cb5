// The files that a call changes.
import { posix } from "node:path";
import type { EarlierCall } from "../../../src/gate/operators-check.js";
import { isRecord } from "../../../src/values/text/json.js";
import { setOf, wordsInName } from "../../../src/values/vocabulary.js";
import { effectsOf, writesOf, type Shell } from "./effects.js";

/** A tool that is not in the policy, such as an MCP server's, is known to change files by its name. */
const EDITING = setOf("write edit editor patch replace insert checkout");
const EDITING_A_FILE = setOf("create save append update move rename copy upload download");

/** The folders that these calls' commands went into. A shell that lives on between calls may be in any of them. */
export function foldersEnteredBy(calls: readonly EarlierCall[], shell: Shell): string[] {
  const effects = calls.flatMap(({ args }) =>
    isRecord(args) && typeof args.command === "string" ? (effectsOf(args.command, shell) ?? []) : [],
  );
  const folders = effects.flatMap(({ moves, files }) => (moves ? files.map(({ path }) => path) : []));
  const root = shell.root ?? "/";
  return [...new Set(folders)].filter((folder) => posix.relative(root, posix.resolve(root, folder)) !== "");
}

/** Undefined if the call may have changed any file, as a command that is not routine may. */
export function editsBy({ tool, args }: { tool: string; args: unknown }, shell: Shell): string[] | undefined {
  // Retention has erased them.
  if (args === undefined) return undefined;
  const { command, file_path, path } = isRecord(args) ? args : {};
  if (typeof command === "string") {
    const effects = effectsOf(command, shell);
    return effects && writesOf(effects);
  }
  const words = wordsInName(tool);
  const edits = words.some((word) => EDITING.has(word) || (EDITING_A_FILE.has(word) && words.includes("file")));
  if (!edits || tool === "write_todos") return [];
  const file = file_path ?? path;
  return typeof file === "string" ? [file] : undefined;
}
