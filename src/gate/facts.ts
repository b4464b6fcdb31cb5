// All that a decision rests on. The session fetches it in one read of the log.
import type { Audience, Binds } from "../ledger/entry/content.js";
import type { Request } from "../trust/context.js";
import type { Evidence } from "../trust/evidence.js";

/** A trusted entry that ties values to the arguments of one tool. */
export interface Bound {
  readonly id: string;
  readonly binds: Binds;
  readonly seed: boolean;
  readonly audiences?: readonly Audience[];
}

/** A tainted memory in the context, and the trusted version that it replaced. */
export interface Overwritten {
  readonly id: string;
  readonly key: string;
  readonly before: unknown;
  readonly after: unknown;
}

/** What a user's "always" covers. With several arguments, or none, `value` is JSON. */
export interface Endorsable {
  readonly argument: string;
  readonly value: string;
  readonly canonical: string;
}

export interface Facts {
  /** With all that has been withdrawn taken out. */
  readonly context: readonly Evidence[];
  readonly request: Request | undefined;
  readonly bound: readonly Bound[];
  /** Those of this call's values that the user has endorsed for this tool. */
  readonly endorsed: readonly Endorsable[];
  readonly overwritten: readonly Overwritten[];
  /** The arguments of the other calls in the same model step. */
  readonly siblings: readonly unknown[];
}

export function factsOf(context: readonly Evidence[], request: Request | undefined): Facts {
  return { context, request, bound: [], endorsed: [], overwritten: [], siblings: [] };
}
