import { parseCallbackConfigArg } from "@langchain/core/callbacks/manager";
import { ToolMessage } from "@langchain/core/messages";
import { ensureConfig } from "@langchain/core/runnables";
import { StructuredTool } from "@langchain/core/tools";
import type {
  StructuredToolInterface,
  ToolReturnType,
  ToolRunnableConfig,
  ToolSchemaBase,
} from "@langchain/core/tools";
import { isGraphBubbleUp, isGraphInterrupt } from "@langchain/langgraph";
import { z } from "zod";
import { aMemory, engineOf } from "../memory/engine.js";
import { gatedTools } from "../memory/gated-tools.js";
import { answerInstead, runInner, withNotice } from "../memory/inner-tool.js";
import type { LineageMemory } from "../memory/lineage-memory.js";
import { ambientConfig } from "../memory/runs/config.js";
import { withPass } from "../memory/runs/here.js";
import { toolMessagesIn } from "../memory/runs/messages.js";
import { repairsOf, type Decision } from "../src/gate/decision.js";
import { repairNotice } from "../src/gate/explain.js";
import { checkGate, GATE_FIELDS, type GateOptions } from "../src/gate/options.js";
import { policyOf } from "../src/gate/schema.js";
import { checked, having } from "../src/options.js";
import type { Authorized } from "../src/session/call.js";
import { throughGate } from "../src/session/through-gate.js";
import { isRecord, sortedJson } from "../src/values/text/json.js";
import { jsonSchemaOf } from "./schema.js";
import { startOf } from "./start.js";

/** Options of {@link GatedTool}. */
export interface GatedToolOptions<Args = unknown> extends GateOptions<Args> {
  memory: LineageMemory;
}

/** The arguments that a tool's function gets. */
export type ArgumentsOf<T> = T extends { schema: { _output: infer Args } } ? Args : unknown;

/** What a tool's function returns. */
export type ResultOf<T> = T extends { func: (...args: never[]) => infer Returned }
  ? Exclude<Awaited<Returned>, AsyncGenerator<unknown, unknown, never>>
  : T extends StructuredToolInterface<ToolSchemaBase, unknown, infer Result>
    ? Result
    : unknown;

const OPTIONS = z.strictObject({ memory: aMemory<LineageMemory>(), ...GATE_FIELDS }).superRefine(checkGate);
const A_TOOL: z.ZodType<unknown> = having<StructuredToolInterface>("invoke", "a LangChain tool").refine(
  ({ name, schema }) => name && schema,
  "expected a name and a schema",
);

/**
 * Wraps a sensitive tool. Once untrusted text is in the model's context, the tool runs only with arguments that a
 * trusted source vouches for. A refused call resolves to an error `ToolMessage`, whatever the tool's own result type.
 *
 * @example
 * const pay = new GatedTool(sendMoney, { memory, args: { recipient: { type: "account" }, subject: "content" } });
 */
export class GatedTool<T extends StructuredToolInterface = StructuredToolInterface> extends StructuredTool<
  T["schema"],
  unknown,
  unknown,
  ResultOf<T>
> {
  name: T["name"];
  description: string;
  schema: T["schema"];

  constructor(tool: T, options: GatedToolOptions<ArgumentsOf<T>>) {
    const { responseFormat, metadata, extras, tags } = checked(
      A_TOOL,
      tool,
      "GatedTool's first argument",
    ) as StructuredTool;
    super({ responseFormat, metadata, extras, tags });
    const { memory, ...settings } = checked(OPTIONS, options, `The gate of ${tool.name}`);
    this.name = tool.name;
    this.description = tool.description;
    this.schema = tool.schema;
    this.returnDirect = tool.returnDirect ?? false;
    const engine = engineOf(memory);
    policyOf(tool.name, settings, jsonSchemaOf(tool));
    engine.hasChecks ||= settings.check !== undefined;
    engine.hasLooks ||= Boolean(settings.recheck);
    // A call is decided once, by the options of both.
    const inner = gatedTools.get(tool)?.engine === engine ? gatedTools.get(tool)! : { tool, own: [] };
    gatedTools.set(this, { engine, tool: inner.tool, own: [settings, ...inner.own] });
    engine.tracker.tools.set(tool.name, tool);
  }

  /** @internal Every way of invoking a tool comes through here. */
  override async call<Arg, Config extends ToolRunnableConfig | undefined>(
    arg: Arg,
    given?: Config,
  ): Promise<ToolReturnType<Arg, Config, ResultOf<T>>> {
    const config: ToolRunnableConfig = ensureConfig(parseCallbackConfigArg(given));
    const toolCall =
      isRecord(arg) && arg.type === "tool_call" ? (arg as unknown as ToolRunnableConfig["toolCall"]) : undefined;
    const result = await callGated(this, toolCall ? toolCall.args : arg, toolCall ? { ...config, toolCall } : config);
    return result as ToolReturnType<Arg, Config, ResultOf<T>>;
  }

  protected _call(): never {
    throw new TypeError("A GatedTool runs through invoke().");
  }
}

/** A wrapper with no options of its own, so that the tables around its call decide. */
export function gatedByTables(tool: StructuredToolInterface, memory: LineageMemory): StructuredToolInterface {
  const wrapper = new GatedTool(tool, { memory });
  gatedTools.set(wrapper, { engine: engineOf(memory), tool, own: [] });
  return wrapper;
}

const NO_CONTEXT =
  "it cannot see the context of this run. Add `middleware: [lineageMiddleware({ memory })]` to the agent, or pass " +
  "`callbacks: [new LineageCallbackHandler({ memory })]` to the outermost invoke, with the same memory.";

async function callGated(
  wrapper: StructuredToolInterface,
  args: unknown,
  config: ToolRunnableConfig,
): Promise<unknown> {
  const { engine, tool, own } = gatedTools.get(wrapper)!;
  const { name } = tool;
  const { tracker } = engine;
  const id = config.toolCall?.id;
  const refuse = (content: string): Promise<unknown> => {
    const refusal = new ToolMessage({ content, status: "error", name, tool_call_id: id ?? "" });
    return withPass(name, "answered", () => answerInstead(name, args, refusal, config));
  };
  const frame = tracker.innermost(tracker.frameOf(config) ?? tracker.frameOf(ambientConfig()));
  if (!frame) return refuse(`${name} refused: ${NO_CONTEXT}`);
  const { tenant } = tracker.bind(frame, config);
  const verdict = await throughGate(frame.at(config), { ...startOf(tool, args), own, id, canRewrite: true });
  if (!verdict) return withPass(name, "runs", () => runInner(tool, { raw: args, parsed: args }, config));
  if (!("refusal" in verdict)) return told(await run(tool, verdict, config), verdict.decision, args);
  if (verdict.waitsAs && frame.within.length) tracker.heldTools.set(`${tenant}\n${verdict.waitsAs}`, wrapper);
  return refuse(verdict.refusal);
}

async function run(
  tool: StructuredToolInterface,
  authorized: Authorized,
  config: ToolRunnableConfig,
): Promise<unknown> {
  let result: unknown;
  try {
    config.signal?.throwIfAborted();
    result = await withPass(tool.name, "runs", () => runInner(tool, authorized.args, config));
  } catch (error) {
    await logEarlyEnd(authorized, error);
    throw error;
  }
  if (hasFailed(result)) await logFailure(authorized);
  return result;
}

/** Logs that a tool which the gate let run has paused or failed. */
export async function logEarlyEnd(authorized: Authorized, error: unknown): Promise<void> {
  if (isGraphInterrupt(error)) await authorized.paused();
  else if (!isGraphBubbleUp(error)) await logFailure(authorized);
}

export function hasFailed(result: unknown): boolean {
  return toolMessagesIn(result).some(({ status }) => status === "error");
}

/** The tool's own error is the one to report. If its failure cannot be logged, another try is only refused. */
export function logFailure(authorized: Authorized): Promise<void> {
  return authorized.failed().catch(() => undefined);
}

/** A tool that takes one string may have been given it bare. */
function asNamed(given: unknown, decided: unknown): unknown {
  return typeof given === "string" && isRecord(decided) ? { input: given } : given;
}

function told(result: unknown, decision: Decision, given: unknown): unknown {
  const repairs = repairsOf(decision);
  if (repairs.length) return withNotice(result, repairNotice(repairs, hasFailed(result)));
  const isEdited =
    decision.outcome !== "allowed" && sortedJson(decision.args) !== sortedJson(asNamed(given, decision.args));
  return isEdited
    ? withNotice(result, `Note: the user changed the arguments to ${JSON.stringify(decision.args)}.`)
    : result;
}
