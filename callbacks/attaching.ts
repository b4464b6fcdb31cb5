// How a handler gets into a run, and learns its caller's config. All of this leans on LangChain's insides.
// If `awaitHandlers` and `name` are no longer read in the caller's context, the scope is learned later, from a tool,
// and replies until then are unstamped. If a node stops passing its own config on, replies are of unknown origin. If
// the symbol of the hooks is renamed, a tool of a second copy of @langchain/core has no gate when it has callbacks of
// its own.
import type { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import type { CallbackManager } from "@langchain/core/callbacks/manager";
import { getContextVariable, registerConfigureHook, setContextVariable } from "@langchain/core/context";
import type { RunnableConfig } from "@langchain/core/runnables";
import { AsyncLocalStorageProviderSingleton } from "@langchain/core/singletons";

/** The id of the LangSmith run that is open here. */
export function ambientTracingId(): string | undefined {
  return (AsyncLocalStorageProviderSingleton.getInstance().getStore() as { id?: string } | undefined)?.id;
}

/** LangChain hides a run's config from handlers, but reads `awaitHandlers` in the caller's context just before each event. */
export function beforeEachEvent(handler: BaseCallbackHandler, inCallersContext: () => void): void {
  const get = (): boolean => {
    inCallersContext();
    return true;
  };
  Object.defineProperty(handler, "awaitHandlers", { get, set: () => undefined });
}

/** Inside `stream()` there is no ambient config. On the way in, while there is, LangChain reads each handler's `name`. */
export function beforeEachStream(handler: BaseCallbackHandler, inCallersContext: () => void): void {
  const { name } = handler;
  const get = (): string => {
    inCallersContext();
    return name;
  };
  Object.defineProperty(handler, "name", { get, enumerable: true });
}

/** A node of `createAgent` invokes its model and its tools with its own config, so a handler put there sees them. */
export function addHandler(config: RunnableConfig, handler: BaseCallbackHandler): void {
  const { callbacks = [] } = config;
  // With no callbacks so far, the node's name is still here, and a tool would start under it.
  if (!config.callbacks) delete config.runName;
  config.callbacks = Array.isArray(callbacks)
    ? [...callbacks, handler]
    : (callbacks as CallbackManager).copy([handler]);
}

const FOLLOWER = "memlineage.follower";

const CONTEXT_VARIABLES = Symbol.for("lc:context_variables");

/** From here on in this async context, a runnable that is given callbacks of its own gets this handler too. */
export function followWith(handler: BaseCallbackHandler): void {
  const following: unknown = getContextVariable(FOLLOWER);
  if (following === handler) return;
  const hook = { contextVar: FOLLOWER };
  if (!following) registerConfigureHook(hook);
  setContextVariable(FOLLOWER, handler);
  // Every copy of @langchain/core shares the variables, but looks for its hooks under a symbol of its own.
  const store = AsyncLocalStorageProviderSingleton.getInstance().getStore() as Record<symbol, object | undefined>;
  const get = (variables: object, name: string | symbol): unknown =>
    Reflect.get(variables, name) ?? (String(name) === "Symbol(lc:configure_hooks)" ? [hook] : undefined);
  store[CONTEXT_VARIABLES] &&= new Proxy(store[CONTEXT_VARIABLES], { get });
}
