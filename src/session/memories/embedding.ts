// Chooses the texts of a value to embed, by LangGraph's path syntax, and checks what the model returns.
import { within } from "../../deadline.js";
import { LineageError, messageOf } from "../../errors.js";
import { LIMITS } from "../../limits.js";
import type { Indexable } from "./write.js";

/** Any LangChain `Embeddings`. */
export interface Embedder {
  embedDocuments(texts: string[]): Promise<number[][]>;
  embedQuery(text: string): Promise<number[]>;
}

/** Semantic search, configured as for LangGraph's stores. */
export interface IndexOptions {
  dims: number;
  embeddings: Embedder;
  /** Paths of the fields to embed, such as `"text"` or `"items[*].name"`. By default the whole value. */
  fields?: string[];
  /** The most that the model is sent as one text, in bytes of UTF-8. A longer text is cut into pieces. 8,000 by default. */
  maxBytes?: number;
}

/** No token is shorter than a byte, so this fits a model that takes 8,192 tokens. */
const MAX_BYTES = 8000;

/** The first pieces of a text, each cut at a space where there is one near its end. */
function piecesOf(text: string, maxBytes: number, most: number): string[] {
  if (Buffer.byteLength(text) <= maxBytes) return [text];
  const [pieces, room] = [[] as string[], new Uint8Array(maxBytes)];
  for (let rest = text; rest && pieces.length < most;) {
    const { read } = new TextEncoder().encodeInto(rest, room);
    const space = rest.slice(0, read).lastIndexOf(" ");
    const end = read < rest.length && space > 0.9 * read ? space + 1 : read;
    pieces.push(rest.slice(0, end));
    rest = rest.slice(end);
  }
  return pieces;
}

/** A long message tends to say what it wants at its start or at its end, so the middle goes. */
function fitted(query: string, maxBytes: number): string {
  if (Buffer.byteLength(query) <= maxBytes) return query;
  const half = Math.floor((maxBytes - 1) / 2);
  const end = Buffer.from(query.slice(-half))
    .subarray(-half)
    .toString()
    .replace(/^\ufffd+/, "");
  return `${piecesOf(query, half, 1)[0]}\n${end}`;
}

function textsAt(value: unknown, [step, ...rest]: readonly string[]): string[] {
  if (value === null || value === undefined) return [];
  if (step === undefined) return [typeof value === "object" ? JSON.stringify(value, null, 2) : String(value)];
  if (step === "$") return textsAt(value, rest);
  if (typeof value !== "object") return [];
  if (step.startsWith("{"))
    return step
      .slice(1, -1)
      .split(",")
      .flatMap((field) => textsAt(value, stepsOf(field.trim())));
  if (step === "*" || step === "[*]") return Object.values(value).flatMap((item) => textsAt(item, rest));
  if (step.startsWith("[")) return Array.isArray(value) ? textsAt(value.at(parseInt(step.slice(1), 10)), rest) : [];
  return Object.hasOwn(value, step) ? textsAt((value as Record<string, unknown>)[step], rest) : [];
}

function stepsOf(path: string): string[] {
  return path.match(/\[[^\]]*\]|\{[^}]*\}|[^.[{]+/g) ?? [];
}

function checkedVector(vector: ArrayLike<number> | undefined, { dims }: IndexOptions): number[] {
  const numbers = Array.from(vector ?? []);
  if (numbers.length === dims && numbers.every((number) => Number.isFinite(Math.fround(number)))) return numbers;
  const found = numbers.length === dims ? "a value that is not a finite number" : `${numbers.length} dimensions`;
  throw new LineageError("INVALID_OPTION", `index.dims is ${dims}, but the embeddings gave ${found}. Make them agree.`);
}

/** The same model, with a deadline on each call, and its errors typed. */
export function withDeadline(index: IndexOptions, ms: number): IndexOptions {
  const answerOf = async <T>(call: () => Promise<T>): Promise<T> => {
    try {
      return await within(ms, "embedder", call());
    } catch (cause) {
      if (cause instanceof LineageError) throw cause;
      const message = `The embedder failed: ${messageOf(cause)}. Check \`index.embeddings\`, and try again.`;
      throw new LineageError("EMBEDDER", message, { cause });
    }
  };
  const embeddings: IndexOptions["embeddings"] = {
    embedDocuments: (texts) => answerOf(() => index.embeddings.embedDocuments(texts)),
    embedQuery: (text) => answerOf(() => index.embeddings.embedQuery(text)),
  };
  return { ...index, embeddings };
}

/** The vectors of each value, from one call to the model. */
export async function embedValues(index: IndexOptions, values: readonly Indexable[]): Promise<number[][][]> {
  const texts = values.map(({ value, index: fields }) => {
    const paths = fields === false ? [] : (fields ?? index.fields ?? ["$"]);
    const whole = paths.flatMap((path) => textsAt(value, stepsOf(path)));
    const pieces = whole.flatMap((text) => piecesOf(text, index.maxBytes ?? MAX_BYTES, LIMITS.embeddedPieces));
    return [...new Set(pieces)].filter(Boolean);
  });
  const vectors = texts.flat().length ? await index.embeddings.embedDocuments(texts.flat()) : [];
  let next = 0;
  return texts.map((some) => some.map(() => checkedVector(vectors?.[next++], index)));
}

export async function embedQuery(index: IndexOptions, query: string): Promise<number[]> {
  return checkedVector(await index.embeddings.embedQuery(fitted(query, index.maxBytes ?? MAX_BYTES)), index);
}
