import type { BaseMessage, BaseMessageLike } from "@langchain/core/messages";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { z } from "zod";
import type { Log } from "../src/ledger/log/log.js";
import { verifyStore, type Verification } from "../src/ledger/log/verify-store.js";
import { Audit } from "../src/operate/monitor/audit.js";
import { Canaries } from "../src/operate/monitor/canaries.js";
import { Drift } from "../src/operate/monitor/drift.js";
import { Events } from "../src/operate/monitor/listeners.js";
import { Quarantine } from "../src/operate/screen/quarantine.js";
import { Readers } from "../src/operate/screen/readers.js";
import { forTenant, TENANT } from "../src/operate/tenant.js";
import { Transfer } from "../src/operate/transfer/transfer.js";
import { planForget } from "../src/operate/undo/forget.js";
import { Keys } from "../src/operate/undo/keys.js";
import { Lineage } from "../src/operate/undo/lineage.js";
import { scheduleUpkeep, sweepAll } from "../src/operate/undo/retention.js";
import { Endorsements } from "../src/operate/waiting/endorsements.js";
import { checked } from "../src/options.js";
import { reindex } from "../src/session/memories/reindex.js";
import type { LineageItem } from "../src/session/store/item.js";
import { planMerge, type Merged, type MergeOptions } from "../src/session/store/merge.js";
import { planRemember, type RememberOptions } from "../src/session/store/remember.js";
import type { UnvouchedValue } from "../src/session/unvouched.js";
import { adopt } from "./adopt.js";
import { callerOf, operateHere } from "./caller.js";
import { Engine } from "./engine.js";
import { OPTIONS, type LineageMemoryOptions } from "./options.js";
import { PendingCalls } from "./queue.js";
import { routeStoreCalls } from "./runs/batched-store.js";
import { textOfContent } from "./runs/messages.js";
import type { ScopedConfig } from "./runs/scope.js";
import { LineageStore } from "./store.js";
import { memoryTools } from "./tools.js";
import { unvouchedInLast } from "./unvouched.js";

/**
 * A LangGraph store that signs and logs every memory, and records what it was derived from. It opens on first use.
 *
 * @example
 * const memory = new LineageMemory({ path: "./memory", sources: { list_payees: true } });
 * const agent = createAgent({ model, tools, store: memory, middleware: [lineageMiddleware({ memory })] });
 */
export class LineageMemory extends LineageStore {
  readonly audit: Audit;
  readonly endorsements: Endorsements;
  readonly pending: PendingCalls;
  readonly events: Events;
  readonly drift: Drift;
  readonly canaries: Canaries;
  readonly quarantine: Quarantine;
  readonly readers: Readers;
  readonly lineage: Lineage;
  readonly keys: Keys;
  readonly transfer: Transfer;
  readonly #engine: Engine;

  constructor(options: LineageMemoryOptions = {}) {
    const engine = new Engine(checked(OPTIONS, options, "LineageMemory"));
    super(engine, (ambient, frame) => callerOf(engine, ambient, frame));
    routeStoreCalls();
    this.#engine = engine;
    this.pending = new PendingCalls(engine);
    this.audit = new Audit(engine);
    this.events = new Events(engine);
    engine.onOpen = () => scheduleUpkeep(engine);
    this.drift = new Drift(engine, (alert) => this.events.emit(alert));
    this.canaries = new Canaries(engine, textOfContent);
    this.quarantine = new Quarantine(engine);
    this.readers = new Readers(engine);
    this.lineage = new Lineage(engine);
    this.keys = new Keys(engine);
    this.transfer = new Transfer(engine);
    this.endorsements = new Endorsements(engine);
  }

  /**
   * The store as one run, or one tenant and user, sees it. Use it outside any run.
   *
   * @example
   * await memory.for({ configurable: { tenant_id: "acme", user_id: "ann" } }).search(["notes"]);
   */
  for(config: ScopedConfig): LineageStore {
    const place = z.record(z.string(), z.unknown()).optional();
    const stray = z.never("put it in `configurable`").optional();
    const shape = { configurable: place, tenant_id: stray, user_id: stray, tenant: stray, user: stray };
    checked(z.object(shape), config, "memory.for", "INVALID_INPUT");
    const { tracker } = this.#engine;
    return new LineageStore(this.#engine, (ambient, frame) =>
      callerOf(this.#engine, config, frame ?? tracker.frameOf(config) ?? tracker.frameOf(ambient)),
    );
  }

  /**
   * Brings in a thread from before this library was installed. It returns copies of the messages, in which what this
   * user typed is stamped as theirs. Replies and results stay untrusted, since nobody saw what shaped them.
   *
   * @example
   * const { values } = await graph.getState(config);
   * await graph.updateState(config, { messages: await memory.adopt(values.messages, config) });
   */
  async adopt(messages: BaseMessageLike[], config: ScopedConfig): Promise<BaseMessage[]> {
    return adopt(this.#engine, messages, config);
  }

  /**
   * Lists the addresses, links and accounts in the last message that nothing trusted vouches for, with their sources.
   * `config` is that of the run. A message that has lost its stamp, or was edited, counts as untrusted.
   *
   * @example
   * const { messages } = await agent.invoke(input, config);
   * for (const { value } of await memory.unvouchedIn(messages, config)) console.warn(`Check ${value} first.`);
   */
  unvouchedIn(messages: readonly BaseMessageLike[], config: ScopedConfig): Promise<UnvouchedValue[]> {
    return unvouchedInLast(this.#engine, messages, config);
  }

  /** The tools `remember`, `recall`, `update_memory` and `forget`, which keep each user's notes to that user. */
  tools(): StructuredToolInterface[] {
    return memoryTools(this.#engine);
  }

  /** Stores a note whose origin your code knows. Inside a run it is that run's user's, and no more trusted or public. */
  async remember(content: string, options: RememberOptions): Promise<LineageItem> {
    return operateHere(this.#engine, planRemember(this.#engine, content, options));
  }

  /**
   * Puts one note in the place of several. Each value keeps its origin, and ends if its original is deleted, revoked or
   * erased. Inside a run, the note is as trusted as that run's context. Outside one, make it from the originals alone.
   *
   * @example
   * const notes = await memory.for(config).search(["memlineage", "ann"]);
   * const { item, kept } = await memory.merge(notes, await summarise(notes), { user: "ann" });
   */
  async merge(
    originals: readonly { namespace: string[]; key: string }[],
    content: string | Record<string, unknown>,
    options: MergeOptions = {},
  ): Promise<Merged> {
    return operateHere(this.#engine, planMerge(this.#engine, originals, content, options));
  }

  /**
   * Deletes a memory, even a seed, with a signed tombstone. Its text stays in the log, unless `erase` is set, which does
   * as `lineage.eraseMemory`. Returns false if there was none.
   */
  async forget(
    item: { namespace: string[]; key: string },
    options: { tenant?: string; erase?: boolean } = {},
  ): Promise<boolean> {
    return operateHere(this.#engine, planForget(this.#engine, item, options));
  }

  /** Deletes every tenant's expired memories, which no read returns anyway. Returns how many. */
  sweepExpiredItems(): Promise<number> {
    return this.#engine.operate(sweepAll);
  }

  /** Checks every entry of every tenant, the indexes, and the logs against their pinned checkpoints. */
  verify(options: { onProgress?: (entries: number) => void } = {}): Promise<Verification> {
    return this.#engine.operate((log) => verifyStore(log, options.onProgress));
  }

  /** Rebuilds one tenant's indexes from its log, embeddings included. Returns the number of memories. */
  async reindex(options: { tenant?: string } = {}): Promise<number> {
    const work = (log: Log, tenant: string): Promise<number> => reindex(log, tenant, this.#engine.rules.embed);
    return forTenant(this.#engine, [TENANT, options, "reindex"], work);
  }

  /** Logs the reads so far, which are otherwise logged in the background. Await it where a host may be frozen. */
  flush(): Promise<void> {
    return this.#engine.flushReads();
  }

  /**
   * Waits for operations that have begun, then releases the database. If they make no progress for `timeouts.close`,
   * they fail with `CLOSED`.
   */
  close(): Promise<void> {
    return this.#engine.close();
  }
}
