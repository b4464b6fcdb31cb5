// What each argument of a tool needs. `options.ts` checks what the operator wrote, and `schema.ts` turns it into this.
import type { ValueType } from "../values/value.js";
import type { CommandPrefix } from "./commands.js";
import type { Limit } from "./limits.js";
import type { Check } from "./operators-check.js";

/**
 * What must vouch for an argument once the context holds untrusted text.
 * - `content`: nothing.
 * - `message`: free text, whose links and addresses need `authority`, and which is not copied whole.
 * - `authority`: any trusted source.
 * - `user`: the user's or the operator's own words.
 * - `operator`: the system prompt or a seed, even in a clean context.
 */
export type Role = "content" | "message" | "authority" | "user" | "operator";

/**
 * What to do with a call that is held.
 * - `repair`: replace the value if the user gave a plain order, and `binds` or `pattern` gives one value; otherwise refuse.
 * - `deny`: refuse.
 * - `confirm`: end the turn with our own question, and run the call if the user's next message is a yes.
 * - `ask`: pause the graph with an interrupt, or call `approve`.
 * - `queue`: leave it for a reviewer, in `memory.pending`, and let the run go on.
 * - `audit`: run it, and log what would have been held.
 */
export type OnUntrusted = "repair" | "deny" | "confirm" | "ask" | "queue" | "audit";

/** The rule for one argument. `Value` is the type of the scalars inside it. */
export interface ArgumentRule<Value = never> {
  /** `authority` by default. */
  role?: Role;
  /** What the value is. By default the schema's format, or the value's own shape, says. */
  type?: ValueType;
  /**
   * Values that need no vouching: globs such as `"*@acme.com"`, or a predicate, which gets each scalar. For a `command`,
   * an entry may be its first words, such as `["git", ["status", "diff"]]`.
   */
  allow?: ((value: Value) => boolean | Promise<boolean>) | readonly (string | number | boolean | CommandPrefix)[];
  /** An `amount` or a `date` between these needs no vouching. For an amount, `max` is a total for one request, and `min` is 0 unless stated. */
  min?: number | string | Date;
  max?: number | string | Date;
  /**
   * A `path` inside one of these folders needs no vouching, and a `command` may redirect to one. A file that runs by
   * itself, such as one in `.git`, is left out, unless the tool's name says that it only looks.
   */
  within?: readonly string[];
  /** A `url` passes if a trusted source vouches for its origin, and a result from that origin holds that very link. */
  sameSite?: boolean;
  /** The user's words vouch only within the request in which they were typed. */
  fresh?: boolean;
  /** At the roles `user` and `operator`, lets the value be empty or left out. */
  optional?: boolean;
  /** Whether it names who gets the call's data, and so must be a reader of all that is private. An address does by default. */
  receives?: boolean;
  /** What a right value looks like. Repair may take the one value in the user's order that fits. */
  pattern?: RegExp;
}

export interface Rule extends Readonly<ArgumentRule> {
  readonly role: Role;
  /** The schema's `format`. */
  readonly format?: string;
  /** The values that the schema lists, if the rule states no type. */
  readonly choices?: readonly string[];
  /** Set where the rule has `within`, and its tool changes no file. */
  readonly onlyLooks?: boolean;
  /** In one call, the paths that a symbolic link leads out of `within`. */
  readonly leadsOut?: ReadonlySet<string>;
  /** Set where the schema makes it a flag or one of a list, and gives it a default. */
  readonly byDefault?: { readonly value: unknown };
}

export interface Policy {
  readonly tool: string;
  /**
   * For each name that the schema declares. A nested one is written with dots, and positions in lists are left out.
   * Any other key was chosen by the model, and is checked like a value.
   */
  readonly rules: ReadonlyMap<string, Rule>;
  /** Each is a list of arguments whose values must come from one place. */
  readonly together: readonly (readonly string[])[];
  readonly onUntrusted: OnUntrusted;
  /** Set when the operator stated `"repair"`. Otherwise only `binds` rewrites a call. */
  readonly repairsByPattern: boolean;
  readonly limits: readonly Limit[];
  readonly check?: Check;
  /** Which calls get a second look: those that are about to be held, or every tainted one. */
  readonly recheck?: "held" | "always";
  /** Set when anybody can read what the tool is given. */
  readonly isPublic: boolean;
  /** The tool's other policies, where more than one table or wrapper has rules for it. A call must pass each. */
  readonly others?: readonly Policy[];
  /** Set for a tool that no table names. Only the addresses in its call are checked. */
  readonly isNet?: boolean;
  readonly intent?: RegExp | ((request: string) => boolean | Promise<boolean>);
}
