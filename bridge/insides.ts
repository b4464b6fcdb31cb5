// The config of whatever LangChain runnable is running here.
import type { RunnableConfig } from "@langchain/core/runnables";
import { AsyncLocalStorageProviderSingleton } from "@langchain/core/singletons";

export function ambientConfig(): RunnableConfig | undefined {
  return AsyncLocalStorageProviderSingleton.getRunnableConfig() as RunnableConfig | undefined;
}

/** The id of the LangSmith run that is open here. */
export function ambientTrace(): string | undefined {
  return (AsyncLocalStorageProviderSingleton.getInstance().getStore() as { id?: string } | undefined)?.id;
}

/** Runs outside the agent's run, so that a model call of ours is neither streamed to the user nor seen as context. */
export function detached<T>(work: () => T): T {
  return AsyncLocalStorageProviderSingleton.getInstance().run(undefined, work) as T;
}
