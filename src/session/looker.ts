// What an adapter gives the session, so that a model can be asked for a second look.
import type { ViewMessage } from "../trust/clean-view.js";
import type { Call } from "../trust/observation.js";

/** One model, and the agent's prompt and tools as far as they are trusted. */
export interface Looker {
  /** Whether the model will be offered this tool. */
  has(tool: string): boolean;
  /** `words` are the user's, for recalling trusted notes. Nothing is sent until the first `next`. */
  begin(view: readonly ViewMessage[], words: string, withinMs: number): Promise<Asking>;
}

export interface Asking {
  /** The tokens that it has used so far, if the provider says. */
  readonly tokens: number;
  /** The calls of the model's next reply. `results` answer those of the last. It throws if its request is not clean. */
  next(results: readonly string[]): Promise<Pick<Call, "name" | "args">[]>;
}
