// What a second look may be shown of a result, and of a user's message: the text, with all that is not trusted cut out.
import { Passage } from "../values/passage.js";
import { isRecord } from "../values/text/json.js";
import { keyOfShown } from "./analysis.js";
import type { Contents } from "./form.js";
import { keysOf, lesserInside, recordsOf, trustIn, type SourceCall, type SourceOptions } from "./sources.js";

/** Stands for a stretch of any length. */
export const LEFT_OUT = "[left out]";

type Paths = readonly (readonly string[])[];

/** It follows `partsOf`. What is cut leaves no trace, not even its key or its place in a list. */
export function trustedPartOfResult({ shown, unshown }: Contents, options: SourceOptions, call: SourceCall): string {
  const parts = [...shown, ...unshown].flatMap((value) => trustedPartOfValue(value, options, call));
  return parts.length ? parts.join("\n") : LEFT_OUT;
}

function trustedPartOfValue(result: unknown, options: SourceOptions, call: SourceCall): string[] {
  const kept = recordsOf(result, options.records).records.flatMap((record) => {
    const trust = trustIn(record, options, call);
    const isLesser = lesserInside(record, trust, options, call);
    const cut = (value: unknown, paths: Paths): unknown[] => {
      if (paths.length === 0 || isLesser(value)) return [];
      const hasArrived = paths.some((path) => path.length === 0);
      if (Array.isArray(value)) return unlessEmpty(value.flatMap((item) => cut(item, paths)));
      if (!isRecord(value)) return hasArrived ? [value] : [];
      const fields: [string, unknown][] = [];
      // A key that only a star matches is not trusted, so its value goes without it.
      const unnamed: unknown[] = [];
      for (const [key, item] of Object.entries(value)) {
        const onward = paths.filter(([first]) => first === key || first === "*").map((path) => path.slice(1));
        const isNamed = hasArrived || paths.some(([first]) => first === key);
        for (const inner of cut(item, hasArrived ? paths : onward)) {
          if (isNamed) fields.push([key, inner]);
          else unnamed.push(inner);
        }
      }
      if (unnamed.length) fields.push(["*", unnamed]);
      return fields.length ? [Object.fromEntries(fields)] : [];
    };
    return cut(record, trust === true ? [[]] : (trust || []).map(keysOf));
  });
  if (kept.length === 0) return [];
  const part = Array.isArray(result) || options.records ? kept : kept[0];
  return [typeof part === "string" ? part : JSON.stringify(part)];
}

function unlessEmpty(list: unknown[]): unknown[] {
  return list.length ? [list] : [];
}

/** An address, a number, a date, an id or a path. Plain words are in both a reply and a message by chance. */
const VALUE_SIGN = /[\p{N}@/\\]|\p{L}[._]\p{L}/u;
const TOKEN = String.raw`\S*(?:[\p{N}@/\\]|\p{L}[._]\p{L})\S*`;
/** One such token, or several in a row, as the groups of an account number are. */
const VALUE_RUN = new RegExp(`(?<!\\S)${TOKEN}(?:(?: \\p{Lu}{4})? ${TOKEN})*`, "gu");
const SENTENCE_END = /(?<=[.!?] |\n)/;

/** `own` are the stretches that the user wrote, and `unmeant` the keys of the values in them that are not their word. */
export function trustedPartOfMessage(own: readonly string[], unmeant: ReadonlySet<string>): string {
  const holdsUnmeant = (text: string): boolean =>
    new Passage([text])
      .values()
      .some(({ found }) => found[0] !== "phrase" && VALUE_SIGN.test(found[1]) && unmeant.has(keyOfShown(found)));
  const blanked = (sentence: string): string => {
    if (!holdsUnmeant(sentence)) return sentence;
    const rest = sentence.replace(VALUE_RUN, (run) => (holdsUnmeant(run) ? LEFT_OUT : run));
    return holdsUnmeant(rest) ? `${LEFT_OUT} ` : rest;
  };
  const stretches = own.map((text) => (unmeant.size ? text.split(SENTENCE_END).map(blanked).join("") : text).trim());
  const isKept = (text: string, at: number): boolean => text !== "" || at === 0 || at === own.length - 1;
  return stretches.filter(isKept).join(` ${LEFT_OUT} `).trim();
}
