// What the user typed. Only the outermost run's input, and an answer to a question, is the user's: a role earns nothing.
import { isTrusted } from "../ledger/entry/label.js";
import { makeEvidence, withAudiences, type Evidence } from "./evidence.js";
import { recognisedIn } from "./handed-out.js";
import { splitMarks } from "./marks.js";
import { attachmentsOf } from "./messages.js";
import type { Message, Observed, Setting } from "./observation.js";
import { authorsWords } from "./own-words.js";
import { observePrompt } from "./prompts.js";
import { splitQuotations } from "./quotation.js";
import { audiencesOf } from "./readers.js";
import { isAmong, saidBefore, shownFirstIn, unmeantAddressesIn } from "./shown.js";
import { audiencesOfUnknown } from "./sources.js";
import { trustedPartOfMessage } from "./trusted-part.js";

const CONVERSATION = { kind: "conversation" } as const;

export function observeInput(message: Message, request: string, setting: Setting): Observed {
  const attachments = attachmentsOf(message);
  if (message.role === "system") {
    const observed = observePrompt({ text: message.text, state: {}, fixed: true }, setting);
    const claim = observed.accounted?.length ? () => ({ kind: "operator" as const }) : observed.claim;
    return { ...observed, evidence: [...attachments, ...observed.evidence], claim };
  }
  const pasted = recognisedIn(splitMarks(message.text).own.join("\n"), true, setting);
  if (pasted.every(({ label }) => isTrusted(label))) {
    const observed = observeTyped(message.text, request, setting);
    // A note of this message alone must keep the readers of what was pasted into it.
    const typed = observed.evidence.map((one) => withAudiences(one, audiencesOf(pasted)));
    return { ...observed, evidence: [...attachments, ...pasted, ...typed] };
  }
  // We cannot tell where the pasted text ends and the user's words begin, so none of it is theirs.
  return {
    evidence: [
      ...attachments,
      ...pasted,
      makeEvidence({ source: CONVERSATION, label: "EXTERNAL", text: message.text }),
    ],
    request: { id: request, text: "" },
    claim: () => ({ kind: "derived", label: "DERIVED_UNTRUSTED", request }),
  };
}

/** A message of this user's, new or from earlier in the thread. `stamped` are the values that its stamp says were shown. */
export function observeTyped(text: string, request: string, setting: Setting, stamped?: readonly string[]): Observed {
  const { own, others } = usersWords(text, setting);
  const before = setting.context.request?.id === request ? [setting.context.request.text] : [];
  const { evidence, shown } = evidenceOfWords(own, request, setting, { stamped });
  return {
    evidence: [...others, evidence],
    request: { id: request, text: setting.rules.trustUser ? [...before, ...own].join("\n") : "" },
    sayings: [{ text, by: "user" }],
    // The reply that showed them may be trimmed away, and this message kept.
    claim: () => ({ kind: "user", request, shown: shown && [...shown()] }),
  };
}

/** A reviewer answers for the user, within the request that is under way. */
export function observeReview(texts: readonly string[], setting: Setting): Observed {
  const evidence = texts.flatMap((text) => {
    const { own, others } = usersWords(text, setting);
    return [...others, evidenceOfWords(own, setting.context.request?.id, setting, { isReview: true }).evidence];
  });
  return { evidence };
}

function usersWords(text: string, setting: Setting): { own: string[]; others: Evidence[] } {
  const words = authorsWords(text, setting);
  const { own, others, turns } = splitQuotations(words.own);
  const asDocument = (id: string, part: string): Evidence =>
    makeEvidence({ source: { kind: "document", id }, label: "EXTERNAL", text: part });
  const asSpoken = (part: string): Evidence =>
    withAudiences(asDocument("transcript", part), audiencesOfUnknown(setting.rules.sources, "transcript"));
  return {
    own,
    others: [...words.others, ...others.map((part) => asDocument("pasted", part)), ...turns.map(asSpoken)],
  };
}

function evidenceOfWords(
  own: readonly string[],
  request: string | undefined,
  setting: Setting,
  { stamped, isReview }: { stamped?: readonly string[]; isReview?: boolean },
): { evidence: Evidence; shown?: () => ReadonlySet<string> } {
  const text = own.join("\n");
  if (!setting.rules.trustUser) return { evidence: makeEvidence({ source: CONVERSATION, label: "EXTERNAL", text }) };
  const analysis = setting.analyse(text);
  const passage = analysis.passageOf(own);
  const listed = new Set(stamped);
  const shown = stamped ? (listed.size ? () => listed : undefined) : shownFirstIn(passage, setting.context, isReview);
  const vouchers = [{ author: "user", passage, request, shown: shown && isAmong(shown) } as const];
  const added = unmeantAddressesIn(text, passage, shown);
  const { evidence: all } = setting.context;
  const { length } = all;
  const trustedPart = (): string => {
    const unmeant = new Set([...added, ...(shown?.() ?? [])]);
    // A reply that carries a value as the user's did not show it first, though the message that gave it is trimmed away.
    for (const key of shown ? saidBefore(passage, all.slice(0, length), true) : []) unmeant.delete(key);
    return trustedPartOfMessage(own, unmeant);
  };
  const fields = { text, analysis, vouchers, added, trustedPart };
  return { evidence: makeEvidence({ source: CONVERSATION, label: "TRUSTED", ...fields }), shown };
}
