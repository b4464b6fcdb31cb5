// The parts of a compiled graph. All of this leans on LangGraph's insides.
// If a ToolNode's start event loses its tools, the handler needs `tools`. If the server sets a graph's store in another
// way, every context is untrusted. If an agent's `options` or a graph's `nodes` move, `doctor` misses tools.
import type { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import type { CallbackManager } from "@langchain/core/callbacks/manager";
import type { BaseMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import type { BaseStore } from "@langchain/langgraph";
import { isRecord } from "../src/values/text/json.js";
import { addHandler } from "./attaching.js";

export interface CompiledGraph {
  store?: unknown;
  checkpointer?: unknown;
  config?: RunnableConfig;
  readonly nodes: Record<string, { bound?: unknown }>;
}

/** The graph that runs: this one, or the one inside an agent, which is what LangGraph's server takes. */
export function compiledGraphOf(given: unknown): CompiledGraph | undefined {
  const candidates = [given, isRecord(given) ? given.graph : undefined];
  return candidates.find((one) => isRecord(one) && one.lg_is_pregel === true) as CompiledGraph | undefined;
}

/** LangGraph's server assigns its own store to a graph before each run. After this, that has no effect. */
export function holdStore(graph: CompiledGraph, store: BaseStore): void {
  Object.defineProperty(graph, "store", {
    get: () => store,
    set: () => undefined,
    enumerable: true,
    configurable: true,
  });
}

export function holdsStore(graph: CompiledGraph): boolean {
  return Object.getOwnPropertyDescriptor(graph, "store")?.get !== undefined;
}

interface PartsOfAgent {
  readonly tools: unknown[];
  readonly middleware: { readonly name?: string; readonly wrapToolCall?: unknown }[];
  /** Those that were bound to it, as by `withConfig`. */
  readonly handlers: unknown[];
}

/** The tools are those of every `ToolNode`, in subgraphs too. That of an agent has its middleware's tools as well. */
export function partsOfAgent(agent: unknown): PartsOfAgent {
  const seen = new Set<unknown>();
  const toolsIn = (runnable: unknown): unknown[] => {
    if (!isRecord(runnable) || seen.has(runnable)) return [];
    seen.add(runnable);
    const nodes = compiledGraphOf(runnable)?.nodes;
    if (nodes) return Object.values(nodes).flatMap(({ bound }) => toolsIn(bound));
    return Array.isArray(runnable.tools) ? runnable.tools : toolsIn(runnable.bound);
  };
  const { middleware = [] } = (agent as { options?: Partial<PartsOfAgent> }).options ?? {};
  const callbacks = compiledGraphOf(agent)?.config?.callbacks ?? [];
  const handlers = Array.isArray(callbacks) ? callbacks : (callbacks as CallbackManager).handlers;
  return { tools: toolsIn(agent), middleware, handlers };
}

/** As `withConfig({ callbacks })`, but in place, since a copy of a graph would not hold its store. */
export function addGraphHandler(graph: CompiledGraph, handler: BaseCallbackHandler): void {
  graph.config = { callbacks: [], ...graph.config };
  addHandler(graph.config, handler);
}

/** A node's start event holds its runnable. That of a `ToolNode` lists the tools. */
export function toolsOfNode(serialized: unknown): unknown[] {
  const tools = (serialized as { kwargs?: { first?: { tools?: unknown } } } | undefined)?.kwargs?.first?.tools;
  return Array.isArray(tools) ? tools : [];
}

/** A node is given the very list that the graph's state holds. A change to it is no update, so nothing streams or saves it. */
export function replaceInState(messages: BaseMessage[], replacements: ReadonlyMap<BaseMessage, BaseMessage>): void {
  for (const [i, message] of messages.entries()) messages[i] = replacements.get(message) ?? message;
}
