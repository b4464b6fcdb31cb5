// Who may change a memory: a seed is the operator's, and a trusted memory is not a tainted run's to destroy.
import { contentOf, type MemoryContent } from "../../ledger/entry/content.js";
import type { Logged } from "../../ledger/entry/entry.js";
import { LineageError } from "../../errors.js";
import type { Occupant } from "../../ledger/log/draft.js";
import { isTrusted } from "../../ledger/entry/label.js";
import { stretchesIn } from "../../ledger/older/fields.js";
import type { Scope } from "../../scope.js";
import type { Evidence } from "../../trust/evidence.js";
import { scalarsOf } from "../../values/text/json.js";

/** The source id of a seed from a signed file. */
export const SIGNED_SEED = "signed seed file";

/** Code adds one to each version of a memory. */
const TIMESTAMP = /^(?:\d{4}-\d\d-\d\dT[\d:.]+Z|\d{13})$/;

export function isSignedSeed({ entry: { source } }: Logged): boolean {
  return source.kind === "system_seed" && source.id === SIGNED_SEED;
}

export function protectSeed(before: Occupant | undefined, byOperator: boolean): void {
  if (before?.logged && isSignedSeed(before.logged)) {
    throw new LineageError("PROTECTED", "That memory is a signed seed. Only a newly signed seed file changes one.");
  }
  if (before?.logged?.entry.source.kind !== "system_seed" || byOperator) return;
  throw new LineageError("PROTECTED", "That memory is a seed. Only memory.remember() and memory.forget() change one.");
}

export function trustedMemoryError(): LineageError {
  return new LineageError(
    "PROTECTED",
    "That memory holds trusted words, and this run has read untrusted text, so it was left as it is. Store the new text under " +
      "another key, or merge notes with memory.merge(). To let the user decide, name this tool in `gate`.",
  );
}

/**
 * Whether a tainted run needs a person's word to destroy a memory: it is trusted, or it holds words of a user's or of a
 * trusted source's. With `next`, the memory is to be replaced by that value.
 */
export function needsWord(
  standing: Logged,
  run: { readonly startedAt: number; readonly scope?: Scope },
  context: readonly Evidence[],
  next?: unknown,
): boolean {
  if (isTrusted(standing.entry.label)) return true;
  const content = contentOf<MemoryContent>(standing)!;
  const { value, supplied = [] } = content;
  const authors = [...supplied.map(({ author }) => author), ...stretchesIn(content).map(([author]) => author)];
  if (authors.every((author) => author === "operator")) return false;
  // A run that was tainted when it wrote the memory could as well have written nothing.
  const { supersedes, session } = standing.entry;
  if (supersedes === null && standing.index >= run.startedAt && session === run.scope?.session) return false;
  // To add to it destroys nothing. Only a run that has read it carries its words into the next version.
  if (next === undefined || !context.some(({ logged }) => logged?.id === standing.id)) return true;
  const texts = scalarsOf(next);
  return !scalarsOf(value).every((text) => TIMESTAMP.test(text) || texts.some((longer) => longer.includes(text)));
}
