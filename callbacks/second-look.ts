// Asks the agent's model for a second look. The request goes through the middleware that is listed after ours, as the
// agent's own did, so that it is redacted, routed and retried alike. What comes out at the end must still be clean.
import { AIMessage, HumanMessage, SystemMessage, ToolMessage, type BaseMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import { AsyncLocalStorageProviderSingleton } from "@langchain/core/singletons";
import type { StructuredToolInterface } from "@langchain/core/tools";
import type { ModelRequest } from "langchain";
import { isTool } from "../memory/inner-tool.js";
import { detached } from "../memory/runs/config.js";
import { envelopeOf } from "../memory/runs/messages.js";
import type { Occasion, Run } from "../memory/runs/run.js";
import { ownTools } from "../memory/tools.js";
import { within } from "../src/deadline.js";
import type { Asking, Looker } from "../src/session/looker.js";
import type { ViewMessage } from "../src/trust/clean-view.js";
import type { Call } from "../src/trust/observation.js";
import { Guard, TAG } from "./look-guard.js";
import { mended } from "./next-request.js";
import { replyThatCalls } from "./own-calls.js";

/** An agent's first model step in a run. It is the one whose state holds the least that is untrusted. */
export interface FirstStep {
  readonly request: ModelRequest;
  /** The node's config, with which `handler` invokes the model. The node has ended by the time of a look. */
  readonly config: RunnableConfig;
  /** The run's own signal. */
  readonly signal: AbortSignal | undefined;
  handler(request: ModelRequest): unknown;
  /** Our own fixed additions to the prompt. */
  readonly advice: readonly string[];
  /** The trusted notes that these words recall, or "" if the agent has no memory of ours. */
  notesFor(words: string): Promise<string>;
}

/** `tools` are those of the agent's latest step. */
export function lookerOf(run: Run, first: FirstStep, tools: readonly unknown[], occasion: Occasion): Looker {
  const { prompts, within: atWork, model = first.request.model } = occasion;
  // For a sub-agent's call, the model gets that agent's tools in place of the one that would start it.
  const known = new Map(
    [...[...first.request.tools, ...tools].filter(isTool), ...(atWork.length ? run.tools.values() : [])].map(byName),
  );
  for (const { name } of atWork) known.delete(name);
  const offered = [...known.values()].filter(({ name }) => run.surroundings.isTrusted(name));
  return {
    has: (tool) => offered.some(({ name }) => name === tool),
    begin: async (view, words, withinMs) => {
      const notes = await first.notesFor(words);
      const own = prompts.get(envelopeOf(first.request.systemMessage).message.text);
      const prompt = [own, ...first.advice, notes && `Recalled memories:\n${notes}`].filter(Boolean).join("\n\n");
      const request = {
        ...first.request,
        model,
        tools: offered,
        toolChoice: undefined,
        // With `undefined` the agent's own format would hold, and that can force the model to call some tool.
        responseFormat: null,
        systemMessage: new SystemMessage(prompt),
        messages: messagesOf(view, offered, model, first.request.messages),
      } as unknown as ModelRequest;
      return new Look(run, first, request, notes, Date.now() + withinMs);
    },
  };
}

const byName = (tool: StructuredToolInterface): [string, StructuredToolInterface] => [tool.name, tool];

/** `history` only tells which provider's form the calls must have. */
function messagesOf(
  view: readonly ViewMessage[],
  tools: readonly StructuredToolInterface[],
  model: unknown,
  history: readonly BaseMessage[],
): BaseMessage[] {
  let calls = 0;
  return view.flatMap((message): BaseMessage[] => {
    if (message.role !== "calls") return [new (message.role === "user" ? HumanMessage : AIMessage)(message.text)];
    const made = message.exchanges.map(({ name, args }) => ({
      id: `look${String(calls++).padStart(5, "0")}`,
      name,
      args: JSON.parse(args) as Record<string, unknown>,
      tool: tools.find((tool) => tool.name === name),
    }));
    const reply = new AIMessage(replyThatCalls(made, model, history));
    return [reply, ...resultsFor(reply, (at) => message.exchanges[at]!.result)];
  });
}

function resultsFor({ tool_calls = [] }: AIMessage, resultOf: (at: number, name: string) => string): ToolMessage[] {
  return tool_calls.map(
    ({ id, name }, at) => new ToolMessage({ tool_call_id: id!, name, content: resultOf(at, name) }),
  );
}

class Look implements Asking {
  tokens = 0;
  #last: AIMessage | undefined;

  constructor(
    private readonly run: Run,
    private readonly first: FirstStep,
    private readonly request: ModelRequest,
    private readonly notes: string,
    private readonly deadline: number,
  ) {}

  async next(results: readonly string[]): Promise<Pick<Call, "name" | "args">[]> {
    const { run, first, request } = this;
    const isRecall = (name: string): boolean => name === "recall" && ownTools.has(run.tools.get(name) ?? {});
    const resultOf = (at: number, name: string): string =>
      isRecall(name) ? this.notes || "No memory matches." : results[at]!;
    if (this.#last) request.messages.push(this.#last, ...resultsFor(this.#last, resultOf));
    const sent = { ...request, messages: [...mended(request, undefined, UNWATCHED)] };
    const guard = new Guard(run, sent);
    const { config, signal } = first;
    // With none of the run's callbacks, the look is neither streamed nor taken into the run's context.
    const quiet = { ...config, signal, tags: [], callbacks: undefined, writer: () => undefined };
    const signals = [guard.signal, ...(signal ? [signal] : [])];
    Object.assign(config, quiet, { callbacks: [guard], tags: [TAG], signal: AbortSignal.any(signals) });
    const ask = async (): Promise<unknown> => first.handler(sent);
    const asked = detached(() => AsyncLocalStorageProviderSingleton.runWithConfig(quiet, ask, true));
    try {
      await within(this.deadline - Date.now(), "recheck", asked);
    } catch (error) {
      // Middleware that is still at work finds the config as it is now, and so can reach no model.
      guard.stop(error);
      throw guard.signal.reason;
    } finally {
      this.tokens += guard.tokens;
    }
    // Only what a model made of a clean request counts, whatever later middleware made of that.
    if (!guard.reply) throw new Error("middleware that is listed after ours answered in the model's place.");
    this.#last = guard.reply;
    return [...(envelopeOf(guard.reply).message.calls ?? [])];
  }
}

const UNWATCHED = { restates: () => undefined, hasSeen: () => true };
