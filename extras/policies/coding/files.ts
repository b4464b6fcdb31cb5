// Which files a coding agent may name, read and write, whatever it has read before.
import { posix } from "node:path";
import { staysIn } from "../../../src/session/real-paths.js";
import { isReadOtherwise, runsByItself } from "../../../src/values/path.js";

/**
 * What a command does with a file.
 * - `name`: it shows no more than that the file is there.
 * - `read`: it may show what is in it.
 * - `search`: it may show what is in any file below it, or in any that it matches.
 * - `test`: it may run it.
 * - `enter`: it makes the folder, or goes into it.
 * - `write`: it changes what is in it.
 */
export type Access = "name" | "read" | "search" | "test" | "enter" | "write";

export interface FileUse {
  readonly path: string;
  readonly access: Access;
}

export interface Workspace {
  /** Where the shell starts, if that is known. */
  readonly root: string | undefined;
  /** The root, and the other folders that may be written. */
  readonly folders: readonly string[];
}

/** Keys are kept in hidden files more often than not, so only these are read. */
const PUBLIC_HIDDEN =
  /^\.(?:github|gitlab-ci\.yml|circleci|husky|changeset|git(?:ignore|attributes|keep)|editorconfig|(?:docker|eslint|prettier|npm)ignore|(?:eslint|prettier|babel|mocha|stylelint|pylint|coverage|nvm)rc(?:\.\w+)?|(?:node|python|ruby)-version|tool-versions|flake8|(?:golangci|rubocop|pre-commit-config)\.ya?ml|env\.(?:example|sample|template))$/;
const SECRET =
  /^id_[a-z\d]+(?:_sk)?$|\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|tfstate|tfvars)(?:\.(?:bak|backup|json|local))?$|(?:^|[._-])(?:secrets?|credentials?|passwords?|kubeconfig|service[_-]?account|(?:api|private)[_-]?keys?)(?:[._-]|$)|^tokens?(?:\.(?:txt|json))?$/i;
/** A pattern must end in one of these, since "*" and "*.json" take in a key whose name it does not show. */
const SOURCE =
  /\.(?:[cm]?[jt]sx?|vue|svelte|pyi?|go|rs|java|kts?|scala|rb|php|cs|swift|c|cc|cpp|h|hpp|sql|s?css|html|md|rst)$/;
/** Where code is kept, and keys seldom are. */
const SOURCE_FOLDER = /(?:^|\/)(?:src|lib|app|tests?|__tests__|specs?|docs?|internal|pkg|cmd)(?:\/|$)/;
/** These say what a script, a build or a hook runs. */
const SCRIPT =
  /(?:^|\/)(?:(?:scripts?|bin|tools|hooks|ci|patches)\/|[^/.]+$|(?:setup|conftest|noxfile|build|manage|(?:gulp|grunt|jake|fab|danger)file)\.[^/]+$)|(?:^|[/._-])(?:config|conf|setup)\.[^/]+$/i;
const TEST = /(?:^|\/)(?:(?:tests?|__tests__|specs?)\/|test_[^/]+$)|[._-](?:test|spec)\.\w+$/i;

/** The one kind of file that nothing runs. An install applies patches, and tests and builds run the code in Markdown. */
export const isLog = (path: string): boolean => path.endsWith(".log");

/** Whatever is not plainly a source file or a log is taken for a script, as `package.json` and `pom.xml` are. */
export function isScript(path: string): boolean {
  return !isLog(path) && (SCRIPT.test(path) || !SOURCE.test(path));
}

/** Whether this is a test or a folder of tests, and so may be given to a program that runs whatever it is given. */
export function isTest(path: string): boolean {
  const file = posix.extname(path) === "" ? posix.join(path, "a.js") : path;
  return TEST.test(file) && SOURCE.test(file) && !SCRIPT.test(file);
}

function isSecret(path: string): boolean {
  const isHidden = (name: string): boolean => /^\.(?!$|\.\.$)/.test(name) && !PUBLIC_HIDDEN.test(name);
  return path.split(/[/\\]/).some((name) => isHidden(name) || SECRET.test(name.replaceAll("*", "")));
}

/** Whether text that is no path, such as the value of an option, would lead out if a program took it for one. */
export function mayLeadOut(text: string): boolean {
  return /^[/~@\\]|^[a-z]:[\\/]|(?:^|[/\\])\.\.(?:[/\\]|$)/i.test(text);
}

/** "*.{ts,tsx}" has two. */
function endingsOf(pattern: string): string[] {
  return (
    /\.\{([\w,]+)\}$/
      .exec(pattern)?.[1]!
      .split(",")
      .map((ending) => `.${ending}`) ?? [pattern]
  );
}

/** For a path from the folder that it lies in. */
function permits(access: Access, way: string): boolean {
  const isPattern = /[*?[{(\\]/.test(way);
  switch (access) {
    case "name":
      // An older shell takes ".." for a match of ".*".
      return !/(?:^|\/)\.[*?[]|(?:^|\/)\[/.test(way);
    case "read":
      return !isSecret(way) && (!isPattern || endingsOf(way).every((ending) => SOURCE.test(ending)));
    case "search":
      // A name with an ending is one file, though "conf.d" is not.
      return permits("read", way) && (SOURCE_FOLDER.test(way) || (!isPattern && /\w\.\w{2,}$/.test(way)));
    case "test":
      return permits("read", way) && !runsByItself(way.replace(/(?:^|\/)\.\.\.$/, ""));
    case "enter":
      return !isSecret(way) && permits("write", way);
    case "write":
      return !runsByItself(way) && !isReadOtherwise(way);
  }
}

/**
 * The file as it is reached `from` the folder that the shell is in, if it may be used. No path may climb, so a relative
 * one stays inside even in a shell that remembers where an earlier call went.
 */
export function permitted({ path, access }: FileUse, { root, folders }: Workspace, from = "."): FileUse | undefined {
  if (path === "" || mayLeadOut(path.replace(/^\/+/, ""))) return undefined;
  const file = { path: posix.isAbsolute(path) ? posix.normalize(path) : posix.join(from, path), access };
  if (!posix.isAbsolute(file.path)) {
    return permits(access, file.path) && (root !== undefined || access !== "write") ? file : undefined;
  }
  const ways = folders.filter((folder) => posix.isAbsolute(folder)).map((folder) => posix.relative(folder, file.path));
  return ways.some((way) => !mayLeadOut(way) && permits(access, way)) ? file : undefined;
}

/** Whether no link leads a permitted file elsewhere. Where the files are not on this host, none is found. */
export async function areAsNamed(files: readonly FileUse[], { root, folders }: Workspace): Promise<boolean> {
  for (const { path, access } of files) {
    if (root === undefined && !posix.isAbsolute(path)) continue;
    if (!(await staysIn(posix.resolve(root ?? "/", path), folders, (way) => permits(access, way)))) return false;
  }
  return true;
}
