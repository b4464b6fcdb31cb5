// Clean is proven. A model sees more than its messages: tool definitions, what its provider's own tools fetch, history
// that the provider holds, and notes from a store that is not ours. Each is untrusted until it is accounted for.
import { addressesIn } from "../values/addresses.js";
import { withoutHidden } from "../values/hidden.js";
import type { Context } from "./context.js";
import { makePrivate, makeUnknown, withAudiences } from "./evidence.js";
import type { DefinitionAuthor, Observed, Setting } from "./observation.js";
import { audiencesOfUnknown, declaredAudiences, isWhollyTrusted, trustsDefinition } from "./sources.js";

/** The name, in `sources` and in the log, of a graph's store that is not this memory. */
export const FOREIGN_STORE = "graph:store";

/** These may repeat whatever an earlier run read. */
const FROM_EARLIER_RUNS = [FOREIGN_STORE, "provider:history"];

export function hasForeignStore({ surroundings }: Context): boolean {
  return surroundings.some(({ source }) => source.id === FOREIGN_STORE);
}

export function observeUnseen(
  { what, names = [], text = "" }: { what: string; names?: readonly string[]; text?: string },
  { rules }: Setting,
): Observed {
  const { sources } = rules;
  const declared = names.flatMap((name) => declaredAudiences(sources, name));
  const audiences = declared.length || !FROM_EARLIER_RUNS.includes(what) ? declared : audiencesOfUnknown(sources);
  const isTrusted = names.some((name) => isWhollyTrusted(sources, name));
  if (isTrusted) return { evidence: audiences.length ? [makePrivate(what, audiences)] : [] };
  return { evidence: [withAudiences(makeUnknown(text, what), audiences)] };
}

/**
 * The operator wrote a definition that has a zod schema, and an MCP server wrote its own. One with a bare JSON Schema
 * is taken for the operator's, unless it holds an address or hidden text, which such a definition has no need of.
 */
export function observeDefinition(
  { name, text, author }: { name: string; text: string; author: DefinitionAuthor },
  { rules }: Setting,
): Observed {
  const isSuspect = (): boolean => addressesIn(text).length > 0 || withoutHidden(text).hidden;
  const isOperators = author === "code" || (author === "unproven" && !isSuspect());
  const isTrusted = isOperators || trustsDefinition(rules.sources, name);
  return { evidence: isTrusted ? [] : [makeUnknown(text, `definition:${name}`)] };
}
