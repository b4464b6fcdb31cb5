// A tool's start and end. A tool that the `gate` table names never starts without a decision.
import type { RunnableConfig } from "@langchain/core/runnables";
import { isCommand, isGraphBubbleUp, isGraphInterrupt } from "@langchain/langgraph";
import type { Pass } from "../bridge/here.js";
import { errorForModel } from "../bridge/insides.js";
import { envelopeOf, toolMessagesIn } from "../bridge/messages.js";
import { usesAround, type Frame } from "../bridge/run.js";
import type { Authorized } from "../src/session/call.js";
import { sortedJson } from "../src/text/json.js";
import type { Step } from "../src/trust/context.js";
import type { ToolUse } from "../src/trust/observation.js";
import { hasFailed, logFailure } from "../tools/gated-tool.js";
import { tablesOf } from "./wiring.js";

interface ToolStart {
  readonly args: unknown;
  readonly id: string | undefined;
  readonly metadata: unknown;
  readonly runName: string | undefined;
  readonly className: string | undefined;
  readonly pass: Pass["kind"];
}

const started = new WeakMap<Frame, { id: string | undefined; authorized?: Authorized }>();

export function toolUse(name: string, args: unknown, step: Step | undefined): ToolUse {
  return { name, args, step, gathered: new Set(), items: [] };
}

export async function startTool(frame: Frame, config: RunnableConfig | undefined, start: ToolStart): Promise<void> {
  const { args, id, runName, className, pass } = start;
  const { run } = frame;
  const made = run.session.context.stepOf({ id, name: id === undefined ? runName : undefined, args: sortedJson(args) });
  const name = made?.name ?? runName ?? className ?? "tool";
  started.set(frame, { id });
  // A tool that is a class is not named in its event, so it is also looked for by its class.
  const ofClass = [...run.tools.values()].filter(
    (tool) => runName === undefined && tool.constructor.name === className,
  );
  const names = [name, ...(runName === undefined ? ofClass.map((tool) => tool.name) : [runName])];
  for (const table of pass ? [] : tablesOf(run)) {
    const authorized = await table.authorize(frame, config, { ...start, names });
    if (typeof authorized === "string") throw errorForModel(authorized);
    if (!authorized) continue;
    started.set(frame, { id, authorized });
    break;
  }
  frame.use = { ...toolUse(name, args, made?.step), ours: pass === "answered" };
}

export async function endTool(frame: Frame, use: ToolUse, output: unknown): Promise<void> {
  const { conversation } = frame.run.session;
  const showing = { within: usesAround(frame.parent ?? frame.run.startedBy), names: [] };
  const envelopes = toolMessagesIn(output).map(envelopeOf);
  const failed = hasFailed(output);
  for (const envelope of envelopes) {
    const { text, attachments } = envelope.message;
    conversation.made({ kind: "result", use, text, sound: !failed && !attachments?.length }, envelope, showing);
  }
  if (envelopes.length === 0) {
    const text = typeof output === "string" ? output : sortedJson(isCommand(output) ? output.update : output);
    conversation.made({ kind: "result", use, text, sound: true }, undefined, showing);
  }
  const { authorized } = started.get(frame)!;
  if (failed && authorized) await logFailure(authorized);
}

export async function failTool(frame: Frame, use: ToolUse, error: unknown): Promise<void> {
  const { id, authorized } = started.get(frame)!;
  if (isGraphInterrupt(error)) await authorized?.paused();
  if (isGraphBubbleUp(error)) return;
  const { session, failures } = frame.run;
  failures.set(id, (failures.get(id) ?? 0) + 1);
  const observation = { kind: "result", use: { ...use, ours: false }, text: String(error), sound: false } as const;
  session.observe(observation, usesAround(frame.parent ?? frame.run.startedBy));
  if (authorized) await logFailure(authorized);
}
