// Turns what tools and retrievers return into evidence.
import type { DocumentInterface } from "@langchain/core/documents";
import { isCommand } from "@langchain/langgraph";
import { Evidence } from "../src/trust/evidence.js";
import { isMadeOf } from "../src/trust/foreign.js";
import { derivedFrom } from "../src/trust/label.js";
import { sourceEvidence, trustOf } from "../src/trust/sources.js";
import { splitMarks } from "../src/trust/marks.js";
import { scalarsOf, parseIfJson, sortedJson } from "../src/text/json.js";
import { attachmentsOf, textOfContent, toolMessagesIn } from "../bridge/messages.js";
import { addStrays } from "./pastes.js";
import { addTo, type Activity, type Frame } from "./run.js";
import type { Witness } from "./witness.js";

/** Longer arguments do not go into a stamp; the result then vouches within its own run only. */
const STAMPED_ARGS = 4096;

function wasCleanCall({ run }: Frame, { step }: Activity): boolean {
  return step ? step.reply.every(({ trusted }) => trusted) : run.derivedLabel === "DERIVED_TRUSTED";
}

/** A trusted source that read or relayed anything untrusted is not trusted for that result. */
function trustNow(witness: Witness, frame: Frame, activity: Activity, text: string): boolean | readonly string[] {
  const trust = trustOf(witness.sources, activity.name);
  if (trust === false || addStrays(frame, text, witness.strays) || splitMarks(text).untrusted.length) return false;
  return [...activity.own].every(({ trusted }) => trusted) && trust;
}

export function seeToolResult(witness: Witness, frame: Frame, output: unknown): void {
  const activity = frame.activity!;
  const { name, args } = activity;
  const messages = toolMessagesIn(output);
  const quotes = [...activity.own].filter(({ fields }) => fields.logged);
  const cites = quotes.map(({ id }) => id!);
  const cleanCall = wasCleanCall(frame, activity);
  const plain = (): string =>
    typeof output === "string" ? output : sortedJson(isCommand(output) ? output.update : output);
  for (const message of messages.length ? messages : [undefined]) {
    const text = message ? textOfContent(message.content) : plain();
    const sound = message?.status !== "error" && !(message && attachmentsOf(message).length);
    const relayed = (): boolean => isMadeOf(scalarsOf(parseIfJson(text), true).join("\n"), activity.given);
    if (activity.ours || (sound && quotes.length > 0 && relayed())) {
      const label = derivedFrom(quotes);
      addTo(frame, new Evidence({ source: { kind: "agent" }, label, text, implied: true }));
      if (message) witness.stamp(frame, message, () => ({ kind: "derived", label, cites }));
      continue;
    }
    const trust = sound && trustNow(witness, frame, activity, text);
    addTo(frame, sourceEvidence({ kind: "tool_output", name, text, args, cleanCall, quotes }, trust));
    const vouching = trust !== false && sortedJson(args).length <= STAMPED_ARGS ? { args, cleanCall } : undefined;
    if (message) witness.stamp(frame, message, () => ({ kind: "tool", name, vouching, cites }));
  }
}

export function seeToolError(frame: Frame, text: string): void {
  const { name, args } = frame.activity!;
  addTo(frame, sourceEvidence({ kind: "tool_output", name, text, args, cleanCall: false }, false));
}

export function seeDocuments(witness: Witness, frame: Frame, documents: readonly DocumentInterface[]): void {
  const activity = frame.activity!;
  if (activity.ours) return;
  const cleanCall = wasCleanCall(frame, activity);
  const evidence = documents.map(({ pageContent, metadata }) => {
    const text = sortedJson({ pageContent, metadata });
    const result = { kind: "document", name: activity.name, text, args: activity.args, cleanCall } as const;
    return sourceEvidence(result, trustNow(witness, frame, activity, pageContent));
  });
  for (const item of evidence) addTo(frame, item);
}
