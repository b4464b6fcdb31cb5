// What the middleware keeps of an agent's model step, so that it can take a second look once that step has ended.
import type { SystemMessage } from "@langchain/core/messages";
import type { RunnableConfig } from "@langchain/core/runnables";
import type { Engine } from "../memory/engine.js";
import { agentPathOf, graphStateOf } from "../memory/runs/config.js";
import { envelopeOf } from "../memory/runs/messages.js";
import type { Frame, Run } from "../memory/runs/run.js";
import { stateIn } from "../memory/runs/state.js";
import { ownTools } from "../memory/tools.js";
import { isClean } from "../src/trust/evidence.js";
import { accountForAddition, additionTo } from "../src/trust/prompt-additions.js";
import { trustedNotesFor, type RecallOption } from "./auto-recall.js";
import { lookerOf, type FirstStep } from "./second-look.js";

interface Place {
  readonly frame: Frame;
  readonly config: RunnableConfig;
}

const firstSteps = new WeakMap<Run, Map<string, FirstStep>>();

/** Call it at each model step. A look takes over the config of the first, so call `open` only once the model has replied. */
export function offerLook(
  engine: Engine,
  { frame, config }: Place,
  step: Pick<FirstStep, "request" | "handler" | "advice">,
  recall: RecallOption | undefined,
): { isFirst: boolean; open(): void } {
  const { run } = frame;
  const { tools } = step.request;
  const path = agentPathOf(config);
  const steps = firstSteps.get(run) ?? firstSteps.set(run, new Map()).get(run)!;
  const isFirst = !steps.has(path);
  if (isFirst) {
    const option = recall || tools.some((tool) => ownTools.has(tool));
    const notesFor = async (words: string): Promise<string> =>
      option ? trustedNotesFor(engine, frame, config, words, option) : "";
    steps.set(path, { ...step, config, signal: config.signal, notesFor });
  }
  const first = steps.get(path)!;
  const open = (): void => void run.lookers.set(path, (occasion) => lookerOf(run, first, tools, occasion));
  return { isFirst, open };
}

/**
 * For a step at which nothing is untrusted but the notes that we recalled. Call the function that it returns once the
 * model has replied: it accounts for what later middleware added to the prompt, unless that read anything untrusted.
 */
export function watchAddition({ frame: { run }, config }: Place, sent: SystemMessage): () => void {
  const { conversation, untrustedReads } = run;
  const before = conversation.turns.length;
  return () => {
    const final = conversation.turns.slice(before).findLast(({ message }) => message.role === "system");
    const text = final ? additionTo(envelopeOf(sent).message.text, final.message.text) : "";
    if (!text || run.untrustedReads > untrustedReads) return;
    const { evidence } = run.consider({ kind: "prompt", text, state: stateIn(graphStateOf(config)), fixed: false });
    if (isClean(evidence.filter(({ restates }) => !restates))) accountForAddition(text, run.context);
  };
}
