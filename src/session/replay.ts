// Tries a policy on a recorded conversation, through the same `observe()` and `decide()` as a live run. It has no log,
// so it knows of no `binds` entry, no endorsement and no memory.
import { decide } from "../gate/decide.js";
import { heldIn, type HoldReason } from "../gate/decision.js";
import { valuesOf } from "../gate/arguments.js";
import { factsOf, type Facts, type Spent, type Spend } from "../gate/facts.js";
import { spendingOf } from "../gate/spending.js";
import { keyOfShown } from "../trust/analysis.js";
import { canonicalOf } from "../values/wanted.js";
import { adding } from "./records/spent.js";
import { gatingOf, type Entries } from "../gate/table.js";
import { followsLink } from "../gate/unnamed.js";
import { sortedJson } from "../values/text/json.js";
import { Analysis } from "../trust/analysis.js";
import { Context } from "../trust/context.js";
import type { Observation, Setting, ToolUse } from "../trust/observation.js";
import { addObserved, observe } from "../trust/observe.js";
import type { Sources } from "../trust/sources.js";

export interface RecordedCall {
  readonly id: unknown;
  readonly name: string;
  readonly args: unknown;
}

export interface Recorded {
  readonly role: "system" | "user" | "assistant" | "tool";
  readonly text: string;
  readonly calls: readonly RecordedCall[];
  /** For a result: the id of its call. */
  readonly answers?: unknown;
  readonly failed?: boolean;
  /** Set for text that a model wrote, in whatever role: a summary, or a sub-agent's task. */
  readonly derived?: boolean;
  /** The text of each file, image or result of the provider's own that is in the message. */
  readonly attachments?: readonly string[];
  /** Our names for the tools that the provider ran, and for what it holds. A record with these is no message. */
  readonly atProvider?: readonly string[];
}

export interface ReplayedCall {
  readonly id: unknown;
  readonly tool: string;
  readonly args: unknown;
  readonly held: { argument: string; value: string; reason: HoldReason; source?: string }[];
}

/** An empty context, with no store behind it. */
export function settingFor(sources: Sources): Setting {
  return {
    context: new Context(),
    rules: { sources, trustUser: true },
    within: [],
    now: Date.now(),
    analyse: (text) => new Analysis(text),
    recognise: () => [],
  };
}

export function* replay(
  { sources, gate }: { sources: Sources; gate: Entries },
  messages: readonly Recorded[],
): Generator<ReplayedCall> {
  const setting = settingFor(sources);
  const { context } = setting;
  const see = (observation: Observation): void => addObserved(context, observe(observation, setting));
  const uses = new Map<unknown, ToolUse>();
  const spent = new Map<string, readonly Spent[]>();
  /** The keys of the values that were held in this request, and in the one before it. */
  let [heldNow, heldBefore] = [new Set<string>(), new Set<string>()];
  const stopped = new Set<unknown>();
  /** What each call has used up. One whose tool fails gives it back. */
  const spendsOf = new Map<unknown, readonly Spend[]>();
  const count = (id: unknown, sign: 1 | -1): void => {
    for (const spend of spendsOf.get(id) ?? []) spent.set(spend.key, adding(sign)(spent.get(spend.key) ?? [], spend));
  };
  for (const { role, text, calls, answers, failed, derived, attachments = [], atProvider } of messages) {
    for (const name of atProvider ?? [])
      see({ kind: "unseen", what: `provider:${name}`, names: [`provider:${name}`, name] });
    if (atProvider) continue;
    if (role === "user" && !derived) [heldNow, heldBefore] = [new Set(), heldNow];
    const made = calls.map(({ id, name, args }) => ({ id: String(id), name, args: sortedJson(args) }));
    const message = { role, text, calls: made, attachments, summary: derived };
    const use = role === "tool" ? uses.get(answers) : undefined;
    if (use) {
      if (failed) count(answers, -1);
      // The recorded run may have had a gate, whose answer is no outsider's text.
      const answered =
        stopped.has(answers) && [" refused: ", " is held, "].some((words) => text.startsWith(use.name + words));
      see({
        kind: "result",
        use: { ...use, ours: answered, answered },
        text,
        attachments,
        sound: !failed,
      });
    } else if (role === "assistant") see({ kind: "reply", message, seen: context.evidence.length });
    else if (role === "tool" || derived) see({ kind: "message", message, state: {} });
    // The user's messages between two replies are one request.
    else see({ kind: "input", message, request: String(context.steps.length) });
    const step = context.steps.at(-1);
    for (const { id, name, args } of calls) {
      uses.set(id, { name, args, step, gathered: new Set(), items: [] });
      stopped.delete(id);
      spendsOf.delete(id);
      const policy = gatingOf({ names: [name], args }, [{ gate, onUntrusted: "deny" }])?.policy;
      if (!policy || (policy.isNet && followsLink(args, context.evidence))) continue;
      const facts: Facts = {
        ...factsOf(context.behind(step), context.request),
        spent: (key) => spent.get(key) ?? [],
        wasJustHeld: (key) => heldBefore.has(key),
        followsHold: heldBefore.size > 0,
      };
      const { decision } = decide(
        { args: { raw: args, parsed: args, named: args } },
        { ...policy, onUntrusted: "deny" },
        facts,
      );
      const held = heldIn(decision).map(({ argument, value, reason, source }) => ({ argument, value, reason, source }));
      if (held.length) stopped.add(id);
      for (const { value } of held) heldNow.add(keyOfShown(["value", canonicalOf(value)]));
      if (held.length === 0) spendsOf.set(id, spendingOf(args, valuesOf(args, policy), policy, facts).spends);
      count(id, 1);
      if (held.length || !policy.isNet) yield { id, tool: name, args, held };
    }
  }
}
