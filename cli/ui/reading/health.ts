// What the server knows of the store's soundness: the latest full check, and each fault that a read has met since.
import type { LineageMemory } from "../../../memory/lineage-memory.js";
import { endsWithin } from "../../../src/deadline.js";
import { messageOf } from "../../../src/errors.js";
import type { Verification } from "../../../src/ledger/log/verify-store.js";
import type { Problem } from "../../../src/ledger/view/check-entry.js";

const MAX_MET = 1000;
/** While a page is open, the check is made again after this pause, or after `REST` times as long as it last took. */
const PAUSE_MS = 30_000;
const REST = 20;
const MOMENT_MS = 500;

export interface Check {
  running: boolean;
  entries: number;
  /** Of the latest check that ended. It stays while the next one runs, so that a failure is never hidden. */
  result?: Verification;
  error?: string;
  /** When the check that gave `result` began. */
  time?: number;
}

export class Health {
  readonly check: Check = { running: false, entries: 0 };
  readonly #met = new Map<string, Problem>();
  #dueAt = 0;
  #running = Promise.resolve();

  /** `onMended` is told when a store that had faults passes the check. */
  constructor(private readonly onMended: () => void) {}

  get problems(): Problem[] {
    const found = (this.check.result?.problems ?? []).map((problem) => [problem.message, problem] as const);
    return [...new Map([...found, ...this.#met]).values()];
  }

  note(problem: Problem): void {
    if (this.#met.size < MAX_MET) this.#met.set(problem.message, problem);
  }

  /** Waits a moment, in which the check of a small store ends. */
  async checkIfDue(memory: LineageMemory): Promise<void> {
    if (performance.now() >= this.#dueAt) this.start(memory);
    await endsWithin(MOMENT_MS, this.#running);
  }

  start(memory: LineageMemory): void {
    if (this.check.running) return;
    Object.assign(this.check, { running: true, entries: 0 });
    this.#running = this.#run(memory);
  }

  async #run(memory: LineageMemory): Promise<void> {
    const { check } = this;
    const [time, began, metBefore] = [Date.now(), performance.now(), [...this.#met.keys()]];
    try {
      const result = await memory.verify({ onProgress: (entries) => (check.entries = entries) });
      if (result.ok && this.problems.length > 0) this.onMended();
      // A fault that was met while the check ran may lie in a row that the check had already passed.
      if (result.ok) for (const message of metBefore) this.#met.delete(message);
      Object.assign(check, { result, time, error: undefined });
    } catch (error) {
      check.error = messageOf(error);
    }
    check.running = false;
    this.#dueAt = performance.now() + Math.max(PAUSE_MS, REST * (performance.now() - began));
  }
}
