// A new note that only repeats what the user has just typed derives from that message alone. The model chose to save it,
// and chose none of its words, so whatever else was in the context has no part in it.
import { startsWithActingVerb } from "../../gate/order.js";
import { holdsAdded } from "../../trust/additions.js";
import type { Request } from "../../trust/context.js";
import type { Evidence } from "../../trust/evidence.js";
import type { ToolUse } from "../../trust/observation.js";
import { addressKeysIn } from "../../trust/shown.js";
import { clausesOf } from "../../values/clauses.js";
import { stanceOf, withoutOpening } from "../../values/stance.js";
import { isRecord, scalarsOf } from "../../values/text/json.js";
import { wordsOf } from "../../values/text/words.js";
import { setOf } from "../../values/vocabulary.js";
import type { Origin, Write } from "../memories/write.js";

const ASKS_TO_SAVE = /^(?:please,? )?(?:remember|note|keep in mind)(?: that |[:,] )/i;
const MOST_FIELDS = 8;
const ABBREVIATION = String.raw`(?<![\p{L}\d])(?:\p{L}|Dr|Mrs?|Ms|Prof|St|[JS]r|N[or]|[HF]r|Mt|Ave|Inc|Ltd|Co|vs|etc|ca)\.`;
/** A line break ends no sentence, and nor does the full stop of an abbreviation. */
const SENTENCE_END = new RegExp(String.raw`(?<=[.!?])(?<!${ABBREVIATION})\s+(?!\p{Ll})|(?<=[。！？])`, "u");
/** One of these in another sentence may be about this one: it may deny it, limit it, or ask about it. */
const QUALIFIES = setOf(
  "no not never t dont but only unless except if actually sorry kidding joke joking lie pretend imagine suppose " +
    "example translate sentence quote next following below above previous",
);

/** A model gives a sentence a capital and a full stop, or leaves them out. */
const plain = (text: string): string =>
  text
    .trim()
    .replace(/^./u, (first) => first.toLowerCase())
    .replace(/[.!。]$/, "");

/** Undefined unless the write is a dictation. `origin` is what it would have had. */
export function dictatedOrigin(
  write: Pick<Write, "value" | "bytes" | "once">,
  origin: Origin,
  request: Request | undefined,
  use: ToolUse | undefined,
): Origin | undefined {
  if ("kind" in origin || write.bytes || !request) return undefined;
  const { context, added = [], audiences } = origin;
  const messages = context.filter(({ vouchers }) => vouchers[0]?.request === request.id);
  const texts = scalarsOf(write.value);
  const text =
    texts.length > MOST_FIELDS ? undefined : texts.find((one) => messages.some((m) => standsIn(m.text, one)));
  if (text === undefined || !isAllThatWasChosen(write, text, use)) return undefined;
  const message = messages.find((one) => standsIn(one.text, text))!;
  // Beside the text there may be what its code adds to any note, such as a kind or a time.
  if (context.some(({ source }) => source.kind === "unknown" && source.id === use?.name)) return undefined;
  if (!texts.every((one) => one === text || added.includes(one.split("T")[0]!))) return undefined;

  const orders = clausesOf(text.replace(ASKS_TO_SAVE, "")).map(withoutOpening).filter(startsWithActingVerb).join("\n");
  const unmeant = [
    ...(message.added ?? []),
    ...shownWordsIn(message),
    ...addressKeysIn(orders),
    ...wordsOf(orders).filter((word) => /\d/.test(word)),
  ];
  const own = unmeant.filter((word) => holdsAdded(text, [word]));
  return { context: [message], added: [...added, ...own], audiences, dictated: orders ? "order" : "statement" };
}

/** A key or a namespace that a tainted model chose would be its own text in a trusted note. */
function isAllThatWasChosen({ once }: Pick<Write, "once">, text: string, use: ToolUse | undefined): boolean {
  if (once && (!use || use.ours)) return true;
  const given = isRecord(use?.args) ? Object.entries(use.args) : [];
  return given.length === 1 && given[0]![1] === text && /^[a-z_]{1,24}$/i.test(given[0]![0]) && !use!.gathered.size;
}

/** Whether a text is the whole message, or a sentence that means by itself what it means where it stands. */
function standsIn(message: string, text: string): boolean {
  const isIt = (part: string): boolean =>
    [part, part.replace(ASKS_TO_SAVE, "")].some((one) => plain(one) === plain(text));
  if (plain(text) === "") return false;
  if (isIt(message.trim())) return true;
  const sentences = message.split(SENTENCE_END);
  const words = sentences.find(isIt);
  if (words === undefined || sentences.some((one) => one !== words && mayQualify(one))) return false;
  const index = message.indexOf(words);
  const { meant, refused } = stanceOf(message);
  // What comes after a colon may be an item under a heading. A value may be forbidden in another sentence.
  const isUnderHeading = /:\s/.test(message.slice(0, index).replace(ASKS_TO_SAVE, ""));
  const alone = stanceOf(words);
  const isRefusedElsewhere = refused.some(
    (one) => !alone.refused.includes(one) && holdsAdded(words, addressKeysIn(one)),
  );
  return !isUnderHeading && !isRefusedElsewhere && meant.slice(index, index + words.length) === alone.meant;
}

function mayQualify(sentence: string): boolean {
  const isQuestion = /[?？]/.test(sentence) && !/\b(?:can|could|would|will) you\b/i.test(sentence);
  return isQuestion || wordsOf(sentence).some((word) => QUALIFIES.has(word));
}

/** The words of the values that the user was shown before they typed them. */
function shownWordsIn({ vouchers: [voucher] }: Evidence): string[] {
  const { passage, shown } = voucher!;
  const values = shown ? passage.values().filter(({ found }) => shown(found)) : [];
  return values.flatMap(({ found: [kind, text] }) => (kind === "phrase" || kind === "unit" ? [] : wordsOf(text)));
}
