/** Why an operation failed. `docs/reference.md` gives the cause of each. */
export type LineageErrorCode =
  | "INVALID_OPTION"
  | "INVALID_INPUT"
  | "LIMIT_EXCEEDED"
  | "SCOPE_REQUIRED"
  | "SCOPE_CONFLICT"
  | "FOREIGN_DATABASE"
  | "NEWER_FORMAT"
  | "MISSING_KEY"
  | "WRONG_KEY"
  | "TAMPERED"
  | "ROLLED_BACK"
  | "PROTECTED"
  | "WRITE_REFUSED"
  | "NO_CHECKPOINTER"
  | "STORAGE"
  | "EMBEDDER"
  | "TIMEOUT"
  | "CLOSED";

/** The one error class of this library. Its message names the cause and the fix. */
export class LineageError extends Error {
  override readonly name: string = "LineageError";
  readonly code: LineageErrorCode;

  constructor(code: LineageErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  return String((error as { message?: unknown } | undefined)?.message ?? error);
}

/** The `code` of a Node, SQLite or PostgreSQL error. */
export function codeOf(error: unknown): string {
  return String((error as { code?: unknown } | undefined)?.code ?? "");
}

/** For what the developer should hear of, and that fails nothing. */
export function warn(message: string): void {
  process.emitWarning(message, "MemLineageWarning");
}
