// The files that a call changes.
import { isRecord } from "../../../src/values/text/json.js";
import { setOf, wordsInName } from "../../../src/values/vocabulary.js";
import { effectsOf, writesOf, type Shell } from "./effects.js";

/** A tool that is not in the policy, such as an MCP server's, is known to change files by its name. */
const EDITING = setOf("write edit editor patch replace insert checkout");
const EDITING_A_FILE = setOf("create save append update move rename copy upload download");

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
