// One open store, which all of its sessions share. It opens on first use, and closes once its work is done.
import { resolve } from "node:path";
import { cacheOf } from "../cache.js";
import { endsWithin, outlast } from "../deadline.js";
import { codeOf, LineageError, messageOf, warn } from "../errors.js";
import type { Logged } from "../ledger/entry/entry.js";
import { closedError, type Log } from "../ledger/log/log.js";
import { openLog, type Location } from "../ledger/open.js";
import type { Problem } from "../ledger/view/check-entry.js";
import { DEFAULT_TENANT, toScope, type Scope } from "../scope.js";
import { Analyses } from "../trust/analysis.js";
import type { TrustRules } from "../trust/observation.js";
import { OpenedStamps } from "../trust/stamp.js";
import { quoted } from "../values/text/printable.js";
import { withDeadline } from "./memories/embedding.js";
import { loadSeeds, readSeedFile } from "./memories/seeds.js";
import type { WriteRules } from "./memories/write.js";
import type { Settings } from "./options.js";
import { RecentReads } from "./recent-reads.js";
import { RecentTurns } from "./recent-turns.js";
import { maskObservations } from "./records/parents.js";
import { ReadLog, type Read } from "./records/read-log.js";
import { Telemetry } from "./telemetry.js";

export class Host {
  readonly settings: Settings;
  readonly trust: TrustRules;
  readonly rules: WriteRules;
  readonly #location: Location;
  /** Set once a tool has a `check`, which needs a record of the tools that have run. */
  hasChecks = false;
  /** Set once any tool has `recheck`. Until then nothing is kept for a second look. */
  hasLooks = false;
  readonly recent = new Recent();
  readonly telemetry: Telemetry;
  /** Told of each entry once it is on disk, of each read at once, and that the store has opened. */
  onCommit: ((logged: Logged) => void) | undefined;
  onRead: ((scope: Scope, read: Read) => void) | undefined;
  onOpen: (() => void) | undefined;
  /** Stops each scheduled job. */
  readonly schedules = new Set<() => void>();
  /** Undefined until the store is open, and if reads are not logged. */
  reads: ReadLog | undefined;
  /** The tools that runs of this process have had. The log may hold nothing from one that a thread has read. */
  readonly toolNames = cacheOf<true>(1000);
  readonly #warned = cacheOf<true>(1000);
  /** The operations under way, each with a way to fail it. */
  readonly #busy = new Map<Promise<unknown>, (error: unknown) => void>();
  #log: Promise<Log> | undefined;
  /** The log before its seeds are loaded. From then on, `close` can tell slow work from stuck work. */
  #connected: Promise<Log> | undefined;
  #closing: Promise<void> | undefined;
  #closed = false;
  /** Of the operations that do not use the open store. */
  #steps = 0;

  constructor(given: Settings, rulesOf: (settings: Settings) => WriteRules) {
    const { path, url, pool, index, pins, signer, readOnly, timeouts } = given;
    const settings = { ...given, index: index && withDeadline(index, timeouts.embedder) };
    this.settings = settings;
    const postgres = pool ?? (url || undefined);
    // A variable that is not set must not lead to keys on a disk that may not last.
    const secret = "secret" in given ? (given.secret ?? "") : undefined;
    const folder = path ?? (postgres && secret === undefined ? ".memlineage" : undefined);
    this.#location = {
      folder: folder && resolve(folder),
      postgres,
      secret,
      signer,
      pins,
      readOnly,
      dims: index?.dims,
      timeouts,
    };
    this.telemetry = new Telemetry(settings.telemetry);
    this.trust = settings;
    this.rules = rulesOf(settings);
  }

  /** An option whose variable is not set is an error on first use, so that a build needs no variables. */
  get location(): Location {
    const { settings } = this;
    const isUnset = (name: "path" | "url" | "pool" | "pins"): boolean =>
      name in settings && (settings[name] ?? "") === "";
    const names = [...(this.#location.postgres ? [] : (["url", "pool"] as const)), "path", "pins"] as const;
    const unset = names.find(isUnset);
    if (!unset) return this.#location;
    throw new LineageError(
      "INVALID_OPTION",
      `LineageMemory was given \`${unset}\` with no value, so it cannot tell where to keep what is written. Set its ` +
        `variable. To do without the option, leave it out: \`...(${unset} && { ${unset} })\`.`,
    );
  }

  /** Opens the store on first use. A failure is not remembered, so a database that comes back is found. */
  log(): Promise<Log> {
    if (this.#closed) return Promise.reject(closedError());
    return (this.#log ??= this.#open().catch((error: unknown) => {
      this.#log = undefined;
      throw error;
    }));
  }

  /** Runs one operation of the user's. `close` lets those that have begun finish. */
  operate<T>(work: (log: Log) => Promise<T>): Promise<T> {
    return this.#run(() => this.log().then(work));
  }

  /**
   * As `operate`, for work that must not open the store. It calls `step` as it goes on, which throws once `close` has
   * given up on it.
   */
  operateApart<T>(work: (step: () => void) => Promise<T>): Promise<T> {
    const step = (): void => {
      if (this.#closed) throw closedError();
      this.#steps++;
    };
    return this.#run(() => work(step));
  }

  async #run<T>(start: () => Promise<T>): Promise<T> {
    if (this.#closing) throw closedError();
    const running = start();
    try {
      return await new Promise<T>((resolve, reject) => {
        this.#busy.set(running, reject);
        running.then(resolve, reject);
      });
    } finally {
      this.#busy.delete(running);
    }
  }

  close(): Promise<void> {
    for (const stop of this.schedules) stop();
    return (this.#closing ??= this.#close());
  }

  /** The scope of an operator's call, such as `remember`. */
  statedScope(given: { tenant?: string; user?: string; session?: string }, needsUser = false): Scope {
    if (this.settings.requireScope && (given.tenant == null || (needsUser && given.user == null))) {
      const missing = given.tenant == null ? "tenant" : "user";
      throw new LineageError(
        "SCOPE_REQUIRED",
        `This call names no ${missing}, and requireScope is set. Pass { ${missing} }.`,
      );
    }
    return toScope(given);
  }

  /**
   * The tenant of an operator's call. With none named it is the default one, unless the store holds others. A call that
   * would otherwise succeed and do nothing passes `mustExist`, so that a misspelt name is an error too.
   */
  async tenantOf(log: Log, given: string | undefined, mustExist = false): Promise<string> {
    const { tenant } = this.statedScope({ tenant: given });
    if (given !== undefined && !mustExist) return tenant;
    const some = await log.storage.reader.tenants(2);
    if (given === undefined && some.some((one) => one !== DEFAULT_TENANT)) {
      const fix = 'Pass { tenant: "acme" }, or { tenant: "default" } for runs that name none.';
      throw new LineageError("SCOPE_REQUIRED", `This call names no tenant, and the store holds named ones. ${fix}`);
    }
    if (given === undefined || some.length === 0 || (await log.read(tenant, async ({ head }) => head.size > 0)))
      return tenant;
    throw new LineageError("INVALID_INPUT", `The store holds nothing of the tenant ${quoted(tenant)}. Check its name.`);
  }

  async flushReads(): Promise<void> {
    await this.reads?.flush();
  }

  now(): number {
    return Math.round(this.settings.clock());
  }

  /** Tells the operator that the store is not as it was written. */
  report(problem: Problem): void {
    try {
      if (this.settings.onProblem) this.settings.onProblem(problem);
      else if (problem.index === undefined) this.warnOnce(problem.message);
      else this.warnOnce(`${problem.message} It was withheld. Run memory.verify().`);
    } catch (error) {
      // A pin is written after its commit, and a write that is on disk must not fail.
      if (problem.code !== "PIN") throw error;
      this.warnOnce(`${problem.message} onProblem failed when it was told: ${messageOf(error)}`);
    }
  }

  /** Tells the developer of wiring that costs trust, and which line to change. */
  warnOnce(message: string): void {
    if (this.#warned.has(message)) return;
    this.#warned.set(message, true);
    warn(message);
  }

  async #close(): Promise<void> {
    const finished = Promise.allSettled([this.#log, ...this.#busy.keys()]).then(() => {
      this.#closed = true;
      return this.flushReads();
    });
    const connected = Promise.resolve(this.#connected).catch(() => undefined);
    const patience = this.settings.timeouts.close;
    const hasAnswered = await endsWithin(patience, connected);
    const log = hasAnswered ? await connected : undefined;
    // An operation that is stuck must not cost the record of what was read before it.
    if (this.#busy.size) void this.flushReads();
    const allEnded =
      hasAnswered && (await outlast(finished, patience, () => this.#steps + (log?.storage.answers ?? 0)));
    this.#closed = true;
    for (const fail of this.#busy.values()) fail(closedError());
    await log?.close(allEnded);
  }

  async #connect(): Promise<Log> {
    const log = await openLog(
      this.location,
      (problem) => this.report(problem),
      () => this.now(),
    );
    const { secrets } = this.rules;
    if (secrets && secrets.action !== "mark") maskObservations(log, secrets.masker);
    if (!this.#closed) return log;
    // `close` gave up waiting for it.
    await log.close();
    throw closedError();
  }

  async #open(): Promise<Log> {
    const { seeds, auditReads } = this.settings;
    const files = [seeds?.file ?? []].flat().map((file) => readSeedFile(file, seeds!.publicKey));
    const log = await (this.#connected = this.#connect());
    log.onCommit = (logged) => this.onCommit?.(logged);
    try {
      for (const file of files) await loadSeeds(log, this.rules, file);
    } catch (error) {
      // A log that is tampered with refuses its own reads. The store must still open, so that `verify` can say why.
      if (!["TAMPERED", "ROLLED_BACK"].includes(codeOf(error)))
        return log.close().then(() => Promise.reject(error as Error));
    }
    const failed = (error: unknown): void => warn(`Some reads could not be logged: ${messageOf(error)}`);
    if (auditReads && !this.location.readOnly) this.reads = new ReadLog(log, failed);
    if (!this.#closing) this.onOpen?.();
    return log;
  }
}

/** What this process has lately seen. None of it is stored. */
export class Recent {
  readonly analyses = new Analyses();
  readonly reads = new RecentReads();
  readonly stamps = new OpenedStamps();
  readonly turns = new RecentTurns();

  /** After an erasure. */
  forget(ids: readonly string[]): void {
    for (const id of ids) this.reads.forget(id);
    this.analyses.clear();
    this.stamps.clear();
  }
}
