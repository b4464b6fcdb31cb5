// One outermost invoke, and the runnables inside it.
import type { BaseMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { answersIn, approvesWithNoId, typedIn } from "../../src/gate/answers.js";
import type { Table } from "../../src/gate/table.js";
import type { Authorized } from "../../src/session/call.js";
import type { Envelope } from "../../src/session/conversation.js";
import type { Looker } from "../../src/session/looker.js";
import { Session } from "../../src/session/session.js";
import type { InRun } from "../../src/session/through-gate.js";
import type { State, ToolUse } from "../../src/trust/observation.js";
import { scalarsOf } from "../../src/values/text/json.js";
import { isResumedById, lastReview, taskOf } from "./checkpoints.js";
import { agentPathOf, graphStateOf, namesOf } from "./config.js";
import { envelopeOf, messagesIn } from "./messages.js";
import { stateIn } from "./state.js";

/** A call that is to get a second look. */
export interface Occasion {
  /** By the whole text of each system prompt, the operator's words in it. */
  readonly prompts: ReadonlyMap<string, string>;
  /** The tools at work around the call. */
  readonly within: readonly ToolUse[];
  /** To be asked in place of the agent's own. */
  readonly model: object | undefined;
}

/** The session of a run, with what only LangChain's side of it needs. */
export class Run extends Session {
  /** The tools, by name, that the run is known to have. */
  readonly tools = new Map<string, StructuredToolInterface>();
  /** The description that each tool had when the run learnt of it. Middleware can rewrite one in place. */
  readonly descriptions = new Map<StructuredToolInterface, string>();
  /** How often each call has thrown, by its id. */
  readonly failures = new Map<string | undefined, number>();
  /** `new` until its input is taken, which a resumed run's never is. `begun` until its messages are first shown. */
  stage: "new" | "begun" | "shown" = "new";
  /** Set where the scope comes from the log, so that no config has a say in it. */
  isBound = false;
  /** Set once the middleware has shown the agent's own prompt. Any other is then the work of a hook. */
  knowsPrompt = false;
  /** The state in the run's input, until its first node shows whether a saved thread may have supplied it. */
  givenState: State | undefined;
  /** For each agent with our middleware that has called its model, by its place in the graph. */
  readonly lookers = new Map<string, (occasion: Occasion) => Looker>();
  /** The state's own list of messages, as it was last shown. */
  #lastShown: readonly unknown[] = [];

  /** Shows the session a graph's state, and then the prompt that middleware has made of it. */
  async show(
    frame: Frame,
    config: RunnableConfig | undefined,
    prompt: readonly Envelope[] = [],
    state = graphStateOf(config),
  ): Promise<void> {
    const { stage, conversation } = this;
    await this.begin();
    await conversation.restore();
    const saved = this.#newIn(state).map(envelopeOf);
    conversation.show(saved, prompt, { within: frame.within, state: () => stateIn(state), names: namesOf(config) });
    const all = saved.length ? saved : prompt;
    if (stage === "shown" || !this.scope || all.length === 0) return;
    this.stage = "shown";
    if (stage === "begun") await this.#takeAsAnswer(all);
    else if (config) await this.#takeReview(config);
  }

  /** That of the innermost agent around a config. */
  lookerAt(config: RunnableConfig | undefined): ((occasion: Occasion) => Looker) | undefined {
    const path = agentPathOf(config);
    const around = [...this.lookers.keys()].filter((one) => path.startsWith(one));
    return this.lookers.get(around.sort().at(-1) ?? "");
  }

  /** A state that only grows need not be gone through again. Each prompt still is, so a change in place is seen. */
  #newIn(state: unknown): readonly BaseMessage[] {
    const list: unknown = Array.isArray(state) ? state : (state as { messages?: unknown } | undefined)?.messages;
    if (this.stage !== "shown" || !Array.isArray(list)) return messagesIn(state);
    const before = this.#lastShown;
    const changed = list.findIndex((message, i) => message !== before[i]);
    if (changed >= 0) this.#lastShown = [...list];
    // The last two are shown each time, since a hook may edit the calls of the reply that is pending.
    return messagesIn(list.slice(Math.max(0, Math.min(changed < 0 ? Infinity : changed, list.length - 2))));
  }

  /** The messages that a run begins with may answer a question of ours. */
  async #takeAsAnswer(envelopes: readonly Envelope[]): Promise<void> {
    const last = envelopes.findLast(({ message }) => message.role !== "system") ?? envelopes[0]!;
    const messages = envelopes.map(({ message }) => message);
    await this.confirmations.answer(messages, this.conversation.isNewest(last));
  }

  /** A run with no input may have been resumed with a reviewer's words. */
  async #takeReview(config: RunnableConfig): Promise<void> {
    const { questions, resumed } = await lastReview(config);
    const typed = resumed.flatMap(answersIn).flatMap((one) => typedIn(one, questions));
    this.confirmations.wasResumedWithNoId = !isResumedById(config) && resumed.some(approvesWithNoId);
    if (questions.length) this.conversation.reviewed(typed, scalarsOf(questions));
  }
}

/** One runnable within a run. */
export class Frame {
  parent: Frame | undefined;
  /** The `gate` tables that hold here: those of its own middleware and handlers, and of all around it. */
  tables: readonly Table[];
  /** The nearest frame around it, or itself, of which LangChain does not know that another started it. */
  readonly root: Frame;
  /** The config under which its code runs, once that code has been seen to call a runnable. */
  config?: RunnableConfig;
  /** For a tool or a retriever. */
  use?: ToolUse;
  /** For a tool: the model's id for the call, and the gate's leave if no wrapper holds that. */
  callId?: string;
  authorized?: Authorized;
  /** For a runnable that was made into a tool, which has no tool's events. */
  toolChain?: { readonly tool: string; readonly args: unknown };
  /** For a model call: how much of the context it saw, and the names that its reply may be given. */
  seen?: number;
  names?: readonly string[];
  /** For a graph or one of its nodes: what it returns goes into the state. */
  updatesState?: boolean;
  /** For a node, its name. */
  node?: string;
  ended?: boolean;
  /** Not a `#` field, since a frame's root may be of the other module form's class. */
  private ownRun: Run | undefined;

  /** A root is given its `run`. Any other frame is in its parent's. */
  constructor(parent: Frame | undefined, run?: Run) {
    this.parent = parent;
    this.tables = parent?.tables ?? [];
    this.root = run ? this : parent!.root;
    this.ownRun = run;
  }

  get run(): Run {
    return this.root.ownRun!;
  }

  /** The tools at work here, innermost first. */
  get within(): ToolUse[] {
    const uses = this.parent?.within ?? [];
    if (this.use) uses.unshift(this.use);
    return uses;
  }

  /** Makes a root that turns out to be for another user a run of its own. Its input is still nobody's word. */
  leaveParent(): void {
    this.parent = undefined;
    this.ownRun = new Run(this.run.host);
  }

  /** This place, as the session's parts see it. */
  at(config: RunnableConfig | undefined): InRun {
    return {
      session: this.run,
      within: this.within,
      tables: this.tables,
      task: () => config && taskOf(config),
      looker: (prompts, model) => this.run.lookerAt(config)?.({ prompts, model, within: this.within }),
      catchUp: () => this.run.show(this, config),
    };
  }
}
