import { parseCallbackConfigArg } from "@langchain/core/callbacks/manager";
import { ToolMessage } from "@langchain/core/messages";
import { ensureConfig } from "@langchain/core/runnables";
import { StructuredTool } from "@langchain/core/tools";
import type { StructuredToolInterface, ToolReturnType, ToolRunnableConfig } from "@langchain/core/tools";
import { isGraphInterrupt } from "@langchain/langgraph";
import { z } from "zod";
import { ambientConfig } from "../bridge/insides.js";
import { stateOf } from "../bridge/messages.js";
import { engineOf, type Engine } from "../memory/engine/engine.js";
import { rehearsal } from "../memory/engine/rehearsal.js";
import { asJson } from "../src/ledger/entry/content.js";
import { refusalForModel, repairNotice, repairsOf, runs } from "../src/gate/decision.js";
import { unknownEvidence } from "../src/trust/evidence.js";
import { checked, having } from "../src/options.js";
import { isRecord, sortedJson } from "../src/text/json.js";
import { GatedCall, type Outcome } from "./gated-call.js";
import { answerInstead, parseArguments, runInner, withNotice } from "./inner.js";
import type { Arguments, Case, Gate } from "./judge.js";
import { OPTIONS, policyFor, type GatedToolOptions } from "./policy.js";
import type { Approve } from "./review.js";
import { Task } from "./task.js";

const NO_CONTEXT =
  "it cannot see the context of this run. Add `middleware: [lineageMiddleware({ memory })]` to the agent, or pass " +
  "`callbacks: [new LineageCallbackHandler({ memory })]` to the outermost invoke, with the same memory.";

/** The arguments that a tool's function gets. */
export type ArgumentsOf<T> = T extends { schema: { _output: infer Args } } ? Args : unknown;

/** Calls that share a task are decided in turn: they share its one pending answer. */
const turns = new WeakMap<object, Promise<unknown>>();

/**
 * Wraps a sensitive tool. Once untrusted text is in the model's context, the tool runs only with arguments that a
 * trusted source vouches for. A refused call resolves to an error `ToolMessage`.
 *
 * @example
 * const pay = new GatedTool(sendMoney, { memory, args: { recipient: "authority", subject: "content" } });
 */
export class GatedTool<T extends StructuredToolInterface = StructuredToolInterface> extends StructuredTool<
  T["schema"],
  unknown,
  unknown,
  unknown
> {
  name: string;
  description: string;
  schema: T["schema"];
  readonly #tool: T;
  readonly #engine: Engine;
  readonly #gate: Gate;
  readonly #approve: Approve | undefined;

  constructor(tool: T, options: GatedToolOptions<ArgumentsOf<T>>) {
    const aTool = having<T>("invoke", "a LangChain tool").refine(
      ({ name, schema }) => name && schema,
      "expected a name and a schema",
    );
    const { responseFormat, metadata, extras, tags } = checked(
      aTool as z.ZodType<unknown>,
      tool,
      "GatedTool's first argument",
    ) as StructuredTool;
    super({ responseFormat, metadata, extras, tags });
    const {
      memory,
      args,
      approve,
      intent,
      onUntrusted = approve ? "ask" : "repair",
    } = checked(OPTIONS, options, "GatedTool");
    [this.name, this.description, this.schema] = [tool.name, tool.description, tool.schema];
    this.returnDirect = tool.returnDirect ?? false;
    [this.#tool, this.#engine, this.#approve] = [tool, engineOf(memory), approve];
    this.#gate = {
      policy: policyFor(tool, args),
      mode: onUntrusted,
      intent,
      parse: (given) => parseArguments(tool, given),
    };
  }

  /** @internal Every way of invoking a tool comes through here. */
  override async call<Arg, Config extends ToolRunnableConfig | undefined>(
    arg: Arg,
    given?: Config,
  ): Promise<ToolReturnType<Arg, Config, unknown>> {
    const config: ToolRunnableConfig = ensureConfig(parseCallbackConfigArg(given));
    const toolCall =
      isRecord(arg) && arg.type === "tool_call" ? (arg as unknown as ToolRunnableConfig["toolCall"]) : undefined;
    const result = await this.#gated(toolCall ? toolCall.args : arg, toolCall ? { ...config, toolCall } : config);
    return result as ToolReturnType<Arg, Config, unknown>;
  }

  protected _call(): never {
    throw new TypeError("A GatedTool runs through invoke().");
  }

  async #gated(input: unknown, config: ToolRunnableConfig): Promise<unknown> {
    const args = await this.#gate.parse(input === undefined ? input : asJson(input, `The arguments of ${this.name}`));
    const refuse = (content: string): Promise<unknown> => {
      const message = new ToolMessage({
        content,
        status: "error",
        name: this.name,
        tool_call_id: config.toolCall?.id ?? "",
      });
      return answerInstead(this.name, args.raw, message, config);
    };
    if (rehearsal()) return refuse(`${this.name} refused: this run is a test, and takes no action.`);
    const at = await this.#gather(args, config);
    if (!at) return refuse(`${this.name} refused: ${NO_CONTEXT}`);
    const task = Task.of(config);
    const call = new GatedCall(this.#gate, this.#approve, at, args, config.toolCall?.id, task);
    const decide = (): Promise<Outcome> => inTurn(task, () => this.#engine.operate(() => call.decide()));
    const outcome = await this.#engine.telemetry.span("gate", at.scope, args.raw, decide, ({ decision }) => ({
      tool: this.name,
      outcome: decision.outcome,
      held: "held" in decision ? decision.held.map(({ argument }) => argument) : undefined,
    }));
    if (!runs(outcome.decision)) {
      return refuse(refusalForModel(outcome.decision) + (outcome.reason ? ` The user said: ${outcome.reason}` : ""));
    }
    config.signal?.throwIfAborted();
    try {
      return this.#told(await runInner(this.#tool, outcome.args, config), outcome, args);
    } catch (error) {
      if (isGraphInterrupt(error)) await call.paused(outcome);
      throw error;
    }
  }

  async #gather({ raw }: Arguments, config: ToolRunnableConfig): Promise<Case | undefined> {
    const { tracker } = this.#engine;
    const frame = tracker.frameOf(config) ?? tracker.frameOf(ambientConfig());
    if (!frame) return undefined;
    const scope = tracker.bind(frame, config);
    (await tracker.witness()).see(frame, stateOf(config));
    const { run } = frame;
    const step = run.stepOf({ id: config.toolCall?.id, name: this.name, args: sortedJson(raw) })?.step;
    const context = await tracker.contextOf(frame, step);
    // No observed model step made this very call, so nobody knows what shaped it.
    if (!step) context.push(unknownEvidence("", "tool call"));
    return { log: await tracker.log(), scope, context, step, request: run.request };
  }

  #told(result: unknown, { decision }: Outcome, given: Arguments): unknown {
    const repairs = repairsOf(decision);
    if (repairs.length) return withNotice(result, repairNotice(repairs));
    const edited = sortedJson(decision.args) !== sortedJson(given.raw);
    return edited
      ? withNotice(result, `Note: the user changed the arguments to ${JSON.stringify(decision.args)}.`)
      : result;
  }
}

function inTurn<T>(task: Task | undefined, work: () => Promise<T>): Promise<T> {
  if (!task) return work();
  const done = (turns.get(task.scratchpad) ?? Promise.resolve()).then(work, work);
  turns.set(task.scratchpad, done);
  return done;
}
