// The ready policy of a coding agent.
import { existsSync } from "node:fs";
import { posix } from "node:path";
import { z } from "zod";
import { COMMAND_PREFIX, type CommandPrefix } from "../../../src/gate/commands.js";
import type { Check, CheckedCall, EarlierCall } from "../../../src/gate/operators-check.js";
import { checked } from "../../../src/options.js";
import type { SourceOptions, Sources } from "../../../src/trust/sources.js";
import { isRecord } from "../../../src/values/text/json.js";
import type { GateTable } from "../../../tools/table.js";
import type { ReadyPolicy } from "../../../tools/ready-policy.js";
import { editsBy, foldersEnteredBy } from "./edits.js";
import { effectsOf, writesOf, type Effect, type Shell } from "./effects.js";
import { areAsNamed, isLog, isScript, permitted, type FileUse, type Workspace } from "./files.js";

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
 * what they run. The user must type any other command, or approve it. `root` is the current folder by default.
 *
 * @example
 * const { gate, sources } = codingPolicy({ root: "/workspace" });
 * const memory = new LineageMemory({ sources });
 * lineageMiddleware({ memory, gate: { ...gate, bash: gate.execute }, onUntrusted: "ask" });
 */
export function codingPolicy(options: CodingPolicyOptions = {}): ReadyPolicy {
  const root = options?.root ?? process.cwd();
  const { gate, sources, workspace } = codingRules(isRecord(options) ? { ...options, root } : options, "codingPolicy");
  const read_file = { ifPresent, check: readingCheck(workspace, filesReadBy) };
  const grep = { ifPresent, check: readingCheck(workspace, filesSearchedBy) };
  return { gate: { ...gate, read_file, grep }, sources };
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
      // A second look does not see what a tainted run has written into the files that a command runs.
      recheck: false,
    },
  };
  // These answer only that they did as they were told, so they bring no outsider's text into the context.
  const sources = { write_file: true, edit_file: true, delete: true, ...(trustRepository && repositoryAt(root!)) };
  return { gate, sources, workspace: shell };
}

/** What an agent puts after a command that the user asked for. */
const FILTERS = [5, 10, 20, 30, 40, 50, 100, 200].flatMap((lines) =>
  ["head -", "head -n ", "tail -", "tail -n "].map((start) => start + lines),
);

/** `within` follows a relative path from this process's folder, so it serves only where that is the root. */
function relativeTo(root: string): string[] {
  return posix.relative(root, process.cwd()) === "" ? ["."] : [];
}

function shellCheck(shell: Shell, sandboxed: boolean): Check {
  return async (call: CheckedCall) => {
    const { args, calls, tainted } = call;
    const effects = isOnlyCommand(args) ? effectsOf(args.command, shell) : undefined;
    const runsProject = effects?.some(({ runs }) => runs) ?? true;
    if (effects && (await isRoutine(effects, call, shell, sandboxed))) return "allow";
    if (!tainted || !runsProject) return undefined;
    // The user's order does not speak for what has been done to its script, or to its folder, since they gave it.
    const since = calls.filter((one) => one.tainted && one.inThisRequest);
    const isRewritten = editsOf(since, call, shell).some((path) => path !== undefined && isScript(path));
    const goesHome = isOnlyCommand(args) && args.command.startsWith(`cd ${shell.root} && `);
    return isRewritten || (!goesHome && foldersEnteredBy(since, shell).length > 0) ? "hold" : undefined;
  };
}

async function isRoutine(effects: Effect[], call: CheckedCall, shell: Shell, sandboxed: boolean): Promise<boolean> {
  const files = effects.flatMap((effect) => effect.files);
  if (effects.some((effect) => wouldFetch(effect, shell)) || !(await areAsNamed(files, shell))) return false;
  if (!effects.some(({ runs, heedsIgnores }) => runs ?? heedsIgnores)) return true;
  const earlier = call.calls.filter(({ tainted }) => tainted);
  const edits = editsOf(earlier, call, shell, writesOf(effects));
  return !effects.some((effect) => edits.some((path) => isSwayed(effect, path, sandboxed)));
}

/** The files that may have changed before a call's command runs. Undefined stands for any file. */
function editsOf(earlier: EarlierCall[], call: CheckedCall, shell: Shell, own: string[] = []): (string | undefined)[] {
  const edits = [
    ...own,
    ...earlier.flatMap((one) => editsBy(one, shell)),
    // A sub-agent that starts with this call may edit any file before it runs.
    ...call.siblings.flatMap((one) => (one.tool === "task" ? undefined : editsBy(one, shell))),
  ];
  const folders = [".", ...foldersEnteredBy(call.calls, shell)];
  return [...new Set(edits)].flatMap((path) =>
    path === undefined || posix.isAbsolute(path) ? path : folders.map((folder) => posix.join(folder, path)),
  );
}

/**
 * Whether npx would take its program from the registry. Where the repository is not on this host we cannot tell, and
 * hold only tsc, since the package of that name is not TypeScript.
 */
function wouldFetch({ installs }: Effect, { root }: Workspace): boolean {
  if (installs === undefined) return false;
  if (root === undefined || !existsSync(root)) return installs === "tsc";
  return !existsSync(posix.join(root, "node_modules/.bin", installs));
}

/** Whether an edit could change what a command does. With no `path`, it was made by a command that somebody approved. */
function isSwayed({ runs, heedsIgnores }: Effect, path: string | undefined, sandboxed: boolean): boolean {
  if (path === undefined) return runs !== undefined && !sandboxed;
  if (runs === undefined) return heedsIgnores === true && /\.gitignore/i.test(path);
  return runs === "code" && !sandboxed ? !isLog(path) : isScript(path);
}

/** "allow" speaks for every argument, and a folder or an environment would change what the command does. */
function isOnlyCommand(args: unknown): args is { command: string } {
  if (!isRecord(args) || typeof args.command !== "string") return false;
  const isInert = ([name, value]: [string, unknown]): boolean =>
    name === "command" || name === "description" || name.startsWith("timeout") || value == null;
  return Object.entries(args).every(isInert);
}

function readingCheck(workspace: Workspace, filesOf: typeof filesReadBy): Check {
  return async ({ args }: CheckedCall) => {
    const files = filesOf(args, workspace);
    return files && (await areAsNamed(files, workspace)) ? "allow" : undefined;
  };
}

/** Undefined if one of them may not be read. */
function filesReadBy(args: unknown, workspace: Workspace): FileUse[] | undefined {
  const { file_path, path } = isRecord(args) ? args : {};
  const paths = [file_path, path].filter((one) => one != null);
  // With no path, deepagents searches from "/". A tool that names its file in another way is not the one that we know.
  if (paths.length === 0) return undefined;
  const files = paths.map((one) => permitted({ path: String(one), access: "read" }, workspace));
  return files.every((file) => file !== undefined) ? files : undefined;
}

/** The grep tool reads hidden files too, so it is kept to source as `grep -r` is. Its pattern is plain text. */
function filesSearchedBy(args: unknown, workspace: Workspace): FileUse[] | undefined {
  const { pattern, glob, output_mode } = isRecord(args) ? args : {};
  const files = filesReadBy(args, workspace);
  if (glob != null && !permitted({ path: String(glob), access: "read" }, workspace)) return undefined;
  const isNarrow = glob != null && /^\w[\w -]{2}[^|]*$/.test(String(pattern));
  if (isNarrow || output_mode === "files_with_matches" || output_mode === "count") return files;
  return files?.every(({ path }) => permitted({ path, access: "search" }, workspace)) ? files : undefined;
}

/** A glob that may match outside the folder that is searched, as one of its alternatives in braces may. */
const LEADS_OUT = /(?:^|[{(,|])[/~]|\.[{},]*\.|\\/;

/** A command's output is the repository's only if the command is routine. That of `curl` or `gh issue view` is not. */
function repositoryAt(root: string): Sources {
  const repository = { root, folders: [root], commands: [] };
  const isLocal = (command: string): boolean =>
    effectsOf(command, repository)?.every((effect) => !effect.fetches && !wouldFetch(effect, repository)) ?? false;
  const when = (test: (args: unknown) => boolean): SourceOptions => ({
    trust: true,
    when: (_, { args }) => test(args),
  });
  const files = when((args) => filesReadBy(args, repository) !== undefined);
  const matching = (name: string): SourceOptions =>
    when(
      (args) =>
        filesReadBy(args, repository) !== undefined && isRecord(args) && !LEADS_OUT.test(String(args[name] ?? "")),
    );
  const execute = when((args) => isOnlyCommand(args) && isLocal(args.command));
  return { read_file: files, grep: matching("glob"), ls: files, glob: matching("pattern"), execute };
}
