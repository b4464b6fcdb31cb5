import type { Value } from "./arguments.js";
import type { HoldReason } from "./decision.js";
import type { Endorsable } from "./facts.js";

/** One reason why a call may not run. */
export interface Finding {
  readonly at: Value;
  /** The value's text, or the link inside it. */
  readonly text: string;
  readonly reason: HoldReason;
  /** What an "always" would endorse. Undefined where nothing can be. */
  readonly endorsable?: Endorsable;
  /** For a `private` finding, the source that the receiver may not read. */
  readonly source?: string;
}
