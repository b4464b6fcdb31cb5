// A graph's pauses and its saved steps. All of this leans on LangGraph's insides.
// If the scratchpad of resume values moves, asking fails with NO_CHECKPOINTER. If the numbering of steps or the input's
// checkpoint does, a hook's message could pass for input in an agent with its own `messages` channel. If an interrupt's
// pending writes do, a reviewer's edits are of unknown origin.
import type { RunnableConfig } from "@langchain/core/runnables";
import { AsyncLocalStorageProviderSingleton } from "@langchain/core/singletons";
import { interrupt, type BaseCheckpointSaver, type CheckpointTuple } from "@langchain/langgraph";
import type { Task } from "../../src/session/call.js";
import { isRecord } from "../../src/values/text/json.js";

interface Scratchpad {
  interruptCounter: number;
  resume: unknown[];
  nullResume?: unknown;
}

function scratchpadOf(config: RunnableConfig): Scratchpad | undefined {
  const scratchpad = config.configurable?.__pregel_scratchpad as Scratchpad | undefined;
  return Array.isArray(scratchpad?.resume) && typeof scratchpad.interruptCounter === "number" ? scratchpad : undefined;
}

function checkpointerOf(config: RunnableConfig): BaseCheckpointSaver | undefined {
  return config.configurable?.__pregel_checkpointer as BaseCheckpointSaver | undefined;
}

export function hasCheckpointer(config: RunnableConfig): boolean {
  return Boolean(checkpointerOf(config));
}

/**
 * `interrupt()` pairs answers with questions by position, and gives an answer with no id to every waiting task. Either
 * could hand one call the approval of another, so answers are taken from the scratchpad here, and matched with the
 * question in our log. Undefined where nothing can pause.
 */
export function taskOf(config: RunnableConfig): Task | undefined {
  const { thread_id, checkpoint_map, checkpoint_ns, __pregel_resume_map } = config.configurable ?? {};
  const scratchpad = scratchpadOf(config);
  if (!scratchpad || !checkpoint_map || !checkpointerOf(config)) return undefined;
  const takeAnswer: Task["takeAnswer"] = () => {
    const addressed = scratchpad.resume.splice(scratchpad.interruptCounter + 1);
    const unaddressed = __pregel_resume_map ? undefined : scratchpad.nullResume;
    delete scratchpad.nullResume;
    if (addressed.length) return { value: addressed.at(-1), addressed: true };
    return unaddressed === undefined ? undefined : { value: unaddressed, addressed: false };
  };
  const pause = (question: unknown): never => {
    takeAnswer();
    const { interruptCounter } = scratchpad;
    try {
      AsyncLocalStorageProviderSingleton.runWithConfig(config, () => interrupt(question));
    } finally {
      scratchpad.interruptCounter = interruptCounter;
    }
    throw new Error("interrupt() returned with no answer pending");
  };
  return {
    step: JSON.stringify([thread_id, checkpoint_map]),
    id: String(checkpoint_ns),
    token: scratchpad,
    takeAnswer,
    pause,
  };
}

/** Whether the run was resumed with answers that are keyed by their interrupts' ids. */
export function isResumedById(config: RunnableConfig): boolean {
  return Boolean(config.configurable?.__pregel_resume_map);
}

/** Whether a run goes on with a thread that a checkpointer had saved. */
export function continuesThread(config: RunnableConfig): boolean {
  return Boolean(checkpointerOf(config)) && config.metadata?.langgraph_step !== 1;
}

/** Whether the first node of a run is also the first of its thread. Steps are numbered on from one run to the next. */
export function startsThread(nodeMetadata: unknown): boolean {
  return isRecord(nodeMetadata) && Number(nodeMetadata.langgraph_step) <= 1;
}

async function latestCheckpoints(config: RunnableConfig, limit: number, filter?: object): Promise<CheckpointTuple[]> {
  const thread_id: unknown = config.configurable?.thread_id;
  const checkpoint_ns = String(config.configurable?.checkpoint_ns).split("|").slice(0, -1).join("|");
  const tuples: CheckpointTuple[] = [];
  const saved = thread_id === undefined ? undefined : checkpointerOf(config);
  for await (const tuple of saved?.list({ configurable: { thread_id, checkpoint_ns } }, { limit, filter }) ?? [])
    tuples.push(tuple);
  return tuples;
}

/** A run's input, and the messages that its thread held before. Undefined unless the checkpointer has saved them. */
export async function savedInput(config: RunnableConfig): Promise<{ input: unknown; before: unknown } | undefined> {
  const step = Number(config.metadata?.langgraph_step);
  // A checkpoint may be saved a moment after its step.
  for (const waitMs of [0, 5, 25, 100, 400]) {
    if (waitMs) await new Promise((resolve) => setTimeout(resolve, waitMs));
    const [latest] = await latestCheckpoints(config, 1);
    if ((latest?.metadata?.step ?? -Infinity) < step - 1) continue;
    const values = (await latestCheckpoints(config, 1, { source: "input" }))[0]?.checkpoint.channel_values;
    return values && { input: values.__start__, before: values.messages };
  }
  return undefined;
}

/** What another hook's interrupts asked, and what the run was resumed with. Only the checkpointer has both. */
export async function lastReview(config: RunnableConfig): Promise<{ questions: unknown[]; resumed: unknown[] }> {
  const tuples = await latestCheckpoints(config, 2).catch(() => []);
  const writes = tuples.flatMap(({ pendingWrites = [] }) => pendingWrites);
  const valuesIn = (wanted: string): unknown[] =>
    writes.flatMap(([, channel, value]) => (channel === wanted ? value : []));
  const { resume = [], nullResume } = scratchpadOf(config) ?? {};
  return { questions: valuesIn("__interrupt__"), resumed: [...valuesIn("__resume__"), ...resume, nullResume] };
}
