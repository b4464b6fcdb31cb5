// LangGraph's BaseStore, over signed entries.
import type { BaseListChatMessageHistory } from "@langchain/core/chat_history";
import type { BaseRetriever } from "@langchain/core/retrievers";
import { BaseStore, type Operation, type OperationResults } from "@langchain/langgraph";
import { Caller } from "../src/session/store/caller.js";
import type { LineageItem } from "../src/session/store/item.js";
import { planBatch } from "../src/session/store/operations.js";
import { operateAt, type ResolveCaller } from "./caller.js";
import { ChatHistory, loadVariables, saveTurn } from "./chat.js";
import { belongsTo, type Engine } from "./engine.js";
import { MemoryRetriever, type RetrieverOptions } from "./retriever.js";
import { FOR_RUN } from "./runs/batched-store.js";
import { ambientConfig } from "./runs/config.js";

/** Those of `BaseStore.search`, and those that `PostgresStore` adds. */
export interface SearchOptions {
  filter?: Record<string, unknown>;
  limit?: number;
  offset?: number;
  query?: string;
  /**
   * `"text"` returns only what has the query's words, and `"hybrid"` ranks by meaning and words together. By default
   * the search is by meaning if there is an `index`.
   */
  mode?: "auto" | "text" | "vector" | "hybrid";
  /** How much of a hybrid score comes from meaning, from 0 to 1. 0.7 by default. */
  vectorWeight?: number;
  distanceMetric?: "cosine";
  /** The least cosine of a result. A hybrid search also keeps what has all of the query's words. */
  similarityThreshold?: number;
  /** Whether the results' time to live starts again. By default as `ttl.refreshOnRead` says. */
  refreshTtl?: boolean;
}

/** A store for one caller: what `memory.for(config)` returns. */
export class LineageStore extends BaseStore {
  readonly #engine: Engine;
  readonly #caller: ResolveCaller;
  /** Whether `batch` is called where its caller's config is at hand. */
  #isDirect = false;

  /** @internal */
  constructor(engine: Engine, caller: ResolveCaller) {
    super();
    this.#engine = engine;
    this.#caller = caller;
    belongsTo(this, engine);
  }

  /** @internal The store that one run of a graph calls. Where the config at hand is lost, the run is still known. */
  [FOR_RUN](runToken: object): LineageStore {
    const { tracker } = this.#engine;
    const view = new LineageStore(this.#engine, (ambient) => {
      const [known, frame] = [tracker.owners.get(runToken), tracker.frameOf(ambient)];
      return known && frame?.run !== known.run ? this.#caller(undefined, known) : this.#caller(ambient, frame);
    });
    view.#isDirect = true;
    return view;
  }

  /** @internal What an import reads. A store that names no user gives it every user's memories. */
  forOperator(): LineageStore {
    return new LineageStore(this.#engine, async (ambient, frame) => {
      const { host, scope, place } = await this.#caller(ambient, frame);
      return new Caller(host, scope, { ...place, isOperator: scope.user === null });
    });
  }

  override async get(namespace: string[], key: string): Promise<LineageItem | null> {
    return (await this.#one({ namespace, key })) as LineageItem | null;
  }

  override async search(namespacePrefix: string[], options: SearchOptions = {}): Promise<LineageItem[]> {
    return (await this.#one({ ...options, namespacePrefix })) as LineageItem[];
  }

  /** `ttl` is in minutes, and 0 is for ever. */
  override async put(
    namespace: string[],
    key: string,
    value: object,
    index?: false | string[],
    options?: { ttl?: number },
  ): Promise<void> {
    await this.#one({ namespace, key, value, index, options } as Operation);
  }

  override async delete(namespace: string[], key: string): Promise<void> {
    await this.#one({ namespace, key, value: null });
  }

  override async listNamespaces(
    options: { prefix?: string[]; suffix?: string[]; maxDepth?: number; limit?: number; offset?: number } = {},
  ): Promise<string[][]> {
    const { prefix, suffix, limit = 100, offset = 0, ...rest } = options;
    const matchConditions = (["prefix", "suffix"] as const).flatMap((matchType) => {
      const path = { prefix, suffix }[matchType];
      return path ? [{ matchType, path }] : [];
    });
    return (await this.#one({ ...rest, matchConditions, limit, offset })) as string[][];
  }

  /** As in InMemoryStore, the reads of a batch do not see its writes. */
  async batch<Op extends Operation[]>(operations: Op): Promise<OperationResults<Op>> {
    // A wrapper may call this from a loop of its own, where the config at hand may be that of another run.
    return (await this.#run(operations, this.#isDirect)) as OperationResults<Op>;
  }

  /** A retriever over the user's notes and the tenant's shared ones, or over a namespace. */
  asRetriever(options: RetrieverOptions = {}): BaseRetriever {
    return new MemoryRetriever(this.#engine, this.#caller, options);
  }

  /** One conversation's messages, for `RunnableWithMessageHistory`. */
  chatHistory(sessionId: string): BaseListChatMessageHistory {
    return new ChatHistory(this.#engine, this.#caller, sessionId);
  }

  /** With the next two methods, this makes the store the `memory` of a classic chain. */
  get memoryKeys(): string[] {
    return [this.#engine.settings.classic.memoryKey];
  }

  // eslint-disable-next-line @typescript-eslint/no-unused-vars
  loadMemoryVariables(_values?: Record<string, unknown>): Promise<Record<string, unknown>> {
    return loadVariables(this.#engine, new ChatHistory(this.#engine, this.#caller));
  }

  saveContext(inputs: Record<string, unknown>, outputs: Record<string, unknown>): Promise<void> {
    return saveTurn(
      this.#engine,
      new ChatHistory(this.#engine, this.#caller, undefined, this.#engine.tracker.frameHere()),
      inputs,
      outputs,
    );
  }

  async #one(operation: Operation): Promise<unknown> {
    return (await this.#run([operation], true))[0];
  }

  async #run(operations: readonly Operation[], direct: boolean): Promise<unknown[]> {
    const work = planBatch(this.#engine, operations);
    return operateAt(this.#engine, direct ? ambientConfig() : undefined, this.#caller, work);
  }
}
