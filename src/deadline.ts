// Every wait on something outside the process ends, with an error that names who did not answer.
import { LineageError } from "./errors.js";

/** How long to wait, in milliseconds. */
export interface Timeouts {
  /** For a connection, a lock, one statement, or one page from a store that is imported. 30,000 by default. */
  database: number;
  /** For one signature from the `signer`, or for a `secret` function. 10,000 by default. */
  signer: number;
  /** For one answer from the store that `pins` names. 10,000 by default. */
  pins: number;
  /** For one call to the embeddings. 60,000 by default. */
  embedder: number;
  /** For the screening classifier, whose write is then flagged `unscreened`, and for `confirmWith`. 60,000 by default. */
  classifier: number;
  /** For a tool's `check`, `allow` or `intent`. The call is then not let through. 10,000 by default. */
  check: number;
  /** For one second look, with all its steps. The call is then held. 120,000 by default. */
  recheck: number;
  /** For the attributor. The write is then attributed coarsely. 120,000 by default. */
  attributor: number;
  /** How long `close()` waits for operations that make no progress. 10,000 by default. */
  close: number;
}

export const TIMEOUTS: Timeouts = {
  database: 30_000,
  signer: 10_000,
  pins: 10_000,
  embedder: 60_000,
  classifier: 60_000,
  check: 10_000,
  recheck: 120_000,
  attributor: 120_000,
  close: 10_000,
};

/** A longer delay would make `setTimeout` fire at once. */
export const LONGEST_MS = 2 ** 31 - 1;

export type Party = Exclude<keyof Timeouts, "close"> | "source";

const NAMES: Partial<Record<Party, string>> = { pins: "pin store", recheck: "model", source: "store to import from" };

/** Every failure of the database has the code STORAGE, this one too. */
export function noAnswer(party: Party, ms: number): LineageError {
  const option = party === "source" ? "database" : party;
  const message = `The ${NAMES[party] ?? party} did not answer within ${ms} ms. Check it and try again, or raise timeouts.${option}.`;
  return new LineageError(party === "database" ? "STORAGE" : "TIMEOUT", message);
}

/** The work itself is not stopped. What it gives after the deadline is dropped. */
export function within<T>(ms: number, party: Party, work: T | PromiseLike<T>): Promise<T> {
  return new Promise<T>((resolve, reject) => {
    const timer = setTimeout(() => reject(noAnswer(party, ms)), Math.min(ms, LONGEST_MS));
    void Promise.resolve(work)
      .then(resolve, reject)
      .then(() => clearTimeout(timer));
  });
}

/** Whether the work ended in time, well or not. */
export async function endsWithin(ms: number, work: Promise<unknown>): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<boolean>((resolve) => (timer = setTimeout(resolve, ms, false)));
  const ended = await Promise.race([Promise.allSettled([work]).then(() => true), late]);
  clearTimeout(timer);
  return ended;
}

/** Waits for some work until its count of `steps` has stood still for `ms`. Returns whether it ended. */
export async function outlast(work: Promise<unknown>, ms: number, steps: () => number): Promise<boolean> {
  for (let quietSince = performance.now(); performance.now() - quietSince < ms;) {
    const before = steps();
    if (await endsWithin(ms / 10, work)) return true;
    if (before !== steps()) quietSince = performance.now();
  }
  return false;
}
