// A command under `allow` and `within`. It is parsed, and each simple command of a list or a pipe must pass.
import { z } from "zod";
import { isSql } from "../values/command.js";
import { matchesGlob, matchesWord } from "../values/glob.js";
import { actingWordsIn } from "../values/shell-options.js";
import { simpleCommandsIn, type SimpleCommand } from "../values/shell.js";

/** The first words of a command. An inner list gives alternatives: `["git", ["status", "diff"]]`. */
export type CommandPrefix = readonly (string | readonly string[])[];

const WORD = z.string().regex(/^[^\s*]+$/, 'expected one word, with no star. Write ["git", "status"]');
export const COMMAND_PREFIX: z.ZodType<CommandPrefix> = z.array(z.union([WORD, z.array(WORD).min(1)])).min(1);

type Entry = string | number | boolean | CommandPrefix;

/** Whether a redirection may read or write this file. */
type MayOpen = (file: string, isWritten: boolean) => boolean;

/** After one of these, a relative path or a command may mean another thing. */
const MOVES = ["cd", "pushd", "popd"];

export function isAllowedCommand(text: string, allow: readonly Entry[], mayOpen: MayOpen): boolean {
  const globs = allow.filter((entry) => typeof entry === "string");
  if (globs.some((glob) => isWholeMatch(glob, text))) return true;
  return unlistedIn(text, allow, mayOpen)?.length === 0;
}

/**
 * Whether a text that the operator's own function, or "*", has accepted may have an option that writes or runs. A line
 * that cannot be parsed may hide one, unless it is a query in which no word looks like an option.
 */
export function hasActingOption(text: string): boolean {
  return simpleCommandsIn(text)?.some(isActing) ?? (!isSql(text) || /\s['"\\]*-['"\\-]*[a-z]/i.test(text));
}

const isActing = ({ words }: SimpleCommand): boolean => actingWordsIn(words).length > 0;

/** The operator may write out a whole line, or a query. A star there stands for one plain name, and for no option. */
function isWholeMatch(glob: string, text: string): boolean {
  if (glob === "*") return !hasActingOption(text);
  if (glob === text && !glob.includes("*")) return true;
  return (isSql(glob) || !onlyCommandIn(glob)) && matchesGlob(glob, text) && !simpleCommandsIn(text)?.some(isActing);
}

/**
 * The simple commands that `allow` does not cover, each of which needs the user's word. Undefined if their word on the
 * parts would not be enough.
 */
export function unlistedIn(text: string, allow: readonly Entry[], mayOpen: MayOpen): string[] | undefined {
  const commands = isSql(text) ? undefined : simpleCommandsIn(text);
  if (!commands) return undefined;
  const unlisted: string[] = [];
  let hasMoved = false;
  let hasStrayed = false;
  for (const command of commands) {
    const opens = (isWritten: boolean) => (file: string) =>
      (!hasMoved || file.startsWith("/")) && mayOpen(file, isWritten);
    if (!command.reads.every(opens(false)) || !command.writes.every(opens(true))) return undefined;
    const isListed = isListedCommand(command, allow);
    // Whoever asked for "psql" or "rm -r build" did not choose what it is fed, nor where it runs.
    if (!isListed && (command.hasInput || hasStrayed)) return undefined;
    if (!isListed) unlisted.push(command.text);
    if (!MOVES.includes(command.words[0]!.value)) continue;
    hasMoved = true;
    hasStrayed ||= isListed && !allow.includes(command.text);
  }
  return unlisted;
}

export function isListedCommand({ words }: SimpleCommand, allow: readonly Entry[]): boolean {
  const acting = actingWordsIn(words);
  return allow.some((entry) => {
    if (typeof entry === "object") {
      const starts = entry.every((one, at) => !words[at]?.isPattern && [one].flat().includes(words[at]?.value ?? ""));
      // An option that the operator has written out is meant.
      return starts && acting.every((at) => at < entry.length);
    }
    const globs = typeof entry === "string" && !isSql(entry) ? onlyCommandIn(entry)?.words : undefined;
    if (globs?.length !== words.length) return false;
    // "rm *" lets the model name one file, and not type that star.
    return globs.every(
      ({ value: glob, isPattern }, at) =>
        (glob === words[at]!.value && !(isPattern && glob.includes("*")) && isPattern === words[at]!.isPattern) ||
        (!acting.includes(at) && matchesWord(glob, words[at]!.value)),
    );
  });
}

function onlyCommandIn(glob: string): SimpleCommand | undefined {
  const [command] = simpleCommandsIn(glob) ?? [];
  return command?.text === glob.trim() ? command : undefined;
}
