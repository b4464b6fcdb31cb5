// A gated call as the session sees it, and what the session's parts need of the session.
import type { Approve } from "../gate/answers.js";
import type { Arguments, Verdict } from "../gate/decide.js";
import type { Policy } from "../gate/policy.js";
import type { Wording } from "../gate/question.js";
import type { Keyring } from "../ledger/keys/keyring.js";
import type { Log } from "../ledger/log/log.js";
import type { View } from "../ledger/view/view.js";
import type { Scope } from "../scope.js";
import type { Context, Step } from "../trust/context.js";
import type { Evidence } from "../trust/evidence.js";
import type { Observation, Observed, ToolUse } from "../trust/observation.js";
import type { Host } from "./host.js";
import type { Looker } from "./looker.js";
import type { InForce } from "./records/policies.js";

/** The part of a graph's run that can pause, and that starts over when it is resumed. */
export interface Task {
  /** The same for all the tasks that one model step started. */
  readonly step: string;
  readonly id: string;
  /** Calls with the same token share one pending answer. */
  readonly token: object;
  /** Removes the answer that the task was resumed with. `addressed`: it named this task's question. */
  takeAnswer(): { value: unknown; addressed: boolean } | undefined;
  pause(question: unknown): never;
}

export interface GatedCall {
  readonly policy: Policy;
  /** What that policy was made from. */
  readonly inForce: InForce;
  readonly args: Arguments;
  /** The model's id for the call. */
  readonly id: string | undefined;
  /** Whether the reply that made it made other calls too. */
  readonly hasSiblings: boolean;
  readonly within: readonly ToolUse[];
  readonly approve?: Approve;
  readonly question?: Wording;
  readonly task?: Task;
  /** Undefined, or gives undefined, if no model can be asked for a second look. It is given the trusted prompts. */
  readonly looker?: (prompts: ReadonlyMap<string, string>) => Looker | undefined;
  /** False where the tool will run with the arguments that it has, or not at all. */
  readonly canRewrite: boolean;
  /** Applies the tool's schema. It throws if the arguments do not fit. */
  parse(args: unknown): Promise<Arguments>;
}

export interface Authorized extends Verdict {
  /** What the person said in rejecting the call. */
  readonly reason?: string;
  /** For a call that now waits in the chat, its id. */
  readonly waitsAs?: string;
  /** The tool itself has interrupted. It will start over, and must not be judged, logged or asked about again. */
  paused(): Promise<void>;
  /** The tool threw, or answered with an error. Another try is judged afresh, and is not told that it is done. */
  failed(): Promise<void>;
}

/** A run's context, as the log stands now. */
export interface Standing {
  /** Takes what has been withdrawn out of one piece of evidence. */
  readonly standing: (evidence: Evidence) => Evidence;
  /** How much of the context's evidence came before the first that is untrusted, or that rests on what is withdrawn. */
  readonly cleanUntil: number;
  /** Where the latest revocation lies in the log. */
  readonly revokedAt: number | undefined;
}

/** A session, as its parts see it. */
export interface Running {
  readonly host: Host;
  readonly context: Context;
  readonly scope: Scope | undefined;
  readonly keys: Keyring | undefined;
  readonly shown: { replied(text: string): Promise<void> };
  readonly startedAt: number;
  readonly failovers: number;
  observe(observation: Observation, within?: readonly ToolUse[]): Observed;
  consider(observation: Observation, within?: readonly ToolUse[]): Observed;
  current(view: View, step: Step | undefined, within: readonly ToolUse[]): Promise<readonly Evidence[]>;
  standing(view: View): Promise<Standing>;
  operate<T>(work: (log: Log) => Promise<T>): Promise<T>;
}
