// The handler, attached for each run of a `createAgent`, with the run's scope.
import type { CallbackManager } from "@langchain/core/callbacks/manager";
import { AIMessage, type BaseMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import { createMiddleware, type AgentMiddleware, type WrapToolCallHook } from "langchain";
import { z } from "zod";
import { aMemory, engineOf } from "../memory/engine/engine.js";
import type { LineageMemory } from "../memory/lineage-memory.js";
import { LineageError } from "../src/errors.js";
import { checked } from "../src/options.js";
import { withRecalled, type RecallOption } from "./auto-recall.js";
import { ambientConfig } from "../bridge/insides.js";
import { LineageCallbackHandler } from "./handler.js";
import { takeMessages } from "./input.js";
import { digestOf, stateOf } from "../bridge/messages.js";
import { Run, type Frame } from "./run.js";
import { stampText } from "./stamps.js";
import { asAgentWould, callersOf } from "./tool-errors.js";
import type { Tracker } from "../bridge/tracker.js";
import { TRUST_ORDER_PROMPT } from "./trust-order.js";

/** Options of {@link lineageMiddleware}. */
export interface LineageMiddlewareOptions {
  memory: LineageMemory;
  /** Adds the memories that best match the user's message to the system prompt, with their trust marks. */
  recall?: RecallOption;
  /** Adds {@link TRUST_ORDER_PROMPT} to the system prompt. */
  trustOrder?: boolean;
}

const OPTIONS = z.strictObject({
  memory: aMemory,
  trustOrder: z.boolean().optional(),
  recall: z
    .union([
      z.boolean(),
      z.strictObject({
        limit: z.int().min(1).max(100).optional(),
        namespace: z.custom<() => string[]>((value) => typeof value === "function", "expected a function").optional(),
      }),
    ])
    .optional(),
});

/**
 * Gives lineage to a `createAgent` in one line. List it first.
 *
 * @example
 * createAgent({ model, tools, store: memory, middleware: [lineageMiddleware({ memory })] });
 */
export function lineageMiddleware(options: LineageMiddlewareOptions): AgentMiddleware {
  const { memory, recall, trustOrder } = checked(OPTIONS, options, "lineageMiddleware");
  const engine = engineOf(memory);
  const { tracker } = engine;

  const wrapToolCall: WrapToolCallHook = async (request, handler) => {
    const callers = callersOf(wrapToolCall);
    const { frame, config } = attach(memory, tracker);
    (await tracker.witness()).see(frame, { ...stateOf(config), ...request.state });
    try {
      return await handler(request);
    } catch (error) {
      return asAgentWould(error, request.toolCall, callers, config.signal);
    }
  };

  return createMiddleware({
    name: "LineageMiddleware",
    // The one graph node that we add. Only here can the caller's input be told from what a `beforeModel` hook
    // writes as the user, and the store be scoped before such a hook reads it.
    beforeAgent: async (state) => {
      const { frame, config, outermost } = attach(memory, tracker);
      const input = outermost
        ? ownCopies(takeInputFrom(frame.run, state.messages, config))
        : new Map<BaseMessage, BaseMessage>();
      const messages = state.messages.map((message) => input.get(message) ?? message);
      (await tracker.witness()).see(frame, { ...state, messages });
      return input.size ? { messages: [...input.values()] } : undefined;
    },
    wrapModelCall: async (given, handler) => {
      const gap = given.systemMessage.text ? "\n\n" : "";
      const request = trustOrder
        ? { ...given, systemMessage: given.systemMessage.concat(gap + TRUST_ORDER_PROMPT) }
        : given;
      const { frame, config } = attach(memory, tracker);
      const witness = await tracker.witness();
      // Seen now, the operator's prompt keeps its trust even if later middleware pastes memories into it.
      witness.see(
        frame,
        { ...stateOf(config), ...request.state },
        request.systemMessage.text ? [request.systemMessage] : [],
      );
      const reply = await handler(recall ? await withRecalled(engine, frame, config, request, recall) : request);
      if (AIMessage.isInstance(reply) && !frame.run.hasSeen(digestOf(reply))) witness.reply(frame, reply, undefined);
      return reply;
    },
    wrapToolCall,
  });
}

/**
 * Finds or starts the run, and puts a handler into this node's own config. The model and the tools are invoked with
 * that config, so the handler sees the true prompt whatever other middleware rewrites or swaps, in any order.
 */
function attach(memory: LineageMemory, tracker: Tracker): { frame: Frame; config: RunnableConfig; outermost: boolean } {
  const config = ambientConfig() as (RunnableConfig & { store?: object; writer?: object }) | undefined;
  if (!config) throw new LineageError("SCOPE_REQUIRED", "lineageMiddleware works only inside createAgent, on Node.js.");
  let frame = tracker.observed(config);
  let outermost = false;
  if (!frame) {
    const owner = config.store ?? config.writer ?? config;
    outermost = !tracker.owners.has(owner) && !String(config.configurable?.checkpoint_ns).includes("|");
    frame = tracker.owners.get(owner) ?? { run: new Run(tracker.indexes) };
    const handler = new LineageCallbackHandler({ memory });
    tracker.owners.set(owner, frame).set(handler, frame);
    const { callbacks = [] } = config;
    config.callbacks = Array.isArray(callbacks)
      ? [...callbacks, handler]
      : (callbacks as CallbackManager).copy([handler]);
  }
  tracker.bind(frame, config);
  return { frame, config, outermost };
}

/** In a thread that goes on, only the last message is surely new. An unstamped one before it may be anybody's. */
function takeInputFrom(run: Run, messages: BaseMessage[], config: RunnableConfig): BaseMessage[] {
  const isHistory = (message: BaseMessage): boolean =>
    Boolean(stampText(message)) || !["human", "system"].includes(message.type);
  const saved = Boolean(config.configurable?.__pregel_checkpointer) && config.metadata?.langgraph_step !== 1;
  if (!saved || !messages.some(isHistory)) return takeMessages(run, messages, !saved);
  return takeMessages(
    run,
    messages.slice(-1).filter(({ type }) => type === "human"),
    false,
  );
}

/** The caller may pass one message object to many runs, so it is copies that are stamped. */
function ownCopies(messages: readonly BaseMessage[]): Map<BaseMessage, BaseMessage> {
  return new Map(
    messages.map((message) => {
      const { memlineage, ...response_metadata } = message.response_metadata as Record<string, unknown>;
      const copy = Object.assign(Object.create(Object.getPrototypeOf(message) as object) as BaseMessage, message);
      return [message, Object.assign(copy, { response_metadata, lc_kwargs: { ...message.lc_kwargs } })];
    }),
  );
}
