// Stages the writes that wait for a tenant, so that they share one commit.
import { codeOf } from "../../errors.js";
import type { Draft } from "./draft.js";

/** A group takes no further write once it has taken this long, or holds this much content. */
const GROUP_MS = 20;
const GROUP_CHARS = 8 * 2 ** 20;

export interface Job {
  readonly stage: (draft: Draft) => Promise<unknown>;
  readonly resolve: (result: unknown) => void;
  readonly reject: (error: unknown) => void;
}

export interface Group {
  readonly draft: Draft;
  /** What to tell each job that was taken, once the head that they all saw is known to have been the latest. */
  readonly outcomes: Map<Job, () => void>;
}

/** Each of the other jobs would wait for the same silent signer or database, one after another. */
const failsAll = (error: unknown): boolean => codeOf(error) === "TIMEOUT" || codeOf(error) === "STORAGE";

/** A job that throws fails alone. If it had staged anything, the others start over without it. */
export async function stageGroup(newDraft: () => Draft, jobs: readonly Job[]): Promise<Group> {
  const failures = new Map<Job, () => void>();
  for (;;) {
    const group = await attempt(newDraft(), jobs, failures);
    if (group) return group;
  }
}

async function attempt(draft: Draft, jobs: readonly Job[], failures: Group["outcomes"]): Promise<Group | undefined> {
  const successes: Group["outcomes"] = new Map();
  const until = performance.now() + GROUP_MS;
  for (const job of jobs.filter((one) => !failures.has(one))) {
    const before = draft.steps;
    try {
      const result = await job.stage(draft);
      successes.set(job, () => job.resolve(result));
    } catch (error) {
      if (failsAll(error)) throw error;
      failures.set(job, () => job.reject(error));
      if (draft.steps !== before) return undefined;
    }
    if (draft.chars > GROUP_CHARS || performance.now() > until) break;
  }
  return { draft, outcomes: new Map([...failures, ...successes]) };
}
