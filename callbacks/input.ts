// Only the outermost run's input is the user's. A role alone earns no trust.
import { randomUUID } from "node:crypto";
import { BaseMessage } from "@langchain/core/messages";
import { isCommand } from "@langchain/langgraph";
import { isRecord } from "../src/text/json.js";
import { digestOf, toMessages } from "../bridge/messages.js";
import type { Run } from "./run.js";
import { claimsToBeUsers, stampText } from "./stamps.js";

/** Returns the messages that count as input. One with a stamp is history that the application passed back. */
export function takeMessages(run: Run, messages: readonly BaseMessage[], lastIsNew = true): BaseMessage[] {
  const taken = messages.filter((message, i) => {
    if (message.additional_kwargs?.lc_source || (message.type !== "human" && message.type !== "system")) return false;
    return !stampText(message) || (lastIsNew && i === messages.length - 1 && claimsToBeUsers(message));
  });
  for (const message of taken) run.input.set(digestOf(message), randomUUID());
  return taken;
}

/** Where the input has `messages`, only they count. Otherwise its strings are the user's, and its documents are not. */
export function takeInput(run: Run, given: unknown): void {
  const input: unknown = isCommand(given) ? given.update : given;
  if (isRecord(input) && input.messages !== undefined) return void takeMessages(run, toMessages(input.messages));
  const found = { said: [] as string[], documents: [] as string[] };
  const messages: BaseMessage[] = [];
  const visited = new Set<unknown>();
  const walk = (value: unknown, depth: number): void => {
    if (typeof value === "string" || typeof value === "number")
      return void (value !== "" && found.said.push(String(value)));
    if (typeof value !== "object" || !value || visited.has(value) || depth > 16 || ArrayBuffer.isView(value)) return;
    visited.add(value);
    if (BaseMessage.isInstance(value)) messages.push(value);
    else if (isRecord(value) && "role" in value && "content" in value) messages.push(...toMessages(value));
    else if (Array.isArray(value) && value.length === 2 && /^(ai|assistant|tool)$/.test(String(value[0]))) return;
    else if (isRecord(value) && typeof value.pageContent === "string") found.documents.push(value.pageContent);
    else for (const item of Object.values(value)) walk(item, depth + 1);
  };
  walk(input, 0);
  takeMessages(run, messages);
  run.pendingInput = found;
}
