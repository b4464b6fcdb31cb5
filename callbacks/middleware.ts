// The handler, attached to each run of a `createAgent`.
import { AIMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { createMiddleware, type AgentMiddleware } from "langchain";
import { z } from "zod";
import { engineOf } from "../memory/engine.js";
import { gatedTools } from "../memory/gated-tools.js";
import { isTool } from "../memory/inner-tool.js";
import { hasCheckpointer } from "../memory/runs/checkpoints.js";
import { ambientConfig, graphDepthOf, graphStateOf, runTokenOf } from "../memory/runs/config.js";
import { envelopeOf, envelopeOfAgentsPrompt, unstampedCopyOf } from "../memory/runs/messages.js";
import type { Frame } from "../memory/runs/run.js";
import { LineageError } from "../src/errors.js";
import { RECHECK, type Recheck } from "../src/gate/options.js";
import { gatingOf } from "../src/gate/table.js";
import { isTrusted } from "../src/ledger/entry/label.js";
import { checked } from "../src/options.js";
import type { Envelope } from "../src/session/conversation.js";
import { isBreach } from "../src/session/failure.js";
import { isRecord } from "../src/values/text/json.js";
import { gatedByTables } from "../tools/gated-tool.js";
import { startOf } from "../tools/start.js";
import { checkNamesIn, learn } from "../tools/table.js";
import { addHandler } from "./attaching.js";
import { RECALL, withRecalled, type RecallOption } from "./auto-recall.js";
import { WATCHED_STATE } from "./given.js";
import { replaceInState } from "./graph.js";
import { LineageCallbackHandler } from "./handler.js";
import { takeFromState } from "./input.js";
import { mended, noteAdded } from "./next-request.js";
import { offerLook, watchAddition } from "./look-offer.js";
import { asReply, heldToolFor, messagesOf, ownTurn, withLastWords } from "./own-turn.js";
import { asAgentWould } from "./tool-errors.js";
import { TRUST_ORDER_PROMPT } from "./trust-order.js";
import { WIRING, Wiring, wirings, type WiringOptions } from "./wiring.js";

type Tools = readonly StructuredToolInterface[];

/** Options of {@link lineageMiddleware}. */
export interface LineageMiddlewareOptions<Known extends Tools = Tools> extends WiringOptions<Known> {
  /** Adds the memories that best match the user's message to the prompt, with their trust marks. */
  recall?: RecallOption;
  /** Has the model look again, at trusted input alone, before a call is held. It spends tokens, so it is off unless set. */
  recheck?: Recheck;
  /** Adds {@link TRUST_ORDER_PROMPT} to the system prompt. */
  trustOrder?: boolean;
  /** Set to `"throw"` if a tool's error that no other `wrapToolCall` hook handles should end the run, and not go to the model. */
  toolErrors?: "throw";
}

const NAME = "LineageMiddleware";
const OPTIONS = WIRING.extend({
  trustOrder: z.boolean().optional(),
  toolErrors: z.literal("throw").optional(),
  recall: RECALL.optional(),
  recheck: RECHECK.optional(),
});

interface Attached {
  readonly frame: Frame;
  readonly config: RunnableConfig;
  readonly outermost: boolean;
}

/**
 * Gives lineage to a `createAgent`, and gates its tools by name. List it first.
 *
 * @example
 * const gate = { send_money: { args: { recipient: { type: "account" } } } } as const;
 * createAgent({ model, tools, store: memory, middleware: [lineageMiddleware({ memory, gate, onUntrusted: "confirm" })] });
 */
export function lineageMiddleware<const Known extends Tools = Tools>(
  options: LineageMiddlewareOptions<Known>,
): AgentMiddleware {
  const settings = checked(OPTIONS, options, "lineageMiddleware");
  const { memory, recall, trustOrder, toolErrors } = settings;
  const engine = engineOf(memory);
  const { tracker } = engine;
  const wiring = new Wiring(settings);

  const handlers = new WeakMap<Frame, LineageCallbackHandler>();

  /** Finds or starts the run. With `watch`, it puts a handler into this node's config, which sees what the node calls. */
  function attach({ watch }: { watch: boolean }): Attached {
    const config = ambientConfig();
    if (!config)
      throw new LineageError("SCOPE_REQUIRED", "lineageMiddleware works only inside createAgent, on Node.js.");
    let frame = tracker.observed(config);
    let outermost = false;
    if (!frame) {
      const token = runTokenOf(config) ?? config;
      const started = tracker.owners.has(token) ? undefined : tracker.newRoot();
      outermost = started?.outermost === true && graphDepthOf(config) <= 1;
      frame = started?.frame ?? tracker.owners.get(token)!;
      tracker.owners.set(token, frame);
      if (watch) addHandler(config, handlerOf(frame));
    }
    wiring.apply(frame);
    tracker.bind(frame, config);
    return { frame, config, outermost };
  }

  function handlerOf(frame: Frame): LineageCallbackHandler {
    if (!handlers.has(frame)) {
      const handler = new LineageCallbackHandler({ memory }, wiring);
      handlers.set(frame, handler);
      tracker.owners.set(handler, frame);
    }
    return handlers.get(frame)!;
  }

  /** An error of a hook's own loses its code. A breach, or a context past its limit, is thrown again, whole, when the model or a gated tool starts. */
  async function show({ frame, config }: Attached, state: object, prompt: Envelope[] = []): Promise<void> {
    const whole = graphStateOf(config);
    await frame.run.show(frame, config, prompt, { ...(isRecord(whole) && whole), ...state }).catch((error: unknown) => {
      if (!isBreach(error) && !frame.run.context.isOverfull) throw error;
    });
  }

  const wrappers = new WeakMap<object, StructuredToolInterface>();

  /** A wrapper can repair a call, and can refuse it without throwing. Undefined for a call that needs none. */
  function wrapped(
    tool: StructuredToolInterface,
    args: unknown,
    { tables }: Frame,
  ): StructuredToolInterface | undefined {
    if (gatedTools.has(tool) || !gatingOf(startOf(tool, args), tables)) return undefined;
    if (!wrappers.has(tool)) wrappers.set(tool, gatedByTables(tool, memory));
    return wrappers.get(tool);
  }

  const middleware = createMiddleware({
    name: NAME,
    stateSchema: WATCHED_STATE,
    // The one graph node that we add. It stamps the caller's input, so that the thread has it even if the model fails.
    beforeAgent: async (state) => {
      const attached = attach({ watch: false });
      const { frame, config, outermost } = attached;
      const input = outermost ? await takeFromState(frame.run, state.messages, graphStateOf(config), config) : [];
      const copies = new Map(input.map((message) => [message, unstampedCopyOf(message)]));
      await show(attached, { messages: state.messages.map((message) => copies.get(message) ?? message) });
      if (copies.size && hasCheckpointer(config)) return { messages: [...copies.values()] };
      // An update would repeat the state in the stream, and only a checkpointer needs one.
      replaceInState(state.messages, copies);
      return undefined;
    },
    wrapModelCall: async (given, handler) => {
      const attached = attach({ watch: true });
      const { frame, config } = attached;
      const session = frame.run;
      const tools = given.tools.filter(isTool);
      const learnt = learn(session, tools);
      // The tools that the handler has shown were checked against its table alone.
      if (learnt || frame.parent) checkNamesIn(frame, tools);
      session.surroundings.declare(answerToolsOf(given.responseFormat));
      // Seen now, the operator's prompt keeps its trust even if later middleware pastes memories into it.
      await show(attached, given.state, given.systemMessage.text ? [envelopeOfAgentsPrompt(given.systemMessage)] : []);
      session.knowsPrompt = true;
      if (session.breach || session.context.isOverfull) return handler(given);
      const isOutermost = frame.within.length === 0;
      const fixedAdvice = trustOrder ? [TRUST_ORDER_PROMPT] : [];
      const offer = engine.hasLooks
        ? offerLook(engine, attached, { request: given, handler, advice: fixedAdvice }, recall)
        : undefined;
      const own = isOutermost ? await ownTurn(attached, tracker, given, handler) : undefined;
      if (own) return own;
      const gap = given.systemMessage.text ? "\n\n" : "";
      const news = await session.confirmations.advice();
      const advice = [...fixedAdvice, ...news];
      const advised = advice.length
        ? { ...given, systemMessage: given.systemMessage.concat(gap + advice.join("\n\n")) }
        : given;
      const wasClean = isTrusted(session.context.derivedLabel);
      const recalled = recall ? await withRecalled(engine, frame, config, advised, recall) : undefined;
      const request = recalled?.request ?? advised;
      const added = recalled || news.length ? JSON.stringify([news, recalled?.added]) : undefined;
      const accountForAddition =
        offer?.isFirst && wasClean ? watchAddition(attached, request.systemMessage) : undefined;
      const reply = await handler({ ...request, messages: mended(request, added, session.conversation) });
      accountForAddition?.();
      offer?.open();
      noteAdded(messagesOf(reply), added);
      wiring.reportUnmatched([...frame.run.tools.keys(), ...session.surroundings.offered]);
      if (AIMessage.isInstance(reply) && !session.conversation.hasSeen(envelopeOf(reply)))
        await asReply(attached, reply, undefined);
      return isOutermost ? withLastWords(attached, reply) : reply;
    },
    wrapToolCall: async (request, handler) => {
      const attached = attach({ watch: true });
      const { run } = attached.frame;
      const called = heldToolFor(run, request.toolCall) ?? request.tool;
      learn(run, [called]);
      await show(attached, request.state);
      const tool = isTool(called) ? (wrapped(called, request.toolCall.args, attached.frame) ?? called) : undefined;
      try {
        return await handler(
          tool && tool !== request.tool ? { ...request, tool: tool as typeof request.tool } : request,
        );
      } catch (error) {
        const isRetried = (run.failures.get(request.toolCall.id) ?? 0) > 1;
        throw asAgentWould(
          error,
          request.toolCall,
          isRetried || toolErrors === "throw" || attached.config.signal?.aborted === true,
        );
      }
    },
  });
  wirings.set(middleware.wrapToolCall!, wiring);
  return middleware;
}

/** The names of the tools by which the agent takes a structured answer. */
function answerToolsOf(format: unknown): string[] {
  return [format]
    .flat()
    .flatMap((one) => (isRecord(one) ? [one.name, one.title] : []).filter((name) => typeof name === "string"));
}
