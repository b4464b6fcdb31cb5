// Tells the messages that an agent's caller gave from those that its hooks write. A hook may run before ours, or after
// the last model call, so no hook of ours could tell. The state's `messages` channel sees every write.
// If a graph stops checking its input twice, or a middleware can no longer replace that channel, the input is
// untrusted.
import type { BaseMessage } from "@langchain/core/messages";
import { MessagesValue, ReducedValue, REMOVE_ALL_MESSAGES, StateSchema } from "@langchain/langgraph";
import { z } from "zod";
import { ambientConfig, graphDepthOf } from "../memory/runs/config.js";
import { envelopeOf, noteSummaryIn, toMessages } from "../memory/runs/messages.js";
import { NOT_INPUT } from "../src/session/conversation.js";

/** The digest that each message had when a caller gave it. */
const given = new WeakMap<BaseMessage, string>();
const checkedOnce = new WeakSet<object>();
/** The lists that our channel has made. */
const watched = new WeakSet<readonly BaseMessage[]>();

function canPose({ type }: BaseMessage): boolean {
  return type === "human" || type === "system";
}

/** A graph checks what a node returns once. It checks its input twice: as input, and then as the first write. */
function noteGiven(written: unknown): unknown {
  const isSecondCheck = checkedOnce.has(written as object);
  // In LangGraph 1.7.0 the second check runs inside a node of the graph's own.
  if (written === undefined || (!isSecondCheck && graphDepthOf(ambientConfig()) > 0)) return written;
  const messages = toMessages(written);
  if (messages.length !== [written].flat().length) return written;
  if (!isSecondCheck) checkedOnce.add(messages);
  else for (const message of messages.filter(canPose)) given.set(message, envelopeOf(message).digest);
  return messages;
}

function merge(before: BaseMessage[], update: unknown): BaseMessage[] {
  const after = MessagesValue.reducer(before, update as BaseMessage[]);
  const written = after.filter((message, i) => message !== before[i] && canPose(message));
  const earlier = new Map(written.length ? before.map((message) => [message.id, message]) : []);
  for (const message of written) {
    const [envelope, replaced] = [envelopeOf(message), earlier.get(message.id)];
    // An agent that is given no messages takes those of its saved thread for its input.
    if (replaced && replaced !== message && envelopeOf(replaced).digest === envelope.digest) given.delete(message);
    else if (replaced !== message && !given.has(message) && !envelope.stamp) envelope.setStamp(NOT_INPUT);
  }
  if (isSummarisersWrite(before, update)) noteSummaryIn(after);
  watched.add(after);
  return after;
}

/** A channel is not told which node writes. The summariser removes all, and gives its summary the id of the first that it sums up. */
function isSummarisersWrite(before: readonly BaseMessage[], update: unknown): boolean {
  const [removal, ...written] = Array.isArray(update) ? (update as Partial<BaseMessage>[]) : [];
  if (removal?.id !== REMOVE_ALL_MESSAGES) return false;
  const firstOf = (some: readonly Partial<BaseMessage>[]): unknown => some.find(({ type }) => type !== "system")?.id;
  return firstOf(written) === firstOf(before);
}

const inputSchema = z.any().overwrite(noteGiven).optional().meta({ langgraph_type: "messages" });

/** LangGraph's own channel of messages, which also marks each user's or system message that no caller gave. */
export const WATCHED_STATE: StateSchema<{ messages: ReducedValue<BaseMessage[], unknown> }> = new StateSchema({
  messages: new ReducedValue(MessagesValue.valueSchema, {
    inputSchema,
    reducer: merge,
    jsonSchemaExtra: MessagesValue.jsonSchemaExtra,
  }),
});

/** Undefined if the agent has a `messages` channel of its own, which takes the place of ours. */
export function givenAmong(messages: readonly BaseMessage[]): BaseMessage[] | undefined {
  if (!watched.has(messages)) return undefined;
  return messages.filter((message) => canPose(message) && given.get(message) === envelopeOf(message).digest);
}
