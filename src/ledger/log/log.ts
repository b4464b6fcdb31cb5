// M3: the tenants' logs. Reads are verified; writes that arrive together share one durable commit.
import { hex } from "../../bytes.js";
import { setImmediate as nextTurn } from "node:timers/promises";
import { cacheOf } from "../../cache.js";
import { outlast, TIMEOUTS, type Timeouts } from "../../deadline.js";
import { codeOf, LineageError } from "../../errors.js";
import type { Changes, EntryRow, Item, Reader, Storage } from "../storage/port.js";
import { storageError } from "../storage/sql.js";
import type { Entry, Logged } from "../entry/entry.js";
import type { Keyring } from "../keys/keyring.js";
import { Heads, type Floor, type Head } from "../tree/heads.js";
import type { Pins } from "../tree/pins.js";
import type { Problem } from "../view/check-entry.js";
import { Verified } from "../view/verified.js";
import { View } from "../view/view.js";
import { Draft, type Writer } from "./draft.js";
import { stageGroup, type Group, type Job } from "./group.js";
import { Vacancies } from "./vacancies.js";

const GROUP_SIZE = 256;
/** How often a commit is tried with no lock when the signer is the application's, and might hold the lock for long. */
const TRIES_WITH_SIGNER = 3;
const LOOK_AGAIN = Symbol("look again");

function lookAgain(): never {
  throw LOOK_AGAIN;
}

type Fetch = (reader: Reader) => Promise<Item[]>;
const noItems: Fetch = async () => [];

/** A group with its new head, or with none if it changes nothing. */
interface Sealed extends Group {
  readonly next?: { readonly head: Head; readonly changes: Changes };
}

export interface LogOptions {
  readonly pins?: Pins;
  /** Takes any head that a root key has signed, even a retired key. Only for accepting a failover. */
  readonly anyRoot?: boolean;
  readonly report: (problem: Problem) => void;
  readonly now: () => number;
  readonly timeouts?: Timeouts;
}

export class Log {
  readonly heads: Heads;
  readonly report: LogOptions["report"];
  readonly now: LogOptions["now"];
  readonly timeouts: Timeouts;
  /** Told of each entry that this process has committed. */
  onCommit: ((logged: Logged) => void) | undefined;
  readonly #verified = new Verified();
  readonly #writers = cacheOf<Writer>(10_000);
  readonly #vacancies = new Vacancies();
  readonly #queues = new Map<string, Job[]>();
  /** Tenants that another process has been seen to write to. Their heads are read before each commit. */
  readonly #shared = cacheOf<true>(10_000);
  readonly #running = new Set<Promise<unknown>>();
  #state: "open" | "closing" | "closed" = "open";

  constructor(
    readonly storage: Storage,
    readonly keys: Keyring,
    { pins, anyRoot, report, now, timeouts = TIMEOUTS }: LogOptions,
  ) {
    this.report = report;
    this.now = now;
    this.timeouts = timeouts;
    this.heads = new Heads(keys, {
      pins,
      anyRoot,
      onUnpinned: (tenant, message) => report({ code: "PIN", tenant, message }),
      onFailover: () => storage.clearCaches(),
    });
  }

  /**
   * `look` may run twice. A commit by another process can make sound rows disagree for a moment, so anything amiss
   * is looked at again in a snapshot, and only reported from there.
   */
  read<T>(tenant: string, look: (view: View) => Promise<T>): Promise<T> {
    return this.readItems(tenant, noItems, look);
  }

  /** As `read`, for a read that begins with index rows. They come with the checkpoint, so one query does for both. */
  readItems<T>(tenant: string, fetch: Fetch, look: (view: View, items: Item[]) => Promise<T>): Promise<T> {
    return this.track(() => this.#read(tenant, fetch, look));
  }

  /**
   * Resolves once what `stage` appended is on disk. `stage` runs again if another process commits first, or a job
   * beside it fails, and only its last run counts. With `first` it leads its commit, so that all before it is in the view.
   */
  write<T>(tenant: string, stage: (draft: Draft) => Promise<T>, { first = false } = {}): Promise<T> {
    void this.keys.root; // Without the private keys, this fails before anything is read.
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

  /** What a row claims, unverified. */
  peek(row: EntryRow): Entry | undefined {
    return this.#verified.peek(row);
  }

  /** Those in the database, and those that should be. */
  async tenants(): Promise<string[]> {
    return [...new Set([...(await this.storage.reader.tenants()), ...(await this.heads.tenants())])];
  }

  /** Makes `close` wait for some work. */
  async track<T>(work: () => Promise<T>): Promise<T> {
    if (this.#state !== "open") throw closedError();
    const running = work();
    this.#running.add(running);
    try {
      return await running;
    } finally {
      this.#running.delete(running);
    }
  }

  /** Work that is stuck is left behind, and fails when it wakes. With `wait` false, all work is. */
  async close(wait = true): Promise<void> {
    this.#state = "closing";
    if (wait) await outlast(Promise.allSettled(this.#running), this.timeouts.close, () => this.storage.answers);
    this.#state = "closed";
    await Promise.all([this.storage.close(), this.heads.pins?.close?.()]);
  }

  async #read<T>(tenant: string, fetch: Fetch, look: (view: View, items: Item[]) => Promise<T>): Promise<T> {
    const attempt = async (reader: Reader, floor: Floor, report: View["report"]): Promise<T> => {
      const items = await fetch(reader);
      const head = await this.heads.current(reader, tenant, floor, items[0]?.checkpoint);
      return look(new View(tenant, head, reader, this.keys, this.#verified, report), items);
    };
    try {
      return await attempt(this.storage.reader, await this.heads.floor(tenant), lookAgain);
    } catch (error) {
      if (error !== LOOK_AGAIN && !isAmiss(error)) throw error;
    }
    const floor = await this.heads.floor(tenant);
    return this.storage.snapshot((reader) => attempt(reader, floor, this.report));
  }

  async #drain(tenant: string, queue: Job[]): Promise<void> {
    this.#queues.set(tenant, queue);
    // Writes that began with this one join it. SQLite answers at once, so a run of writes would hold the event loop.
    await nextTurn();
    while (queue.length) {
      const jobs = queue.splice(0, GROUP_SIZE);
      try {
        const { outcomes } = await this.#committed(tenant, await this.#commit(tenant, jobs));
        queue.unshift(...jobs.filter((job) => !outcomes.has(job)));
        for (const tell of outcomes.values()) tell();
      } catch (error) {
        for (const job of jobs) job.reject(this.#state === "closed" ? closedError() : storageError(error));
      }
      if (queue.length) await nextTurn();
    }
    this.#queues.delete(tenant);
  }

  /**
   * Signing needs no lock: a commit names the head that it follows, and is refused if that has moved. So a slow signer
   * or a silent host holds up nobody. Only a writer that has lost that race takes the lock, so that it cannot starve.
   */
  async #commit(tenant: string, jobs: readonly Job[]): Promise<Sealed> {
    const { external } = this.keys.set.secrets!;
    // A wrong guess would cost another call to the application's signer.
    let vacant: Uint8Array[] | undefined = external ? undefined : [];
    for (let tries = external ? TRIES_WITH_SIGNER : 1; tries > 0; vacant = undefined) {
      const sealed = await this.#commitUnlocked(tenant, jobs, vacant);
      if (sealed) return sealed;
      if (vacant?.length) continue;
      this.#shared.set(tenant, true);
      tries--;
    }
    let sealed: Sealed | undefined;
    await this.storage.append(tenant, async (reader, checkpoint) => {
      const base = await this.heads.current(reader, tenant, await this.heads.floor(tenant), checkpoint);
      const view = new View(tenant, base, reader, this.keys, this.#verified, this.report);
      do sealed = await this.#seal(view, jobs);
      while (!sealed);
      return sealed.next?.changes;
    });
    return sealed!;
  }

  /**
   * Undefined if the head moved. What was read meanwhile may then disagree, so none of it is reported. With `vacant`, it
   * may presume that slots are, and lists them there. It is then undefined unless a commit confirms that.
   */
  async #commitUnlocked(tenant: string, jobs: readonly Job[], vacant?: Uint8Array[]): Promise<Sealed | undefined> {
    const { reader } = this.storage;
    const presumed = this.#shared.has(tenant) ? undefined : await this.heads.presumed(tenant);
    const base = presumed ?? (await this.#read(tenant, noItems, async ({ head }) => head));
    const problems: Problem[] = [];
    const view = new View(tenant, base, reader, this.keys, this.#verified, (problem) => problems.push(problem));
    const sealed = await this.#seal(view, jobs, vacant);
    if (!sealed) return undefined;
    if (!sealed.next || problems.length) {
      if (vacant?.length) return undefined;
      if (((await reader.head(tenant))?.checkpoint ?? "") !== base.note) return undefined;
      for (const problem of problems) this.report(problem);
    }
    return !sealed.next || (await this.storage.tryAppend(tenant, sealed.next.changes, vacant ?? []))
      ? sealed
      : undefined;
  }

  /** Undefined if the keys were rotated meanwhile. */
  async #seal(view: View, jobs: readonly Job[], vacant?: Uint8Array[]): Promise<Sealed | undefined> {
    const { rotations } = this.keys;
    const knownWriter = (name: string): Writer | undefined => this.#writers.get(this.#writerKey(view, name));
    const lookUp = this.#vacancies.lookUp(view, vacant);
    const group = await stageGroup(() => new Draft(view, this.keys, knownWriter, lookUp, this.now), jobs);
    if (group.draft.steps === 0) return group;
    const next = await group.draft.seal();
    // A rotation moves every head, so a writer with the old keys notices. A new tenant has no head to move.
    if (view.head.size === 0) this.keys.mustBeCurrent((await view.reader.identity()).keys);
    if (this.#state === "closed") throw closedError();
    return rotations === this.keys.rotations ? { ...group, next } : undefined;
  }

  #writerKey({ branch }: View, principal: string): string {
    return `${branch}\n${principal}`;
  }

  async #committed(tenant: string, sealed: Sealed): Promise<Sealed> {
    const { draft, next } = sealed;
    if (!next) return sealed;
    const { branch } = draft.view;
    for (const [name, writer] of draft.writers) this.#writers.set(this.#writerKey(draft.view, name), writer);
    for (const { row } of draft.staged) {
      // A copy, as the bytes lie in a shared buffer that they would keep alive.
      this.#verified.entries.set(row.id, { branch, bytes: new Uint8Array(row.bytes), index: row.index });
    }
    for (const [number, bits] of next.changes.pages) this.#verified.pages.set(hex(next.head.pages[number]!), bits);
    await this.heads.advance(tenant, next.head);
    for (const { logged } of draft.staged) this.onCommit?.(logged);
    return sealed;
  }
}

/** Whether a tenant's log was refused, as against the database having failed. */
export function isAmiss(error: unknown): error is LineageError {
  return codeOf(error) === "ROLLED_BACK" || codeOf(error) === "TAMPERED";
}

/** The problem to report for an error that `isAmiss`. */
export function problemOf({ code, message }: LineageError, tenant: string): Problem {
  return { code: code === "TAMPERED" ? "HEAD" : "ROLLED_BACK", tenant, message };
}

export function closedError(): LineageError {
  return new LineageError("CLOSED", "This memory is closed. Make a new LineageMemory to open the store again.");
}
