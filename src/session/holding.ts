// Makes a held call wait, shows it in the way that its tool asks for, and runs it once it is approved.
import { within } from "../deadline.js";
import { LineageError } from "../errors.js";
import { toInterrupt } from "../gate/answers.js";
import type { Verdict } from "../gate/decide.js";
import { heldIn, repairsOf, runs } from "../gate/decision.js";
import type { Policy } from "../gate/policy.js";
import { sentenceFor } from "../gate/question.js";
import { asShown, shownOf } from "../gate/shown.js";
import type { Step } from "../trust/context.js";
import { isRecord, sortedJson } from "../values/text/json.js";
import { askCallback, noCheckpointer, type Answered, type AtGate } from "./asking.js";
import type { Holding } from "./call-record.js";
import type { Confirmations } from "./confirmations.js";
import { limitsOf } from "./limiting.js";
import { checksOf } from "./operators-code.js";
import { settling, type Question } from "./records/questions.js";

/** How long a call waits for a reviewer, who may be away for some days. */
const REVIEW_MS = 7 * 86_400_000;

/** A call that could run waits too, if the user has yet to confirm a call of an earlier step. */
export function inOrder({ args, decision }: Verdict, chat: Confirmations, step?: Step): Verdict | undefined {
  if (!runs(decision) || !chat.waitsBefore(step)) return undefined;
  const { tool, looked } = decision;
  const waiting = { outcome: "asked", held: [], repairs: repairsOf(decision), ...(looked && { looked }) } as const;
  return { args, decision: { tool, args: decision.args, ...waiting } };
}

export async function hold(at: AtGate, chat: Confirmations, verdict: Verdict, step?: Step): Promise<Answered> {
  const { session, call, record } = at;
  const { onUntrusted, tool } = call.policy;
  const sentence = await sentenceOf(at, verdict);
  const now = session.host.now();
  const holding = { expires: now + REVIEW_MS, request: session.context.request?.id, sentence };
  if (onUntrusted === "confirm" || heldIn(verdict.decision).length === 0) {
    const inChat = { ...holding, ...placeInRun(at, step), expires: now + chat.waitMs };
    const question = await record.hold(verdict, { ...inChat, shownBy: "confirm" });
    chat.add(question);
    return { ...verdict, waitsAs: question.reference };
  }
  if (onUntrusted === "queue") {
    const queued = { ...verdict, decision: { ...verdict.decision, queued: true } };
    await record.hold(queued, { ...holding, shownBy: "queue", rules: rulesIn(call.policy) });
    return queued;
  }
  if (call.approve) {
    return askCallback(at, call.approve, await record.hold(verdict, { ...holding, shownBy: "approve" }));
  }
  if (!call.task) throw noCheckpointer(tool);
  const followsResume = chat.wasResumedWithNoId || undefined;
  return call.task.pause(toInterrupt(await record.hold(verdict, { ...holding, shownBy: "ask", followsResume })));
}

/** The operator's wording of the question. Undefined if the tool has none, or it fails: ours is then used. */
async function sentenceOf({ session, call, record }: AtGate, { args, decision }: Verdict): Promise<string | undefined> {
  if (!call.question) return undefined;
  const { tenant, user } = record.scope;
  // A copy, so that the function cannot change what will run.
  const given = { args: structuredClone(shownOf(args)) as never, user, tenant };
  const asking = (async (): Promise<unknown> => call.question!(given))();
  const text = await within(record.log.timeouts.classifier, "classifier", asking).catch(() => undefined);
  if (typeof text === "string" && text.trim()) return sentenceFor(text, decision);
  session.host.warnOnce(
    `The \`question\` of ${decision.tool} threw, outlasted timeouts.classifier or gave no text, so our own wording was used. Make it return a sentence.`,
  );
  return undefined;
}

/** What it takes to make the call again, in a later run. */
function placeInRun({ session, call }: AtGate, step?: Step): Pick<Holding, "round" | "nested" | "setByHooks"> {
  const { steps } = session.context;
  const isThis = ({ id, name }: Step["calls"][number]): boolean => id === call.id && name === call.policy.tool;
  const madeIn = step ?? steps.findLast(({ calls }) => calls.some(isThis));
  const made: unknown = step ? undefined : JSON.parse(madeIn?.calls.find(isThis)?.args ?? "null");
  const { raw } = call.args;
  const keys = isRecord(made) && isRecord(raw) ? Object.keys(raw) : [];
  return {
    round: madeIn ? steps.indexOf(madeIn) : steps.length,
    nested: call.within.length > 0,
    setByHooks: keys.filter((key) => sortedJson(Reflect.get(raw!, key)) !== sortedJson(Reflect.get(made!, key))),
  };
}

/** The rules that apply to an approved call too. The process that runs it may not have been given them. */
function rulesIn(policy: Policy): string[] {
  return [...(checksOf(policy).length ? ["check"] : []), ...(limitsOf(policy).length ? ["limits"] : [])];
}

/** Runs exactly what the question showed. Undefined if the tool can no longer be given that. */
export async function runApproved({ call, record }: AtGate, question: Question): Promise<Verdict | undefined> {
  const lacking = question.rules?.find((name) => !rulesIn(call.policy).includes(name));
  if (lacking) {
    const fix = "Pass the agent's table to pending.run as `gate`, or pass the GatedTool.";
    throw new LineageError(
      "INVALID_OPTION",
      `${call.policy.tool} was queued under \`${lacking}\`, which it lacks here. ${fix}`,
    );
  }
  const { args: asked } = question.decision;
  const given = sortedJson(asked) === sortedJson(call.args.raw) ? call.args : await call.parse(asked);
  const args = asShown(given, question.shown);
  if (!args && question.shownBy === "queue") {
    const message = `${call.policy.tool} no longer takes the arguments that the reviewer saw. Reject the call.`;
    throw new LineageError("INVALID_INPUT", message);
  }
  if (!args || (args !== call.args && !call.canRewrite)) return undefined;
  return record.settle({ args, decision: settling(question, "approved") }, { question, always: question.always });
}
