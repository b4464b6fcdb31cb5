// Which fields of a tool's result a draft trusts unasked: identifiers that the system has filled in, and only where
// another tool needs them. It never trusts free text, nor an address or an account, which its owner may have put there.
import type { SourceOptions } from "../../src/trust/sources.js";
import { leadingWordsOf, oneOf, wordsOfName } from "../../tools/names.js";
import type { DraftedTool } from "./drafted-tool.js";
import { lastWordsOf } from "./kinds.js";
import { parametersOf } from "./parameters.js";

const isFiller = oneOf("get list read search find lookup view show fetch retrieve query create add update all my id");
const isListing = oneOf("list search find");
/** A stranger may write the whole of such a result, and so any field in it. */
const isRaw = oneOf("web webpage page url site content text raw blob object body attachment json data value key");
const isDocument = oneOf("file document doc note");
/** A stranger writes at least a part of these, so nobody need be asked. */
const isFromOutside = oneOf(`mail email inbox message thread chat comment review post issue ticket event calendar
  directory folder feed news log`);

const singular = (word: string): string => word.replace(/ies$/, "y").replace(/(?<!s)s$/, "");

/** What a tool's name says that it is about: "list_members_of_team" is about members. */
export function subjectOf(name: string): string[] {
  return leadingWordsOf(name).flatMap((word) => (isFiller(word) ? [] : singular(word)));
}

export function isWrittenOutside({ tool, effect }: DraftedTool): boolean {
  if (effect === "fetches" || effect === "runs") return true;
  const subject = subjectOf(tool.name);
  return subject.length === 0 || subject.some((word) => isRaw(word) || isDocument(word) || isFromOutside(word));
}

/** Whether its result is the system's record of a thing, and not the thing's own text. */
function givesRecords({ tool, effect }: DraftedTool): boolean {
  const words = wordsOfName(tool.name);
  if ((effect !== "reads" && effect !== "adds") || words.some(isRaw)) return false;
  return !words.some(isDocument) || words.some(isListing) || words.includes("create");
}

/** How many records to give, or from when, does not choose whose they are. */
export function choosesNobody({ args }: DraftedTool): boolean {
  return args.length > 0 && args.every(({ kind }) => ["paging", "date", "time"].includes(kind));
}

/** What each tool's result is trusted for, by what the tools of the draft need. */
export function sourcesOf(draft: readonly DraftedTool[]): Map<DraftedTool, SourceOptions> {
  const needed = draft.map(thingsTakenBy);
  const sources = new Map<DraftedTool, SourceOptions>();
  for (const drafted of draft.filter(givesRecords)) {
    const given = idsGivenTo(drafted);
    // An id that a tool is given comes back as an echo.
    const subject = subjectOf(drafted.tool.name).filter(
      (thing) => drafted.effect === "reads" || !given.includes(thing),
    );
    const trust = declaredBy(drafted, idFieldsOf(subject, needed));
    // A list gives every id, so it does not matter who chose what to look for. It does matter who chose one record.
    const anyArgs = wordsOfName(drafted.tool.name).some(isListing) || !subject.some((thing) => given.includes(thing));
    if (trust.length > 0) sources.set(drafted, { trust, ...(anyArgs && { anyArgs }) });
  }
  return sources;
}

/** Those of the fields that its result may have. */
export function declaredBy({ tool }: DraftedTool, fields: readonly string[]): string[] {
  const declared = parametersOf(tool.resultSchema).map(({ name }) => name);
  return [...new Set(fields)].filter((field) => declared.length === 0 || declared.includes(field));
}

/** The things whose ids a tool acts on, by the last word for each: "order" for `order_id`. */
export function thingsTakenBy(drafted: DraftedTool): string[] {
  return drafted.effect === "reads" || drafted.effect === "computes" ? [] : idsGivenTo(drafted);
}

function idsGivenTo({ tool, args }: DraftedTool): string[] {
  const ids = args.filter(({ kind }) => kind === "id");
  return ids.flatMap((argument) => {
    const named = lastWordsOf(argument).at(-2);
    return named ? [singular(named)] : subjectOf(tool.name).slice(-1);
  });
}

/**
 * The usual spellings of a record's id, and of the ids of its parts, such as the items of an order. `needed` are the things
 * that each tool takes. An id by which a record refers to something else, such as an invoice's `wallet_id`, is its author's
 * choice. A field that the result lacks does no harm.
 */
function idFieldsOf(subject: readonly string[], needed: readonly (readonly string[])[]): string[] {
  const taken = needed.filter((things) => things.some((thing) => subject.includes(thing))).flat();
  return taken.flatMap((thing) => [
    ...(subject.includes(thing) ? ["id", "id_", "_id", `${thing}_id`, `${thing}Id`] : []),
    ...[`${thing}s.id`, `${thing}s.${thing}_id`],
  ]);
}
