// What a run is told when the store fails. The full message names files, and a model must never see a path.
import { codeOf, LineageError } from "../errors.js";

const ABOUT_THE_STORE = ["TAMPERED", "ROLLED_BACK", "STORAGE", "MISSING_KEY", "WRONG_KEY", "FOREIGN_DATABASE"];

/** Whether the log is not what was signed and pinned. Nothing that a run does after that can be believed. */
export function isBreach(error: unknown): error is LineageError {
  return error instanceof LineageError && (error.code === "TAMPERED" || error.code === "ROLLED_BACK");
}

const told = new WeakSet<LineageError>();

/** The same code, with the details in `cause` alone. */
export function withoutPaths(error: unknown): unknown {
  if (!(error instanceof LineageError) || !ABOUT_THE_STORE.includes(codeOf(error)) || told.has(error)) return error;
  const what = isBreach(error) ? "is not as it was written, so this run cannot go on" : "cannot be used";
  const message = `The memory store ${what} (${error.code}). The operator will find the reason in this error's cause.`;
  const plain = new LineageError(error.code, message, { cause: error });
  plain.stack = `LineageError: ${message}`;
  told.add(plain);
  return plain;
}

export function isTold(error: LineageError): boolean {
  return told.has(error);
}
