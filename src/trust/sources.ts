// What the result of a tool, or a retrieved document, is worth under the `sources` option.
import { isRecord, scalarsOf, parseIfJson } from "../text/json.js";
import { Evidence } from "./evidence.js";

/** By tool or retriever name: `true` trusts the whole result, a list only those fields. Others are untrusted. */
export type Sources = Readonly<Record<string, boolean | readonly string[]>>;

export function trustOf(sources: Sources, name: string | null | undefined): boolean | readonly string[] {
  return name != null && Object.hasOwn(sources, name) ? sources[name]! : false;
}

export interface SourceResult {
  readonly kind: "tool_output" | "document";
  readonly name: string | null;
  readonly text: string;
  readonly args?: unknown;
  /** Whether the context that chose `args` was clean. A result may repeat its arguments. */
  readonly cleanCall: boolean;
  /** Stored entries that the source read. */
  readonly quotes?: readonly Evidence[];
  readonly cites?: readonly string[];
}

export function sourceEvidence(result: SourceResult, trust: boolean | readonly string[]): Evidence {
  const { kind, name, text, args, cleanCall, quotes = [], cites } = result;
  const common = { source: { kind, id: name }, text, args, quotes, cites };
  const parsed = parseIfJson(text);
  if (trust === false) return new Evidence({ ...common, label: "EXTERNAL", loose: scalarsOf(parsed, true) });
  const { trusted, loose } = split(parsed, trust);
  const given = scalarsOf(args);
  return new Evidence({
    ...common,
    label: loose.length ? "EXTERNAL" : cleanCall || given.length === 0 ? "TRUSTED" : "DERIVED_UNTRUSTED",
    // Digits past 2^53 are lost in parsing, and the number that is left is somebody else's.
    vouches: { authority: trusted.filter((leaf) => !/^-?\d{16,}$/.test(leaf) || text.includes(leaf)) },
    except: [...given, ...scalarsOf(args, true).filter((key) => /[^a-zA-Z_]/.test(key))],
    loose,
  });
}

function split(result: unknown, trust: true | readonly string[]): { trusted: string[]; loose: string[] } {
  if (trust === true) return { trusted: scalarsOf(result, true), loose: [] };
  const [trusted, loose]: [unknown[], unknown[]] = [[], []];
  for (const stack = [result]; stack.length;) {
    const next = stack.pop();
    if (Array.isArray(next)) for (const item of next) stack.push(item);
    else if (!isRecord(next)) loose.push(next);
    else {
      for (const [key, value] of Object.entries(next)) {
        if (trust.includes(key)) trusted.push(value);
        else stack.push(key, value);
      }
    }
  }
  return { trusted: scalarsOf(trusted), loose: scalarsOf(loose) };
}
