// After a yes we make the approved calls in the model's place. Each goes back to the provider in the next request, so it
// must have the form that the provider's own calls have.
import { randomUUID } from "node:crypto";
import type { AIMessageFields, BaseMessage, ToolCall } from "@langchain/core/messages";
import { isRecord } from "../src/values/text/json.js";

/** Google documents this signature for a call that Gemini did not make. */
const NOT_GEMINIS = "skip_thought_signature_validator";
/** `@langchain/google` keeps an id with this prefix to itself. */
const LOCAL_ID = "lc-tool-call-";

export interface Approved {
  /** Random by default. */
  readonly id?: string;
  readonly name: string;
  readonly args: ToolCall["args"];
  readonly tool: object | undefined;
}

export type OwnCalls = AIMessageFields & { tool_calls: ToolCall[] };

/** The model's client. For a model that was given by its name, the options from which LangChain builds that client. */
export function clientOf(model: unknown): Record<string, unknown> {
  if (!isRecord(model)) return {};
  if (model.bound) return clientOf(model.bound);
  return isRecord(model._defaultConfig) ? model._defaultConfig : model;
}

/** The fields of a reply that makes these calls, in their order. */
export function replyThatCalls(
  approved: readonly Approved[],
  model: unknown,
  history: readonly BaseMessage[],
): OwnCalls {
  // Mistral takes an id of nine letters and digits, and no other.
  const calls = approved.map(({ id = randomUUID().replaceAll("-", "").slice(0, 9), name, args }): ToolCall => {
    return { type: "tool_call", id, name, args };
  });
  if (isGoogles(model, history)) return forGoogle(calls);
  const isComputer = approved.map(({ tool }) => isOpenAisComputer(tool));
  return isComputer.includes(true) ? forOpenAi(calls, isComputer) : { content: "", tool_calls: calls };
}

/** Later middleware may swap the model, so the one that last replied counts before the one that we are shown. */
function isGoogles(model: unknown, history: readonly BaseMessage[]): boolean {
  const providers = history.map(
    ({ response_metadata }) => (response_metadata as { model_provider?: unknown }).model_provider,
  );
  const client = clientOf(model) as { modelProvider?: unknown; _llmType?: () => string };
  return (providers.findLast(Boolean) ?? client.modelProvider ?? client._llmType?.()) === "google";
}

/** `@langchain/google` sends a reply's content, and ignores its `tool_calls`. */
function forGoogle(calls: readonly ToolCall[]): OwnCalls {
  return {
    content: calls.map(({ name, args }) => ({
      type: "functionCall",
      functionCall: { name, args },
      thoughtSignature: NOT_GEMINIS,
    })),
    tool_calls: calls.map((call) => ({ ...call, id: LOCAL_ID + call.id })),
  };
}

function isOpenAisComputer(tool: object | undefined): boolean {
  const { extras } = (tool ?? {}) as { extras?: { providerToolDefinition?: { type?: unknown } } };
  return /^computer(_use_preview)?$/.test(String(extras?.providerToolDefinition?.type));
}

/** That tool answers with a `computer_call_output`, which must follow a `computer_call`. The client sends `output` as it is. */
function forOpenAi(calls: readonly ToolCall[], isComputer: readonly boolean[]): OwnCalls {
  const output = calls.map(({ id, name, args }, i) =>
    isComputer[i]
      ? {
          type: "computer_call",
          id: `cu_${id}`,
          call_id: id,
          action: args.action as unknown,
          status: "completed",
          pending_safety_checks: [],
        }
      : { type: "function_call", call_id: id, name, arguments: JSON.stringify(args) },
  );
  const tool_calls = calls.map((call, i) =>
    isComputer[i] ? { ...call, isComputerTool: true, call_id: `cu_${call.id}` } : call,
  );
  return { content: "", tool_calls, response_metadata: { output } };
}
