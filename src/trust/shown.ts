// Refused stays refused. A user who repeats a value that the gate or a tainted reply showed them first is talking about
// that value, and is no source for it. Who showed a value first is a fact in any language.
import { isTrusted } from "../ledger/entry/label.js";
import { addressesIn } from "../values/addresses.js";
import type { Passage } from "../values/passage.js";
import type { Found } from "../values/value.js";
import { canonicalOf } from "../values/wanted.js";
import { Analysis, keyOfShown } from "./analysis.js";
import type { Context } from "./context.js";
import type { Evidence } from "./evidence.js";

/** A value this long is not inside another text by chance, however that text spaces it. */
const DISTINCTIVE_CHARS = 10;

export function isTaintedReply({ source, label, logged }: Evidence): boolean {
  return source.kind === "agent" && !logged && !isTrusted(label);
}

/**
 * Returns a function that lists the keys of the values in a user's message which they were shown before they had said
 * them. Undefined where nothing can have been shown. The texts are read only when that function is first called.
 */
export function shownFirstIn(
  message: Passage,
  context: Context,
  isReview = false,
): (() => ReadonlySet<string>) | undefined {
  const { remembered, questioned, evidence } = context;
  if (isTrusted(context.derivedLabel) && !remembered && questioned.size === 0) return undefined;
  const length = evidence.length;
  const asked = [...questioned].map((text) => new Analysis(text));
  // The reply under review already holds the reviewer's edits. What it held before is among `questioned`.
  const edited = (isReview && context.steps.at(-1)?.reply) || [];
  let keys: Set<string> | undefined;
  const list = (): Set<string> => {
    const earlier = evidence.slice(0, length);
    const showings = [
      ...asked,
      ...earlier.filter((one) => isTaintedReply(one) && !edited.includes(one)).map(({ analysis }) => analysis),
    ];
    const wasShown = (key: string): boolean =>
      remembered?.wasShown(key) ||
      showings.some((one) => one.keys.has(key) || (key.length >= DISTINCTIVE_CHARS && one.holds(key)));
    const all = showings.length || remembered ? message.values().map(({ found }) => keyOfShown(found)) : [];
    const shown = new Set([...new Set(all)].filter(wasShown));
    for (const key of shown.size ? saidBefore(message, earlier) : []) shown.delete(key);
    return shown;
  };
  return () => (keys ??= list());
}

/** The keys of those of the message's values that the user or the operator has already vouched for. */
export function* saidBefore(message: Passage, earlier: readonly Evidence[], orCarried = false): Generator<string> {
  for (const { author, passage, repeats, shown, carried } of earlier.flatMap(({ vouchers }) => vouchers)) {
    if ((carried && !orCarried) || (author !== "user" && author !== "operator")) continue;
    for (const { found } of passage.repeatedIn(message))
      if (!repeats?.(found) && !shown?.(found)) yield keyOfShown(found);
  }
}

/**
 * The addresses in a trusted text that its writer does not stand behind, or was shown first. A clean copy of one must not
 * vouch for it either, so they are kept beside the text as `added`.
 */
export function unmeantAddressesIn(text: string, passage: Passage, shown?: () => ReadonlySet<string>): string[] {
  const unmeant = passage.stances.flatMap((stance) => stance.unmeant).flatMap(addressKeysIn);
  return [...unmeant, ...(shown ? addressKeysIn(text).filter((key) => shown().has(key)) : [])];
}

export function addressKeysIn(text: string): string[] {
  return addressesIn(text).map((address) => keyOfShown([address.type, canonicalOf(address.text)]));
}

export const isAmong =
  (keys: () => ReadonlySet<string>) =>
  (found: Found): boolean =>
    keys().has(keyOfShown(found));
