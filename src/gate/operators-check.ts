// The operator's own rule for a whole call.

/** A tool that has run, with or without a gate. */
export interface EarlierCall {
  readonly tool: string;
  /** Undefined once retention has erased them. */
  readonly args: unknown;
  /** It threw, or answered with an error. */
  readonly failed: boolean;
  /** The context held untrusted text when it was called. */
  readonly tainted: boolean;
  /** It ran after the user's latest message. */
  readonly inThisRequest: boolean;
}

/** What `check` is given. */
export interface CheckedCall<Args = unknown> {
  readonly tool: string;
  /** As the tool would get them. */
  readonly args: Args;
  readonly user: string | null;
  readonly tenant: string;
  /** The context holds untrusted text. */
  readonly tainted: boolean;
  /** The tools that have run in this thread, oldest first. */
  readonly calls: readonly EarlierCall[];
  /** The other calls of the model's reply. They may run before this one, or at the same time. */
  readonly siblings: readonly { readonly tool: string; readonly args: unknown }[];
}

/** `"allow"` stands in for vouching. With nothing, the other rules decide. */
export type Ruling = "deny" | "hold" | "allow" | undefined;

/** Rules on a whole call. An error or a timeout denies it. Declared as a method, so that it may state its own arguments. */
export type Check<Args = unknown> = {
  rule(call: CheckedCall<Args>): Ruling | void | Promise<Ruling | void>;
}["rule"];
