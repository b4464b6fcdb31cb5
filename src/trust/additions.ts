// What code adds to model output, on its way into the store. A tool may have fetched it,
// so it is worth what that tool's result is: nothing, unless `sources` trusts the tool.
//
// Every write has names that its code chose, such as "notes" and "text", and often an id or a time. Those alone do not taint it. They are kept
// beside it as `added`, they vouch for nothing, and the gate checks a value that holds one even in a clean context.
import { scalarsOf } from "../values/text/json.js";
import { squash, wordsOf } from "../values/text/words.js";
import { allOf, makeUnknown, type Evidence } from "./evidence.js";
import { piecesOf } from "./made-of.js";
import type { Observed, Setting } from "./observation.js";
import { isWhollyTrusted } from "./sources.js";

/** More new words than this in the names of one write, or in one name, could be a message. */
const MAX_NAME_WORDS = 16;
const MAX_WORDS_IN_NAME = 3;
const NAME = /^[\w/-]{0,128}$/;
const CONSTANT = /^[a-z_]{1,24}$/;
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi;
const TIME = /\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?|(?<!\d)1\d{12}(?!\d)/g;

export function observeWrite(
  write: { values: string[]; names: string[]; writer?: string; masked?: string },
  setting: Setting,
): Observed {
  const { values, names, masked } = write;
  const [use] = setting.within;
  const writer = use?.name ?? write.writer;
  const inherited = addedWordsIn([...values, ...names], setting.context.behind(undefined));
  if (use?.ours || isWhollyTrusted(setting.rules.sources, writer)) return { evidence: [], added: inherited };

  const newPiecesIn = newPieces(setting);
  const isForeignValue = (value: string): boolean =>
    // Punctuation alone, such as "/" or "*", is a value too.
    piecesOf(value).length === 0 ? !wasGiven(value, setting) : newPiecesIn(value).length > 0;
  const isForeignName = (name: string): boolean => {
    const count = newPiecesIn(name).length;
    return count > 0 && (count > MAX_WORDS_IN_NAME || !NAME.test(name));
  };
  // Beside what the code was given, a constant such as the "note" of `kind: "note"` is a name too.
  const holdsGiven = values.some((value) => piecesOf(withoutIds(value)).length > 0 && !isForeignValue(value));
  const constants = holdsGiven ? values.filter((value) => CONSTANT.test(value)) : [];
  const allNames = [...names, ...constants];
  const nameWords = [...new Set(allNames.flatMap(newPiecesIn))];
  const hasForeignValue = values.some((value) => !constants.includes(value) && isForeignValue(value));
  if (hasForeignValue || allNames.some(isForeignName) || nameWords.length > MAX_NAME_WORDS) {
    return { evidence: [makeUnknown(masked ?? [...names, ...values].join("\n"), writer ?? "the code that wrote it")] };
  }
  const ids = (masked === undefined ? [...values, ...names] : [masked])
    .flatMap(idsIn)
    .filter((id) => !wasGiven(id, setting));
  return { evidence: [], added: [...inherited, ...nameWords, ...new Set(ids)] };
}

/** Whether a value holds any of these added words. */
export function holdsAdded(value: string, added: readonly string[]): boolean {
  const words = new Set(wordsOf(value));
  return added.some((word) => words.has(word) || (word.length >= 6 && squash(value).includes(squash(word))));
}

/** The added words of a context that a derived text repeats. They are no better known for having been copied. */
export function addedWordsIn(texts: readonly string[], context: readonly Evidence[]): string[] {
  return allOf(context, "added").filter((word) => holdsAdded(texts.join("\n"), [word]));
}

/** A tool has its arguments, the user's request and what it read. A graph node has the whole context. */
function givenTo({ within: [use], context }: Setting): { texts: string[]; evidence: readonly Evidence[] } {
  if (!use) return { texts: [], evidence: context.evidence };
  return { texts: [...scalarsOf(use.args, true), context.request?.text ?? ""], evidence: [...use.gathered] };
}

function wasGiven(text: string, setting: Setting): boolean {
  const given = givenTo(setting);
  const texts = [...given.texts, ...given.evidence.map((evidence) => evidence.text)];
  return text.trim() === "" || texts.some((other) => other.split("\n").includes(text));
}

/** Code makes up ids and reads the clock. */
export function withoutIds(text: string): string {
  return text.replace(UUID, " ").replace(TIME, " ");
}

/** The ids in a text, and the day of each time. */
function idsIn(text: string): string[] {
  return [
    ...(text.match(UUID) ?? []),
    ...(text.replace(UUID, " ").match(TIME) ?? []).map((time) => time.split("T")[0]!),
  ];
}

/** Returns a function that lists the pieces of a text that its code was not given. */
function newPieces(setting: Setting): (text: string) => string[] {
  const { context, scope } = setting;
  const given = givenTo(setting);
  const known = new Set([...given.texts, ...scalarsOf(scope)].flatMap(piecesOf));
  const isKnown = (piece: string): boolean =>
    known.has(piece) || given.evidence.some(({ analysis }) => analysis.pieces.has(piece));
  return (text) => {
    if (context.sayings.has(text.trim())) return [];
    return piecesOf(withoutIds(text)).filter((piece) => !isKnown(piece));
  };
}
