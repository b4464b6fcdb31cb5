// What a line of the shell does, if all of it is routine.
import { isAllowedCommand, isListedCommand, type CommandPrefix } from "../../../src/gate/commands.js";
import { actingWordsIn } from "../../../src/values/shell-options.js";
import { simpleCommandsIn, type ShellWord, type SimpleCommand } from "../../../src/values/shell.js";
import { permitted, type FileUse, type Workspace } from "./files.js";
import { GIT_COMMANDS } from "./git-commands.js";
import { PROJECT_COMMANDS } from "./project-commands.js";
import { READING_COMMANDS } from "./reading-commands.js";
import { readArguments, type Reading, type Usage } from "./usage.js";

export interface Shell extends Workspace {
  /** The operator's own additions. */
  readonly commands: readonly (string | CommandPrefix)[];
}

/** What one simple command does. */
export interface Effect extends Pick<Usage, "runs" | "installs" | "heedsIgnores"> {
  readonly fetches?: boolean;
  readonly files: readonly FileUse[];
  /** Set for `cd`. */
  readonly moves?: boolean;
}

/** We do not know what the operator's own commands run, so it may be anything in the project. */
const OF_OPERATORS: Effect = { files: [], runs: "code" };

const USAGES = new Map(Object.entries({ ...READING_COMMANDS, ...GIT_COMMANDS, ...PROJECT_COMMANDS }));
const LONGEST_NAME = 4;
/** Each file costs a look at the disk. */
const MOST_FILES = 256;

/** Undefined if any part of the line is not routine. */
export function effectsOf(line: string, shell: Shell): Effect[] | undefined {
  return (
    effectsOfEach(line, shell) ?? (isAllowedCommand(line, shell.commands, () => false) ? [OF_OPERATORS] : undefined)
  );
}

export function writesOf(effects: readonly Effect[]): string[] {
  return effects.flatMap(({ files }) => files.filter(({ access }) => access === "write").map(({ path }) => path));
}

function effectsOfEach(line: string, shell: Shell): Effect[] | undefined {
  const commands = simpleCommandsIn(line);
  if (!commands) return undefined;
  const effects: Effect[] = [];
  // A `cd` may fail, or be part of a pipe, so the shell may still be in any folder that it has been in.
  const places = ["."];
  let looks = 0;
  for (const command of commands) {
    const isListed = isListedCommand(command, shell.commands);
    const effect = effectOf(command) ?? (isListed ? OF_OPERATORS : undefined);
    if (!effect || (effect.runs && command.hasInput)) return undefined;
    const named: FileUse[] = [
      ...effect.files,
      ...command.reads.map((path) => ({ path, access: "read" as const })),
      ...command.writes.map((path) => ({ path, access: "write" as const })),
    ];
    looks += named.length * places.length;
    if (looks > MOST_FILES) return undefined;
    const files = named.flatMap((file) => places.map((from) => permitted(file, shell, from)));
    if (!files.every((file) => file !== undefined)) return undefined;
    effects.push({ ...effect, files, installs: isListed ? undefined : effect.installs });
    if (effect.moves) places.push(...files.slice(0, places.length).map(({ path }) => path));
  }
  return effects;
}

function effectOf(command: SimpleCommand): Effect | undefined {
  const words = withoutAsides(command.words);
  for (let length = Math.min(words.length, LONGEST_NAME); length > 0; length--) {
    const name = words.slice(0, length).map(({ value }) => value);
    const usage = name.some((word) => word.includes(" ")) ? undefined : USAGES.get(name.join(" "));
    if (!usage) continue;
    const { runs, installs, heedsIgnores } = usage;
    const given = words.slice(length);
    const reading = readArguments(runs ? withoutHandover(given) : given, usage);
    if (!reading || actingWordsIn(words).length > 0) return undefined;
    if (name[0] === "npm" && !readArguments(asNpmHandsOn(given), usage)) return undefined;
    const files = [
      ...(usage.searches?.(reading) ? searchedBy(reading, command) : reading.files),
      ...reading.globs.map((path) => ({ path, access: "read" as const })),
    ];
    return { files, runs, installs, heedsIgnores, fetches: usage.fetches?.(reading), moves: name[0] === "cd" };
  }
  return undefined;
}

/** With no file, grep -r searches the current folder, and so does rg unless it has an input. */
function searchedBy({ files }: Reading, { words, hasInput }: SimpleCommand): FileUse[] {
  const isFilter = hasInput && words[0]!.value === "rg";
  const paths = files.length > 0 || isFilter ? files.map(({ path }) => path) : ["."];
  return paths.map((path) => ({ path, access: "search" }));
}

/** npm keeps the options before "--" for itself, and hands what was meant for their values to the script as files. */
function asNpmHandsOn(words: readonly ShellWord[]): readonly ShellWord[] {
  const dashes = words.findIndex(({ value }) => value === "--");
  return words.filter(({ value }, at) => !value.startsWith("-") || (dashes >= 0 && at > dashes && value !== "--"));
}

/** "timeout 60" and git's "--no-pager" change nothing that matters here. */
function withoutAsides(words: readonly ShellWord[]): readonly ShellWord[] {
  const [first, second] = words.map(({ value }) => value);
  if (first === "timeout" && /^\d+[sm]?$/.test(second ?? "") && words[2]?.value !== "cd") return words.slice(2);
  return first === "git" && second === "--no-pager" ? words.toSpliced(1, 1) : words;
}

/** After the "--" of `npm test -- --bail`, options go on. */
function withoutHandover(words: readonly ShellWord[]): readonly ShellWord[] {
  return words.filter(({ value }) => value !== "--");
}
