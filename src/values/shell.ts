// Reads a line of the shell as simple commands whose words are all known before it runs. unbash parses it. That parser
// recovers from errors and knows only Bash, so whatever is not plain, or means something else to sh or zsh, is refused.
import { parse, type Command, type Redirection, type Statement, type Word, type WordPart } from "unbash";
import type { Span } from "./value.js";

export interface ShellWord {
  /** Without its quotes. */
  readonly value: string;
  /** Whether the shell replaces it with the names of files. */
  readonly isPattern: boolean;
}

export interface SimpleCommand {
  /** Its words as they were written, without its redirections. */
  readonly text: string;
  readonly words: readonly ShellWord[];
  /** The files that redirections read, and write. /dev/null is none. */
  readonly reads: readonly string[];
  readonly writes: readonly string[];
  /** Whether a pipe, a file or a here-document is its input. */
  readonly hasInput: boolean;
}

/** In characters. A longer text is not parsed. */
const LONGEST = 32_768;
const LONGEST_WORD = 8192;
const MOST_WORDS = 512;
const MOST_COMMANDS = 256;
/** The parser reads a text again for each substitution that is open around it. */
const MOST_SUBSTITUTIONS = 32;
/** Controls and invisible characters, but for the tab and the line feed. */
const UNSEEN = /[^\P{C}\t\n]/u;
/** All that may lie between words. A comment, "&", "!" and "time" may not. */
const JOINERS = /^(?:[ \t\n;]|\\\n|&&|\|)*$/;
/** Outside single quotes: what some shell expands, though Bash in a script would not. */
const EXPANDS = /\$(?![\s|)/\\]|$)|`|![\w!?#^$*:-]/;

/** Undefined for a substitution, a variable, an assignment, a loop, a subshell, a background job, or a syntax error. */
export function simpleCommandsIn(text: string): SimpleCommand[] | undefined {
  const statements = UNSEEN.test(text) ? undefined : statementsIn(text);
  if (!statements?.length) return undefined;
  const commands: SimpleCommand[] = [];
  const read: Span[] = [];
  const pipelines = statements.flatMap(({ command }) => (command.type === "AndOr" ? command.commands : [command]));
  for (const pipeline of pipelines) {
    for (const [place, node] of (pipeline.type === "Pipeline" ? pipeline.commands : [pipeline]).entries()) {
      const command = node.type === "Command" ? simpleCommandOf(node, text, place > 0) : undefined;
      if (!command || commands.length === MOST_COMMANDS) return undefined;
      commands.push(command);
      read.push(...spansOf(node as Command));
    }
  }
  return isAllRead(text, read) ? commands : undefined;
}

/** Where each command of a script starts and ends, with all that it continues onto. Undefined for a syntax error. */
export function statementSpansIn(script: string): Span[] | undefined {
  return statementsIn(script)?.map(({ pos, end }) => ({ start: pos, end }));
}

function statementsIn(text: string): readonly Statement[] | undefined {
  if (text.length > LONGEST || text.split(/[$<>]\(/).length > MOST_SUBSTITUTIONS + 1) return undefined;
  const { commands, errors } = parse(text);
  return errors?.length ? undefined : commands;
}

function simpleCommandOf(node: Command, source: string, isPiped: boolean): SimpleCommand | undefined {
  const { name, prefix, args, redirects } = node;
  if (!name || prefix.length > 0 || args.length >= MOST_WORDS) return undefined;
  const words = [name, ...args].map((word) => (word.type === "Word" ? wordOf(word) : undefined));
  const { end } = args.at(-1) ?? name;
  // To sh, "a &>f b" runs two commands.
  if (!words.every((word) => word !== undefined) || redirects.some(({ pos }) => pos < end)) return undefined;
  const files = redirects.map((redirection) => filesOf(redirection));
  if (words[0]!.isPattern || !files.every((some) => some !== undefined)) return undefined;
  return {
    text: source.slice(name.pos, end),
    words,
    reads: files.flatMap(({ reads = [] }) => reads),
    writes: files.flatMap(({ writes = [] }) => writes),
    hasInput: isPiped || redirects.some(({ operator }) => operator.startsWith("<")),
  };
}

function wordOf({ text, value, parts }: Word): ShellWord | undefined {
  if (text.length > LONGEST_WORD) return undefined;
  const unquoted = text.replace(/'[^']*'|"(?:[^"\\]|\\[^])*"|\\[^]/g, "");
  if (unquoted.includes("{") && /,|\.\./.test(unquoted.slice(unquoted.indexOf("{"), unquoted.lastIndexOf("}") + 1))) {
    return undefined;
  }
  const isHome = /^[~=]|^[^'"]*[=:]~/.test(text);
  if (isHome || !(parts ? parts.every(isPlain) : isPlainText(text))) return undefined;
  return { value, isPattern: parts?.some(({ type }) => type === "Glob") ?? false };
}

function isPlain(part: WordPart): boolean {
  if (part.type === "DoubleQuoted") return part.parts.every(isPlain);
  if (part.type === "Glob" && part.kind === "bracket") return /^\[[\w.^!-]+\]$/.test(part.text);
  return part.type === "SingleQuoted" || part.type === "Glob" || (part.type === "Literal" && isPlainText(part.text));
}

function isPlainText(text: string): boolean {
  return !text.includes("\\\n") && !EXPANDS.test(text.replace(/\\./g, " "));
}

/** Undefined for a redirection that is not plain. */
function filesOf(redirection: Redirection): { reads?: string[]; writes?: string[] } | undefined {
  const { descriptor } = redirection;
  if (descriptor && (descriptor.type !== "FileDescriptor" || descriptor.end - descriptor.pos > 1)) return undefined;
  if (redirection.type === "HereDoc") {
    const { operator, delimiter, body, closing } = redirection;
    if (!closing || body.text.split("\n").includes(delimiter?.value ?? "")) return undefined;
    // Only under a quoted delimiter is nothing in the text expanded.
    return operator === "<<" && /^(['"])\w+\1$/.test(delimiter?.text ?? "") ? {} : undefined;
  }
  const target = redirection.target && wordOf(redirection.target);
  if (!target || target.isPattern || redirection.type === "HereString") return undefined;
  const files = target.value === "/dev/null" ? [] : [target.value];
  if (redirection.operator === ">&") return /^[12]$/.test(target.value) ? {} : undefined;
  if (redirection.operator === "<") return { reads: files };
  return [">", ">>", "&>", "&>>"].includes(redirection.operator) ? { writes: files } : undefined;
}

function spansOf({ name, suffix }: Command): Span[] {
  const texts = suffix.flatMap((node) => (node.type === "HereDoc" ? [node.body, node.closing!] : []));
  return [name!, ...suffix, ...texts].map(({ pos, end }) => ({ start: pos, end }));
}

/** Whether the parser has passed over nothing. */
function isAllRead(text: string, spans: readonly Span[]): boolean {
  let at = 0;
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    if (start < at || !JOINERS.test(text.slice(at, start))) return false;
    at = end;
  }
  return JOINERS.test(text.slice(at));
}
