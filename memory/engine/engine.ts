// What a LineageMemory, its views, tools and handlers share. It is kept off the public class.
import { resolve } from "node:path";
import type { RunnableConfig } from "@langchain/core/runnables";
import { z } from "zod";
import { stateOf } from "../../bridge/messages.js";
import { activitiesOf, addTo, type Frame } from "../../callbacks/run.js";
import { scopeOf, scopeRequired, type ScopedConfig } from "../../bridge/scope.js";
import { Tracker } from "../../bridge/tracker.js";
import { cacheOf } from "../../src/cache.js";
import type { Logged } from "../../src/ledger/entry/entry.js";
import { codeOf, messageOf } from "../../src/errors.js";
import { LIMITS } from "../../src/limits.js";
import { memoryEvidence, unknownEvidence } from "../../src/trust/evidence.js";
import { foreignIn } from "../../src/trust/foreign.js";
import { labelFor } from "../../src/trust/label.js";
import { closedError, type Log } from "../../src/ledger/log/log.js";
import { openLog, type Location } from "../../src/ledger/open.js";
import type { Found } from "../../src/memories/read.js";
import { loadSeeds, readSeedFile } from "../../src/memories/seeds.js";
import { deleteMemory } from "../../src/memories/delete.js";
import { writeMemory, type Address, type Origin, type Write, type WriteRules } from "../../src/memories/write.js";
import { eventsOf, readEvent } from "../../src/operate/monitor/events.js";
import { ReadLog } from "../../src/records/read-log.js";
import type { Problem } from "../../src/ledger/view/check-entry.js";
import { DEFAULT_TENANT, toScope, type Scope } from "../../src/scope.js";
import type { Ranking } from "../../src/storage/port.js";
import { scalarsOf } from "../../src/text/json.js";
import { keyTermsOf } from "../../src/text/terms.js";
import { embedQuery } from "./embedding.js";
import type { LineageMemory } from "../lineage-memory.js";
import { toItem, type LineageItem } from "./item.js";
import { Events, warn } from "./events.js";
import { Telemetry } from "./telemetry.js";
import type { Settings } from "./options.js";
import { rehearsal } from "./rehearsal.js";
import { rulesOf } from "./rules.js";

/** Who is using the store. `frame` is undefined when their run is unknown. */
export interface Caller {
  readonly scope: Scope;
  readonly frame?: Frame;
  readonly config?: RunnableConfig;
}

/** Finds the caller, given the config at hand where the operation was made, and its frame if that is known. */
export type ResolveCaller = (ambient: RunnableConfig | undefined, frame?: Frame) => Promise<Caller>;

const DAY_MS = 24 * 3_600_000;
const engines = new WeakMap<object, Engine>();

export const aMemory = z.custom<LineageMemory>((value) => engines.has(value as object), "expected a LineageMemory");

export function engineOf(memory: LineageMemory): Engine {
  return engines.get(memory)!;
}

export class Engine {
  readonly tracker: Tracker;
  readonly rules: WriteRules;
  readonly location: Location;
  readonly events = new Events();
  readonly telemetry: Telemetry;
  /** Stops each scheduled job. */
  readonly schedules = new Set<() => void>();
  #reads: ReadLog | undefined;
  readonly #warned = cacheOf<true>(1000);
  readonly #busy = new Set<Promise<unknown>>();
  #log: Promise<Log> | undefined;
  #closing: Promise<void> | undefined;
  #closed = false;

  constructor(
    owner: object,
    readonly settings: Settings,
    adopt: (wrapper: unknown, frame: Frame) => void,
  ) {
    const { path, url, pool, index, signer, readOnly } = settings;
    const postgres = pool ?? (url || undefined);
    const folder = path ?? (postgres && ".memlineage");
    this.location = { folder: folder && resolve(folder), postgres, signer, readOnly, vectors: Boolean(index) };
    this.tracker = new Tracker(() => this.log(), settings, adopt);
    this.telemetry = new Telemetry(settings.telemetry, this.events);
    this.rules = rulesOf(settings);
    engines.set(owner, this);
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
  async operate<T>(work: (log: Log) => Promise<T>): Promise<T> {
    if (this.#closing) throw closedError();
    const running = this.log().then(work);
    this.#busy.add(running);
    try {
      return await running;
    } finally {
      this.#busy.delete(running);
    }
  }

  close(): Promise<void> {
    for (const stop of this.schedules) stop();
    return (this.#closing ??= Promise.allSettled(this.#busy).then(async () => {
      this.#closed = true;
      await this.flushReads();
      await (await this.#log?.catch(() => undefined))?.close();
    }));
  }

  async callerOf(config: RunnableConfig | undefined, frame = this.tracker.frameOf(config)): Promise<Caller> {
    if (frame && (config || frame.run.scope)) return { frame, config, scope: this.tracker.bind(frame, config ?? {}) };
    if (config?.configurable ?? (config as ScopedConfig | undefined)?.context)
      return { scope: scopeOf(config!, this.settings) };
    if (this.settings.requireScope) throw scopeRequired();
    const tenants = await (await this.log()).storage.reader.tenants(2);
    if (tenants.some((tenant) => tenant !== DEFAULT_TENANT)) throw scopeRequired("the store holds several tenants");
    return { scope: toScope({}) };
  }

  /** The scope of an operator's call, such as `remember`. */
  statedScope(given: { tenant?: string; user?: string; session?: string }, needsUser = false): Scope {
    if (this.settings.requireScope && (given.tenant == null || (needsUser && given.user == null)))
      throw scopeRequired();
    return toScope(given);
  }

  /** What a run read is in its context. What an unknown caller read is looked for in later prompts. */
  async read({ scope, frame }: Caller, query: unknown, find: () => Promise<Found[]>): Promise<LineageItem[]> {
    const found = await this.telemetry.span("read", scope, query, find, (some) => ({
      entries: some.map(({ logged }) => logged.id),
      labels: some.map(({ logged }) => labelFor(logged.entry, scope.user)),
    }));
    const items = found.map((one) => toItem(one, scope.user));
    for (const { logged } of found) {
      rehearsal()?.set(logged.id, logged);
      if (!frame) this.tracker.strays.note(logged);
      else {
        if (!frame.run.entries.has(logged.id)) frame.run.entries.set(logged.id, memoryEvidence(logged, scope.user));
        addTo(frame, frame.run.entries.get(logged.id)!);
      }
    }
    const [activity] = activitiesOf(frame);
    if (activity) for (const part of scalarsOf(JSON.parse(JSON.stringify(items)), true)) activity.given.push(part);
    if (found.length && !rehearsal()) this.#auditRead(scope, found);
    return items;
  }

  /** Undefined in a rehearsal, which stores nothing. */
  async write(log: Log, write: Write): Promise<Logged | undefined> {
    if (rehearsal()) return undefined;
    const describe = ({ id, entry }: Logged): Record<string, string> => ({
      entry: id,
      label: entry.label,
      kind: entry.kind,
    });
    return this.telemetry.span("write", write.scope, write.value, () => writeMemory(log, this.rules, write), describe);
  }

  async delete(log: Log, caller: Caller, { namespace, key }: Omit<Address, "scope">): Promise<boolean> {
    if (rehearsal()) return true;
    const origin = await this.originOf(caller, {});
    return deleteMemory(
      log,
      { scope: caller.scope, namespace, key },
      "agent",
      "context" in origin ? origin.context : [],
    );
  }

  async flushReads(): Promise<void> {
    await this.#reads?.flush();
  }

  /** A write derives from its run's context. With no known run it is untrusted. */
  async originOf({ scope, frame, config }: Caller, value: unknown): Promise<Origin> {
    if (!frame) return { kind: "unknown", trusted: false };
    (await this.tracker.witness()).see(frame, stateOf(config));
    const context = await this.tracker.contextOf(frame, activitiesOf(frame)[0]?.step);
    const fields = scalarsOf(value).filter((leaf) => !Object.values(scope).includes(leaf));
    const { words, substantial } = foreignIn(fields, context);
    // The code that wrote it may have fetched a page by itself.
    if (substantial) return { context: [...context, unknownEvidence(fields.join("\n"), activitiesOf(frame)[0]?.name)] };
    return { context, added: words.length ? words.slice(0, 1000) : undefined };
  }

  /** By meaning where there is an embedding model, else by words. */
  async rankingFor(query: string): Promise<Ranking[]> {
    const { index } = this.settings;
    const vector = index && (await embedQuery(index, query));
    if (vector)
      return [
        { by: "nearest", vector },
        { by: "vector", vector },
      ];
    const terms = keyTermsOf(query).slice(0, LIMITS.queryTerms);
    return terms.length ? [{ by: "terms", terms }] : [];
  }

  async #open(): Promise<Log> {
    const { seeds, clock, auditReads } = this.settings;
    const files = [seeds?.file ?? []].flat().map((file) => readSeedFile(file, seeds!.publicKey));
    const log = await openLog(
      this.location,
      (problem) => this.#report(problem),
      () => Math.round(clock()),
    );
    log.onCommit = (logged) => {
      if (this.events.heard && logged.entry.kind !== "reads")
        for (const event of eventsOf(logged)) this.events.emit(event);
    };
    try {
      for (const file of files) await loadSeeds(log, this.rules, file);
    } catch (error) {
      // A log that is tampered with refuses its own reads. The store must still open, so that `verify` can say why.
      if (!["TAMPERED", "ROLLED_BACK"].includes(codeOf(error)))
        return log.close().then(() => Promise.reject(error as Error));
    }
    const failed = (error: unknown): void => warn(`Some reads could not be logged: ${messageOf(error)}`);
    if (auditReads && !this.location.readOnly) this.#reads = new ReadLog(log, failed);
    return log;
  }

  #auditRead(scope: Scope, found: readonly Found[]): void {
    const time = Math.round(this.settings.clock());
    const fresh = found.filter(({ logged }) => time - logged.entry.time < DAY_MS).length;
    const read = { time, session: scope.session, entries: found.map(({ logged }) => logged.id), fresh };
    this.#reads?.add(scope, read);
    this.events.emit(readEvent(scope.tenant, scope.user, read));
  }

  #report(problem: Problem): void {
    if (this.settings.onProblem) return this.settings.onProblem(problem);
    if (this.#warned.has(problem.message)) return;
    this.#warned.set(problem.message, true);
    warn(`${problem.message} It was withheld. Run memory.verify().`);
  }
}
