// What a caller asks to have written.
import type { Audience, Binds, MemoryContent } from "../../ledger/entry/content.js";
import type { Logged, SourceKind } from "../../ledger/entry/entry.js";
import type { Scope } from "../../scope.js";
import type { Evidence } from "../../trust/evidence.js";

export type Origin =
  /** Model output, derived from all that was in context. */
  | {
      readonly context: readonly Evidence[];
      readonly added?: readonly string[];
      /** Set when it repeats the user's message, which is then its whole context. */
      readonly dictated?: "statement" | "order";
      readonly audiences?: readonly Audience[];
    }
  /** What application code says of it. */
  | {
      readonly kind: SourceKind;
      readonly id?: string;
      readonly trusted: boolean;
      /** For code inside a run: that run's context, which the memory is no better than. */
      readonly context?: readonly Evidence[];
      readonly audiences?: readonly Audience[];
    };

export interface Address {
  readonly scope: Scope;
  readonly namespace: readonly string[];
  readonly key: string;
}

/** What becomes of a write to a key that is in use. With `keep` it stores nothing, and counts as a repeat. */
export type Replacement = "replace" | "keep" | "quarantine";

export interface Write extends Address {
  /** As `toStored` or `asJson` returned it. */
  readonly value: Record<string, unknown>;
  readonly bytes?: MemoryContent["bytes"];
  readonly origin: Origin;
  readonly index?: false | string[];
  readonly binds?: Binds;
  readonly confidence?: number;
  readonly created?: number;
  readonly updated?: number;
  /** Set for what `remember` and the memory tools write. */
  readonly isNote?: boolean;
  /** It sees the memory that stands under the key, in the commit, and may throw. */
  readonly onReplace?: (standing: Logged) => Replacement;
  /** For a note whose key nobody chose. Its key then comes from its text, and a repeat is not stored. */
  readonly once?: boolean;
  /** It is called if the note was a repeat, and so was not stored. */
  readonly onRepeat?: () => void;
  /** The notes whose place it takes, in the same commit. */
  readonly merges?: readonly Logged[];
  /** In minutes. 0 is for ever. */
  readonly ttl?: number;
  /** By which to find the entry again, if it has no `binds`. */
  readonly tag?: Uint8Array;
}
