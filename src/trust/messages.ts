// Model output, in whatever role it arrives, and messages that nobody is known to have written.
import type { Audience } from "../ledger/entry/content.js";
import type { Label } from "../ledger/entry/label.js";
import { addressesIn, type Address } from "../values/addresses.js";
import { parseIfJson, scalarsOf } from "../values/text/json.js";
import { addedWordsIn } from "./additions.js";
import { carryInStamp, toSupplied } from "./carry.js";
import { AGENT_SOURCE, makeEvidence, makeUnknown, sourceNameOf, withAudiences, type Evidence } from "./evidence.js";
import { derivedFrom } from "./label.js";
import type { Message, Observation, Observed, Setting } from "./observation.js";
import { recognisedIn } from "./handed-out.js";
import { isMadeOf, isRedactionOf } from "./made-of.js";
import { authorsWords } from "./own-words.js";
import { readState } from "./state.js";
import { audiencesOf, narrowed } from "./readers.js";
import { audiencesOfResult, audiencesOfUnknown, isWhollyTrusted, optionsOf } from "./sources.js";
import type { Claim } from "./stamp.js";

/** A stamp names this many of the latest memories that shaped its message, and of the prompts that were accounted for. */
const MAX_CITES = 100;
const MAX_ACCOUNTED = 16;
/** The words that an agent puts around a structured answer. */
const STRUCTURED_ANSWER = "Returning structured response";

type Unstamped = Extract<Observation, { kind: "message" }>;

export function argumentsOf({ calls = [] }: Message): string[] {
  return calls.flatMap(({ args }) => scalarsOf(JSON.parse(args)));
}

export function fullTextOf(message: Message): string {
  return [message.text, ...argumentsOf(message)].join("\n");
}

export function attachmentsOf({ attachments = [] }: Pick<Message, "attachments">): Evidence[] {
  const source = { kind: "document", id: "attachment" } as const;
  return attachments.map((text) => makeEvidence({ source, label: "EXTERNAL", text }));
}

/** The stamp of a text that was derived from a context. */
export function derivedClaim(
  texts: readonly string[],
  context: readonly Evidence[],
  label: Label,
): Extract<Claim, { kind: "derived" }> {
  const orNone = <T>(list: T[]): T[] | undefined => (list.length ? list : undefined);
  return {
    kind: "derived",
    label,
    supplied: orNone(carryInStamp(texts, context).map((carried) => toSupplied(carried))),
    added: orNone(addedWordsIn(texts, context)),
    audiences: orNone(audiencesOf(context)),
    sources: orNone([...new Set(context.map(sourceNameOf))].filter((name) => name !== undefined)),
    cites: orNone(context.flatMap(({ logged }) => logged?.id ?? []).slice(-MAX_CITES)),
  };
}

/** A reply is as good as the worst thing that its model had seen. */
export function observeReply(reply: { message: Message; seen: number | undefined }, { context }: Setting): Observed {
  const { message, seen } = reply;
  const text = fullTextOf(message);
  const own = [...(seen === undefined ? [makeUnknown(text, "model output")] : []), ...attachmentsOf(message)];
  const behind = [...context.surroundings, ...context.evidence.slice(0, seen), ...own];
  const label = derivedFrom(behind);
  const evidence = [...own, makeEvidence({ source: AGENT_SOURCE, label, text, restates: true })];
  const said = [message.text, ...argumentsOf(message)];
  const request = context.request?.id;
  return {
    evidence,
    step: { seen, reply: evidence, calls: message.calls ?? [], request },
    sayings: said.map((saying) => ({ text: saying, by: "model" })),
    claim: () => {
      const prompts = [...context.accounted].slice(-MAX_ACCOUNTED);
      return { ...derivedClaim(said, behind, label), request, prompts };
    },
  };
}

/** A message that is not input, and has no stamp. It is untrusted, unless this run's context explains all of it. */
export function observeMessage(given: Unstamped, setting: Setting): Observed {
  const { message } = given;
  const { context } = setting;
  const text = fullTextOf(message);
  const isModelsOrTools = message.role === "assistant" || message.role === "tool";
  const evidence = [
    ...attachmentsOf(message),
    ...(isModelsOrTools ? unstamped(message, setting) : built(given, setting)),
  ];
  const claim = (): Claim => derivedClaim([text], context.behind(undefined), context.derivedLabel);
  // A stamp on a stranger's result would hide that it is a tool's, and one on its call would gain nothing.
  if (isModelsOrTools && !evidence.at(-1)!.restates) {
    return { evidence, step: { reply: evidence, calls: message.calls ?? [], request: context.request?.id } };
  }
  return { evidence, claim };
}

function restating(text: string, { context }: Setting): Evidence {
  return makeEvidence({ source: AGENT_SOURCE, label: context.derivedLabel, text, restates: true });
}

/** An agent repeats a structured answer, which the model gave as a call, in a result and in a reply of its own. */
function unstamped(message: Message, setting: Setting): Evidence[] {
  const text = fullTextOf(message);
  const answers = setting.context.steps.at(-1)?.calls.map(({ args }) => JSON.parse(args) as unknown) ?? [];
  const parts = [STRUCTURED_ANSWER, "null", ...scalarsOf(answers, true)];
  const isAnswer = answers.length > 0 && !message.calls?.length && text.endsWith("}") && isMadeOf(text, parts);
  const isEmpty = message.text.trim() === "" && !message.calls?.length && message.role === "assistant";
  const originals = setting.context.evidence.map((one) => one.text);
  if (isAnswer || isEmpty || (!message.calls?.length && isRedactionOf(text, originals)))
    return [restating(text, setting)];
  const analysis = setting.analyse(text);
  const audiences = possibleAudiences(message, setting);
  const fields = { text, analysis, audiences: audiences.length ? audiences : undefined };
  return message.role === "tool"
    ? [makeEvidence({ source: { kind: "tool_output", id: null }, label: "EXTERNAL", ...fields })]
    : [makeEvidence({ source: AGENT_SOURCE, label: "DERIVED_UNTRUSTED", ...fields })];
}

/**
 * A result that a cache gave is as private as that of any tool that it could be from. A reply that we do not know may
 * repeat any source, and no record is at hand to ask for its readers.
 */
function possibleAudiences({ role, text }: Message, { context, rules, scope }: Setting): Audience[] {
  const calls = role === "tool" ? (context.steps.at(-1)?.calls ?? []) : [];
  const ofCalls = calls.flatMap(({ name, args }) => {
    const call = { args: JSON.parse(args) as unknown, tenant: scope?.tenant, user: scope?.user ?? null };
    return audiencesOfResult(name, parseIfJson(text), optionsOf(rules.sources, name), call);
  });
  return narrowed(calls.length ? ofCalls : audiencesOfUnknown(rules.sources));
}

/**
 * A message that code built. It restates the context if it is what somebody said in this run, a redaction of that, or a
 * summary that was made in this run. Whatever else code adds, it may have fetched.
 */
function built({ message, state, summarises }: Unstamped, setting: Setting): Evidence[] {
  const { text } = message;
  const { context, within, rules } = setting;
  const { own, others } = authorsWords(text, setting);
  const sayings = [...context.sayings.keys()];
  if (context.sayings.has(text.trim()) || isRedactionOf(text.trim(), sayings)) {
    return [...others, restating(text, setting)];
  }
  const read = [...others, ...recognisedIn(own.join("\n"), false, setting), ...readState(state, setting).evidence];
  // The summariser has a template and a prefix from the operator's code. An address that is new in it may have been fetched.
  const isKnown = (address: Address): boolean => context.evidence.some((one) => one.text.includes(address.text));
  if (summarises && addressesIn(text).every(isKnown)) return [...read, restating(text, setting)];
  // What a tool adds to its sub-agent's task is worth what that tool's result is.
  if (isWhollyTrusted(rules.sources, within[0]?.name)) return [...read, restating(text, setting)];
  // Any other summary stands for messages that this run has not seen.
  const audiences = message.summary ? audiencesOfUnknown(rules.sources) : [];
  return [...read, withAudiences(makeUnknown(text, "message"), audiences)];
}
