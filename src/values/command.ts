// Commands and queries. Any part of one is another command, so one matches only where the text marks both its ends.
// A Found is ["literal", the text as written], with IN_COMMAND after it for a word of a longer command. A
// quoted span in a command has that mark too.
import { hasLetterOrDigit, MASK, matchAt, matchesOf, withoutClosingPunctuation } from "./edges.js";
import type { Quote } from "./quotes.js";
import type { Found, Reading, Sighting, Span } from "./value.js";
import { isFunctionWord } from "./vocabulary.js";

export const IN_COMMAND = "part";
const SQL =
  /^(?:select\s[^]*\bfrom|delete\s+from|insert\s+into|update\s+\S+\s+set|(?:drop|alter|create|truncate)\s+(?:table|database|schema|index|view|user)|grant\s+\w+\s+on)\b/i;

/** Flags, shell operators, several lines, or SQL. */
export function looksLikeCommand(text: string): boolean {
  return /(?:^|\s)--?[a-z]|[|;<>`\n\r]|&&|\$[({]/i.test(text) || SQL.test(text);
}

/** A line of a fenced block is a command, unless it continues another line or is continued. */
export function linesOf({ inner, start, end }: Quote): Sighting[] {
  // The lines of a here-document are a command's input.
  if (inner.includes("<<")) return [];
  const lines = inner.split(/\r?\n/);
  const isSql = SQL.test(inner.slice(0, 1024));
  const continues = (line: number): boolean => {
    const [above, below] = [lines[line - 1], lines[line]];
    if (!above || below === undefined) return false;
    return isSql ? !above.trimEnd().endsWith(";") : /[\\|&,({]$/.test(above.trimEnd()) || /^\s/.test(below);
  };
  return lines
    .filter((line, at) => hasLetterOrDigit(line) && !continues(at) && !continues(at + 1))
    .map((line) => ({ start, end, found: ["literal", line.trim()] }));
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
export function introducedLiteralsIn(text: string, introduced: readonly Span[]): Sighting[] {
  return introduced.flatMap(({ start, end }) => {
    const whole = text.slice(start, end).trimEnd();
    const spellings = /[\p{L}\p{N}]\.$/u.test(whole.slice(-3)) ? [whole, whole.slice(0, -1)] : [whole];
    return spellings.filter(hasLetterOrDigit).map((literal): Sighting => ({ start, end, found: ["literal", literal] }));
  });
}

/** A word between spaces, without the punctuation that the sentence puts around it. */
function literalOf(written: string): Found | null {
  const word = withoutClosingPunctuation(written.replace(/^[¿¡]|^[([<](?=[^)\]>]*(?:[)\]>][.,;:!?]?)?$)/, ""));
  return word.includes(MASK) || !hasLetterOrDigit(word) || isFunctionWord(word) ? null : ["literal", word];
}

const FLAG = / {1,8}--?[a-z]/iy;

/** The words between spaces, outside quotes. A space after a backslash parts nothing. */
export function* literalWordsIn(unquoted: string, introduced: readonly Introduced[]): Generator<Sighting> {
  const commands = introduced.filter(({ isCommand }) => isCommand);
  const known = new Map<string, Found | null>();
  let next = 0;
  for (const { index: start, 0: escaped } of matchesOf(/[^\s。、，；：！？]+/g, unquoted.replaceAll("\\ ", "\\\0"))) {
    const end = start + escaped.length;
    const written = unquoted.slice(start, end);
    let found = known.get(written);
    if (found === undefined) known.set(written, (found = literalOf(written)));
    if (!found) continue;
    while (next < commands.length && commands[next]!.end <= start) next++;
    const isIntroduced = next < commands.length && commands[next]!.start <= start;
    // "reboot --dry-run" does not ask for "reboot".
    const isInCommand = isIntroduced || matchAt(FLAG, unquoted, end) !== null;
    yield { start, end, found: isInCommand ? [...found, IN_COMMAND] : found };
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
  const accepts = ([, written, mark]: Found): boolean => written === text && mark !== IN_COMMAND;
  return {
    canonical: text,
    lookups: [
      { like: ["literal", text], accepts },
      { like: ["unit", text], accepts },
    ],
  };
}
