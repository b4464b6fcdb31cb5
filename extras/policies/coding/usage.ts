// Reads a command's arguments by a list of those that are harmless. An option that is not listed, or that is cut
// short, is not understood, and the command is then held.
import type { ShellWord } from "../../../src/values/shell.js";
import { mayLeadOut, type Access, type FileUse } from "./files.js";

/** What one word must be: a file, a revision or a file of git's, any text, or text of a certain form. */
export type Operand = Access | "revision" | "text" | RegExp | ((word: string) => boolean);

export interface Usage {
  /**
   * Parted by spaces. "-abc" is three flags, which may be bundled, and "-#" is a count such as -20. After "-n=" or
   * "--name=" comes a value, which may be a word of its own, and after "--name[=]" may come one that is not. A value
   * must not look like a path that leads out, unless it is marked "=text". "=read" is a file or a pattern of files.
   */
  readonly options?: string;
  /** Set for a program whose long options have one dash. */
  readonly oneDash?: boolean;
  /** The first operands, which may be left out. */
  readonly first?: readonly Operand[];
  /** Any further ones. */
  readonly rest?: Operand;
  /** With one of these options, the first operand is left out, as the pattern of `grep -e` is. */
  readonly inPlaceOfFirst?: readonly string[];
  /** A last condition, on the whole command. */
  readonly provided?: (read: Reading) => boolean;
  /** What of the project it runs: its `code`, or only the `scripts` and settings that say what to run. */
  readonly runs?: "code" | "scripts";
  /** Set if only `.gitignore` keeps it from secrets. */
  readonly heedsIgnores?: boolean;
  /** Whether what it prints may come from another machine, as a stranger's branch does. */
  readonly fetches?: (read: Reading) => boolean;
  /** Whether it may show all that is in the folders that it is given, or in the current one. */
  readonly searches?: (read: Reading) => boolean;
  /** The program that npx would take from the registry, if it is not installed. */
  readonly installs?: string;
}

export interface Reading {
  /** Each with its values. */
  readonly options: ReadonlyMap<string, readonly string[]>;
  readonly operands: readonly string[];
  /** The operands that git may take for revisions. */
  readonly revisions: readonly string[];
  readonly files: readonly FileUse[];
  /** The values of its "=read" options. */
  readonly globs: readonly string[];
}

/** What follows an option's name in `Usage.options`. */
type Takes = "" | "[=]" | "=" | "=text" | "=read";

function optionsIn({ options = "", oneDash }: Usage): Map<string, Takes> {
  const entries = options.split(/\s+/).flatMap((entry): [string, Takes][] => {
    const [, name = "", takes = ""] = /^([^=[]*)(.*)$/.exec(entry)!;
    const isBundle = !oneDash && /^-[^-]/.test(name);
    return (isBundle ? [...name.slice(1)].map((letter) => `-${letter}`) : [name]).map((one) => [one, takes as Takes]);
  });
  return new Map(entries);
}

/** Undefined unless every word is understood. */
export function readArguments(words: readonly ShellWord[], usage: Usage): Reading | undefined {
  const known = optionsIn(usage);
  const options = new Map<string, string[]>();
  const operands: ShellWord[] = [];
  const files: FileUse[] = [];
  const globs: string[] = [];
  let dashes = Infinity;
  const ahead = words.toReversed();
  while (ahead.length > 0) {
    const word = ahead.pop()!;
    if (word.value === "--") {
      dashes = operands.length;
      operands.push(...ahead.splice(0).reverse());
    } else if (!/^-./.test(word.value)) operands.push(word);
    else {
      for (const [name, attached] of optionsOf(word.value, known, usage)) {
        const takes = known.get(name);
        const next = attached === undefined && takes?.startsWith("=") ? ahead.pop() : undefined;
        const value = attached ?? next?.value;
        if (takes === undefined || next?.isPattern || !fits(value, takes, next !== undefined)) return undefined;
        // The program behind a script may take no value there, and run it as a file.
        if (usage.runs && value !== undefined && mayLeadOut(value)) return undefined;
        if (takes === "=read" && !value!.startsWith("!")) globs.push(value!);
        options.set(name, [...(options.get(name) ?? []), ...(value === undefined ? [] : [value])]);
      }
    }
  }
  const first = usage.first?.slice(usage.inPlaceOfFirst?.some((name) => options.has(name)) ? 1 : 0) ?? [];
  for (const [at, word] of operands.entries()) {
    const uses = usesOf(word, first[at] ?? usage.rest, usage);
    if (!uses) return undefined;
    files.push(...uses);
  }
  const values = operands.map(({ value }) => value);
  const revisions = usage.rest === "revision" ? values.slice(first.length, dashes) : [];
  const reading = { options, operands: values, revisions, files, globs };
  return (usage.provided?.(reading) ?? true) ? reading : undefined;
}

/** The options in one word, each with the value that is attached to it. */
function optionsOf(word: string, known: ReadonlyMap<string, Takes>, { oneDash }: Usage): [string, string?][] {
  if (/^-\d+$/.test(word) && known.has("-#")) return [["-#"]];
  if (oneDash || word.startsWith("--")) {
    const [, name, value] = /^([^=]*)(?:=([^]*))?$/.exec(word)!;
    return [[name!, value]];
  }
  const options: [string, string?][] = [];
  for (let at = 1; at < word.length; at++) {
    const name = `-${word[at]}`;
    if (known.get(name) !== "" && at + 1 < word.length) return [...options, [name, word.slice(at + 1)]];
    options.push([name]);
  }
  return options;
}

/** A value that is a word of its own never starts with a dash. Another version of the program may take no value there. */
function fits(value: string | undefined, takes: Takes, isApart: boolean): boolean {
  if (value === undefined) return takes === "" || takes === "[=]";
  if (takes === "" || (isApart && /^-(?![\d ])/.test(value))) return false;
  return takes === "=text" || !mayLeadOut(value);
}

function usesOf({ value, isPattern }: ShellWord, operand: Operand | undefined, usage: Usage): FileUse[] | undefined {
  if (operand === undefined) return undefined;
  if (operand === "text" || typeof operand !== "string") {
    const isOfForm = operand === "text" || (operand instanceof RegExp ? operand.test(value) : operand(value));
    return isOfForm && !isPattern ? [] : undefined;
  }
  // A script hands what follows its "--" to a program that reads it as an option. A pattern is any number of operands.
  if (/^-./.test(value) || (isPattern && !usage.rest)) return undefined;
  if (operand === "read") return value === "-" ? [] : [{ path: value, access: isPattern ? "search" : "read" }];
  if (operand !== "revision") return [{ path: value, access: operand }];
  // As in "main..HEAD", "stash@{1}" and "HEAD:src/a.ts". A leading colon starts a pathspec with rules of its own.
  if (value.startsWith(":")) {
    // Git may also take an exclusion for the name of a file.
    return /^:[!^][\w*]/.test(value) ? [value, value.slice(2)].map((path) => ({ path, access: "name" })) : undefined;
  }
  const paths = value.replace(/@\{\w+\}/g, "").split(":");
  return paths.filter(Boolean).map((path) => ({ path, access: "read" }));
}
