// What a config says of the runnable and the graph that it belongs to. All of this leans on LangChain's insides.
// If the async storage of the running config moves, the middleware fails with SCOPE_REQUIRED. If a run no longer has
// its own `store` wrapper or `writer`, its input is untrusted. If `checkpoint_ns` moves, a sub-agent's input could pass
// for the user's, and if `getCurrentTaskInput` does, state that is pasted into a prompt goes unseen.
import type { RunnableConfig } from "@langchain/core/runnables";
import { AsyncLocalStorageProviderSingleton } from "@langchain/core/singletons";
import { getCurrentTaskInput } from "@langchain/langgraph";
import { isRecord } from "../../src/values/text/json.js";

export function ambientConfig(): RunnableConfig | undefined {
  return AsyncLocalStorageProviderSingleton.getRunnableConfig() as RunnableConfig | undefined;
}

/** Runs outside the agent's run, so that a model call of ours is neither streamed to the user nor seen as context. */
export function detached<T>(work: () => T): T {
  return AsyncLocalStorageProviderSingleton.getInstance().run(undefined, work) as T;
}

/** An object that every node of one run of a graph has, and no other run. */
export function runTokenOf(config: RunnableConfig | undefined): object | undefined {
  const { store, writer } = (config ?? {}) as { store?: object; writer?: object };
  return store ?? writer;
}

/** How many graphs are around this config. */
export function graphDepthOf(config: RunnableConfig | undefined): number {
  const path: unknown = config?.configurable?.checkpoint_ns;
  return path ? String(path).split("|").length : 0;
}

/** The same for each node of one graph. That of a graph inside it begins with it. */
export function agentPathOf(config: RunnableConfig | undefined): string {
  const path = String(config?.configurable?.checkpoint_ns ?? "");
  return path.slice(0, path.lastIndexOf("|") + 1);
}

/** The node that is running. */
export function nodeOf(metadata: unknown): string | undefined {
  return isRecord(metadata) && typeof metadata.langgraph_node === "string" ? metadata.langgraph_node : undefined;
}

/** The names that an agent may give to its replies once we have stamped them: its own, or that of a node. */
export function namesOf(config: RunnableConfig | undefined): string[] {
  const nodes = String(config?.configurable?.checkpoint_ns ?? "").split("|");
  const names = ["model", config?.metadata?.lc_agent_name, ...nodes.slice(0, -1).map((node) => node.split(":")[0])];
  const own = nodeOf(config?.metadata);
  return [...names, own === "model_request" ? undefined : own].filter((name) => typeof name === "string");
}

/** The state of the node that is running, if one is. */
export function graphStateOf(config: RunnableConfig | undefined): unknown {
  try {
    return (config as { state?: unknown } | undefined)?.state ?? (config && getCurrentTaskInput(config));
  } catch {
    return undefined;
  }
}
