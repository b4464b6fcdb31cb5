// Records what is in context at each model call.
import { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import type { DocumentInterface } from "@langchain/core/documents";
import type { Serialized } from "@langchain/core/load/serializable";
import { AIMessage, HumanMessage, type BaseMessage } from "@langchain/core/messages";
import type { ChatGeneration, LLMResult } from "@langchain/core/outputs";
import type { RunnableConfig } from "@langchain/core/runnables";
import { isGraphBubbleUp } from "@langchain/langgraph";
import { z } from "zod";
import { aMemory, engineOf } from "../memory/engine/engine.js";
import type { LineageMemory } from "../memory/lineage-memory.js";
import { checked } from "../src/options.js";
import { parseIfJson, sortedJson } from "../src/text/json.js";
import { ambientConfig, ambientTrace } from "../bridge/insides.js";
import { takeInput, takeMessages } from "./input.js";
import { stateOf } from "../bridge/messages.js";
import { seeDocuments, seeToolError, seeToolResult } from "./results.js";
import { Run, type Frame } from "./run.js";
import type { Tracker } from "../bridge/tracker.js";

const OPTIONS = z.strictObject({ memory: aMemory });

/** Options of {@link LineageCallbackHandler}. */
export interface LineageCallbackHandlerOptions {
  memory: LineageMemory;
}

/**
 * Gives lineage to any agent, graph or chain. Pass it to the outermost `invoke` or `stream`, so that it sees the
 * user's input and every model call.
 *
 * @example
 * await graph.invoke(input, { callbacks: [new LineageCallbackHandler({ memory })] });
 */
export class LineageCallbackHandler extends BaseCallbackHandler {
  name = "memlineage";
  override raiseError = true;
  readonly #tracker: Tracker;
  #config: RunnableConfig | undefined;
  #trace: string | undefined;

  constructor(options: LineageCallbackHandlerOptions) {
    super();
    this.#tracker = engineOf(checked(OPTIONS, options, "LineageCallbackHandler").memory).tracker;
    // LangChain hides the run's config from handlers, but reads this property in the caller's context, in the same
    // tick as it calls one. If that changes, no config is seen, and the scope is taken from the tool that needs it.
    Object.defineProperty(this, "awaitHandlers", {
      get: () => {
        [this.#config, this.#trace] = [ambientConfig(), ambientTrace()];
        return true;
      },
      set: () => undefined,
    });
  }

  /** @internal */
  override copy(): LineageCallbackHandler {
    return this;
  }

  /** @internal */
  override handleChainStart(_chain: Serialized, inputs: unknown, runId: string, parentId?: string): void {
    const { frame, outermost } = this.#enter(runId, parentId);
    if (frame && outermost) takeInput(frame.run, inputs);
  }

  /** @internal */
  override async handleChatModelStart(
    _llm: Serialized,
    [prompt = []]: BaseMessage[][],
    runId: string,
    parentId?: string,
  ): Promise<void> {
    const { frame, config, outermost } = this.#enter(runId, parentId);
    if (!frame) return;
    if (outermost) takeMessages(frame.run, prompt);
    await this.#leaveOnError(runId, async () => (await this.#tracker.witness()).see(frame, stateOf(config), prompt));
    frame.seen = frame.run.evidence.length;
  }

  /** @internal */
  override handleLLMStart(llm: Serialized, prompts: string[], runId: string, parentId?: string): Promise<void> {
    return this.handleChatModelStart(llm, [prompts.map((prompt) => new HumanMessage(prompt))], runId, parentId);
  }

  /** @internal */
  override async handleLLMEnd({ generations }: LLMResult, runId: string): Promise<void> {
    const frame = this.#leave(runId);
    if (!frame) return;
    const witness = await this.#tracker.witness();
    for (const generation of generations.flat().filter(Boolean)) {
      witness.reply(frame, (generation as ChatGeneration).message ?? new AIMessage(generation.text), frame.seen);
    }
  }

  /** @internal */
  override async handleToolStart(
    tool: Serialized,
    input: string,
    runId: string,
    parentId?: string,
    _tags?: string[],
    _metadata?: unknown,
    runName?: string,
    callId?: string,
  ): Promise<void> {
    const { frame, config } = this.#enter(runId, parentId);
    if (!frame) return;
    await this.#leaveOnError(runId, async () => (await this.#tracker.witness()).see(frame, stateOf(config)));
    const args = parseIfJson(input);
    const made = frame.run.stepOf({
      id: callId,
      name: callId === undefined ? runName : undefined,
      args: sortedJson(args),
    });
    const name = made?.call.name ?? runName ?? tool.id.at(-1) ?? "tool";
    frame.activity = { name, args, step: made?.step, own: new Set(), given: [] };
  }

  /** @internal */
  override async handleToolEnd(output: unknown, runId: string): Promise<void> {
    const frame = this.#leave(runId);
    if (frame?.activity) seeToolResult(await this.#tracker.witness(), frame, output);
  }

  /** @internal */
  override handleToolError(error: unknown, runId: string): void {
    const frame = this.#leave(runId);
    if (frame?.activity && !isGraphBubbleUp(error)) seeToolError(frame, String(error));
  }

  /** @internal */
  override handleRetrieverStart(
    retriever: Serialized,
    query: string,
    runId: string,
    parentId?: string,
    _tags?: string[],
    _metadata?: unknown,
    runName?: string,
  ): void {
    const { frame } = this.#enter(runId, parentId);
    const name = runName ?? retriever.id.at(-1) ?? "retriever";
    if (frame) frame.activity = { name, args: query, step: undefined, own: new Set(), given: [] };
  }

  /** @internal */
  override async handleRetrieverEnd(documents: DocumentInterface[], runId: string): Promise<void> {
    const frame = this.#leave(runId);
    if (frame?.activity) seeDocuments(await this.#tracker.witness(), frame, documents);
  }

  /** @internal */
  override handleChainEnd(_outputs: unknown, runId: string): void {
    this.#leave(runId);
  }

  /** @internal */
  override handleChainError(_error: unknown, runId: string): void {
    this.#leave(runId);
  }

  /** @internal */
  override handleLLMError(_error: unknown, runId: string): void {
    this.#leave(runId);
  }

  /** @internal */
  override handleRetrieverError(_error: unknown, runId: string): void {
    this.#leave(runId);
  }

  /** `frame` is undefined when another handler of the same memory has dealt with the event. */
  #enter(runId: string, parentId: string | undefined): { frame?: Frame; config?: RunnableConfig; outermost?: boolean } {
    const tracker = this.#tracker;
    const ambient = this.#config;
    this.#config = undefined;
    if (tracker.frames.has(runId)) return {};
    const around = tracker.frameOf(ambient);
    const parent =
      (parentId === undefined ? undefined : tracker.frames.get(parentId)) ?? tracker.owners.get(this) ?? around;
    const frame: Frame = { run: parent?.run ?? new Run(tracker.indexes), parent };
    const config = around?.run === frame.run ? ambient : undefined;
    if (config) tracker.bind(frame, config);
    tracker.frames.set(runId, frame);
    // LangSmith's `traceable` gives a run a parent that is no runnable.
    const parentless = parentId === undefined || parentId === this.#trace;
    return { frame, config, outermost: !parent && parentless && !ambient?.configurable?.checkpoint_ns };
  }

  #leave(runId: string): Frame | undefined {
    const frame = this.#tracker.frames.get(runId);
    this.#tracker.frames.delete(runId);
    this.#config = undefined;
    return frame;
  }

  async #leaveOnError(runId: string, work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      this.#leave(runId);
      throw error;
    }
  }
}
