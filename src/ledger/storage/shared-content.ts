// A large observation, such as a page that many sessions fetch, is stored once for each tenant. Its entries' rows hold
// a reference in place of the content. Each still has its own salt and signed hash, so this changes no proof.
import { hex, sha256 } from "../../bytes.js";
import type { Changes } from "./port.js";

const SHORTEST_SHARED = 2048;
/** Content is JSON, which never starts with "@". A reference states the length of what it stands for. */
const REFERENCE = /^@(\d{1,10}) [\da-f]{64}$/;
export const LONGEST_REFERENCE = 76;

export interface SharedContent {
  readonly reference: string;
  readonly content: string;
  /** How many of the commit's entries refer to it. */
  readonly uses: number;
}

export interface Stored extends Changes {
  readonly shared: readonly SharedContent[];
}

export function contentsTable({ text, integer }: { text: string; integer: string }, schema = ""): string {
  return `CREATE TABLE ${schema}memlineage_contents (
    tenant ${text} NOT NULL, reference ${text} NOT NULL, uses ${integer} NOT NULL, content ${text} NOT NULL,
    PRIMARY KEY (tenant, reference)
  )`;
}

/** Undefined for content that is no reference. */
export function lengthReferredTo(content: string | null): number | undefined {
  const length = content?.startsWith("@") ? REFERENCE.exec(content)?.[1] : undefined;
  return length === undefined ? undefined : Number(length);
}

/** A commit that erases shares nothing, so that none both adds to a count and takes from it. */
export function toStored(changes: Changes, format: number): Stored {
  if (format < 2 || changes.erased.length) return { ...changes, shared: [] };
  const shared = new Map<string, SharedContent>();
  const entries = changes.entries.map((row) => {
    const { kind, content } = row;
    if (kind !== "observation" || content === null || content.length < SHORTEST_SHARED) return row;
    const reference = `@${content.length} ${hex(sha256(content))}`;
    shared.set(reference, { reference, content, uses: 1 + (shared.get(reference)?.uses ?? 0) });
    return { ...row, content: reference };
  });
  return { ...changes, entries, shared: [...shared.values()] };
}
