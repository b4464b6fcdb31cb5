// The `allow` option: values that the operator accepts from anywhere.
import type { Rule } from "./policy.js";

// Outside a URL's path, `*` crosses nothing that could start a second address or move the host.
const IN_NAME = "[\\w.+-]*";
const IN_PATH = '[^\\s\\\\<>"]*';
const compiled = new Map<string, RegExp>();

function toRegExp(glob: string): RegExp {
  const pathStart = glob.replace("://", ":__").indexOf("/");
  const source = glob.replace(/\*+|[^*]/gu, (piece, at: number) => {
    const inPath = pathStart >= 0 && at > pathStart;
    if (piece.startsWith("*")) return glob === "*" ? "[^]*" : inPath ? IN_PATH : IN_NAME;
    if (/[a-z]/i.test(piece)) return inPath ? piece : `[${piece.toLowerCase()}${piece.toUpperCase()}]`;
    return piece.replace(/[\\^$.+?()[\]{}|/]/, "\\$&");
  });
  return new RegExp(`^${source}$`, "u");
}

export function isAllowed({ allow }: Rule, value: unknown, text: string): boolean {
  if (typeof allow === "function") {
    try {
      return allow(value as never) === true;
    } catch {
      return false;
    }
  }
  if (!allow || text.length > 2048 || /(^|\/|%2f)(\.|%2e){2}($|[/?#]|%2f|%5c)/i.test(text)) return false;
  return allow.some((glob) => (compiled.get(glob) ?? compiled.set(glob, toRegExp(glob)).get(glob)!).test(text));
}
