// Chooses the texts of a value to embed, by LangGraph's path syntax, and checks what the model returns.
import { within } from "../../src/deadline.js";
import { LineageError } from "../../src/errors.js";
import type { Indexable } from "../../src/memories/write.js";
import type { IndexOptions } from "./options.js";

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

/** The same model, with a deadline on each call. */
export function withDeadline(index: IndexOptions, ms: number): IndexOptions {
  const embeddings: IndexOptions["embeddings"] = {
    embedDocuments: async (texts) => within(ms, "embedder", index.embeddings.embedDocuments(texts)),
    embedQuery: async (text) => within(ms, "embedder", index.embeddings.embedQuery(text)),
  };
  return { ...index, embeddings };
}

/** The vectors of each value, from one call to the model. */
export async function embedValues(index: IndexOptions, values: readonly Indexable[]): Promise<number[][][]> {
  const texts = values.map(({ value, index: fields }) => {
    const paths = fields === false ? [] : (fields ?? index.fields ?? ["$"]);
    return [...new Set(paths.flatMap((path) => textsAt(value, stepsOf(path))))].filter(Boolean);
  });
  const vectors = texts.flat().length ? await index.embeddings.embedDocuments(texts.flat()) : [];
  let next = 0;
  return texts.map((some) => some.map(() => checkedVector(vectors[next++], index)));
}

export async function embedQuery(index: IndexOptions, query: string): Promise<number[]> {
  return checkedVector(await index.embeddings.embedQuery(query), index);
}
