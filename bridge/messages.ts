// Reads LangChain messages: their text, their tool calls, and a digest that identifies them.
import { BaseMessage, coerceMessageLikeToMessage, ToolMessage } from "@langchain/core/messages";
import type { AIMessage, BaseMessageLike } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import { getCurrentTaskInput, isCommand } from "@langchain/langgraph";
import { sha256 } from "../src/bytes.js";
import { isRecord, sortedJson } from "../src/text/json.js";

export interface Call {
  readonly id: string | undefined;
  readonly name: string;
  /** As JSON with sorted keys. */
  readonly args: string;
}

const [LIST, RECORD, END] = [Symbol("list"), Symbol("record"), Symbol("end")];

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

/** A message can be changed in place, so a digest is kept with all that went into it. */
const digests = new WeakMap<BaseMessage, { inputs: readonly unknown[]; digest: string }>();

/** Review middleware reorders a reply's calls, and tracing respells attachments: neither changes the digest. */
export function digestOf(message: BaseMessage): string {
  const [{ type, content }, known] = [message, digests.get(message)];
  const text = textOfContent(content);
  const answers = type === "tool" ? (message as ToolMessage).tool_call_id : null;
  const attached = type !== "ai" && (typeof content === "string" ? 0 : attachmentsOf(message).length);
  const inputs: unknown[] = [type, text, answers, attached];
  for (const { id, name, args } of (type === "ai" && (message as AIMessage).tool_calls) || []) {
    inputs.push(id, name);
    flatten(args, inputs);
  }
  if (known?.inputs.length === inputs.length && inputs.every((one, i) => one === known.inputs[i])) return known.digest;
  const calls = callsOf(message).map((call) => JSON.stringify(call));
  const digest = sha256(JSON.stringify([type, answers, calls.sort(), attached]), text).toString("base64url");
  digests.set(message, { inputs, digest });
  return digest;
}

/** Lists a value's parts without copying its strings. NaN, which equals nothing, stands for what it cannot list. */
function flatten(value: unknown, parts: unknown[], depth = 0): void {
  if (typeof value !== "object" || value === null) return void parts.push(value);
  const isList = Array.isArray(value);
  if (depth > 8 || "toJSON" in value) return void parts.push(NaN);
  parts.push(isList ? LIST : RECORD, isList && value.length);
  for (const key of Object.keys(value)) {
    parts.push(key);
    flatten((value as Record<string, unknown>)[key], parts, depth + 1);
  }
  parts.push(END);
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
