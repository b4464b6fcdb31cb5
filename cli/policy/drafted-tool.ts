// One tool in a draft.
import type { Limit } from "../../src/gate/limits.js";
import type { SourceOptions } from "../../src/trust/sources.js";
import type { Effect } from "../../tools/effects.js";
import type { Argument } from "./kinds.js";
import type { Ready } from "./ready.js";
import type { DraftedRule } from "./rules.js";
import type { ToolSpec } from "./tools.js";

/** The operator's answers change its rules, its limits and its source. */
export interface DraftedTool extends Ready {
  readonly tool: ToolSpec;
  /** Every tool is gated, except one that `reads` or `computes`. */
  readonly effect: Effect;
  readonly args: readonly (Argument & DraftedRule)[];
  limits?: Limit[];
  source?: SourceOptions;
}
