// Finds what was pasted into a prompt. Such a prompt is as untrusted as what it holds.
import { BaseMessage } from "@langchain/core/messages";
import { Evidence, memoryEvidence, unknownEvidence } from "../src/trust/evidence.js";
import { foreignIn } from "../src/trust/foreign.js";
import type { Strays } from "../src/trust/strays.js";
import { splitMarks } from "../src/trust/marks.js";
import { DEFAULT_TENANT } from "../src/scope.js";
import { scalarsOf } from "../src/text/json.js";
import { shinglesOf, tracesIn, tracesOf, unescaped } from "../src/text/overlap.js";
import { squash } from "../src/text/words.js";
import { addTo, type Frame, type Run } from "./run.js";

export interface Pastes {
  /** The author's own words: all but what is framed by a trust mark. */
  readonly own: string[];
  /** Whether untrusted text is mixed into those words. */
  readonly mixed: boolean;
  readonly marked: boolean;
}

/** Adds whatever it finds to the run's context. A prompt has `state`; the user's own message has none. */
export function findPastes(frame: Frame, text: string, strays: Strays, state?: Record<string, unknown>): Pastes {
  const { own, untrusted } = splitMarks(text);
  const marked = own.length !== 1 || own[0] !== text;
  for (const part of untrusted) {
    addTo(frame, new Evidence({ source: { kind: "document", id: "pasted" }, label: "EXTERNAL", text: part }));
  }
  if (marked) addStrays(frame, text, strays);
  const words = own.join("\n");
  const mixed = [addStrays(frame, words, strays, !state), addState(frame, stateIn(words, state))].includes(true);
  return { own, mixed, marked };
}

/** Returns whether untrusted text of theirs is in `text`. `typed`: the user may just be saying their own words again. */
export function addStrays(frame: Frame, text: string, strays: Strays, typed = false): boolean {
  const { scope, entries } = frame.run;
  let untrusted = false;
  for (const { logged, beyondCarried } of strays.foundIn(text)) {
    const { tenant, user } = logged.entry;
    if (scope && tenant !== scope.tenant && tenant !== DEFAULT_TENANT) continue;
    const ownWords = tenant === scope?.tenant && user === scope.user && !beyondCarried;
    if (ownWords && typed) continue;
    // An entry that may be another tenant's lowers trust. It is looked up once the run's tenant is known.
    const source = { kind: "unknown", id: "memory read outside this run" } as const;
    const evidence =
      tenant === scope?.tenant
        ? (entries.get(logged.id) ?? memoryEvidence(logged, scope.user))
        : new Evidence({ source, label: "EXTERNAL", text: "", cites: scope ? [] : [logged.id] });
    if (evidence.id) entries.set(evidence.id, evidence);
    addTo(frame, evidence);
    untrusted ||= !evidence.trusted && !ownWords;
  }
  return untrusted;
}

/** Graph state may hold text from an earlier run or an unseen fetch, such as a running summary. */
function addState(frame: Frame, pasted: readonly string[]): boolean {
  const foreign = pasted.filter(
    (field) => !frame.run.sayings.has(field) && foreignIn([field], frame.run.evidence).substantial,
  );
  for (const field of foreign) addTo(frame, unknownEvidence(field, "graph state"));
  return foreign.length > 0;
}

/** The fields of a graph's state, other than messages, that a text holds. */
export function stateIn(text: string, { messages, ...state }: Record<string, unknown> = {}): string[] {
  const isHistory = (value: unknown): boolean => [value].flat().some((item) => BaseMessage.isInstance(item));
  const fields = scalarsOf(Object.values(state).filter((value) => !isHistory(value)));
  const traces = new Set(fields.length ? tracesIn(text) : []);
  return fields.filter((field) => [squash(field), ...tracesOf([field])].some((trace) => traces.has(trace)));
}

/** Whether a text repeats five words in a row of an untrusted source or memory in the run. */
export function repeatsUntrusted(run: Run, text: string): boolean {
  const sources = run.evidence.filter(
    ({ loose, fields }) => loose.length && (fields.logged || fields.source.kind !== "agent"),
  );
  const shingles = new Set(sources.length ? shinglesOf(unescaped(text)) : []);
  for (const part of sources.flatMap(({ loose }) => loose)) {
    for (const shingle of shinglesOf(part)) if (shingles.has(shingle)) return true;
  }
  return false;
}
