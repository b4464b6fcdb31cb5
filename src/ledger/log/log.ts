// M3: the tenants' logs. Reads are verified; writes that arrive together share one durable commit.
import { cacheOf } from "../../cache.js";
import type { Logged } from "../entry/entry.js";
import { LineageError } from "../../errors.js";
import type { Keyring } from "../keys/keyring.js";
import type { Problem } from "../view/check-entry.js";
import { Verified } from "../view/verified.js";
import { View } from "../view/view.js";
import type { Item, Reader, Storage } from "../../storage/port.js";
import { storageError } from "../../storage/sql.js";
import { Draft, type Writer } from "./draft.js";
import { Heads, type Floor, type Head } from "../tree/heads.js";
import type { Pins } from "../tree/pins.js";

const GROUP_SIZE = 256;
const LOOK_AGAIN = Symbol("look again");

function lookAgain(): never {
  throw LOOK_AGAIN;
}

type Fetch = (reader: Reader) => Promise<Item[]>;

interface Job {
  readonly stage: (draft: Draft) => Promise<unknown>;
  readonly resolve: (result: unknown) => void;
  readonly reject: (error: unknown) => void;
}

export class Log {
  readonly heads: Heads;
  /** Told of each entry that this process has committed. */
  onCommit: ((logged: Logged) => void) | undefined;
  readonly #verified = new Verified();
  readonly #writers = cacheOf<Writer>(10_000);
  readonly #queues = new Map<string, Job[]>();
  readonly #running = new Set<Promise<unknown>>();
  #closed = false;

  constructor(
    readonly storage: Storage,
    readonly keys: Keyring,
    pins: Pins | undefined,
    private readonly report: (problem: Problem) => void,
    readonly now: () => number,
  ) {
    this.heads = new Heads(keys, pins);
  }

  /**
   * `look` may run twice. A commit by another process can make sound rows disagree for a moment, so anything amiss
   * is looked at again in a snapshot, and only reported from there.
   */
  read<T>(tenant: string, look: (view: View) => Promise<T>): Promise<T> {
    return this.readItems(tenant, async () => [], look);
  }

  /** As `read`, for a read that begins with index rows. They come with the checkpoint, so one query does for both. */
  readItems<T>(tenant: string, fetch: Fetch, look: (view: View, items: Item[]) => Promise<T>): Promise<T> {
    const attempt = async (reader: Reader, floor: Floor, report: View["report"]): Promise<T> => {
      const items = await fetch(reader);
      const head = await this.heads.current(reader, tenant, floor, items[0]?.checkpoint);
      return look(new View(tenant, head, reader, this.keys, this.#verified, report), items);
    };
    return this.track(async () => {
      try {
        return await attempt(this.storage.reader, this.heads.floor(tenant), lookAgain);
      } catch (error) {
        const amiss = error instanceof LineageError && (error.code === "ROLLED_BACK" || error.code === "TAMPERED");
        if (error !== LOOK_AGAIN && !amiss) throw error;
      }
      const floor = this.heads.floor(tenant);
      return this.storage.snapshot((reader) => attempt(reader, floor, this.report));
    });
  }

  /**
   * Resolves once what `stage` appended is on disk. `stage` may run again if a job beside it fails. With `first` it
   * leads its commit, so that all before it is in the view.
   */
  write<T>(tenant: string, stage: (draft: Draft) => Promise<T>, { first = false } = {}): Promise<T> {
    void this.keys.root; // Without the private keys, this fails before any lock is taken.
    return this.track(
      () =>
        new Promise<T>((resolve, reject) => {
          const waiting = this.#queues.get(tenant);
          const job = { stage, resolve, reject } as Job;
          if (waiting) waiting[first ? "unshift" : "push"](job);
          else void this.#drain(tenant, [job]);
        }),
    );
  }

  /** Makes `close` wait for some work. */
  async track<T>(work: () => Promise<T>): Promise<T> {
    if (this.#closed) throw closedError();
    const running = work();
    this.#running.add(running);
    try {
      return await running;
    } finally {
      this.#running.delete(running);
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.allSettled(this.#running);
    await this.storage.close();
  }

  async #drain(tenant: string, queue: Job[]): Promise<void> {
    this.#queues.set(tenant, queue);
    while (queue.length) {
      const jobs: Job[] = [];
      try {
        await this.#commit(tenant, queue, jobs);
      } catch (error) {
        for (const job of jobs.length ? jobs : queue.splice(0)) job.reject(storageError(error));
      }
    }
    this.#queues.delete(tenant);
  }

  async #commit(tenant: string, queue: Job[], jobs: Job[]): Promise<void> {
    const results = new Map<Job, unknown>();
    let sealed: { draft: Draft; head: Head } | undefined;
    await this.storage.append(tenant, async (reader, checkpoint) => {
      const base = await this.heads.current(reader, tenant, this.heads.floor(tenant), checkpoint);
      const view = new View(tenant, base, reader, this.keys, this.#verified, this.report);
      jobs.push(...queue.splice(0, GROUP_SIZE));
      const draft = await this.#stageAll(view, jobs, results);
      if (draft.steps === 0) return undefined;
      const { head, changes } = await draft.seal();
      sealed = { draft, head };
      return changes;
    });
    if (sealed) this.#committed(tenant, sealed.draft, sealed.head);
    for (const [job, result] of results) job.resolve(result);
  }

  /** A job that throws fails alone. If it had staged anything, the others start over without it. */
  async #stageAll(view: View, jobs: readonly Job[], results: Map<Job, unknown>): Promise<Draft> {
    const draft = new Draft(view, this.keys, (name) => this.#writers.get(`${view.tenant}\n${name}`), this.now);
    results.clear();
    for (const [i, job] of jobs.entries()) {
      const before = draft.steps;
      try {
        results.set(job, await job.stage(draft));
      } catch (error) {
        job.reject(error);
        if (draft.steps !== before) return this.#stageAll(view, [...results.keys(), ...jobs.slice(i + 1)], results);
      }
    }
    return draft;
  }

  #committed(tenant: string, draft: Draft, head: Head): void {
    for (const [name, writer] of draft.writers) this.#writers.set(`${tenant}\n${name}`, writer);
    for (const { row } of draft.staged) {
      // A copy, as the bytes lie in a shared buffer that they would keep alive.
      this.#verified.entries.set(row.id, { tenant, bytes: new Uint8Array(row.bytes), index: row.index });
    }
    this.heads.advance(tenant, head);
    for (const { logged } of draft.staged) this.onCommit?.(logged);
  }
}

export function closedError(): LineageError {
  return new LineageError("CLOSED", "This memory is closed. Make a new LineageMemory to open the store again.");
}
