// Keeps a throwing tool behaving as it did before the middleware was added. With no `wrapToolCall` hook at all, an
// agent shows the error to the model. With any, it leaves the error to the hooks, and ends the run if none takes it.
// LangChain does not tell one hook of the others. So the error is thrown on as it is, for any of them to take, and is
// shown to the model if none does.
import { ToolMessage, type ToolCall } from "@langchain/core/messages";
import { isGraphBubbleUp } from "@langchain/langgraph";
import { MiddlewareError, ToolInvocationError } from "langchain";
import { leaveToHooks, showToModelIfUnhandled } from "../bridge/insides.js";
import { LineageError } from "../src/errors.js";

/** Errors that the developer must see, and that the model can do nothing about. */
const FATAL = ["NO_CHECKPOINTER", "SCOPE_REQUIRED", "SCOPE_CONFLICT", "TAMPERED", "ROLLED_BACK"];

/** `endsRun`: the error is not for the model, as when another hook has been retrying it, or the run is aborted. */
export function asAgentWould(error: unknown, call: ToolCall, endsRun: boolean): ToolMessage {
  if (error instanceof Error) leaveToHooks(error);
  const isFrameworks =
    isGraphBubbleUp(error) || ToolInvocationError.isInstance(error) || MiddlewareError.isInstance(error);
  if (endsRun || isFrameworks || (error instanceof LineageError && FATAL.includes(error.code))) throw error;
  const content = `${String(error)}\n Please fix your mistakes.`;
  if (!(error instanceof Error) || !Object.isExtensible(error)) {
    return new ToolMessage({ content, tool_call_id: call.id ?? "", name: call.name, status: "error" });
  }
  showToModelIfUnhandled(error, content);
  throw error;
}
