// The ready policy of a coding agent.
import { posix } from "node:path";
import { z } from "zod";
import { COMMAND_PREFIX, type CommandPrefix } from "../../../src/gate/commands.js";
import type { Check, CheckedCall } from "../../../src/gate/operators-check.js";
import { checked } from "../../../src/options.js";
import type { SourceOptions, Sources } from "../../../src/trust/sources.js";
import { isRecord } from "../../../src/values/text/json.js";
import type { GateTable } from "../../../tools/table.js";
import type { ReadyPolicy } from "../../../tools/ready-policy.js";
import { editsBy } from "./edits.js";
import { effectsOf, writesOf, type Effect, type Shell } from "./effects.js";
import { areAsNamed, isProse, isScript, permitted, type FileUse, type Workspace } from "./files.js";

/** Options of {@link codingPolicy}. */
export interface CodingPolicyOptions {
  /** The repository's folder, in which the shell starts, as an absolute path. */
  root?: string;
  /** Other folders in which the agent may write, whatever it has read. */
  writable?: readonly string[];
  /** Further commands that need no asking: globs such as `"npm run docs"`, or first words such as `["just", "test"]`. */
  commands?: readonly (string | CommandPrefix)[];
  /** Says that no stranger wrote what is in `root`, so that reading it leaves the context clean. It needs `root`. */
  trustRepository?: boolean;
  /** Says that the shell can do no harm outside the repository. Tests then run unasked after source files are edited. */
  sandboxed?: boolean;
}

const FOLDER = z.string().regex(/^[^*\0]+$/, "expected a folder, with no *");
const OPTIONS = z
  .strictObject({
    root: FOLDER.regex(/^\/+[^/]/, 'expected an absolute path below "/", such as "/workspace"').optional(),
    writable: z.array(FOLDER).default([]),
    commands: z
      .array(z.union([z.string().min(1), COMMAND_PREFIX], "expected a command, or a list of words"))
      .default([]),
    trustRepository: z.boolean().default(false),
    sandboxed: z.boolean().default(false),
  })
  .refine(({ root, trustRepository }) => root !== undefined || !trustRepository, "`trustRepository` needs `root`");

/** Which of these tools an agent has is up to it. */
const ifPresent = true;

/**
 * For an agent with a shell, `execute({ command })`, and the file tools of deepagents. Whatever it has read, it may read
 * and edit the repository, use git's everyday verbs, and run the project's tests, checks and builds until it has edited
 * what they run. Any other command must be in the user's own words. `root` is the current folder by default.
 *
 * @example
 * const { gate, sources } = codingPolicy({ root: "/workspace" });
 * const memory = new LineageMemory({ sources });
 * lineageMiddleware({ memory, gate: { ...gate, bash: gate.execute }, onUntrusted: "ask" });
 */
export function codingPolicy(options: CodingPolicyOptions = {}): ReadyPolicy {
  const root = options?.root ?? process.cwd();
  const { gate, sources, workspace } = codingRules(isRecord(options) ? { ...options, root } : options, "codingPolicy");
  const reading = { ifPresent, check: readingCheck(workspace) };
  return { gate: { ...gate, read_file: reading, grep: reading }, sources };
}

/** All but the rules for the tools that read. `where` names the caller in an error. */
export function codingRules(options: CodingPolicyOptions, where: string): ReadyPolicy & { workspace: Workspace } {
  const { root, writable, commands, trustRepository, sandboxed } = checked(OPTIONS, options, where);
  const within = root === undefined ? writable : [root, ...writable];
  // To a file tool "/" may be a folder of its own. To a shell it is the whole machine.
  const shell = { root, folders: within.filter((folder) => posix.resolve("/", folder) !== "/"), commands };
  const file_path = { type: "path", within: root === undefined ? within : [...within, ...relativeTo(root)] } as const;
  const gate: GateTable = {
    write_file: { ifPresent, args: { file_path, content: "content" } },
    edit_file: { ifPresent, args: { file_path, old_string: "content", new_string: "content", replace_all: "content" } },
    delete: { ifPresent, args: { file_path: { role: "user", type: "path" } } },
    execute: {
      ifPresent,
      args: { command: { role: "user", type: "command", allow: [...(root ? [`cd ${root}`] : []), ...FILTERS] } },
      check: shellCheck(shell, sandboxed),
    },
  };
  // These answer only that they did as they were told, so they bring no outsider's text into the context.
  const sources = { write_file: true, edit_file: true, delete: true, ...(trustRepository && repositoryAt(root!)) };
  return { gate, sources, workspace: shell };
}

/** What an agent puts after a command that the user asked for. */
const FILTERS = ["head -*", "head -n *", "tail -*", "tail -n *"];

/** `within` follows a relative path from this process's folder, so it serves only where that is the root. */
function relativeTo(root: string): string[] {
  return posix.relative(root, process.cwd()) === "" ? ["."] : [];
}

function shellCheck(shell: Shell, sandboxed: boolean): Check {
  return async ({ args, calls, siblings }: CheckedCall) => {
    const effects = isOnlyCommand(args) ? effectsOf(args.command, shell) : undefined;
    if (
      !effects ||
      !(await areAsNamed(
        effects.flatMap(({ files }) => files),
        shell,
      ))
    )
      return undefined;
    if (!effects.some(({ runs, heedsIgnores }) => runs ?? heedsIgnores)) return "allow";
    const edits = [
      ...writesOf(effects),
      ...calls.filter(({ tainted }) => tainted).flatMap((call) => editsBy(call, shell)),
      // A sub-agent that starts with this call may edit any file before it runs.
      ...siblings.flatMap((call) => (call.tool === "task" ? undefined : editsBy(call, shell))),
    ];
    return effects.some((effect) => edits.some((path) => isSwayed(effect, path, sandboxed))) ? undefined : "allow";
  };
}

/** Whether an edit could change what a command does. With no `path`, it was made by a command that somebody approved. */
function isSwayed({ runs, heedsIgnores }: Effect, path: string | undefined, sandboxed: boolean): boolean {
  if (path === undefined) return runs !== undefined && !sandboxed;
  if (runs === undefined) return heedsIgnores === true && /\.gitignore/i.test(path);
  return runs === "code" && !sandboxed ? !isProse(path) : isScript(path);
}

/** "allow" speaks for every argument, and a folder or an environment would change what the command does. */
function isOnlyCommand(args: unknown): args is { command: string } {
  if (!isRecord(args) || typeof args.command !== "string") return false;
  const isInert = ([name, value]: [string, unknown]): boolean =>
    name === "command" || name === "description" || name.startsWith("timeout") || value == null;
  return Object.entries(args).every(isInert);
}

function readingCheck(workspace: Workspace): Check {
  return async ({ args }: CheckedCall) => {
    const files = filesReadBy(args, workspace);
    return files && (await areAsNamed(files, workspace)) ? "allow" : undefined;
  };
}

/** Undefined if one of them may not be read. */
function filesReadBy(args: unknown, workspace: Workspace): FileUse[] | undefined {
  const { file_path, path, glob } = isRecord(args) ? args : {};
  const paths = [file_path, path, glob].filter((one) => one != null);
  // A tool that names its file in another way is not the one that we know.
  if (paths.length === 0 && !(isRecord(args) && "pattern" in args)) return undefined;
  const files = paths.map((one) => permitted({ path: String(one), access: "read" }, workspace));
  return files.every((file) => file !== undefined) ? files : undefined;
}

/** A command's output is the repository's only if the command is routine. That of `curl` or `gh issue view` is not. */
function repositoryAt(root: string): Sources {
  const repository = { root, folders: [root], commands: [] };
  const isLocal = (command: string): boolean =>
    effectsOf(command, repository)?.every(({ fetches }) => !fetches) ?? false;
  const when = (test: (args: unknown) => boolean): SourceOptions => ({
    trust: true,
    when: (_, { args }) => test(args),
  });
  const files = when((args) => filesReadBy(args, repository) !== undefined);
  const execute = when((args) => isOnlyCommand(args) && isLocal(args.command));
  return { read_file: files, grep: files, ls: files, glob: files, execute };
}
