// LangGraph's BaseStore, over signed entries.
import { BaseStore, type Operation, type OperationResults } from "@langchain/langgraph";
import type { Caller, Engine } from "./engine.js";
import type { LineageItem } from "./item.js";
import { plan } from "./operations.js";

/** A store for one caller: what `memory.for(config)` returns. */
export class LineageStore extends BaseStore {
  readonly #engine: () => Engine;
  readonly #caller: (direct: boolean) => Promise<Caller>;

  /** @internal */
  constructor(engine: () => Engine, caller: (direct: boolean) => Promise<Caller>) {
    super();
    [this.#engine, this.#caller] = [engine, caller];
  }

  override async get(namespace: string[], key: string): Promise<LineageItem | null> {
    return (await this.#one({ namespace, key })) as LineageItem | null;
  }

  override async search(
    namespacePrefix: string[],
    options: { filter?: Record<string, unknown>; limit?: number; offset?: number; query?: string } = {},
  ): Promise<LineageItem[]> {
    return (await this.#one({ ...options, namespacePrefix })) as LineageItem[];
  }

  override async put(namespace: string[], key: string, value: object, index?: false | string[]): Promise<void> {
    await this.#one({ namespace, key, value, index });
  }

  override async delete(namespace: string[], key: string): Promise<void> {
    await this.#one({ namespace, key, value: null });
  }

  override async listNamespaces(
    options: { prefix?: string[]; suffix?: string[]; maxDepth?: number; limit?: number; offset?: number } = {},
  ): Promise<string[][]> {
    const { maxDepth, limit = 100, offset = 0 } = options;
    const matchConditions = (["prefix", "suffix"] as const).flatMap((matchType) => {
      const path = options[matchType];
      return path ? [{ matchType, path }] : [];
    });
    return (await this.#one({ matchConditions, maxDepth, limit, offset })) as string[][];
  }

  /** As in InMemoryStore, the reads of a batch do not see its writes. */
  async batch<Op extends Operation[]>(operations: Op): Promise<OperationResults<Op>> {
    return (await this.#run(operations, false)) as OperationResults<Op>;
  }

  async #one(operation: Operation): Promise<unknown> {
    return (await this.#run([operation], true))[0];
  }

  async #run(operations: readonly Operation[], direct: boolean): Promise<unknown[]> {
    const engine = this.#engine();
    // All are checked, and values copied, before any runs: a bad batch changes nothing.
    const steps = operations.map((operation) => plan(engine, operation));
    const writes = new Map(steps.flatMap((step) => (step.writes ? [[step.writes, step] as const] : [])));
    return engine.operate(async (log) => {
      const caller = await this.#caller(direct);
      const results = await Promise.all(steps.map((step) => (step.writes ? null : step.run(log, caller))));
      await Promise.all([...writes.values()].map((step) => step.run(log, caller)));
      return results;
    });
  }
}
