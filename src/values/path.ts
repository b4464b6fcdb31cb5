// Paths. Like a command, one matches only as it is written, and whole (command.ts finds them).
import { posix } from "node:path";
import { matchesOf, spanOf } from "./edges.js";
import type { Reading, Span } from "./value.js";

export function looksLikePath(text: string): boolean {
  return /[/\\]/.test(text);
}

export function readPath(text: string): Reading {
  return { canonical: text, lookups: [{ like: ["literal", text] }] };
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

const DRIVE = /^[a-z]:[\\/]/i;

/** Whether `path`, once normalised, is `folder` or lies below it. Symbolic links are not followed. */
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
