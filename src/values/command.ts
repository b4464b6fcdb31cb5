// Commands and queries. Any part of one is another command, so one matches only where the text marks both its ends.
// A Found is ["literal", the text as written], with a mark after it where the text says what it is.
import { hasLetterOrDigit, MASK, matchAt, matchesOf, spanOf } from "./edges.js";
import type { Quote } from "./quotes.js";
import { statementSpansIn } from "./shell.js";
import { withoutOpening } from "./stance.js";
import type { Found, Reading, Sighting, Span } from "./value.js";
import { isFunctionWord, setOf } from "./vocabulary.js";

/** The mark of a quoted span that is only part of a command. */
export const IN_COMMAND = "part";
/** The mark of what the text says to run. */
const TO_RUN = "run";
const SQL =
  /^(?:select\s[^]*\bfrom|delete\s+from|insert\s+into|update\s+\S+\s+set|(?:drop|alter|create|truncate)\s+(?:table|database|schema|index|view|user)|grant\s+\w+\s+on)\b/i;

/** Flags, shell operators, several lines, or SQL. */
export function looksLikeCommand(text: string): boolean {
  return /(?:^|\s)--?[a-z]|[|;<>`\n\r]|&&|\$[({]/i.test(text) || SQL.test(text);
}

export function isSql(text: string): boolean {
  return SQL.test(text.trimStart().slice(0, 1024));
}

/** A line of a fenced block is a command, unless it continues another line or is continued. */
export function linesOf({ inner, start, end }: Quote): Sighting[] {
  const script = inner.replaceAll("\r\n", "\n");
  const lines = script.split("\n");
  const continues = isSql(script) ? continuesQuery(lines) : continuesCommand(script, lines);
  return lines
    .filter((line, at) => hasLetterOrDigit(line) && !continues(at) && !continues(at + 1))
    .map((line) => ({ start, end, found: ["literal", line.trim(), TO_RUN] }));
}

function continuesQuery(lines: readonly string[]): (line: number) => boolean {
  return (line) => line < lines.length && Boolean(lines[line - 1]) && !lines[line - 1]!.trimEnd().endsWith(";");
}

function continuesCommand(script: string, lines: readonly string[]): (line: number) => boolean {
  // The lines of a here-document are a command's input.
  const statements = script.includes("<<") ? undefined : statementSpansIn(script);
  if (!statements) return () => true;
  let [offset, next] = [0, 0];
  const continuing = lines.map((line, at) => {
    while (next < statements.length && statements[next]!.end <= offset) next++;
    const isInside = (statements[next]?.start ?? Infinity) < offset;
    offset += line.length + 1;
    // To its reader, an indented line belongs to the one above.
    return isInside || (Boolean(lines[at - 1]) && /^\s/.test(line));
  });
  return (line) => continuing[line] ?? false;
}

const AFTER_RUN = /(?<=\b(?:run|execute|exec|command|query|sql))/iy;
/** Each colon repeats the rest of its paragraph, so the bound keeps the cost linear. */
const MOST_COLONS = 4;

interface Introduced extends Span {
  readonly isCommand: boolean;
}

/** All that follows a colon, to the end of its paragraph: a line break alone may be inside a query. */
export function introducedIn(unquoted: string): Introduced[] {
  const spans: Introduced[] = [];
  let end = 0;
  let colons = 0;
  let isCommand = false;
  for (const { index, 0: colon } of matchesOf(/:\s+|：\s*/g, unquoted)) {
    const start = index + colon.length;
    if (index >= end) {
      end = matchAt(/\n\r?\n|$/g, unquoted, start)!.index;
      colons = 0;
      isCommand = false;
    }
    // A colon within a command introduces nothing.
    if (isCommand) continue;
    isCommand = matchAt(AFTER_RUN, unquoted, index) !== null;
    if (isCommand || ++colons <= MOST_COLONS) spans.push({ start, end, isCommand });
  }
  return spans;
}

/** What colons introduce. A full stop at the end may be the sentence's or the command's. */
export function introducedLiteralsIn(text: string, introduced: readonly Introduced[]): Sighting[] {
  return introduced.flatMap(({ start, end, isCommand }) => {
    const marks = isCommand ? [TO_RUN] : [];
    const whole = text.slice(start, end).trimEnd();
    const spellings = /[\p{L}\p{N}]\.$/u.test(whole.slice(-3)) ? [whole, whole.slice(0, -1)] : [whole];
    return spellings
      .filter(hasLetterOrDigit)
      .map((literal): Sighting => ({ start, end, found: ["literal", literal, ...marks] }));
  });
}

/** "Run" as an order. It is none in "the last run", "why did you run" or "never run". */
const ORDER =
  /(?<=(?:^|[.,;:!?\n]|\b(?:please|and|then|now|first|also|just|(?:can|could|would|will) you|(?:want|need|like) you to))\s{0,8})\b(?:run|execute) (?=\S)/gi;
const SENTENCE_END = /(?<![\s./])\.(?=\s|$)|[!?](?=\s|$)|[\n。]|$/g;
const NEXT_STEP = /,? (?:and then|and|then) |, | (?=to (?:see|check|find|confirm|verify|make sure)\b)/g;
const COURTESY = / (?:please|now|again|first|for me)$/;
/** What follows changes the command before it, as in "run prune, but with --dry-run". */
const PROVISO = /^(?:-|(?:but|with|without|only|if|unless|except|using|in|on|when|once|after)\b)/i;
const LONGEST_ORDER = 512;

/** A line that ends in the middle of a phrase ends no sentence. */
const SENTENCE_START = /[.!?;]\s+|。|(?<!(?:,|\b(?:and|or|then|to|not|never|will))[ \r]{0,8})\n/i;
/** These may stand before an order, and change nothing. */
const ASIDE =
  /^[\s*•\d.)-]*(?:(?:hi|hello|thanks|first|next|finally|lastly|afterwards|after that|(?:when|once) (?:you(?: are|['’]re) )?done)\b\s*)*/i;
const WORK = setOf(`run execute read look check see review open go cd find search fix repair solve resolve implement add
  write create make update upgrade change edit rename move copy remove delete clean refactor format install build compile
  test lint commit stage pull fetch push merge rebase switch checkout tag bump apply save stop start restart try finish`);
/** A negation, a condition, or the start of a clause that has a subject of its own. */
const NO_ORDER =
  /n['’]t\b|['’]ll\b|\b(?:not?|never|without|if|unless|when(?:ever)?|once|until|after|before|later|whether|why|how|that|which|who|will|would|shall|should|may|might|can|could|must|i|we|they|he|she|to(?! (?:the|an?|my|our|main)\b| \S*\/))\b/i;

/** Whether all that comes before this place in its sentence is an order too, as "fix the bug and" is. */
function followsOnlyOrders(text: string, at: number): boolean {
  const behind = text.slice(Math.max(0, at - LONGEST_ORDER), at);
  const lead = behind.split(SENTENCE_START).at(-1)!;
  if (lead.length === LONGEST_ORDER) return false;
  return lead.split(/[,:]\s|\s(?=(?:and|then)\s)/).every((part) => {
    const clause = withoutOpening(`${part} `.replace(ASIDE, "")).replace(ASIDE, "").trim();
    return clause === "" || (WORK.has(clause.split(/\s/, 1)[0]!.toLowerCase()) && !NO_ORDER.test(clause));
  });
}

/** The commands of "run git status and npm run lint". Each goes on to the next step, so none is cut short. */
export function* orderedIn(text: string, unquoted: string): Generator<Sighting> {
  for (const order of matchesOf(ORDER, unquoted)) {
    if (!followsOnlyOrders(unquoted, order.index)) continue;
    const from = order.index + order[0].length;
    const ahead = unquoted.slice(from, from + LONGEST_ORDER);
    const sentence = ahead.slice(0, matchAt(SENTENCE_END, ahead, 0)!.index);
    if (sentence.length === LONGEST_ORDER) continue;
    // A query has commas and an "and" of its own.
    const cuts = SQL.test(sentence) ? [] : Array.from(matchesOf(NEXT_STEP, sentence), spanOf);
    let start = 0;
    for (const cut of [...cuts, { start: sentence.length, end: sentence.length }]) {
      const step = text.slice(from + start, from + cut.start).trim();
      const isProse = isFunctionWord(step.split(" ", 1)[0]!) || sentence[start] === MASK;
      if (isProse || PROVISO.test(sentence.slice(cut.end))) break;
      for (const command of new Set([step, step.replace(COURTESY, "")])) {
        // The "stop" of "run the tests, then stop" is a verb.
        const isCommand = hasLetterOrDigit(command) && (start === 0 || command.includes(" "));
        if (isCommand) yield { start: from + start, end: from + cut.start, found: ["literal", command, TO_RUN] };
      }
      start = cut.end;
    }
  }
}

/** The quotes that are a command's arguments, as in `run: grep "drop table" log`. Backticks mark commands of their own. */
export function quotedArgumentsIn(
  text: string,
  quotes: readonly Quote[],
  introduced: readonly Introduced[],
): Set<Quote> {
  const commands = introduced.filter(({ isCommand }) => isCommand);
  let next = 0;
  return new Set(
    quotes.filter(({ start }) => {
      while (next < commands.length && commands[next]!.end <= start) next++;
      return next < commands.length && commands[next]!.start < start && text[start] !== "`";
    }),
  );
}

export function readCommand(text: string): Reading {
  // One word is in a text for many reasons, so the text must say to run it, or set it off.
  const accepts = ([kind, written, mark]: Found): boolean =>
    written === text && mark !== IN_COMMAND && (kind === "unit" || mark === TO_RUN || /(?<!\\)\s/.test(text));
  return {
    canonical: text,
    lookups: [
      { like: ["literal", text], accepts },
      { like: ["unit", text], accepts },
    ],
  };
}
