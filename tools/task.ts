// The graph task that a gated call runs in: its identity across a pause, and the answer that it was resumed with.
import type { RunnableConfig } from "@langchain/core/runnables";
import { AsyncLocalStorageProviderSingleton } from "@langchain/core/singletons";
import { interrupt } from "@langchain/langgraph";

/**
 * `interrupt()` pairs answers with questions by position, and gives an answer with no id to every waiting task. Either
 * could hand one call the approval of another, so answers are taken from LangGraph's scratchpad here, and matched
 * with the question in our log. If an upgrade changes its shape, there is no task, and asking fails.
 */
interface Scratchpad {
  interruptCounter: number;
  resume: unknown[];
  nullResume?: unknown;
}

export class Task {
  /** The same for all tasks that one model step started. */
  readonly step: string;
  readonly id: string;

  private constructor(
    private readonly config: RunnableConfig,
    readonly scratchpad: Scratchpad,
  ) {
    this.step = JSON.stringify([config.configurable?.thread_id, config.configurable?.checkpoint_map]);
    this.id = String(config.configurable?.checkpoint_ns);
  }

  /** Undefined where nothing can pause: outside a graph, or with no checkpointer. */
  static of(config: RunnableConfig): Task | undefined {
    const { __pregel_checkpointer, __pregel_scratchpad, checkpoint_map } = config.configurable ?? {};
    const scratchpad = __pregel_scratchpad as Scratchpad | undefined;
    const usable =
      Array.isArray(scratchpad?.resume) && typeof scratchpad.interruptCounter === "number" && checkpoint_map;
    return __pregel_checkpointer && usable ? new Task(config, scratchpad) : undefined;
  }

  /** Removes the answer that this run was resumed with, so that no other question gets it. */
  takeAnswer(): { value: unknown; addressed: boolean } | undefined {
    const { scratchpad } = this;
    const addressed = scratchpad.resume.splice(scratchpad.interruptCounter + 1);
    const unaddressed = this.config.configurable?.__pregel_resume_map ? undefined : scratchpad.nullResume;
    delete scratchpad.nullResume;
    if (addressed.length) return { value: addressed.at(-1), addressed: true };
    return unaddressed === undefined ? undefined : { value: unaddressed, addressed: false };
  }

  pause(question: unknown): never {
    this.takeAnswer();
    const { interruptCounter } = this.scratchpad;
    try {
      AsyncLocalStorageProviderSingleton.runWithConfig(this.config, () => interrupt(question));
    } finally {
      this.scratchpad.interruptCounter = interruptCounter;
    }
    throw new Error("interrupt() returned with no answer pending");
  }
}
