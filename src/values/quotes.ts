// Quoted spans and fenced blocks: stretches whose edges the writer marked.
import { INNER, matchAt, matchesOf } from "./edges.js";
import type { Span } from "./value.js";

/** An apostrophe within a word, or a quote after a backslash, closes nothing. */
const closer = (marks: string): RegExp => new RegExp(`(?<!\\\\)[${marks}](?!${INNER})`, "gu");
const CLOSERS: Readonly<Record<string, RegExp>> = {
  '"': closer('"'),
  "'": closer("'"),
  "`": /`/g,
  "“": closer("”"),
  "‘": closer("’"),
  "„": closer("“”"),
  "«": /»/g,
  "»": /«/g,
  "「": /」/g,
  "『": /』/g,
  "```": /```/g,
};
const OPENER = /```|["'`“‘„«»「『]/g;
const AFTER_WORD = new RegExp(`(?<=${INNER}|\\\\)`, "uy");

export interface Quote extends Span {
  /** What stands between the marks, with no space around it. */
  readonly inner: string;
  readonly isFenced: boolean;
}

/** The outermost quotes. What is quoted within one is only a part of it. */
export function quotesIn(text: string): Quote[] {
  const quotes: Quote[] = [];
  if (text.search(OPENER) < 0) return quotes;
  const neverClosed = new Set<string>();
  let from = 0;
  for (const { index: start, 0: mark } of matchesOf(OPENER, text)) {
    if (start < from || neverClosed.has(mark) || matchAt(AFTER_WORD, text, start)) continue;
    const closing = matchAt(CLOSERS[mark]!, text, start + mark.length);
    if (!closing) {
      neverClosed.add(mark);
      continue;
    }
    from = closing.index + closing[0].length;
    const isFenced = mark === "```";
    const inner = text.slice(start + mark.length, closing.index);
    // The first line of a fenced block names its language.
    quotes.push({ start, end: from, isFenced, inner: (isFenced ? inner.replace(/^[\w+-]*\r?\n/, "") : inner).trim() });
  }
  return quotes;
}
