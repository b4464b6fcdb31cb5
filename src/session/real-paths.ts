// `within` compares text. This finds the paths that read as inside a folder, and that a symbolic link leads out of it.
import { readlink } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, parse, relative, resolve, sep } from "node:path";
import { valuesOf } from "../gate/arguments.js";
import type { Policy, Rule } from "../gate/policy.js";
import { isWithin, runsByItself } from "../values/path.js";
import { simpleCommandsIn } from "../values/shell.js";

/** As many as Linux follows. */
const MOST_LINKS = 40;
/** No system opens a longer path. */
const LONGEST = 4096;

/** The policy for one call. Where the tool's files are not on this host, no link is found, and the text decides. */
export async function withLinksFollowed(policy: Policy, args: unknown): Promise<Policy> {
  const own = await withOwnLinksFollowed(policy, args);
  if (!policy.others?.length) return own;
  return { ...own, others: await Promise.all(policy.others.map((other) => withOwnLinksFollowed(other, args))) };
}

async function withOwnLinksFollowed(policy: Policy, args: unknown): Promise<Policy> {
  if (![...policy.rules.values()].some(({ within }) => within?.length)) return policy;
  const leadsOut = new Set<string>();
  for (const { text, rule } of valuesOf(args, policy)) {
    const folders = rule.within ?? [];
    for (const path of folders.length ? pathsIn(text, rule) : []) {
      const isInside = folders.some((folder) => isWithin(path, folder));
      if (isInside && !(await staysIn(path, folders, (way) => rule.onlyLooks || !runsByItself(way))))
        leadsOut.add(path);
    }
  }
  const rules = [...policy.rules].map(([name, rule]) => [name, { ...rule, leadsOut }] as const);
  return leadsOut.size === 0 ? policy : { ...policy, rules: new Map(rules) };
}

function pathsIn(text: string, { type }: Rule): string[] {
  return type === "command"
    ? (simpleCommandsIn(text) ?? []).flatMap(({ reads, writes }) => [...reads, ...writes])
    : [text];
}

/** Whether a path really lies in one of the folders, at a place that `accepts` takes. */
export async function staysIn(
  path: string,
  folders: readonly string[],
  accepts: (way: string) => boolean,
): Promise<boolean> {
  if (path.length > LONGEST) return false;
  const roots = await Promise.all(folders.map((folder) => realPathOf(absolute(folder))));
  // After a link, ".." leads to one place for the system, and to another for a tool that normalises the path first.
  const reached = [await realPathOf(absolute(path)), await realPathOf(resolve(absolute(path)))];
  const isAccepted = (way: string): boolean => way.split(sep)[0] !== ".." && !isAbsolute(way) && accepts(way);
  return reached.every((real) => roots.some((root) => real && root && isAccepted(relative(root, real))));
}

function absolute(path: string): string {
  if (/^~(?:\/|$)/.test(path)) return homedir() + path.slice(1);
  return isAbsolute(path) ? path : process.cwd() + sep + path;
}

/** Unlike `realpath`, it serves for a file that does not exist yet, and for a link to one. Undefined for a loop. */
async function realPathOf(path: string): Promise<string | undefined> {
  const segmentsOf = (some: string): string[] => some.slice(parse(some).root.length).split(sep === "/" ? "/" : /[\\/]/);
  const ahead = segmentsOf(path);
  let real = parse(path).root;
  let links = 0;
  while (ahead.length > 0) {
    const next = join(real, ahead.shift()!);
    const target = await readlink(next).catch(() => undefined);
    if (target === undefined) real = next;
    else if (++links > MOST_LINKS) return undefined;
    else {
      real = parse(target).root || dirname(next);
      ahead.unshift(...segmentsOf(target));
    }
  }
  return real;
}
