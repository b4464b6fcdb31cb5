// Where imports come from: a file of JSON or JSON Lines, or another store.
import type { BaseStore } from "@langchain/langgraph";
import { LineageError, messageOf } from "../../src/errors.js";
import { parseLine, readLines, type Line } from "../../src/text/lines.js";
import { isRecord } from "../../src/text/json.js";
import { recordsIn } from "./shapes.js";

const PAGE = 1000;
const MAX_DOCUMENT = 256 * 1024 * 1024;

export type Records = AsyncGenerator<[place: string, record: unknown]>;

function isJson(text: string): boolean {
  try {
    return JSON.parse(text) !== undefined;
  } catch {
    return false;
  }
}

/** A file whose first line is not JSON by itself is one document, unless its name says JSON Lines. */
export async function* valuesIn(file: string): Records {
  let document: Line[] | undefined;
  let [first, length] = [true, 0];
  for await (const line of readLines(file)) {
    if (first && !isJson(line.text) && (!/\.(jsonl|ndjson)$/i.test(file) || /^[[{]$/.test(line.text))) document = [];
    first = false;
    if (!document) yield [`${file}, line ${line.number}`, parseLine(line, file)];
    else if ((document.push(line), (length += line.text.length)) > MAX_DOCUMENT) {
      throw new LineageError("LIMIT_EXCEEDED", `${file} is one JSON document of over 256 MiB. Save it as JSON Lines.`);
    }
  }
  if (first) throw new LineageError("INVALID_INPUT", `${file} is empty. Check that it was saved.`);
  if (document) yield [file, parseDocument(document, file)];
}

export async function* fromFile(file: string): Records {
  for await (const [place, value] of valuesIn(file)) yield* expand(value, place);
}

function* expand(value: unknown, place: string): Generator<[string, unknown]> {
  if (isRecord(value) && "memlineage_bundle" in value) {
    throw new LineageError("INVALID_INPUT", `${place}: this is a bundle. To move a store, use backup() and restore().`);
  }
  for (const [inner, record] of recordsIn(value) ?? [["", value]]) yield [inner ? `${place}, ${inner}` : place, record];
}

function parseDocument(lines: readonly Line[], file: string): unknown {
  const textUpTo = (count: number): string =>
    lines
      .slice(0, count)
      .map(({ text }) => text)
      .join("\n");
  // The start of a sound document fails only at its end. The bad line is the first after which it fails sooner.
  const goesWrong = (text: string): boolean => {
    try {
      return !JSON.parse(text);
    } catch (error) {
      const at = /position (\d+)/.exec(messageOf(error))?.[1];
      return at ? Number(at) < text.length : !/end of JSON/.test(messageOf(error));
    }
  };
  try {
    return JSON.parse(textUpTo(lines.length));
  } catch (cause) {
    let [low, high] = [1, lines.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      [low, high] = goesWrong(`${textUpTo(middle)}\n`) ? [low, middle] : [middle + 1, high];
    }
    throw new LineageError(
      "INVALID_INPUT",
      `${file}, line ${lines[low - 1]!.number}: not valid JSON. Mend that line.`,
      { cause },
    );
  }
}

export async function* fromStore(store: BaseStore): Records {
  const roots = new Set<string>();
  // A store may give fewer than were asked for, so only an empty page is the end.
  for (
    let offset = 0, page;
    (page = await store.listNamespaces({ limit: PAGE, offset })).length;
    offset += page.length
  ) {
    for (const [root] of page) roots.add(root!);
  }
  for (const root of roots) {
    for (
      let offset = 0, page;
      (page = await store.search([root], { limit: PAGE, offset })).length;
      offset += page.length
    ) {
      // Some stores match a prefix as raw text, and would give "ab" for "a" too.
      for (const item of page)
        if (item.namespace[0] === root) yield [`item ${JSON.stringify([...item.namespace, item.key])}`, item];
    }
  }
}
