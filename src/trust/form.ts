// A result that is more than one text, as an MCP server gives it: several blocks, and perhaps structured content.
import { isRecord, parseIfJson, sortedJson } from "../values/text/json.js";
import { keysOf, type SourceOptions } from "./sources.js";

export interface Form {
  /** The texts that the model is shown. A block that embeds a document has `isDocument`. */
  readonly blocks: readonly { readonly text: string; readonly isDocument?: boolean }[];
  /** The server's `structuredContent`, which the model is not shown. */
  readonly structured?: unknown;
}

/** What `sources` is applied to. Each value is read as a whole result would be. */
export interface Contents {
  readonly shown: readonly unknown[];
  /** Its trusted fields vouch. The rest taints nothing, as no model has read it. */
  readonly unshown: readonly unknown[];
}

/**
 * A stranger's text in a block may be JSON that imitates a record. So a block that is known to be no record, because it is a
 * document or because the structured content lacks it, stays a text, in which no field can be trusted.
 */
export function contentsOf(text: string, form: Form | undefined, options: SourceOptions): Contents {
  if (!form) return { shown: [parseIfJson(text)], unshown: [] };
  const { blocks, structured } = form;
  if (structured === undefined) {
    return { shown: blocks.map((block) => (block.isDocument ? block.text : parseIfJson(block.text))), unshown: [] };
  }
  const value = unwrapped(structured, options);
  const only = blocks.length === 1 && !blocks[0]!.isDocument ? parseIfJson(text) : undefined;
  if (sortedJson(only) === sortedJson(structured)) return { shown: [value], unshown: [] };
  const records = new Set([structured, value, ...listedIn(value)].map(sortedJson));
  const shown = blocks.map((block) => {
    const parsed = parseIfJson(block.text);
    return !block.isDocument && records.has(sortedJson(parsed)) ? parsed : block.text;
  });
  const isAllShown = [shown, shown[0]].some((one) => sortedJson(one) === sortedJson(value));
  return { shown, unshown: isAllShown ? [] : [value] };
}

/** The records of a list. One that is all of an object, as in `{ payees: [...] }`, may be shown without its key. */
function listedIn(value: unknown): unknown[] {
  if (Array.isArray(value)) return value;
  const members = isRecord(value) ? Object.values(value) : [];
  return members.length === 1 && Array.isArray(members[0]) ? [members[0], ...members[0]] : [];
}

/** Structured content must be an object, so servers put a list under "result". A rule may name that key, or leave it out. */
function unwrapped(structured: unknown, { trust, otherwise, when, records }: SourceOptions): unknown {
  if (!isRecord(structured) || Object.keys(structured).join() !== "result") return structured;
  const paths = [trust, otherwise, records, typeof when === "object" ? Object.keys(when) : []].flat();
  const mayNameIt = (path: unknown): boolean =>
    typeof path === "string" ? ["result", "*"].includes(keysOf(path)[0]!) : path === true && typeof when === "function";
  return paths.some(mayNameIt) ? structured : structured.result;
}
