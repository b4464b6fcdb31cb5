// A message that comes back with a genuine stamp is what the stamp says, for the user whose run made the stamp.
import { isTrusted } from "../ledger/entry/label.js";
import { vouchersOf } from "./carry.js";
import { AGENT_SOURCE, lowered, makeEvidence, makeUnknown, withAudiences, type Evidence } from "./evidence.js";
import { attachmentsOf, fullTextOf } from "./messages.js";
import type { Message, Observed, Setting } from "./observation.js";
import { observePrompt } from "./prompts.js";
import { digestOfForm, evidenceOfResult } from "./results.js";
import { digestOfPart, type Stamp } from "./stamp.js";
import { observeTyped } from "./typed.js";

interface History {
  readonly message: Message;
  readonly stamp: Stamp;
  readonly pending: boolean;
}

export function observeHistory(history: History, setting: Setting): Observed {
  const { claim, ...observed } = asStamped(history, setting);
  const evidence = observed.evidence.map((one) => withAudiences(one, history.stamp.audiences));
  return { ...observed, evidence: [...trimmedSources(history, setting), ...unstampedParts(history), ...evidence] };
}

/** Stands for each result that shaped a message and is no longer there, so that what follows still descends from its source. */
function trimmedSources({ stamp }: History, { context }: Setting): Evidence[] {
  if (stamp.kind !== "derived") return [];
  const label = isTrusted(stamp.label) ? "TRUSTED" : "EXTERNAL";
  const stampedAt = stamp.at ?? 0;
  const trimmed = (stamp.sources ?? []).filter((id) => !context.sources.has(id));
  return trimmed.map((id) => makeEvidence({ source: { kind: "tool_output", id }, label, text: "", stampedAt }));
}

/** A name or a block that was added after the stamp is of unknown origin. */
function unstampedParts({ message, stamp }: History): Evidence[] {
  if (stamp.kind === "derived" && !isTrusted(stamp.label)) return [];
  const stamped = new Set(stamp.parts);
  const added = (message.extras ?? []).filter((part) => !stamped.has(digestOfPart(part)));
  return [...attachmentsOf(message), ...(added.length ? [makeUnknown(added.join("\n"), "edited message")] : [])];
}

/** A stamp that names neither a user nor a thread belongs to the conversation that holds its message. */
function isOwnStamp({ user, thread }: Stamp, { scope, rules }: Setting): boolean {
  if (user !== scope?.user) return false;
  return rules.singleUser === true || thread === undefined || thread === scope.session;
}

function asStamped({ message, stamp, pending }: History, setting: Setting): Observed {
  const text = fullTextOf(message);
  const isOwn = isOwnStamp(stamp, setting);
  switch (stamp.kind) {
    case "operator":
      return observePrompt({ text, state: {}, fixed: true, accounted: true }, setting);
    case "user":
      if (isOwn) return observeTyped(text, stamp.request, setting, stamp.shown);
      return { evidence: [makeEvidence({ source: { kind: "conversation" }, label: "EXTERNAL", text })] };
    case "tool": {
      // What a tool told another user, such as that user's own payees, says nothing about this one.
      const call = isOwn ? stamp.vouching : undefined;
      const form = stamp.form !== undefined && stamp.form === digestOfForm(message.form) ? message.form : undefined;
      const result = evidenceOfResult({ kind: "tool_output", name: stamp.name, text, form, call }, setting);
      const { cites, site, at = 0 } = stamp;
      const vouchers = result.vouchers.map((voucher) => ({ ...voucher, suppliers: stamp.from }));
      return { evidence: [{ ...result, vouchers, cites, site: isOwn ? site : undefined, stampedAt: at }] };
    }
    case "derived": {
      const { label, added, cites, request, at = 0 } = stamp;
      const own = makeEvidence({
        source: AGENT_SOURCE,
        label,
        text,
        analysis: setting.analyse(text),
        vouchers: vouchersOf(stamp, pending, setting.rules),
        restates: isTrusted(label),
        stampedAt: at,
        added,
        cites,
      });
      const evidence = [isOwn ? own : lowered(own)];
      const step = message.calls?.length ? { reply: evidence, calls: message.calls, request } : undefined;
      // A message of the user's that lost their voice still ends the request before it.
      const next = message.role === "user" && request !== undefined ? { id: request, text: "" } : undefined;
      return { evidence, step, request: next, accounted: isOwn ? stamp.prompts : [] };
    }
  }
}
