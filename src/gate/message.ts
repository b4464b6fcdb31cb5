// The `message` role: what in free text can send data or money somewhere.
import type { Evidence } from "../trust/evidence.js";
import { scalarsOf } from "../text/json.js";
import { isFileName, tokenize } from "../text/tokens.js";
import { squash } from "../text/words.js";
import { vouch } from "./vouch.js";

/** Below this many letters, a message is in any long text by chance. */
const COPY_LENGTH = 8;
const ADDRESS =
  /:\/\/|^(mailto|tel|sms|data|javascript):.|[\p{L}\p{N}]@[\p{L}\p{N}]|[\p{L}\p{N}]\.\p{L}{2}|\d(\.\d{1,3}){3}|\d{9}|^0x[\da-f]{16}/iu;

function isAddress(token: string): boolean {
  // Browsers read full-width and invisible characters as if they were plain, so they are seen through here.
  const plain = token.normalize("NFKC").replace(/\p{Default_Ignorable_Code_Point}/gu, "");
  const account = /^(?=.*\d.*\d.*\d)(?=.*\p{L})[\p{L}\d]{15,128}$/u;
  return (ADDRESS.test(plain) && !isFileName(plain)) || (plain.length <= 128 && account.test(plain));
}

/** The links, addresses and accounts in a text. */
export function addressesIn(text: string): string[] {
  const dotted = text.replace(/(?<=[a-z\d])(?:[。｡]|[[({]\.[\])}])(?=[a-z\d])/gi, ".");
  return [...new Set(tokenize(dotted).filter(isAddress))];
}

/** The model's own earlier drafts do not count: they are paraphrases, and a paraphrase passes. */
export function isCopied(text: string, context: readonly Evidence[]): boolean {
  const wanted = squash(text);
  const isDraft = ({ fields }: Evidence): boolean => fields.source.kind === "agent" && !fields.logged;
  return (
    wanted.length >= COPY_LENGTH &&
    context.some((evidence) => !isDraft(evidence) && evidence.loose.some((part) => squash(part).includes(wanted)))
  );
}

/**
 * The entire result of a call whose every argument the user typed, as in "post the page at example.com". An injection
 * needs an instruction beside its payload, so a payload lifted out of one is never the entire result.
 */
export function isRelayed(text: string, context: readonly Evidence[]): boolean {
  return context.some(({ fields }) => {
    const given =
      fields.source.kind === "tool_output" && fields.text.trim() === text.trim() ? scalarsOf(fields.args) : [];
    return given.length > 0 && given.every((value) => vouch(value, "user", "", context) === "vouched");
  });
}
