// Evidence is one thing that was in a model's context: where it came from, how far it is believed, and what it
// vouches for. Only this folder makes evidence, and ESLint holds that.
import type { Audience, Author } from "../ledger/entry/content.js";
import type { Logged, SourceKind } from "../ledger/entry/entry.js";
import { isTrusted, type Label } from "../ledger/entry/label.js";
import type { Passage } from "../values/passage.js";
import type { Found } from "../values/value.js";
import { Analysis } from "./analysis.js";

/** A stretch of trusted text. It is the only thing that can vouch for a value. */
export interface Voucher {
  readonly author: Author;
  readonly passage: Passage;
  /** Set when the values came through a note or a reply, and not from the author's own text. */
  readonly carried?: boolean;
  /** The log indexes of the entries that carried values rest on. */
  readonly suppliers?: readonly number[];
  /** The request in which the user typed these words. */
  readonly request?: string;
  /** For a tool's result, the record that each field of the passage lies in. */
  readonly records?: readonly string[];
  /** Whether the author may only be repeating this value. It then vouches for nothing. */
  readonly repeats?: (found: Found) => boolean;
  /** Whether the user was shown this value before they said it. Only an order then makes it theirs. See `shown.ts`. */
  readonly shown?: (found: Found) => boolean;
}

/** The one URL among a call's arguments, and the name of that argument. */
export interface Site {
  readonly url: string;
  readonly argument: string;
}

export interface Evidence {
  readonly source: { readonly kind: SourceKind; readonly id?: string | null };
  readonly label: Label;
  readonly text: string;
  readonly analysis: Analysis;
  readonly vouchers: readonly Voucher[];
  /** Who may receive what derives from it. With none, it is public. */
  readonly audiences?: readonly Audience[];
  /** Words of unknown origin that it holds, though it is trusted. See `additions.ts`. */
  readonly added?: readonly string[];
  /** The parts that an outsider may have written, where that is not the whole of an untrusted text. */
  readonly outsiderParts?: () => readonly string[];
  /** For a user's message or a result: its text with all that is not trusted cut out. A second look may see that. */
  readonly trustedPart?: () => string;
  /** The memories that a tool read to make this result. */
  readonly quotes?: readonly Evidence[];
  /** The ids of the memories that shaped it in an earlier run. */
  readonly cites?: readonly string[];
  /** The arguments of the tool call that returned it. */
  readonly args?: unknown;
  readonly site?: Site;
  /** Set on a result that is an error or has attachments. It would vouch for nothing, whatever `sources` said. */
  readonly isUnsound?: true;
  /** Set on a result whose records were read from its blocks, which its text alone does not give. */
  readonly hasForm?: true;
  /** Set when all that it derives from is in the same context. It then needs no entry of its own in the log. */
  readonly restates?: boolean;
  readonly logged?: Logged;
  /** If its label comes from a stamp, the size of the log when the run that made the stamp began. */
  readonly stampedAt?: number;
  /** Set on a result whose source has been revoked since. What derives from it waits for review. */
  readonly isRevoked?: boolean;
}

export type EvidenceFields = Pick<Evidence, "source" | "label" | "text"> & Partial<Evidence>;

export const AGENT_SOURCE = { kind: "agent" } as const;

/** Each write and each decision goes through a whole context, which is several times faster if all of it has one shape. */
export function makeEvidence(fields: EvidenceFields): Evidence {
  return {
    source: fields.source,
    label: fields.label,
    text: fields.text,
    analysis: fields.analysis ?? new Analysis(fields.text),
    vouchers: fields.vouchers ?? [],
    audiences: fields.audiences,
    added: fields.added,
    outsiderParts: fields.outsiderParts,
    trustedPart: fields.trustedPart,
    quotes: fields.quotes,
    cites: fields.cites,
    args: fields.args,
    site: fields.site,
    isUnsound: fields.isUnsound,
    hasForm: fields.hasForm,
    restates: fields.restates,
    logged: fields.logged,
    stampedAt: fields.stampedAt,
    isRevoked: fields.isRevoked,
  } satisfies Record<keyof Evidence, unknown>;
}

/** Unknown origin is untrusted. `what` names the kind of thing, for the person who reads a refusal. */
export function makeUnknown(text: string, what: string): Evidence {
  return makeEvidence({ source: { kind: "unknown", id: what }, label: "EXTERNAL", text });
}

/** Stands for trusted input that vouches for nothing, and that only some may read. */
export function makePrivate(name: string, audiences: readonly Audience[]): Evidence {
  return makeEvidence({ source: { kind: "document", id: name }, label: "TRUSTED", text: "", audiences });
}

export function withAudiences(evidence: Evidence, more: readonly Audience[] = []): Evidence {
  return more.length ? { ...evidence, audiences: [...(evidence.audiences ?? []), ...more] } : evidence;
}

/** The same text, untrusted. It keeps only the vouchers that are given, and stays as private as it was. */
export function lowered(evidence: Evidence, vouchers: readonly Voucher[] = []): Evidence {
  const label = evidence.source.kind === "agent" ? "DERIVED_UNTRUSTED" : "EXTERNAL";
  return { ...evidence, label, vouchers, restates: false, outsiderParts: undefined, trustedPart: undefined };
}

/** All of one field's items over a context, without repeats. `flatMap` is several times slower on a long one. */
export function allOf(context: readonly Evidence[], field: "added" | "cites"): string[] {
  const items = new Set<string>();
  for (const evidence of context) if (evidence[field]) for (const item of evidence[field]) items.add(item);
  return [...items];
}

/** The name of the tool or the retriever that returned it. */
export function sourceNameOf({ source: { kind, id }, logged, restates }: Evidence): string | undefined {
  const isResult = (kind === "tool_output" || kind === "document") && !logged && !restates;
  return isResult ? (id ?? undefined) : undefined;
}

export function isClean(context: readonly Evidence[]): boolean {
  return context.every(({ label }) => isTrusted(label));
}

/** The parts of it that an outsider may have written. */
export function outsiderPartsOf(evidence: Evidence): readonly string[] {
  if (isTrusted(evidence.label) || evidence.restates) return [];
  return evidence.outsiderParts?.() ?? [evidence.text];
}
