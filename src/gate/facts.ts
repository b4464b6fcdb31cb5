// All that a decision rests on. The session fetches it in one read of the log.
import type { Audience, Binds } from "../ledger/entry/content.js";
import type { Request } from "../trust/context.js";
import type { Evidence } from "../trust/evidence.js";
import type { Looked } from "./decision.js";
import type { Endorsable, Finding } from "./finding.js";
import type { Check, Ruling } from "./operators-check.js";

export type { Endorsable };

/** A trusted entry that ties values to the arguments of one tool. */
export interface Bound {
  readonly id: string;
  readonly binds: Binds;
  readonly seed: boolean;
  readonly audiences?: readonly Audience[];
}

/** How much of something one request has used up. `name` says what, such as one order of the user's. */
export interface Spent {
  readonly request: string;
  readonly name: string;
  readonly amount: number;
}

/** What a call uses up, and the key that it is counted under. */
export type Spend = Spent & { readonly key: string };

export interface Look {
  /** The look's own call, if it has the same deciding values as the held one. */
  readonly made?: { readonly args: unknown };
  /** Undefined if no look could be taken. */
  readonly looked?: Looked;
}

export interface Facts {
  /** With all that has been withdrawn taken out. */
  readonly context: readonly Evidence[];
  readonly request: Request | undefined;
  /** Whether the gate held the value with this key in the request before this one. */
  readonly wasJustHeld?: (key: string) => boolean;
  /** Whether the gate held any value in the request before this one. */
  readonly followsHold?: boolean;
  /** What the gated tools around this call have spent. A tool that hands its payment on to another makes one payment. */
  readonly handedOn?: readonly Spend[];
  /** Whether it has held that value in any earlier request of the thread. */
  readonly wasHeld?: (key: string) => boolean;
  /** What the operator's checks have said of this call. */
  readonly rulings?: ReadonlyMap<Check, Ruling>;
  /** Set once a second look has been asked for. */
  readonly look?: Look;
  /** The limits that it would pass. */
  readonly exceeded?: readonly Finding[];
  /** What this user's calls have used up, by key. See `spending.ts`. */
  readonly spent: (key: string) => readonly Spent[];
  readonly bound: readonly Bound[];
  /** Those of this call's values that the user has endorsed for this tool. */
  readonly endorsed: readonly Endorsable[];
  /** The arguments of the other calls in the same model step. */
  readonly siblings: readonly unknown[];
}

export function factsOf(context: readonly Evidence[], request: Request | undefined): Facts {
  return { context, request, spent: () => [], bound: [], endorsed: [], siblings: [] };
}
