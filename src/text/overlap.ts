// Recognises text that was pasted into a prompt, even cut or reformatted.
import { isDistinctive, tokenize } from "./tokens.js";
import { wordsOf } from "./words.js";

const SHINGLE = 5;

/** Runs of five words. */
export function* shinglesOf(text: string, length = SHINGLE): Generator<string> {
  const words = wordsOf(text);
  for (let i = 0; i + length <= words.length; i++) yield words.slice(i, i + length).join(" ");
}

/** Text is often pasted as JSON. */
export function unescaped(text: string): string {
  return text.replace(/\\(?:u[\da-fA-F]{4}|[nrtbf"\\/])/g, (escape) => JSON.parse(`"${escape}"`) as string);
}

function distinctiveIn(text: string): string[] {
  return tokenize(text)
    .filter(isDistinctive)
    .map((token) => token.toLowerCase().replace(/^https?:\/\//, ""));
}

/** What betrays a paste of these fields: five words in a row, a distinctive value, or a short field as a whole. */
export function tracesOf(fields: readonly string[]): Set<string> {
  const traces = new Set<string>();
  for (const field of fields) {
    for (const trace of [...shinglesOf(field), ...distinctiveIn(field)]) traces.add(trace);
    const words = field.length < 200 ? wordsOf(field) : [];
    if (words.length < SHINGLE && words.join("").length >= 5) traces.add(words.join(" "));
  }
  return traces;
}

/** Every trace that a prompt could share with pasted text. */
export function* tracesIn(text: string): Generator<string> {
  const prompt = unescaped(text);
  yield* distinctiveIn(prompt);
  for (let length = 1; length <= SHINGLE; length++) yield* shinglesOf(prompt, length);
}
