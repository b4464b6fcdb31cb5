// Reads LangChain messages: their text, their tool calls, and a digest that identifies them.
import { BaseMessage, coerceMessageLikeToMessage, ToolMessage } from "@langchain/core/messages";
import type { AIMessage, BaseMessageLike } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import { getCurrentTaskInput, isCommand } from "@langchain/langgraph";
import { sha256 } from "../src/entry/bytes.js";
import { isRecord, sortedJson } from "../src/text/leaves.js";

export interface Call {
  readonly id: string | undefined;
  readonly name: string;
  /** As JSON with sorted keys. */
  readonly args: string;
}

const isText = (block: unknown): block is { text: string } =>
  isRecord(block) && block.type === "text" && typeof block.text === "string" && !("source_type" in block);

export function textOfContent(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content.flatMap((block) => (typeof block === "string" ? block : isText(block) ? block.text : [])).join("\n");
}

/** Images, files and the like. In a reply they are what the provider's own tools fetched, such as a web search. */
export function attachmentsOf(message: BaseMessage): Record<string, unknown>[] {
  const blocks = Array.isArray(message.content) ? (message.content as unknown[]) : [];
  const others = blocks.filter(isRecord).filter((block) => !isText(block));
  if (message.type !== "ai") return others;
  const made =
    /^(tool_use|tool_call(_chunk)?|invalid_tool_call|input_json_delta|function_?[cC]all|(redacted_)?thinking|reasoning(_content)?|refusal|text_delta)$/;
  const fetched = message.additional_kwargs?.tool_outputs;
  const grounded = message.response_metadata && "groundingMetadata" in message.response_metadata;
  return [
    ...others.filter(({ type }) => !made.test(String(type))),
    ...(Array.isArray(fetched) ? fetched.filter(isRecord) : []),
    ...(grounded ? [{ type: "grounding" }] : []),
  ];
}

export function callsOf(message: BaseMessage): Call[] {
  const calls = message.type === "ai" ? ((message as AIMessage).tool_calls ?? []) : [];
  return calls.map(({ id, name, args }) => ({ id, name, args: sortedJson(args) }));
}

const digests = new WeakMap<BaseMessage, { text: string; rest: string; digest: string }>();

/** Review middleware reorders a reply's calls, and tracing respells attachments: neither changes the digest. */
export function digestOf(message: BaseMessage): string {
  const text = textOfContent(message.content);
  const calls = callsOf(message).map((call) => JSON.stringify(call));
  const answers = message.type === "tool" ? (message as ToolMessage).tool_call_id : null;
  const rest = JSON.stringify([
    message.type,
    answers,
    calls.sort(),
    message.type !== "ai" && attachmentsOf(message).length,
  ]);
  const known = digests.get(message);
  if (known?.text === text && known.rest === rest) return known.digest;
  const digest = sha256(rest, text).toString("base64url");
  digests.set(message, { text, rest, digest });
  return digest;
}

export function toMessages(given: unknown): BaseMessage[] {
  return [given ?? []].flat().flatMap((like) => {
    try {
      return [coerceMessageLikeToMessage(like as BaseMessageLike)];
    } catch {
      return []; // The graph reports it.
    }
  });
}

/** The messages by which a tool answers, whether it returns one or a Command. */
export function toolMessagesIn(output: unknown): ToolMessage[] {
  const update: unknown = isCommand(output) ? output.update : undefined;
  const messages = isRecord(update) ? [update.messages].flat() : [output];
  return messages.filter((message) => ToolMessage.isInstance(message));
}

/** The state of the graph node that is running, if one is. */
export function stateOf(config: RunnableConfig | undefined): Record<string, unknown> {
  try {
    const state = (config as { state?: unknown } | undefined)?.state ?? (config && getCurrentTaskInput(config));
    return Array.isArray(state) ? { messages: state } : isRecord(state) ? state : {};
  } catch {
    return {};
  }
}

export function messagesIn(state: Record<string, unknown>): BaseMessage[] {
  return Array.isArray(state.messages) ? state.messages.filter((message) => BaseMessage.isInstance(message)) : [];
}
