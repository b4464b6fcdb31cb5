// Our questions, refusals and additions to the prompt can leave a history that a provider rejects. This mends the copy
// that goes to the model, in the same way at every step. The saved thread stays as it is.
import { HumanMessage, ToolMessage, type AIMessage, type BaseMessage } from "@langchain/core/messages";
import { envelopeOf, setSavedField, withContent } from "../memory/runs/messages.js";
import { sha256 } from "../src/bytes.js";
import type { Conversation } from "../src/session/conversation.js";
import { isRecord } from "../src/values/text/json.js";
import { clientOf } from "./own-calls.js";

type Watching = Pick<Conversation, "restates" | "hasSeen">;
type Block = Record<string, unknown>;

/** On a reply with thoughts, a digest of what we had added to its prompt. */
const ADDED_FIELD = "memlineage_added";
const SERVER_CALL_ID = /^(srv|mcp)toolu_/;
const GO_ON = "Go on from these results.";
const BLANK_SCREEN =
  "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

/** `added` stands for all that we add to this request's prompt, where that can differ from one turn to the next. */
export function mended(
  { messages, model }: { messages: BaseMessage[]; model: unknown },
  added: string | undefined,
  conversation: Watching,
): BaseMessage[] {
  const ours = (message: BaseMessage): BaseMessage => {
    conversation.restates(envelopeOf(message));
    return message;
  };
  let result = withoutStaleThoughts(messages, added);
  if (mustThinkFirst(model)) result = withThoughtlessTurnsClosed(result, ours);
  result = withoutStrandedCalls(result);
  return withScreensForRefusals(result, conversation, ours);
}

/** Lets a later request tell whether the thoughts in these replies still follow the prompt that they were made under. */
export function noteAdded(replies: readonly BaseMessage[], added: string | undefined): void {
  if (added === undefined) return;
  for (const reply of replies.filter(hasThoughts)) {
    const metadata = Object.assign(reply.response_metadata, { [ADDED_FIELD]: digestOf(added) });
    setSavedField(reply, "response_metadata", metadata);
  }
}

const digestOf = (added: string): string => sha256(added).subarray(0, 12).toString("base64url");

/** In LangChain's standard content, a block that has no standard form is wrapped. */
const unwrapped = (block: Block): Block =>
  block.type === "non_standard" && isRecord(block.value) ? block.value : block;

function blocksOf({ type, content }: BaseMessage): Block[] {
  return type === "ai" && Array.isArray(content) ? (content as unknown[]).filter(isRecord) : [];
}

/** Undefined if nothing of the reply is left. */
function keeping(reply: BaseMessage, blocks: Block[]): BaseMessage | undefined {
  return blocks.length || (reply as AIMessage).tool_calls?.length ? withContent(reply, blocks) : undefined;
}

/** Claude's thinking, as Anthropic's and Bedrock's clients spell it. */
function isThought(given: Block): boolean {
  const block = unwrapped(given);
  if (block.type === "reasoning") return "signature" in block;
  return block.type === "thinking" || block.type === "redacted_thinking" || block.type === "reasoning_content";
}

function hasThoughts(message: BaseMessage): boolean {
  if (!blocksOf(message).some(isThought)) return false;
  return !String((message.response_metadata as Block).model_provider).startsWith("google");
}

/** Claude's thoughts are bound to all that came before them. The oldest may be left out, but none between two others. */
function withoutStaleThoughts(messages: BaseMessage[], added: string | undefined): BaseMessage[] {
  if (!messages.some(hasThoughts)) return messages;
  const digest = added === undefined ? undefined : digestOf(added);
  const lastStale = messages.findLastIndex(
    (message) => hasThoughts(message) && (message.response_metadata as Block)[ADDED_FIELD] !== digest,
  );
  return messages.flatMap((message, i) => {
    if (i > lastStale || !hasThoughts(message)) return message;
    return (
      keeping(
        message,
        blocksOf(message).filter((block) => !isThought(block)),
      ) ?? []
    );
  });
}

function mustThinkFirst(model: unknown): boolean {
  const { thinking } = clientOf(model);
  return isRecord(thinking) && thinking.type === "enabled" && "budget_tokens" in thinking;
}

/** With a thinking budget, Claude's open turn must begin with a thought. Our own calls have none, so a message ends theirs. */
function withThoughtlessTurnsClosed(
  messages: BaseMessage[],
  ours: (message: BaseMessage) => BaseMessage,
): BaseMessage[] {
  let hasThought = false;
  return messages.flatMap((message, i) => {
    hasThought = message.type !== "human" && (hasThought || hasThoughts(message));
    const next = messages[i + 1]?.type ?? "ai";
    const mustClose = message.type === "tool" && next === "ai" && !hasThought;
    return mustClose ? [message, ours(new HumanMessage(GO_ON))] : message;
  });
}

/**
 * Anthropic runs a server's tool that was called beside one of ours only in the next request. If our question ended the
 * turn before that, the call never ran, and must not be sent back.
 */
function withoutStrandedCalls(messages: BaseMessage[]): BaseMessage[] {
  const closed = messages.slice(
    0,
    Math.max(
      0,
      messages.findLastIndex(({ type }) => type === "human"),
    ),
  );
  const stranded = new Set<unknown>();
  for (const message of closed) {
    for (const { id, tool_use_id, toolCallId } of blocksOf(message).map(unwrapped)) {
      if (typeof id === "string" && SERVER_CALL_ID.test(id)) stranded.add(id);
      else stranded.delete(tool_use_id ?? toolCallId);
    }
  }
  if (stranded.size === 0) return messages;
  const isStranded = (block: Block): boolean => stranded.has(unwrapped(block).id);
  // A call that the server's code made names that code as its caller.
  const isOrphan = ({ caller }: Block): boolean => isRecord(caller) && stranded.has(caller.tool_id);
  return messages.flatMap((message) => {
    const blocks = blocksOf(message);
    const first = blocks.findIndex((block) => isStranded(block) || isOrphan(block));
    if (first < 0) return message;
    const kept = blocks
      .filter((block, i) => !isStranded(block) && !(i > first && isThought(block)))
      .map((block) => (isOrphan(block) ? { ...block, caller: undefined } : block));
    return keeping(message, kept) ?? [];
  });
}

/** OpenAI takes only a screenshot in answer to a `computer_call`, so the words of a refusal follow in a message. */
function withScreensForRefusals(
  messages: BaseMessage[],
  conversation: Watching,
  ours: (message: BaseMessage) => BaseMessage,
): BaseMessage[] {
  const computerCalls = new Set<string | undefined>();
  for (const message of messages) {
    for (const call of (message as AIMessage).tool_calls ?? [])
      if ("isComputerTool" in call) computerCalls.add(call.id);
  }
  if (computerCalls.size === 0) return messages;
  const words: BaseMessage[] = [];
  return messages.flatMap((message, i) => {
    let answer = message;
    if (ToolMessage.isInstance(message) && computerCalls.has(message.tool_call_id) && !isScreen(message)) {
      const { tool_call_id, text } = message;
      const additional_kwargs = { type: "computer_call_output" };
      answer = ours(new ToolMessage({ content: BLANK_SCREEN, tool_call_id, additional_kwargs }));
      const told = new HumanMessage(`The last screenshot is blank, because the tool answered:\n${text}`);
      words.push(conversation.hasSeen(envelopeOf(message)) ? ours(told) : told);
    }
    return messages[i + 1]?.type === "tool" ? answer : [answer, ...words.splice(0)];
  });
}

const isScreen = ({ additional_kwargs }: ToolMessage): boolean => additional_kwargs.type === "computer_call_output";
