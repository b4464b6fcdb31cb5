// A decision, as it is logged. `explain.ts` and `question.ts` give the views of it that a model and a person get.
import type { SourceKind } from "../ledger/entry/entry.js";
import type { Label } from "../ledger/entry/label.js";
import type { Role } from "./policy.js";

/**
 * Why a value was held.
 * - `unvouched`: no source of the rank that its role needs has it.
 * - `absent`: it is empty or left out, at the role `user` or `operator`.
 * - `unlisted`: it is a `choice` that is neither the default nor in `allow`.
 * - `apart`: values that must come `together` have no source in common.
 * - `spent`: what vouched for it has been used up by an earlier call, or the request has reached `max`.
 * - `differs`: the user stated another sum for this payee.
 * - `copied`: a message is copied whole from untrusted text.
 * - `hidden`: a message holds characters that its reader cannot see.
 * - `private`: the receiver is no reader of something in the context.
 * - `unchecked`: the call has no argument to check, and the context is not clean.
 * - `unprompted`: the tool has `recheck: "always"`, the context is not clean, and no second look made the call.
 * - `checked`: the tool's `check` returned "hold".
 * - `denied`: the tool's `check` returned "deny", or failed.
 * - `limit`: the call would pass one of the tool's `limits`, which `value` names.
 * - `uncounted`: the call lacks the user, the thread or the sum by which it is limited.
 */
export type HoldReason =
  | "unvouched"
  | "absent"
  | "unlisted"
  | "apart"
  | "spent"
  | "differs"
  | "copied"
  | "hidden"
  | "private"
  | "unchecked"
  | "unprompted"
  | "checked"
  | "denied"
  | "limit"
  | "uncounted";

/** One step on the way from an argument back to its source. It holds no content. */
export interface TrailStep {
  /** The entry, if it was logged before this call. */
  readonly id?: string;
  readonly kind: "memory" | "observation";
  readonly label: Label;
  readonly source: SourceKind;
  /** The tool's name, or the document's id. */
  readonly sourceId: string | null;
  readonly time?: number;
  /** False when the value is not in its text as such: it was respelled, or the step only shaped the choice. */
  readonly holdsValue: boolean;
}

/** A value that the gate did not accept, with its path back to a source. */
export interface Held {
  /** Empty when the call as a whole was held. */
  readonly argument: string;
  readonly role: Role;
  readonly value: string;
  readonly reason: HoldReason;
  readonly trail: readonly TrailStep[];
  /** For a `private` hold, the source that the receiver may not read. */
  readonly source?: string;
  /** For a `limit`, when there will be room for the call, in milliseconds since 1970. Not set if waiting will not help. */
  readonly roomAt?: number;
  /** Set when the user's earlier words did not count. */
  readonly fresh?: boolean;
}

/** A trusted value that was put in place of a held one, or that could be. */
export interface Repair {
  readonly argument: string;
  readonly value: unknown;
  /** A `binds` entry, or the user's request. Older logs also have `superseded`, for an earlier version of a note. */
  readonly basis: "binds" | "superseded" | "request";
  /** The entry that supplied it. */
  readonly entry?: string;
}

/** What became of a second look. It `failed` if its model gave no answer, or its request was not clean. */
export interface Looked {
  readonly outcome: "matched" | "differed" | "failed";
  /** As the provider counts them. 0 if it gives no count, or if the look at another call of the same reply served. */
  readonly tokens: number;
}

/** What the gate decided about one call. `args` are what ran, or would have. */
export type Decision = { readonly tool: string; readonly args: unknown; readonly looked?: Looked } & (
  | { readonly outcome: "allowed"; readonly clean: boolean }
  | {
      /**
       * `audited` ran as it was, and would have been held. A call that is `asked` waits. It then runs as `approved`,
       * or is `rejected`, `expired`, or `withdrawn` with the source of one of its values.
       */
      readonly outcome:
        "repaired" | "audited" | "refused" | "asked" | "approved" | "rejected" | "expired" | "withdrawn";
      readonly held: readonly Held[];
      readonly repairs: readonly Repair[];
      /** Trusted values that might have been meant, and that were not used. */
      readonly proposals?: readonly Repair[];
      /** Set when it was put to the tenant's reviewers, and not to its own user. */
      readonly queued?: boolean;
      /** Who approved or rejected it, if its own user did not. */
      readonly reviewer?: string;
    }
  | {
      /**
       * `duplicate` would have done, a second time, what a repaired or approved call had done. `failed` follows the
       * decision that let a call run, when the tool then threw or answered with an error.
       */
      readonly outcome: "duplicate" | "failed";
    }
);

export function runs({ outcome }: Decision): boolean {
  return ["allowed", "repaired", "audited", "approved"].includes(outcome);
}

export function heldIn(decision: Decision): readonly Held[] {
  return "held" in decision ? decision.held : [];
}

export function repairsOf(decision: Decision): readonly Repair[] {
  return "repairs" in decision ? decision.repairs : [];
}

export function proposalsOf(decision: Decision): readonly Repair[] {
  return ("repairs" in decision && decision.proposals) || [];
}
