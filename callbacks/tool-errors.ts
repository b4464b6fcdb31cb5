// Keeps a throwing tool behaving as it did before the middleware was added. With no `wrapToolCall` hook at all, an
// agent shows the error to the model. With any, it leaves the error to the hooks, and ends the run if none takes it.
// The exception is a `ToolInvocationError`, which it shows to the model if no hook takes it.
// If LangChain drops that exception, a throwing tool ends the run.
import type { ToolCall } from "@langchain/core/messages";
import { isGraphBubbleUp } from "@langchain/langgraph";
import { MiddlewareError, ToolInvocationError } from "langchain";
import { LineageError } from "../src/errors.js";

/** A failure or a refusal of a call, in words that are meant for the model. `toolError` is what the tool threw. */
export class ErrorForModel extends ToolInvocationError {
  constructor(message: string, call: ToolCall, toolError: unknown = message) {
    super(toolError, call);
    this.message = message;
  }
}

/** Errors that the developer must see, and that the model can do nothing about. */
const FATAL = ["INVALID_OPTION", "NO_CHECKPOINTER", "SCOPE_REQUIRED", "SCOPE_CONFLICT", "TAMPERED", "ROLLED_BACK"];

/** `endsRun`: the error is not for the model, as when another hook has been retrying it, or the run is aborted. */
export function asAgentWould(error: unknown, call: ToolCall, endsRun: boolean): unknown {
  const isFrameworks =
    isGraphBubbleUp(error) || ToolInvocationError.isInstance(error) || MiddlewareError.isInstance(error);
  if (endsRun || isFrameworks || (error instanceof LineageError && FATAL.includes(error.code))) return error;
  return new ErrorForModel(`${String(error)}\n Please fix your mistakes.`, call, error);
}
