// Translates LangChain's callbacks into observations for each run's session.
import { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import type { DocumentInterface } from "@langchain/core/documents";
import type { Serialized } from "@langchain/core/load/serializable";
import { AIMessage, HumanMessage, type BaseMessage } from "@langchain/core/messages";
import type { ChatGeneration, LLMResult } from "@langchain/core/outputs";
import type { RunnableConfig } from "@langchain/core/runnables";
import { ambientConfig, graphDepthOf, namesOf, nodeOf } from "../memory/runs/config.js";
import { branch, enter, takePass, type Here } from "../memory/runs/here.js";
import { envelopeOf, envelopeOfSent, messagesIn, noteSummaryIn } from "../memory/runs/messages.js";
import { Frame } from "../memory/runs/run.js";
import type { Tracker } from "../memory/runs/tracker.js";
import { watching } from "../memory/runs/watching.js";
import { checked } from "../src/options.js";
import { isRecord, parseIfJson, sortedJson } from "../src/values/text/json.js";
import { logEarlyEnd } from "../tools/gated-tool.js";
import { checkNamesIn, learn } from "../tools/table.js";
import { ambientTracingId, beforeEachEvent, beforeEachStream, followWith } from "./attaching.js";
import { toolsOfNode } from "./graph.js";
import { takeGivenState, takeInput, takeMessages } from "./input.js";
import { requestIn } from "./request.js";
import { endTool, failTool, isToolChain, startTool, startToolChain, toolUse } from "./tool-events.js";
import { WIRING, Wiring, wirings, type WiringOptions } from "./wiring.js";

/** Options of {@link LineageCallbackHandler}. */
export type LineageCallbackHandlerOptions = WiringOptions;

/** What was at hand where an event was raised. */
interface Caller {
  readonly config: RunnableConfig | undefined;
  readonly tracingId: string | undefined;
  readonly here: Here;
}

interface Entered {
  readonly frame: Frame;
  /** Only if it belongs to the frame's run. */
  readonly config: RunnableConfig | undefined;
  readonly outermost: boolean;
  readonly here: Here;
}

/**
 * Gives lineage to any agent, graph or chain, and gates its tools by name. Pass it to the outermost `invoke` or
 * `stream`, so that it sees the user's input and every model call.
 *
 * @example
 * await graph.invoke(input, { callbacks: [new LineageCallbackHandler({ memory })] });
 */
export class LineageCallbackHandler extends BaseCallbackHandler {
  name = "memlineage";
  override raiseError = true;
  readonly #tracker: Tracker;
  readonly #wiring: Wiring;
  #caller: Caller | undefined;

  constructor(options: LineageCallbackHandlerOptions);
  /** @internal For the middleware, whose options are checked once. */
  constructor(options: Pick<WiringOptions, "memory">, wiring: Wiring);
  constructor(options: LineageCallbackHandlerOptions, wiring?: Wiring) {
    super();
    this.#wiring = wiring ?? new Wiring(checked(WIRING, options, "LineageCallbackHandler"));
    if (!wiring) wirings.set(this, this.#wiring);
    this.#tracker = this.#wiring.engine.tracker;
    beforeEachEvent(this, () => {
      this.#caller = { config: ambientConfig(), tracingId: ambientTracingId(), here: branch() };
      if (this.#wiring.hasTable) followWith(followerOf(this.#wiring));
    });
    beforeEachStream(this, () => this.#tracker.noteConfig(ambientConfig()));
  }

  /** @internal */
  override copy(): LineageCallbackHandler {
    return this;
  }

  /** @internal */
  override async handleChainStart(
    chain: Serialized,
    inputs: unknown,
    runId: string,
    parentId?: string,
    _tags?: string[],
    metadata?: unknown,
    _runType?: string,
    runName?: string,
  ): Promise<void> {
    const entered = this.#enter(runId, parentId, metadata);
    if (!entered) return;
    const { frame, outermost, here } = entered;
    enter(here, frame, false);
    if (outermost) takeInput(frame.run, inputs);
    const tools = toolsOfNode(chain);
    if (learn(frame.run, tools)) checkNamesIn(frame, tools);
    if (tools.length) for (const tool of frame.run.tools.values()) this.#tracker.tools.set(tool.name, tool);
    frame.updatesState = runName !== undefined && runName === nodeOf(metadata);
    if (frame.updatesState) frame.node = runName;
    if (!frame.parent || runName === undefined) return;
    if (frame.updatesState) {
      frame.parent.updatesState = true;
      takeGivenState(frame.run, metadata);
    } else if (!takePass(here, runName) && isToolChain(frame, runName)) {
      await this.#leaveOnError(runId, () => startToolChain(this.#wiring.engine, entered, runName, inputs));
    }
  }

  /** @internal What a node returns is stamped now, before a checkpointer saves it or the caller gets it. */
  override async handleChainEnd(outputs: unknown, runId: string): Promise<void> {
    const frame = this.#leave(runId);
    if (frame?.toolChain) await frame.run.toolCalls.ran({ ...frame.toolChain, failed: false });
    if (!frame?.updatesState) return;
    const { breach, conversation, tools, stage } = frame.run;
    const messages = messagesIn(outputs);
    if (frame.node === "SummarizationMiddleware.before_model") noteSummaryIn(messages);
    const envelopes = messages.map(envelopeOf);
    if (breach && !frame.parent) throw breach;
    if (stage === "shown") conversation.show(envelopes, [], { within: frame.within, state: () => ({}), names: [] });
    if (frame.parent) return;
    conversation.markAsNotInput(envelopes);
    await conversation.keep();
    if (tools.size) this.#wiring.reportUnmatched(tools.keys());
  }

  /** @internal */
  override async handleChatModelStart(
    _llm: Serialized,
    [prompt = []]: BaseMessage[][],
    runId: string,
    parentId?: string,
    extra?: unknown,
    _tags?: string[],
    metadata?: Record<string, unknown>,
  ): Promise<void> {
    const entered = this.#enter(runId, parentId);
    if (!entered) return;
    const { frame, config, outermost } = entered;
    const { run } = frame;
    if (outermost) takeMessages(run, prompt);
    const { offered, atProvider } = requestIn(extra);
    for (const name of atProvider) run.surroundings.atProvider(name);
    for (const { name, text } of offered) {
      const known = run.tools.has(name)
        ? undefined
        : (this.#tracker.tools.get(name) as { description?: string } | undefined);
      if (known?.description === text) learn(run, [known]);
      run.surroundings.offer(name, text);
    }
    await this.#leaveOnError(runId, () => {
      const unknown = offered.map(({ name }) => name).filter((name) => !run.tools.has(name));
      if (unknown.length) checkNamesIn(frame, [], unknown);
      // LangChain's summariser is given the state's messages, which are shown here, inside a template of its own.
      const isSummariser = !outermost && metadata?.lc_source === "summarization";
      return run.show(frame, config, isSummariser ? [] : prompt.map(run.knowsPrompt ? envelopeOf : envelopeOfSent));
    });
    frame.seen = run.context.evidence.length;
    frame.names = namesOf(config);
  }

  /** @internal */
  override handleLLMStart(
    llm: Serialized,
    prompts: string[],
    runId: string,
    parentId?: string,
    extra?: unknown,
  ): Promise<void> {
    return this.handleChatModelStart(llm, [prompts.map((prompt) => new HumanMessage(prompt))], runId, parentId, extra);
  }

  /** @internal */
  override async handleLLMEnd({ generations }: LLMResult, runId: string): Promise<void> {
    const frame = this.#leave(runId);
    if (!frame) return;
    const { seen, names = [], run } = frame;
    const { conversation } = run;
    for (const generation of generations.flat().filter(Boolean)) {
      const envelope = envelopeOf((generation as ChatGeneration).message ?? new AIMessage(generation.text));
      conversation.made({ kind: "reply", message: envelope.message, seen }, envelope, {
        within: frame.within,
        names,
      });
    }
    await conversation.keep();
    await run.confirmations.spokenOver();
  }

  /** @internal */
  override async handleToolStart(
    tool: Serialized,
    input: string,
    runId: string,
    parentId?: string,
    _tags?: string[],
    metadata?: unknown,
    runName?: string,
    id?: string,
  ): Promise<void> {
    const entered = this.#enter(runId, parentId);
    if (!entered) return;
    const { frame, config, here } = entered;
    const pass = takePass(here, runName);
    // A tool that is invoked by itself may share its async context with its caller.
    if (frame.parent) enter(here, frame, true);
    await this.#leaveOnError(runId, async () => {
      await frame.run.show(frame.parent ?? frame, config);
      const start = { args: parseIfJson(input), id, metadata, runName, className: tool.id.at(-1), pass };
      await startTool(this.#wiring.engine, entered, start);
    });
  }

  /** @internal */
  override async handleToolEnd(output: unknown, runId: string): Promise<void> {
    const frame = this.#leave(runId);
    if (frame?.use) await endTool(frame, frame.use, output);
  }

  /** @internal */
  override async handleToolError(error: unknown, runId: string): Promise<void> {
    const frame = this.#leave(runId);
    if (frame?.use) await failTool(frame, frame.use, error);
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
    const frame = this.#enter(runId, parentId)?.frame;
    if (!frame) return;
    frame.use = toolUse(runName ?? retriever.id.at(-1) ?? "retriever", query, undefined);
    checkNamesIn({ run: frame.run, tables: [] }, [], [frame.use.name]);
  }

  /** @internal */
  override async handleRetrieverEnd(documents: DocumentInterface[], runId: string): Promise<void> {
    const frame = this.#leave(runId);
    if (!frame?.use) return;
    await frame.run.begin();
    for (const { pageContent, metadata } of documents) {
      const text = sortedJson({ pageContent, metadata });
      frame.run.observe({ kind: "document", use: frame.use, text }, frame.parent?.within);
    }
  }

  /** @internal */
  override async handleChainError(error: unknown, runId: string): Promise<void> {
    const frame = this.#leave(runId);
    if (frame?.toolChain) await frame.run.toolCalls.ran({ ...frame.toolChain, failed: true });
    if (frame?.authorized) await logEarlyEnd(frame.authorized, error);
  }

  /** @internal */
  override handleLLMError(_error: unknown, runId: string): void {
    this.#leave(runId);
  }

  /** @internal */
  override handleRetrieverError(_error: unknown, runId: string): void {
    this.#leave(runId);
  }

  /** Undefined when another handler of the same memory has dealt with the event. */
  #enter(runId: string, parentId: string | undefined, metadata?: unknown): Entered | undefined {
    const tracker = this.#tracker;
    const { config: ambient, tracingId, here = {} } = this.#caller ?? {};
    this.#caller = undefined;
    const known = tracker.frames.get(runId);
    if (known) {
      this.#wiring.apply(known);
      return undefined;
    }
    const around = tracker.frameOf(ambient);
    const parent =
      (parentId === undefined ? undefined : tracker.frames.get(parentId)) ?? tracker.owners.get(this) ?? around;
    const { frame, outermost } = parent ? { frame: new Frame(parent), outermost: false } : tracker.newRoot(here);
    if (!frame.parent && followers.get(this.#wiring.engine) === this) return undefined;
    this.#wiring.apply(frame);
    const config = around?.run === frame.run ? ambient : parent?.config;
    if (config) tracker.bind(frame, config);
    tracker.frames.set(runId, frame);
    // LangSmith's `traceable` gives a run a parent that is no runnable.
    const isParentless = parentId === undefined || parentId === tracingId;
    // A graph starts with no ambient config, but its metadata names any node around it.
    const isInGraph = graphDepthOf(ambient) > 0 || (isRecord(metadata) && Boolean(metadata.checkpoint_ns));
    return { frame, config, here, outermost: outermost && isParentless && !isInGraph };
  }

  #leave(runId: string): Frame | undefined {
    const frame = this.#tracker.frames.get(runId);
    this.#tracker.frames.delete(runId);
    this.#caller = undefined;
    if (frame) frame.ended = true;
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

// With a table, even an empty one, a handler also follows a tool that is given callbacks of its own.
watching.newHandler = (memory) => new LineageCallbackHandler({ memory: memory as WiringOptions["memory"], gate: {} });

const followers = new WeakMap<object, LineageCallbackHandler>();

/** The handler for whatever is given callbacks of its own inside a run. It starts no run, and has no options. */
function followerOf({ engine, settings: { memory } }: Wiring): LineageCallbackHandler {
  if (!followers.has(engine)) followers.set(engine, new LineageCallbackHandler({ memory }));
  return followers.get(engine)!;
}
