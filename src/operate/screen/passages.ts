// Finds the words for which the screening rules flag a text, so that a reviewer need not read all of a long one.
import { flagsByRules } from "./rules.js";

/** No rule matches more than half of this, and each window overlaps the next by half. */
const WINDOW = 800;
const AROUND = 80;
const MOST = 5;

export type Passage = readonly [before: string, flagged: string, after: string];

/** The first few. A classifier does not say which words it flagged, so those are not among them. */
export function flaggedPassages(text: string): Passage[] {
  const passages: Passage[] = [];
  for (let from = 0; from < text.length && passages.length < MOST;) {
    const window = text.slice(from, from + WINDOW);
    const span = firstSpanIn(window);
    if (!span) {
      from += WINDOW / 2;
      continue;
    }
    const [start, end] = [from + span[0], from + span[1]];
    const before = (start > AROUND ? "…" : "") + text.slice(Math.max(0, start - AROUND), start);
    const after = text.slice(end, end + AROUND) + (end + AROUND < text.length ? "…" : "");
    // A copy, as a slice would keep the whole text in memory.
    passages.push(structuredClone([before, text.slice(start, end), after] as const));
    from = end;
  }
  return passages;
}

/** The shortest run of whole words that is flagged, of those that end earliest. */
function firstSpanIn(text: string): [start: number, end: number] | undefined {
  const isFlagged = (start: number, end: number): boolean => flagsByRules(text.slice(start, end)).length > 0;
  if (!isFlagged(0, text.length)) return undefined;
  const words = [...text.matchAll(/[\u3040-\u9fff]|[^\s\u3040-\u9fff]+/g)];
  const end = words.map(({ index, 0: word }) => index + word.length).find((at) => isFlagged(0, at)) ?? text.length;
  return [words.findLast(({ index }) => index < end && isFlagged(index, end))?.index ?? 0, end];
}
