import { LineageError } from "./errors.js";

const MIB = 1024 * 1024;

/** Every size the library enforces. `docs/reference.md` lists them. */
export const LIMITS = {
  valueChars: 16 * MIB,
  valueBytes: 16 * MIB,
  nesting: 100,
  namespaceBytes: 1024,
  keyChars: 16_384,
  nameChars: 256,
  parents: 1024,
  contextItems: 50_000,
  contextChars: 64 * MIB,
  checkedValues: 10_000,
  screenedChars: 200_000,
  answerChars: 500_000,
  queryTerms: 64,
  queryStems: 1024,
  embeddedPieces: 16,
} as const;

export function enforce(limit: keyof typeof LIMITS, found: number, what: string, fix: string): void {
  if (found > LIMITS[limit]) {
    throw new LineageError("LIMIT_EXCEEDED", `${what} is ${found}; the limit is ${LIMITS[limit]}. ${fix}`);
  }
}
