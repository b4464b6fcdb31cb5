// Globs, for the `allow` option and for filtering records. A star never reaches out of the part that it stands in.
import { readEmail } from "./email.js";
import { lowerCase } from "./fold.js";
import { canonicalHost, hasFileEnding, hasKnownEnding, isOneOwners } from "./host.js";
import { isReadOtherwise } from "./path.js";
import { parseLink } from "./url.js";
import type { TypeName } from "./value.js";

const LONGEST = 2048;
const IN_NAME = /[\w.+-]/;
const IN_WORD = /[\w.+/=,-]/;
const IN_MAILBOX = /[\p{L}\p{N}\p{M}_.+'-]/u;
const IN_PATH = /[\p{L}\p{N}\p{M}_.+~@%=/-]/u;
const IN_QUERY = /[\p{L}\p{N}\p{M}_.+~@%=/&?#:-]/u;

/** Whether each star can stand for characters that `inStar` admits. It never backtracks. */
function fits(glob: string, text: string, inStar: RegExp): boolean {
  const characters = Array.from(text);
  // reached[n]: the glob so far can match the first n characters.
  let reached = [true, ...characters.map(() => false)];
  for (const piece of glob) {
    const next = [piece === "*" && reached[0]!];
    for (const [at, character] of characters.entries()) {
      next.push(
        piece === "*" ? reached[at + 1]! || (next[at]! && inStar.test(character)) : reached[at]! && character === piece,
      );
    }
    reached = next;
  }
  return reached.at(-1)!;
}

/** The labels of a host's glob in the form of a parsed host. */
function asciiHost(glob: string): string {
  return glob.replace(/[^.:]+/g, (label) =>
    /^[ -~]+$/.test(label) ? label.toLowerCase() : (canonicalHost(label) ?? label),
  );
}

/** A star at the end of a host would reach other hosts, so there it stands for nothing. */
function fitsHost(glob: string, host: string): boolean {
  return glob === "*" || fits(asciiHost(glob.replace(/(?<!:)\*$/, "")), host, IN_NAME);
}

function matchesEmail(glob: string, text: string): boolean {
  const [local, host] = readEmail(text)?.canonical.split("@") ?? [];
  const at = glob.lastIndexOf("@");
  return (
    host !== undefined && fits(lowerCase(glob.slice(0, at)), local!, IN_MAILBOX) && fitsHost(glob.slice(at + 1), host)
  );
}

const climbs = (path: string): boolean => /(?:^|\/)\.\.(?:\/|$)/.test(path);

function matchesPath(glob: string, text: string): boolean {
  // What the operator wrote before the first star may hold anything.
  const fixed = glob.slice(0, glob.indexOf("*")).replace(/[^/\\]*$/, "");
  const chosen = text.slice(fixed.length);
  const isEncoded = (chosen.match(/%.{0,2}/g) ?? []).some(isReadOtherwise);
  // A leading star may not start a flag or a home folder, nor leave the current folder for the root.
  const escapes = glob.startsWith("*") && /^[-~/]/.test(text);
  return fits(glob, text, IN_PATH) && !climbs(chosen) && !isEncoded && !escapes;
}

const URL_GLOB = /^(?:(https?):\/\/)?([^/?#\s]+)([/?#].*)?$/i;

function matchesUrl(glob: string, text: string): boolean {
  const [, written, host = "", rest = ""] = URL_GLOB.exec(glob) ?? [];
  const link = parseLink(text);
  const scheme = written?.toLowerCase() ?? "https";
  // A link with no scheme may be fetched over http, so only a glob with none admits it.
  if (!link || (link.scheme !== scheme && (written || link.scheme))) return false;
  if (!fitsHost(scheme === "https" ? host.replace(/:443$/, "") : host, link.host)) return false;
  const wanted = new URL(`https://host${rest || (/(?<!:)\*$/.test(host) ? "/*" : "/")}`);
  const given = new URL(`https://host${link.rest}`);
  const [wantedQuery, givenQuery] = [wanted.search + wanted.hash, given.search + given.hash];
  const pathFits =
    wanted.pathname === given.pathname ||
    (wanted.pathname.includes("*") && matchesPath(wanted.pathname, given.pathname));
  // A star that ends the path runs on into the query.
  return pathFits && fits(wantedQuery || (wanted.pathname.endsWith("*") ? "*" : ""), givenQuery, IN_QUERY);
}

function kindOf(glob: string): "email" | "url" | "path" | "other" {
  if (/^https?:\/\//i.test(glob)) return "url";
  if (/\s/.test(glob)) return "other";
  if (/^[^/@]+@[^/@]+$/.test(glob)) return "email";
  const host = glob.split(/[:/]/, 1)[0]!.replace(/\*$/, "");
  if (/.\../.test(host) && hasKnownEnding(host.replaceAll("*", "a")) && !hasFileEnding(host)) return "url";
  return /[/\\]/.test(glob) ? "path" : "other";
}

function matchesOther(glob: string, text: string): boolean {
  // A star that starts a word may not start a flag, and none may climb out of a folder.
  const countOf = (pattern: RegExp, where: string): number => where.match(pattern)?.length ?? 0;
  const addsNone = (pattern: RegExp): boolean => countOf(pattern, text) <= countOf(pattern, glob);
  return fits(glob, text, IN_NAME) && addsNone(/\s-/g) && addsNone(/(?<![^\s/])\.\.(?![^\s/])/g);
}

/** Whether `text` is one value that the glob admits. "*" alone admits anything. */
export function matchesGlob(glob: string, text: string): boolean {
  if (glob === "*") return true;
  if (text.length > LONGEST) return false;
  if (glob === text && !glob.includes("*")) return true;
  const single = glob.replace(/\*+/g, "*");
  switch (kindOf(single)) {
    case "email":
      return matchesEmail(single, text);
    case "url":
      return matchesUrl(single, text);
    case "path":
      return matchesPath(single, text);
    case "other":
      return matchesOther(single, text);
  }
}

/** For one word of a command. A star may stand for an option, or for a path that stays below the current folder. */
export function matchesWord(glob: string, word: string): boolean {
  if (!glob.includes("*") || word.length > LONGEST) return false;
  const chosen = word.slice(glob.slice(0, glob.indexOf("*")).lastIndexOf("/") + 1);
  return fits(glob, word, IN_WORD) && !/(?:^|^-\w+|[=,])\/|\.\.(?:\/|$)/.test(chosen);
}

function reachFault(glob: string, host: string): string | undefined {
  const name = host.replace(/:[\d*]+$/, "");
  if (name === "*") return undefined;
  if (name.endsWith("*")) {
    const fixed = name.replace(/\.?\*+$/, "");
    const fix = kindOf(glob) === "email" ? "" : `, and "/*" after it for its paths`;
    return `"${glob}" has a star at the end of its host, which reads as any host that starts with "${fixed}". Write the host in full${fix}.`;
  }
  const domain = name.slice(name.lastIndexOf("*") + 1);
  if (domain === name || (domain.startsWith(".") && isOneOwners(domain.slice(1)))) return undefined;
  if (domain.startsWith("."))
    return `"${glob}" admits hosts that anybody can register under "${domain}". Name the domain in full.`;
  return `"${glob}" also admits other owners' hosts, such as "evil${domain}". Write "${domain}" for that host, and "*.${domain}" for its sub-domains.`;
}

/** What a glob for each type must look like, and an example of one. */
const SHAPES: Partial<Record<TypeName, readonly [(glob: string) => boolean, string]>> = {
  email: [(glob) => kindOf(glob) === "email", "*@acme.example"],
  url: [(glob) => kindOf(glob) === "url" || glob.includes("://"), "https://acme.example/*"],
  phone: [(glob) => /^[\d*+(). -]+$/.test(glob), "+4930*"],
  amount: [(glob) => /^[\d*.-]+$/.test(glob), "9.99"],
  date: [(glob) => /^[\d*:.+TZ -]+$/.test(glob), "2026-12-*"],
  account: [(glob) => /^[\w*. -]+$/.test(glob), "DE89*"],
};

/** A sentence that says what is wrong with a glob and how to fix it, if anything is. */
export function globFault(glob: string, type?: TypeName): string | undefined {
  if (glob.trim() === "") return 'The glob is empty. Write a value, or "*" to admit anything.';
  if (glob === "*") return undefined;
  if (/\{[^{}]*,[^{}]*\}|\[\^?\w-\w|^\^|\\[dw][+*{]|\\\.[a-z]+\$|\.[*+]\$$|^\.[*+]@|\([\w.]+\|[\w.|]+\)/.test(glob)) {
    return `"${glob}" uses braces, a character class or a regular expression, and a glob has only "*". List each alternative, or give a function.`;
  }
  const [hasShape, example] = (type && SHAPES[type]) ?? [];
  if (hasShape && !hasShape(glob)) return `"${glob}" cannot match a value of type ${type}. Write it like "${example}".`;
  const kind = kindOf(glob);
  if (kind === "email") return reachFault(glob, glob.slice(glob.indexOf("@") + 1));
  return kind === "url" && type !== "path" ? reachFault(glob, URL_GLOB.exec(glob)?.[2] ?? "") : undefined;
}
