// Who may see what. Each private source has an audience, and what derives from several may go only to those who are
// in them all. No text is compared, so no paraphrase or encoding gets round it.
import type { Audience } from "../ledger/entry/content.js";
import { matchesGlob } from "../values/glob.js";
import type { Evidence } from "./evidence.js";

/** Past this many audiences that cannot be merged, the readers are nobody. */
const MAX_AUDIENCES = 32;

export function mayRead(receiver: string, { readers }: Audience): boolean {
  return readers.some((glob) => matchesGlob(glob, receiver));
}

export function audiencesOf(context: readonly Evidence[]): Audience[] {
  return narrowed(context.flatMap(({ audiences }) => audiences ?? []));
}

/** Fewer audiences that admit the same receivers. Those of one source are merged where either names no glob. */
export function narrowed(audiences: readonly Audience[]): Audience[] {
  const kept: Audience[] = [];
  for (const audience of audiences) {
    const at = kept.findIndex((other) => merged(other, audience));
    if (at >= 0) kept[at] = merged(kept[at]!, audience)!;
    else if (kept.push(audience) > MAX_AUDIENCES) return [{ source: audience.source, readers: [] }];
  }
  return kept;
}

function merged(a: Audience, b: Audience): Audience | undefined {
  if (a.source !== b.source) return undefined;
  if (a.readers.join("\n") === b.readers.join("\n")) return a;
  const listed = [a, b].find(({ readers }) => readers.every((reader) => !reader.includes("*")));
  return listed && { source: a.source, readers: listed.readers.filter((one) => mayRead(one, a) && mayRead(one, b)) };
}
