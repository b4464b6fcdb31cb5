// Translates LangChain's messages into the plain ones that the trust core observes.
// It leans on LangChain's insides. If a checkpointer stops saving `lc_kwargs`, stamps are lost and history is
// untrusted. If an agent rebuilds its system message in another way, a prompt that a hook built passes for the agent's
// own.
import { BaseMessage, coerceMessageLikeToMessage, ToolMessage } from "@langchain/core/messages";
import type { AIMessage, BaseMessageLike } from "@langchain/core/messages";
import { isCommand } from "@langchain/langgraph";
import { sha256 } from "../../src/bytes.js";
import type { Envelope } from "../../src/session/conversation.js";
import { sharedByForms } from "../../src/shared.js";
import type { Form } from "../../src/trust/form.js";
import type { Fixed, Message } from "../../src/trust/observation.js";
import { isRecord, scalarsOf, sortedJson } from "../../src/values/text/json.js";

const STAMP_FIELD = "memlineage";
const ROLES: Record<string, Message["role"]> = { system: "system", human: "user", ai: "assistant", tool: "tool" };
/** The blocks that a model writes by itself. In a reply, any other is something that its provider fetched. */
const MODELS_OWN =
  /^(tool_use|tool_call(_chunk)?|invalid_tool_call|input_json_delta|function_?[cC]all|(redacted_)?thinking|reasoning(_content)?|refusal|text_delta)$/;
/** The blocks of a search among the request's own tools, whose definitions are accounted for. */
const TOOL_SEARCH = /^tool_search/;
/** Fields by which a reply shows that its provider fetched something. */
const FETCHED = /citation|annotation|grounding|search_?result|url_?context|tool_outputs|executed_tools/i;
/** Fields that are no part of what a model reads. */
const STRUCTURAL = new Set(["type", "index", "cache_control"]);

const isText = (block: unknown): block is Record<string, unknown> & { text: string } =>
  isRecord(block) && block.type === "text" && typeof block.text === "string" && !("source_type" in block);

export function textOfContent(content: unknown): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content.flatMap((block) => (typeof block === "string" ? block : isText(block) ? block.text : [])).join("\n");
}

function blocksOf({ content }: BaseMessage): Record<string, unknown>[] {
  return Array.isArray(content) ? (content as unknown[]).filter(isRecord) : [];
}

function attachedTo(message: BaseMessage): unknown[] {
  const others = blocksOf(message).filter((block) => !isText(block));
  if (message.type !== "ai") return others;
  const typeOf = ({ type, value }: Record<string, unknown>): unknown =>
    type === "non_standard" && isRecord(value) ? value.type : type;
  const signs = [message.additional_kwargs, message.response_metadata, ...blocksOf(message).filter(isText)]
    .flatMap((fields) => Object.entries(fields ?? {}))
    .filter(([name, value]) => FETCHED.test(name) && value != null && !(Array.isArray(value) && value.length === 0));
  const isOwn = (block: Record<string, unknown>): boolean =>
    MODELS_OWN.test(String(typeOf(block))) ||
    TOOL_SEARCH.test(String(block.type === "server_tool_use" ? block.name : typeOf(block)));
  return [...others.filter((block) => !isOwn(block)), ...signs.map(([, value]) => value)];
}

/** `@langchain/mcp-adapters` keeps structured content in the artifact, and gives an embedded document's URI as metadata. */
function formOf(message: ToolMessage): Form | undefined {
  const artifacts: unknown[] = Array.isArray(message.artifact) ? message.artifact : [];
  const structured = artifacts.filter(isRecord).find(({ type }) => type === "mcp_structured_content")?.data;
  const blocks = [message.content as unknown].flat().flatMap((block) => {
    if (typeof block === "string") return { text: block };
    return isText(block) ? { text: block.text, isDocument: isRecord(block.metadata) && "uri" in block.metadata } : [];
  });
  return blocks.length > 1 || structured !== undefined ? { blocks, structured } : undefined;
}

function textOfAttachment(block: unknown): string {
  const isEncoded = (text: string): boolean => /^(data:\S+,)?[\w+/=]{256}/.test(text.slice(0, 400));
  return scalarsOf(block)
    .filter((text) => !isEncoded(text))
    .join("\n");
}

/** Some providers send a reply's `output` back to the model in place of its content. */
function extrasOf(message: BaseMessage): string[] {
  const blocks = blocksOf(message).flatMap((block) =>
    isText(block) ? { ...block, text: "" } : message.type === "ai" ? block : [],
  );
  const { output } = (message.response_metadata ?? {}) as { output?: unknown };
  const hasFields = Object.keys(message.additional_kwargs ?? {}).length > 0;
  if (message.name === undefined && blocks.length === 0 && !hasFields && output === undefined) return [];
  const parts = [message.name, blocks, message.additional_kwargs, output];
  const seen = new Set<unknown>();
  const stripped = JSON.stringify(parts, (key, value: unknown) => {
    if (STRUCTURAL.has(key) || seen.has(value)) return undefined;
    if (typeof value === "object") seen.add(value);
    return typeof value === "bigint" ? String(value) : value;
  });
  return [...new Set(scalarsOf(JSON.parse(stripped)))].filter(Boolean);
}

function translate(message: BaseMessage): { message: Message; digest: string } {
  const { type } = message;
  const text = textOfContent(message.content);
  const given = type === "ai" ? ((message as AIMessage).tool_calls ?? []) : [];
  const calls = given.map(({ id, name, args }) => ({ id, name, args: sortedJson(args) }));
  const attachments = attachedTo(message).map(textOfAttachment);
  // Review middleware reorders a reply's calls, and tracing respells attachments. Neither changes the digest.
  const answers = type === "tool" ? (message as ToolMessage).tool_call_id : null;
  const listed = [type, answers, calls.map((call) => JSON.stringify(call)).sort(), type !== "ai" && attachments.length];
  return {
    message: {
      role: ROLES[type] ?? "other",
      text,
      calls,
      answers: answers ?? undefined,
      attachments,
      form: type === "tool" ? formOf(message as ToolMessage) : undefined,
      extras: extrasOf(message),
      summary: isSummary(message),
    },
    digest: sha256(JSON.stringify(listed), text).toString("base64url"),
  };
}

const [LIST, RECORD, END] = [Symbol("list"), Symbol("record"), Symbol("end")];

/** Lists a value's parts without copying its strings. NaN, which equals nothing, stands for what it cannot list. */
function flatten(value: unknown, parts: unknown[], depth = 0): unknown[] {
  if (typeof value !== "object" || value === null) parts.push(value);
  else if (depth > 10 || "toJSON" in value) parts.push(NaN);
  else {
    parts.push(Array.isArray(value) ? LIST : RECORD, Array.isArray(value) && value.length);
    for (const key in value) {
      parts.push(key);
      flatten((value as Record<string, unknown>)[key], parts, depth + 1);
    }
    parts.push(END);
  }
  return parts;
}

/** A message can be changed in place, so its translation is kept with all that went into it. */
const translations = new WeakMap<BaseMessage, ReturnType<typeof translate> & { parts: readonly unknown[] }>();

function translationOf(message: BaseMessage): ReturnType<typeof translate> {
  const { content, name, additional_kwargs, tool_calls, tool_call_id } = message as Partial<AIMessage & ToolMessage>;
  const parts: unknown[] = [name, tool_call_id];
  for (const value of [content, additional_kwargs, tool_calls]) flatten(value, parts);
  const known = translations.get(message);
  if (known?.parts.length === parts.length && parts.every((part, i) => part === known.parts[i])) return known;
  const translation = { ...translate(message), parts };
  translations.set(message, translation);
  return translation;
}

/** The digest that each summary had when LangChain's summariser wrote it. The mark of a summary, any hook can set. */
const summaries = sharedByForms("summaries", () => new WeakMap<BaseMessage, string>());

/** Call it with what the summariser writes. That also holds the messages that it keeps, after its summary. */
export function noteSummaryIn(written: readonly BaseMessage[]): void {
  const summary = written.find(({ type }) => type === "human");
  if (summary && isSummary(summary)) summaries.set(summary, translationOf(summary).digest);
}

class MessageEnvelope implements Envelope {
  readonly message: Message;
  readonly digest: string;

  constructor(
    readonly original: BaseMessage,
    readonly fixed: Fixed,
  ) {
    ({ message: this.message, digest: this.digest } = translationOf(original));
  }

  get isSummarisers(): boolean {
    return summaries.get(this.original) === this.digest;
  }

  get stamp(): string | undefined {
    const text = (this.original.response_metadata as Record<string, unknown> | undefined)?.[STAMP_FIELD];
    return typeof text === "string" ? text : undefined;
  }

  setStamp(sealed: string): void {
    const metadata = Object.assign(this.original.response_metadata ?? {}, { [STAMP_FIELD]: sealed });
    setSavedField(this.original, "response_metadata", metadata);
  }
}

export type LangChainEnvelope = Envelope & { readonly original: BaseMessage };

export function envelopeOf(message: BaseMessage): LangChainEnvelope {
  return new MessageEnvelope(message, false);
}

const promptsSent = new WeakSet<BaseMessage>();

/**
 * For a message on its way to a model. An agent makes its `systemPrompt` into one message of one text block, and sends
 * that very object each time. A hook's `systemPrompt` looks the same, but is made anew.
 */
export function envelopeOfSent(message: BaseMessage): LangChainEnvelope {
  if (message.type !== "system") return envelopeOf(message);
  const looksFixed = Array.isArray(message.content) && message.content.length === 1 && !wasChangedByMiddleware(message);
  const wasSent = promptsSent.has(message);
  promptsSent.add(message);
  return new MessageEnvelope(message, looksFixed && (wasSent || "perhaps"));
}

/** For the system message that our middleware is handed, in whichever form the operator gave it. */
export function envelopeOfAgentsPrompt(message: BaseMessage): LangChainEnvelope {
  return new MessageEnvelope(message, !wasChangedByMiddleware(message));
}

/** The caller may pass one message object to many runs, so it is a copy that is stamped. */
export function unstampedCopyOf(message: BaseMessage): BaseMessage {
  const { [STAMP_FIELD]: stamp, ...metadata } = message.response_metadata as Record<string, unknown>;
  const copy = copyOfMessage(message);
  setSavedField(copy, "response_metadata", metadata);
  return copy;
}

/** A copy of a reply with other blocks. It keeps its stamp, which holds while its text and its calls are the same. */
export function withContent(message: BaseMessage, blocks: readonly object[]): BaseMessage {
  const copy = copyOfMessage(message);
  setSavedField(copy, "content", blocks);
  return copy;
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

/** The messages in a graph's state, or in what a node or a tool returns to change it. */
export function messagesIn(state: unknown): BaseMessage[] {
  if (isCommand(state)) return messagesIn(state.update);
  if (Array.isArray(state) && state.some(isCommand)) return state.flatMap(messagesIn);
  const given = isRecord(state) ? state.messages : Array.isArray(state) ? state : [];
  const messages: unknown[] = Array.isArray(given) ? given : [given];
  return messages.filter((message): message is BaseMessage => isMessage(message) && message.type !== "remove");
}

/** LangChain's own test is slow, and a long run asks it of each message at each step. */
function isMessage(given: unknown): given is BaseMessage {
  return translations.has(given as BaseMessage) || BaseMessage.isInstance(given);
}

/** The messages by which a tool answers, whether it returns one or a Command. */
export function toolMessagesIn(output: unknown): ToolMessage[] {
  return (isCommand(output) ? messagesIn(output) : [output]).filter((message) => ToolMessage.isInstance(message));
}

/** A checkpointer saves only the fields that a message's constructor was given. */
export function setSavedField(message: BaseMessage, field: "content" | "response_metadata", value: unknown): void {
  Reflect.set(message, field, value);
  Reflect.set(message.lc_kwargs, field, value);
}

function copyOfMessage(message: BaseMessage): BaseMessage {
  const copy = Object.create(Object.getPrototypeOf(message) as object) as BaseMessage;
  return Object.assign(copy, message, { lc_kwargs: { ...message.lc_kwargs } });
}

/** An agent builds its system message anew, out of the one that a middleware hands on in place of its own. */
function wasChangedByMiddleware(message: BaseMessage): boolean {
  return "lc_kwargs" in message.lc_kwargs;
}

/** Whether a model wrote a message in another role, as the summarisation middleware says of its summary. */
function isSummary(message: BaseMessage): boolean {
  return Boolean(message.additional_kwargs?.lc_source);
}
