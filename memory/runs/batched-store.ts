// The one patch on LangChain: it tells our store which run is calling. No public hook does.
// If AsyncBatchedStore changes, a node's writes are untrusted and unscoped, and our store looks like another.
import type { RunnableConfig } from "@langchain/core/runnables";
import { AsyncBatchedStore, type BaseStore } from "@langchain/langgraph";

/** A store that wants its callers known gives, under this key, the store to use for one run of a graph. */
export const FOR_RUN = Symbol.for("memlineage.forRun");

const ROUTED = Symbol.for("memlineage.routed");

type Routable = { store?: { [FOR_RUN]?: (runToken: object) => BaseStore } };

/**
 * A graph wraps its store in an AsyncBatchedStore, whose background loop hides who is calling, and so the tenant.
 * This makes the wrapper call a store of ours directly, in the caller's context. For any other it does as it did.
 */
export function routeStoreCalls(ofWrappers: object = AsyncBatchedStore.prototype): void {
  const prototype = ofWrappers as Record<string | symbol, unknown>;
  if (prototype[ROUTED]) return;
  Object.defineProperty(prototype, ROUTED, { value: true });
  for (const method of ["get", "search", "put", "delete", "listNamespaces", "batch"] as const) {
    const batched = prototype[method] as (...args: unknown[]) => unknown;
    const value = function (this: Routable, ...args: unknown[]): unknown {
      const direct = this.store?.[FOR_RUN]?.(this);
      return direct ? Reflect.apply(direct[method], direct, args) : batched.apply(this, args);
    };
    Object.defineProperty(prototype, method, { value, writable: true, configurable: true });
  }
}

/** A graph of the other module form, or of another copy of LangGraph, has a wrapper of another class. */
export function routeStoreCallsOf(config: RunnableConfig): void {
  const { store } = config as { store?: object };
  if (store && store !== storeOf(config)) routeStoreCalls(Object.getPrototypeOf(store) as object);
}

/** The store that a graph was given. */
export function storeOf(config: RunnableConfig): unknown {
  const { store } = config as { store?: { lg_name?: string; store?: unknown } };
  return store?.lg_name === "AsyncBatchedStore" ? store.store : store;
}
