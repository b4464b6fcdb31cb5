// What adapters tell the trust core, in plain data, and what `observe()` answers.
import type { Audience } from "../ledger/entry/content.js";
import type { Logged } from "../ledger/entry/entry.js";
import type { Analysis } from "./analysis.js";
import type { Context, Request, Step } from "./context.js";
import type { Evidence } from "./evidence.js";
import type { Form } from "./form.js";
import type { Sources } from "./sources.js";
import type { Claim, Stamp } from "./stamp.js";

export interface Call {
  readonly id: string | undefined;
  readonly name: string;
  /** As JSON with sorted keys. */
  readonly args: string;
}

export interface Message {
  readonly role: "system" | "user" | "assistant" | "tool" | "other";
  readonly text: string;
  readonly calls?: readonly Call[];
  /** For a tool's result, the id of its call. */
  readonly answers?: string;
  /** The text of each block that its author did not write: a file, an image, or what a provider's tool fetched. */
  readonly attachments?: readonly string[];
  /** For a tool's result that is more than one text. */
  readonly form?: Form;
  /** Every other string in it that a model may be shown, such as its name and its reasoning. */
  readonly extras?: readonly string[];
  /** Set when the framework says that a model wrote it, whatever its role. */
  readonly summary?: boolean;
}

/** The texts in each field of a graph's state, other than its messages. */
export type State = Readonly<Record<string, readonly string[]>>;

/** A tool or a retriever at work. */
export interface ToolUse {
  readonly name: string;
  readonly args: unknown;
  /** The model step that asked for it, if one was seen to. */
  readonly step: Step | undefined;
  /** What came into the context while it ran. */
  readonly gathered: Set<Evidence>;
  /** The parts of the store items that it was given. */
  readonly items: string[];
  /** Set when this library wrote the result, which then holds nothing but what was in the context. */
  ours?: boolean;
  /** Set when the gate answered in the tool's place. A refusal may name a receiver that the model chose. */
  readonly answered?: boolean;
}

/** What a tool has returned. `sound` is false for an error. */
export type Returned = Pick<Message, "text" | "attachments" | "form"> & { readonly sound: boolean };

export type Observation =
  /** A user or system message that the outermost caller gave. */
  | { readonly kind: "input"; readonly message: Message; readonly request: string }
  /** What a person typed in answer to a question about a call. */
  | { readonly kind: "review"; readonly texts: readonly string[] }
  /** A message with a genuine stamp. `pending`: its calls have yet to run. */
  | { readonly kind: "history"; readonly message: Message; readonly stamp: Stamp; readonly pending: boolean }
  /** A system prompt. `fixed`: it is the agent's own, and no middleware is known to have changed it. */
  | { readonly kind: "prompt"; readonly text: string; readonly state: State; readonly fixed: Fixed }
  /** Any other message. `summarises`: it is a summary that was made in this run, of messages that the run has seen. */
  | { readonly kind: "message"; readonly message: Message; readonly state: State; readonly summarises?: boolean }
  /** `seen` is how much of the context the model had, or undefined if the call that made the reply was not seen. */
  | { readonly kind: "reply"; readonly message: Message; readonly seen: number | undefined }
  | ({ readonly kind: "result"; readonly use: ToolUse } & Returned)
  /** A retrieved document, or with no `use` one that the caller gave. */
  | { readonly kind: "document"; readonly use?: ToolUse; readonly text: string }
  /** A verified memory. `stands` is false once it is replaced or deleted. */
  | { readonly kind: "memory"; readonly logged: Logged; readonly stands: boolean }
  /** A tool's name, description and schema. `author` is who is known to have written them. */
  | { readonly kind: "definition"; readonly name: string; readonly text: string; readonly author: DefinitionAuthor }
  /** Input that we cannot see, such as a provider's own tool. `sources` may declare it safe, under any of `names`. */
  | { readonly kind: "unseen"; readonly what: string; readonly names?: readonly string[]; readonly text?: string }
  /** What code is about to store. `names` are its namespace, its key and the keys inside it. */
  | {
      readonly kind: "write";
      readonly values: string[];
      readonly names: string[];
      readonly writer?: string;
      /** All of them with their secrets masked, if the write has any to mask. */
      readonly masked?: string;
    }
  /** The model is shown part of a private memory that the run has not read. `what` names that part. */
  | { readonly kind: "disclosure"; readonly what: string; readonly audiences: readonly Audience[] };

/** `code` wrote a zod schema. A bare JSON Schema is `unproven`, as it may have been loaded from anywhere. */
export type DefinitionAuthor = "code" | "unproven" | "server" | "unknown";

export interface TrustRules {
  readonly sources: Sources;
  readonly trustUser: boolean;
  /** Whether all runs that name no user are one person's. */
  readonly singleUser?: boolean;
}

/** Text from outside this run that was recognised in it. */
export interface Recognised {
  /** Undefined where the text is not this user's to be shown. */
  readonly logged?: Logged;
  /** For a memory whose tenant may or may not be this run's. */
  readonly id?: string;
  /** Who may read it, where `logged` is not there to say. */
  readonly audiences?: readonly Audience[];
}

/** All that an observation is judged by. `observe()` changes none of it. */
export interface Setting {
  readonly context: Context;
  readonly rules: TrustRules;
  /** Undefined until the run has shown whom it is for. */
  readonly scope?: { readonly tenant: string; readonly user: string | null; readonly session: string | null };
  /** The tools at work around the observation, innermost first. */
  readonly within: readonly ToolUse[];
  readonly now: number;
  analyse(text: string): Analysis;
  /** Finds what this process has lately read or seen elsewhere. `typed`: the text claims to be the user's own. */
  recognise(text: string, typed: boolean): readonly Recognised[];
}

export interface Observed {
  readonly evidence: readonly Evidence[];
  /** What to stamp the message with. It is a function, since many messages are never stamped. */
  readonly claim?: () => Claim;
  readonly step?: Omit<Step, "seen"> & { readonly seen?: number };
  readonly request?: Request;
  /** What the user or a model said. A later prompt may be built around one of these. */
  readonly sayings?: readonly { readonly text: string; readonly by: "user" | "model" }[];
  /** Digests of prompts and state that are now known to hold no outsider's text. */
  readonly accounted?: readonly string[];
  /** For a write: the words that code added to it. */
  readonly added?: readonly string[];
}

/** Whether a system prompt is the one that the agent was made with. "perhaps": it looks so, and a hook's could too. */
export type Fixed = boolean | "perhaps";
