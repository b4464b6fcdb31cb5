// The record of one run's context. It only grows: what any model call of a run has seen, every later one is taken to
// have seen, so trimming, summaries and sub-agents cannot shed a label.
import { enforce } from "../src/limits.js";
import type { Evidence } from "../src/trust/evidence.js";
import type { Label } from "../src/ledger/entry/label.js";
import type { Scope } from "../src/scope.js";
import type { IndexedTexts } from "../src/text/indexed.js";
import type { Call } from "../bridge/messages.js";

/** The user's latest message. */
export interface Request {
  readonly id: string;
  readonly text: string;
}

/** One model call. */
export interface Step {
  /** How much of the run's evidence it had seen. */
  readonly seen: number;
  readonly reply: readonly Evidence[];
  readonly calls: readonly Call[];
  readonly request: string | undefined;
}

export class Run {
  /** Undefined until a config is seen: callbacks are not told the tenant or the user. */
  scope: Scope | undefined;
  request: Request | undefined;
  readonly evidence: Evidence[] = [];
  readonly steps: Step[] = [];
  /** By digest, for a message that middleware builds anew without its stamp. */
  readonly stamps = new Map<string, string>();
  /** Digests of the outermost run's input messages, with the request id of each. Only these are the user's. */
  readonly input = new Map<string, string>();
  /** Input that is not messages, until it has been added. */
  pendingInput: { said: string[]; documents: string[] } | undefined;
  /** What the user and the models said in this run. A prompt may be built around one of these. */
  readonly sayings = new Set<string>();
  /** Digests of system prompts that were seen with nothing that could have been pasted into them. */
  readonly prompts = new Set<string>();
  /** Stored entries in context, by id. */
  readonly entries = new Map<string, Evidence>();
  #clean = true;
  #chars = 0;
  readonly #members = new Set<Evidence>();
  /** By digest, the stamps with which a message is accounted for. */
  readonly #seen = new Map<string, Set<string>>();

  constructor(private readonly indexes: IndexedTexts) {}

  /** The label of anything that a model derives now. */
  get derivedLabel(): Label {
    return this.#clean ? "DERIVED_TRUSTED" : "DERIVED_UNTRUSTED";
  }

  add(evidence: Evidence): void {
    if (this.#members.has(evidence)) return;
    this.#members.add(evidence);
    this.evidence.push(evidence);
    if (this.scope) evidence.index = this.indexes.of(`${this.scope.tenant}\n${this.scope.user}`, evidence.fields.text);
    this.#clean &&= evidence.trusted;
    this.#chars += evidence.fields.text.length;
    this.checkSize();
  }

  hasSeen(digest: string, stamp = ""): boolean {
    return this.#seen.get(digest)?.has(stamp) ?? false;
  }

  markSeen(digest: string, stamp = ""): void {
    this.#seen.set(digest, (this.#seen.get(digest) ?? new Set<string>()).add(stamp));
  }

  checkSize(): void {
    const fix = "Trim or summarise the thread, or start a new one.";
    enforce("contextItems", this.evidence.length, "The number of messages and documents in this run", fix);
    enforce("contextChars", this.#chars, "The length of the text in this run", fix);
  }

  /** The latest step that made this very call. Providers reuse ids, so the id alone does not tell. */
  stepOf({ id, name, args }: Partial<Call>): { step: Step; call: Call } | undefined {
    const same = (call: Call): boolean =>
      call.args === args && (id === undefined || call.id === id) && (name === undefined || call.name === name);
    const step =
      id === undefined && name === undefined ? undefined : this.steps.findLast(({ calls }) => calls.some(same));
    return step && { step, call: step.calls.find(same)! };
  }
}

/** A tool or retriever at work. */
export interface Activity {
  readonly name: string;
  readonly args: unknown;
  readonly step: Step | undefined;
  /** What came into context while it ran. */
  readonly own: Set<Evidence>;
  /** The parts of the store items that it was given. */
  readonly given: string[];
  /** One of this library's: its result holds nothing but what it read. */
  ours?: boolean;
}

/** One runnable within a run. */
export interface Frame {
  readonly run: Run;
  readonly parent?: Frame;
  activity?: Activity;
  /** For a model call: how much of the run's evidence it saw. */
  seen?: number;
}

export function activitiesOf(frame: Frame | undefined): Activity[] {
  const activities: Activity[] = [];
  for (; frame; frame = frame.parent) if (frame.activity) activities.push(frame.activity);
  return activities;
}

export function addTo(frame: Frame, ...evidence: Evidence[]): void {
  for (const { own } of activitiesOf(frame)) for (const item of evidence) own.add(item);
  for (const item of evidence) frame.run.add(item);
}
