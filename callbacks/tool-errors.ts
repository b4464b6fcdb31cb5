// Keeps a throwing tool behaving as it did before the middleware was added. With no `wrapToolCall` at all, the agent
// shows the error to the model. With any, it leaves the error to the middleware, and ends the run if none takes it.
import type { ToolCall } from "@langchain/core/messages";
import { ToolMessage } from "@langchain/core/messages";
import { isGraphDrained, isGraphInterrupt } from "@langchain/langgraph";
import { ToolInvocationError } from "langchain";
import { LineageError } from "../src/errors.js";

/** Errors that the developer must see, and that the model can do nothing about. */
const FATAL = new Set(["NO_CHECKPOINTER", "SCOPE_REQUIRED", "SCOPE_CONFLICT"]);

/**
 * LangChain does not tell a middleware about the others. The call stack does: a lone hook is called by a wrapper that
 * `ToolNode.runTool` calls, and several are composed in between. The stack is only formatted if a tool throws.
 */
export function callersOf(hook: (...args: never[]) => unknown): { stack?: string } {
  const [callers, limit] = [{}, Error.stackTraceLimit];
  Reflect.set(Error, "stackTraceLimit", 2);
  Error.captureStackTrace(callers, hook);
  Reflect.set(Error, "stackTraceLimit", limit);
  return callers;
}

export function asAgentWould(
  error: unknown,
  call: ToolCall,
  callers: { stack?: string },
  signal?: AbortSignal,
): ToolMessage {
  const alone = (callers.stack?.split("\n")[2] ?? "runTool").includes("runTool");
  const passes =
    isGraphInterrupt(error) || isGraphDrained(error) || ToolInvocationError.isInstance(error) || signal?.aborted;
  if (!alone || passes || (error instanceof LineageError && FATAL.has(error.code))) throw error;
  const content = `${String(error)}\n Please fix your mistakes.`;
  return new ToolMessage({ content, tool_call_id: call.id ?? "", name: call.name, status: "error" });
}
