// What later middleware adds to the prompt of a second look. It could have read anything in the run, so it counts as clean
// only if the very same text was added at a step when that middleware could read nothing untrusted but our recalled notes.
// The look has none of those notes, so an addition that is made of them differs.
import { digestOfText, type Context } from "./context.js";

/** A prompt's blocks are joined in more than one way. */
const plain = (text: string): string => text.replace(/\s+/g, " ").trim();

/** `sent` is the prompt that we handed on, and `final` the one that the model got. */
export function additionTo(sent: string, final: string): string {
  return plain(plain(final).replace(plain(sent), " "));
}

export function accountForAddition(addition: string, context: Context): void {
  context.accounted.add(digestOfText(`added\n${addition}`));
}

export function isKnownAddition(sent: string, final: string, context: Context): boolean {
  const addition = additionTo(sent, final);
  return addition === "" || context.accounted.has(digestOfText(`added\n${addition}`));
}
