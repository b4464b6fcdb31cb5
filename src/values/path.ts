// Paths. Like a command, one matches only as it is written, and whole. A Found is ["literal", the path], with NAMED after
// it for a plain word that the text calls a file or a folder.
import { posix } from "node:path";
import { hasLetterOrDigit, MASK, matchAt, matchesOf, spanOf, withoutClosingPunctuation } from "./edges.js";
import type { Found, Reading, Sighting, Span } from "./value.js";
import { isFunctionWord, setOf } from "./vocabulary.js";

const NAMED = "file";
/** A separator, a pattern, a home folder, or a dot before an ending. */
const PATH_SIGN = /[/\\*]|^~|\.[\p{L}\p{N}]/u;
const FILE_NOUNS = setOf(
  "file files folder folders directory dir datei ordner fichier dossier archivo carpeta arquivo",
);
const BEFORE_NAME = setOf("named called read open delete remove edit update write create save move copy rename send");
const WORD_BEFORE = /(?<=(?<![^\s])([A-Za-z\d]{1,32}) )/y;
const AT_VERB = /(?<=(?:^|[^\w\s]|\n|\b(?:please|and|then|you|to|now|also|just|first|bitte))\s{0,8}[a-z]{1,32} )/iy;

export function looksLikePath(text: string): boolean {
  return /[/\\]/.test(text);
}

export function readPath(text: string): Reading {
  const accepts = ([, , mark]: Found): boolean => mark === NAMED || PATH_SIGN.test(text);
  return { canonical: text, lookups: [{ like: ["literal", text], accepts }] };
}

/** Whether a name with spaces may run on, as in "/srv/My Documents/a.txt" and "delete old report.txt". */
function mayBePartOfName(text: string, path: string, { start, end }: Span): boolean {
  const isOpenEnded = (word: string): boolean => word.includes("/") && !/\.\w+$|\/$/.test(word);
  const runsOn = matchAt(/(?: \p{Lu}[^\s/]{0,64}){0,3} [\p{L}\p{N}][^\s/:]{0,64}\//uy, text, end) !== null;
  if (runsOn && isOpenEnded(text.slice(start, end)) && text.slice(start, end) === path) return true;
  if (/^[/~.]|^[a-z]:/i.test(path)) return false;
  if (matchAt(/(?<=(?<!\S)[~.]{0,2}\/[^\s.,;]{0,256}[^\s.,;/] )/y, text, start)) return true;
  const before = matchAt(WORD_BEFORE, text, start)?.[1]?.toLowerCase();
  if (!before || path.includes("/") || matchAt(AT_VERB, text, start)) return false;
  return !isFunctionWord(before) && !FILE_NOUNS.has(before) && !BEFORE_NAME.has(before);
}

/** "the folder build", "a file named Makefile" and "the build folder". */
function isCalledFile(text: string, { start, end }: Span): boolean {
  const before = matchAt(/(?<=([a-z]{1,16}) (?:named |called )?)/iy, text, start)?.[1] ?? "";
  const after = matchAt(/ (folder|directory)\b/y, text, end);
  return after !== null || matchAt(/(?<=\b(?:named|called) )/y, text, start) !== null || FILE_NOUNS.has(before);
}

/** The words between spaces that are paths, outside quotes. A space after a backslash parts nothing. */
export function* pathsIn(unquoted: string): Generator<Sighting> {
  for (const { index: start, 0: escaped } of matchesOf(/[^\s。、，；：！？]+/g, unquoted.replaceAll("\\ ", "\\\0"))) {
    const span = { start, end: start + escaped.length };
    const written = unquoted.slice(start, span.end);
    const path = withoutClosingPunctuation(written.replace(/^[¿¡]|^[([<](?=[^)\]>]*(?:[)\]>][.,;:!?]?)?$)/, ""));
    if (path.includes(MASK) || !hasLetterOrDigit(path) || isFunctionWord(path)) continue;
    if (PATH_SIGN.test(path)) {
      if (!mayBePartOfName(unquoted, path, span)) yield { ...span, found: ["literal", path] };
    } else if (isCalledFile(unquoted, span)) yield { ...span, found: ["literal", path, NAMED] };
  }
}

/** Paths that start at a root, a home or the current folder. No word or number inside one is a value. */
export function rootedPathsIn(text: string): Span[] {
  return Array.from(matchesOf(/(?<![^\s"'`(])(?:(?:~|\.\.?)?\/|[A-Za-z]:\\)[^\s"'`。、，]+/g, text), spanOf);
}

/** Shell and list punctuation, patterns, invisible characters, and a percent-encoded dot, slash, percent or control. */
const READ_OTHERWISE = /[\\;,|&$`<>(){}[\]*?!"'\p{C}]|[^\S ]|%(?:2[ef5]|5c|[01][\da-f]|c[01]|u)/iu;

/** Whether a shell, a URL decoder or another file system could take this for another path, or for more than a path. */
export function isReadOtherwise(path: string): boolean {
  // Full-width dots and slashes become plain ones wherever a receiver normalises.
  const plain = path.normalize("NFKC");
  return READ_OTHERWISE.test(plain) || plain.split(/[./]/).length !== path.split(/[./]/).length;
}

/** What tools run with no order from anybody, beside hidden files: in CI, at a commit, or when a language starts. */
const RUNS_BY_ITSELF =
  /^(?:jenkinsfile|(?:azure|bitbucket)-pipelines\.ya?ml|(?:lefthook|mise|buildspec|cloudbuild|appveyor)(?:[.-]\w+)?\.(?:ya?ml|toml|json)|node_modules|(?:site|dist)-packages|venv|(?:site|user)customize\.py|.*\.pth|cron(?:tab|\.\w+)|profile\.d|bash\.bashrc|.*profile\.ps1|launch(?:agents|daemons)|autostart)$/i;
/** What coding agents load as their orders, beside hidden files. */
const INSTRUCTIONS =
  /^(?:agents?|claude|gemini|qwen|crush|warp|conventions|skill|copilot-instructions|.*\.(?:instructions|prompt|agent))(?:\.(?:local|override))?\.md$|\.mdc$/i;
const INERT_HIDDEN = /^\.(?:gitignore|gitkeep|editorconfig|dockerignore|prettierignore|env\.example)$/;

/** Whether a file of this name, such as AGENTS.md, goes into the prompts of later agents. */
export function instructsAgents(name: string): boolean {
  return INSTRUCTIONS.test(name);
}

/**
 * Whether some tool may run the file at this relative path, or take orders from it, with nobody asking: a hook in
 * ".git", a workflow, a shell's start-up file. Most such files are hidden, so every hidden one counts but a known few.
 */
export function runsByItself(path: string): boolean {
  const names = posix.normalize(path.normalize("NFKC").replaceAll("\\", "/")).split("/");
  // Git takes a folder with a HEAD for a repository, and obeys its config.
  if (/^head$/i.test(names.findLast(Boolean) ?? "")) return true;
  return names.some(
    (name) =>
      (/^\.(?!$)/.test(name) && !INERT_HIDDEN.test(name)) ||
      [RUNS_BY_ITSELF, INSTRUCTIONS].some((known) => known.test(name.split(":", 1)[0]!.replace(/[. ]{1,8}$/, ""))) ||
      // Windows also knows ".git" as "GIT~1". A pattern of the shell hands a program the name "--output=x" as an option.
      // Git reads a name that starts with a colon as a pathspec.
      /~\d|^[-:]/.test(name),
  );
}

/** Whether `within` lets a tool write this file. A hidden folder counts if the operator has named it. */
export function isWritableIn(path: string, folder: string): boolean {
  const [inner, outer] = [path, folder].map((one) => posix.normalize(`${one.replaceAll("\\", "/")}/`));
  return isWithin(path, folder) && !runsByItself(outer === "./" ? inner! : inner!.slice(outer!.length));
}

const DRIVE = /^[a-z]:[\\/]/i;

/** Whether `path`, once normalised, is `folder` or lies below it. It compares text, and follows no link. */
export function isWithin(path: string, folder: string): boolean {
  // A backslash parts segments only under a Windows folder.
  const [inner, outer] = [path, folder].map((one) => (DRIVE.test(folder) ? one.replaceAll("\\", "/") : one)) as [
    string,
    string,
  ];
  if (!inner || !outer) return false;
  const root = posix.normalize(`${outer}/`);
  // The folder's own name is the operator's, and may hold anything.
  const chosen = inner.startsWith(root) ? `./${inner.slice(root.length)}` : inner;
  // A space before a root or a flag starts a second argument, and Windows drops the spaces and dots that end a segment.
  if (isReadOtherwise(chosen) || /^[~-]| [/~.-]| $|\.{3}(?:\/|$)/.test(chosen)) return false;
  const full = posix.normalize(`${inner}/`);
  if (root === "./") return !/^(?:\/|\.\.\/|[^/]*:)/.test(full);
  return full.startsWith(root) && !full.startsWith("../", root.length);
}
