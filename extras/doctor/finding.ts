/** What a finding is about. Its message gives the fix. */
export type FindingCode =
  | "UNGATED_TOOL"
  | "AUDIT_ONLY"
  | "MISSPELT"
  | "UNMATCHED_RULE"
  | "UNOBSERVED"
  | "OTHER_MEMORY"
  | "FOREIGN_STORE"
  | "NO_CHECKPOINTER"
  | "UNSCOPED"
  | "UNSOUND_OPTION"
  | "IN_MEMORY"
  | "KEYS"
  | "PINS"
  | "STORE"
  | "SERVER"
  | "NOT_CHECKED";

export const FINDING_CODES: readonly FindingCode[] = [
  "UNGATED_TOOL",
  "AUDIT_ONLY",
  "MISSPELT",
  "UNMATCHED_RULE",
  "UNOBSERVED",
  "OTHER_MEMORY",
  "FOREIGN_STORE",
  "NO_CHECKPOINTER",
  "UNSCOPED",
  "UNSOUND_OPTION",
  "IN_MEMORY",
  "KEYS",
  "PINS",
  "STORE",
  "SERVER",
  "NOT_CHECKED",
];

/** One thing that is wrong with a set-up, and its fix. */
export interface Finding {
  readonly code: FindingCode;
  /** `unprotected` leaves a way for an attack, and fails the check. `advice` does not. */
  readonly level: "unprotected" | "advice";
  /** The tool or the graph that it is about, if it is about one. */
  readonly subject?: string;
  readonly message: string;
}

export function unprotected(code: Finding["code"], message: string, subject?: string): Finding {
  return { code, level: "unprotected", subject, message };
}

export function advice(code: Finding["code"], message: string, subject?: string): Finding {
  return { code, level: "advice", subject, message };
}
