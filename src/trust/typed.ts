// What the user typed. Only the outermost run's input, and an answer to a question, is the user's: a role earns nothing.
import { isTrusted } from "../ledger/entry/label.js";
import { repeatsAnyOf } from "./echo.js";
import { makeEvidence, withAudiences, type Evidence } from "./evidence.js";
import { attachmentsOf } from "./messages.js";
import type { Message, Observed, Setting } from "./observation.js";
import { authorsWords, recognisedIn } from "./pastes.js";
import { observePrompt } from "./prompts.js";
import { audiencesOfUnknown } from "./sources.js";
import { splitTranscript } from "./transcript.js";

const CONVERSATION = { kind: "conversation" } as const;

export function observeInput(message: Message, request: string, setting: Setting): Observed {
  const attachments = attachmentsOf(message);
  if (message.role === "system") {
    const observed = observePrompt({ text: message.text, state: {}, fixed: true }, setting);
    const claim = observed.accounted?.length ? () => ({ kind: "operator" as const }) : observed.claim;
    return { ...observed, evidence: [...attachments, ...observed.evidence], claim };
  }
  const pasted = recognisedIn(message.text, true, setting);
  if (pasted.every(({ label }) => isTrusted(label))) {
    const observed = observeTyped(message.text, request, setting);
    return { ...observed, evidence: [...attachments, ...pasted, ...observed.evidence] };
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

/** A message of this user's, new or from earlier in the thread. */
export function observeTyped(text: string, request: string, setting: Setting): Observed {
  const { own, others } = usersWords(text, setting);
  const before = setting.context.request?.id === request ? [setting.context.request.text] : [];
  return {
    evidence: [...others, evidenceOfWords(own, request, setting)],
    request: { id: request, text: setting.rules.trustUser ? [...before, ...own].join("\n") : "" },
    sayings: [{ text, by: "user" }],
    claim: () => ({ kind: "user", request }),
  };
}

/** A reviewer answers for the user, within the request that is under way. */
export function observeReview(texts: readonly string[], setting: Setting): Observed {
  const evidence = texts.flatMap((text) => {
    const { own, others } = usersWords(text, setting);
    return [...others, evidenceOfWords(own, setting.context.request?.id, setting)];
  });
  return { evidence };
}

function usersWords(text: string, setting: Setting): { own: string[]; others: Evidence[] } {
  const words = authorsWords(text, setting);
  const turns = words.own.map(splitTranscript);
  const spoken = turns.flatMap(({ others }) => others);
  const source = { kind: "document", id: "transcript" } as const;
  const asSpoken = (part: string): Evidence =>
    withAudiences(
      makeEvidence({ source, label: "EXTERNAL", text: part }),
      audiencesOfUnknown(setting.rules.sources, source.id),
    );
  return {
    own: turns.flatMap(({ own }) => own),
    others: [...words.others, ...spoken.map(asSpoken)],
  };
}

function evidenceOfWords(own: readonly string[], request: string | undefined, setting: Setting): Evidence {
  const text = own.join("\n");
  if (!setting.rules.trustUser) return makeEvidence({ source: CONVERSATION, label: "EXTERNAL", text });
  const analysis = setting.analyse(text);
  const passage = analysis.passageOf(own);
  // "No! Who is X?", in answer to a question about X, is no order to pay X.
  const repeats = repeatsAnyOf(passage, [], [...setting.context.questioned]);
  const vouchers = [{ author: "user", passage, request, repeats } as const];
  return makeEvidence({ source: CONVERSATION, label: "TRUSTED", text, analysis, vouchers });
}
