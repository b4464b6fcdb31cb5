// A tool's start and end. A tool that the `gate` table names never starts without a decision.
import type { RunnableConfig } from "@langchain/core/runnables";
import { isCommand, isGraphBubbleUp } from "@langchain/langgraph";
import type { Engine } from "../memory/engine.js";
import type { Pass } from "../memory/runs/here.js";
import { envelopeOf, messagesIn, toolMessagesIn } from "../memory/runs/messages.js";
import type { Frame } from "../memory/runs/run.js";
import { entryIn, gatingOf } from "../src/gate/table.js";
import { throughGate } from "../src/session/through-gate.js";
import type { Context, Step } from "../src/trust/context.js";
import type { ToolUse } from "../src/trust/observation.js";
import { isRecord, sortedJson } from "../src/values/text/json.js";
import { hasFailed, logEarlyEnd, logFailure } from "../tools/gated-tool.js";
import { isDestructive, startOf } from "../tools/start.js";
import { checkNamesIn } from "../tools/table.js";
import { ErrorForModel } from "./tool-errors.js";

interface Place {
  readonly frame: Frame;
  readonly config: RunnableConfig | undefined;
}

/** `names` are all that the tool may have, the likeliest first. */
type Starting = Pick<ToolStart, "args" | "id"> & { readonly names: readonly string[]; readonly metadata?: unknown };

interface ToolStart {
  readonly args: unknown;
  readonly id: string | undefined;
  readonly metadata: unknown;
  readonly runName: string | undefined;
  readonly className: string | undefined;
  readonly pass: Pass["kind"];
}

export function toolUse(name: string, args: unknown, step: Step | undefined): ToolUse {
  return { name, args, step, gathered: new Set(), items: [] };
}

export async function startTool(engine: Engine, { frame, config }: Place, start: ToolStart): Promise<void> {
  const { args, id, runName, className, metadata, pass } = start;
  const made = callOfModel(frame, start);
  const known = made?.name ?? runName;
  const name = known ?? className ?? "tool";
  frame.callId = id;
  if (!pass) {
    const ofClass = runName === undefined ? namesOfClass(frame, start, known) : [runName];
    const names = [...new Set([...(known === undefined ? [] : [known]), ...ofClass])];
    await stopUnlessAuthorized(engine, frame, config, { names: names.length ? names : [name], args, id, metadata });
  }
  // A gated call has joined the question by now. Any other call of a sub-agent's would overtake the one that waits.
  const isNested = frame.within.length > 0;
  if (!pass && isNested && frame.run.confirmations.waitsBefore(made?.step)) {
    const message = `${name} has not run: an earlier call waits for the user. Stop here, and report that.`;
    throw new ErrorForModel(message, { name, args: {} });
  }
  frame.use = { ...toolUse(name, args, made?.step), ours: pass === "answered", answered: pass === "answered" };
}

/** A tool that gives its own config to another hands on the id of its call. That call is not the inner tool's. */
function callOfModel({ run, within }: Frame, { id, args, runName }: ToolStart): ReturnType<Context["stepOf"]> {
  const call = { id, args: sortedJson(args) };
  const named = runName === undefined ? undefined : run.context.stepOf({ ...call, name: runName });
  const made = named ?? (id === undefined ? undefined : run.context.stepOf(call));
  const isOfOuter = made && !named && within.some(({ step, name }) => step === made.step && name === made.name);
  return isOfOuter ? undefined : made;
}

/**
 * A tool that is a class is not named in its event. If the run has not shown it either, it may be any tool of a table
 * that the run has not shown, unless its arguments rule that one out.
 */
function namesOfClass({ run, tables }: Frame, { className, args }: ToolStart, known: string | undefined): string[] {
  const shown = [...run.tools.values()].filter((tool) => tool.constructor.name === className).map(({ name }) => name);
  if (known !== undefined && (shown.length === 0 || shown.includes(known))) return [];
  if (shown.length) return shown;
  const mayFit = (stated: string[]): boolean =>
    stated.length === 0 || !isRecord(args) || stated.some((name) => Object.hasOwn(args, name.split(".")[0]!));
  return tables
    .flatMap(({ gate = {} }) => Object.entries(gate))
    .filter(([name, entry]) => entry !== "open" && !run.tools.has(name) && mayFit(Object.keys(entry.args)))
    .map(([name]) => name);
}

/** A callback can stop a call, and cannot give it other arguments. */
async function stopUnlessAuthorized(
  engine: Engine,
  frame: Frame,
  config: RunnableConfig | undefined,
  start: Starting,
): Promise<void> {
  const name = start.names[0]!;
  const tool = frame.run.tools.get(name);
  if (hidesArguments(frame, start))
    throw new ErrorForModel(`${name} refused: an argument is named "__proto__".`, { name, args: {} });
  if (!tool) checkNamesIn(frame, [], [name]);
  const known = tool ? startOf(tool, start.args) : { isDestructive: isDestructive(start.metadata), isExempt: false };
  // What one tool's code gives to another was checked, if at all, in the call of the first.
  const isExempt = known.isExempt === true || frame.parent?.use !== undefined;
  const call = { ...known, ...start, isExempt };
  // A decision needs a scope. A run that has yet to show its config is in the default one.
  if (!frame.run.scope && gatingOf(call, frame.tables)) engine.tracker.bind(frame, {});
  const verdict = await throughGate(frame.at(config), call);
  if (verdict && "refusal" in verdict) {
    if (verdict.waitsAs && tool && frame.within.length)
      engine.tracker.heldTools.set(`${frame.run.scope!.tenant}\n${verdict.waitsAs}`, tool);
    throw new ErrorForModel(verdict.refusal, { name, args: {} });
  }
  frame.authorized = verdict;
}

/** A runnable that was made into a tool, with `asTool()`, starts as a chain of the tool's name. */
export function isToolChain(frame: Frame, name: string): boolean {
  const isTool = frame.run.tools.has(name) || frame.tables.some((table) => entryIn(table, name));
  return isTool && frame.within[0]?.name !== name;
}

/** A schema reads what a value inherits. A callback is not shown that, but the model's own call has it as a key. */
function hidesArguments({ run, tables }: Frame, { id, args }: Pick<Starting, "id" | "args">): boolean {
  if (!tables.some(({ gate, destructive }) => gate ?? destructive)) return false;
  const mayBeIt = (call: Step["calls"][number]): boolean => id === undefined || call.id === id;
  const made = run.context.steps.findLast(({ calls }) => calls.some(mayBeIt))?.calls.filter(mayBeIt) ?? [];
  return hasInheritedFields(args) || made.some((call) => call.args.includes('"__proto__":'));
}

function hasInheritedFields(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  for (const key in value) if (!Object.hasOwn(value, key) || hasInheritedFields(Reflect.get(value, key))) return true;
  return false;
}

export async function startToolChain(
  engine: Engine,
  { frame, config }: Place,
  name: string,
  input: unknown,
): Promise<void> {
  const { args, id } = isRecord(input) && input.type === "tool_call" ? input : { args: input, id: undefined };
  await stopUnlessAuthorized(engine, frame, config, { names: [name], args, id: id as string | undefined });
  frame.toolChain = { tool: name, args };
}

export async function endTool(frame: Frame, use: ToolUse, output: unknown): Promise<void> {
  const { conversation } = frame.run;
  const showing = { within: frame.parent?.within ?? [], names: [] };
  const envelopes = toolMessagesIn(output).map(envelopeOf);
  const failed = hasFailed(output);
  const before = frame.run.context.derivedLabel;
  for (const envelope of envelopes) {
    const { text, attachments, form } = envelope.message;
    conversation.made({ kind: "result", use, text, attachments, form, sound: !failed }, envelope, showing);
  }
  if (envelopes.length === 0) {
    const text = typeof output === "string" ? output : sortedJson(isCommand(output) ? output.update : output);
    conversation.made({ kind: "result", use, text, sound: true }, undefined, showing);
  }
  // If the run ends here, no model call will show them.
  if (isCommand(output)) conversation.markAsNotInput(messagesIn(output).map(envelopeOf));
  if (!use.answered) await frame.run.toolCalls.ran({ tool: use.name, args: use.args, failed }, before);
  if (failed && frame.authorized) await logFailure(frame.authorized);
}

export async function failTool(frame: Frame, use: ToolUse, error: unknown): Promise<void> {
  if (!isGraphBubbleUp(error)) {
    const before = frame.run.context.derivedLabel;
    observeFailure(frame, use, error);
    await frame.run.toolCalls.ran({ tool: use.name, args: use.args, failed: true }, before);
  }
  if (frame.authorized) await logEarlyEnd(frame.authorized, error);
}

function observeFailure(frame: Frame, use: ToolUse, error: unknown): void {
  const { failures } = frame.run;
  failures.set(frame.callId, (failures.get(frame.callId) ?? 0) + 1);
  const observation = { kind: "result", use: { ...use, ours: false }, text: String(error), sound: false } as const;
  frame.run.observe(observation, frame.parent?.within ?? []);
}
