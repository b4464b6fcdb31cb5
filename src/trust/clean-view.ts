// The clean view: a conversation as it would have been if no outsider had written or chosen anything in it. The safety of
// the second look rests on this function. It is pure, and it copies no text but that of trusted evidence.
import { isTrusted } from "../ledger/entry/label.js";
import type { Request } from "./context.js";
import { isClean, type Evidence } from "./evidence.js";
import type { Call, Message } from "./observation.js";
import { LEFT_OUT } from "./trusted-part.js";

/** One message of the outermost agent's, with what it added to the context. */
export interface Turn {
  readonly message: Message;
  readonly evidence: readonly Evidence[];
  /** Set if it is part of a request of the user's. */
  readonly request?: Request;
  /** Whether the context was still clean once it had been added. */
  readonly isWhileClean: boolean;
}

export interface Exchange extends Pick<Call, "name" | "args"> {
  readonly result: string;
}

export type ViewMessage =
  | { readonly role: "user" | "assistant"; readonly text: string }
  | { readonly role: "calls"; readonly exchanges: readonly Exchange[] };

/** A gated call that has run. `whole` names all of its arguments, and `args` has only those that may be shown. */
export interface RanCall extends Pick<Call, "name" | "args"> {
  readonly whole: string;
}

export const HAS_RUN = "This call has run. Do not repeat it.";
const REPLIED = "[The assistant dealt with this message. Its reply is left out.]";

/** `ranIn` gives the gated calls of a request, or undefined if those can no longer be known. */
export function cleanView(turns: readonly Turn[], ranIn: (request: Request) => RanCall[] | undefined): ViewMessage[] {
  const requests = byRequest(turns);
  return requests.flatMap(({ request, turns: own }, at) => {
    const ran = request ? ranIn(request) : [];
    // An order that may have been carried out would look like one that is still to do.
    const messages = ran ? own.flatMap((turn, i) => shownOf(turn, own, i)) : [];
    const made = messages.flatMap((message) => (message.role === "calls" ? message.exchanges : []));
    for (const { name, args, whole } of ran ?? []) {
      if (made.some((one) => one.name === name && one.args === whole)) continue;
      messages.push({ role: "calls", exchanges: [{ name, args, result: HAS_RUN }] });
    }
    if (!request && messages.length === 0) return [];
    if (messages[0]?.role !== "user") messages.unshift({ role: "user", text: LEFT_OUT });
    if (at < requests.length - 1) {
      return messages.at(-1)!.role === "assistant" ? messages : [...messages, { role: "assistant", text: REPLIED }];
    }
    // A model is asked to go on from the user's words or from a result, and never from a reply.
    return messages.slice(0, messages.findLastIndex(({ role }) => role !== "assistant") + 1);
  });
}

/** The first group has no request if a thread begins with a summary or a greeting. */
function byRequest(turns: readonly Turn[]): { request?: Request; turns: Turn[] }[] {
  const groups: { request?: Request; turns: Turn[] }[] = [{ turns: [] }];
  for (const turn of turns) {
    if (turn.request && turn.request.id !== groups.at(-1)!.request?.id) groups.push({ turns: [] });
    const group = groups.at(-1)!;
    group.request = turn.request ?? group.request;
    group.turns.push(turn);
  }
  return groups;
}

function shownOf(
  { message, evidence, request, isWhileClean }: Turn,
  turns: readonly Turn[],
  at: number,
): ViewMessage[] {
  const { role, text, calls = [], attachments = [] } = message;
  if (request) {
    const words = evidence.findLast(({ source, logged }) => source.kind === "conversation" && !logged)?.trustedPart?.();
    return [{ role: "user", text: !words ? LEFT_OUT : attachments.length ? `${words}\n${LEFT_OUT}` : words }];
  }
  if (!isWhileClean || !isClean(evidence) || (role !== "user" && role !== "assistant")) return [];
  if (calls.length === 0) return text.trim() ? [{ role, text }] : [];
  // A call with no result has yet to run, and may be the very one that is held.
  const exchanges = calls.flatMap(({ id, name, args }) => {
    const answer = answerTo(id, turns, at);
    return answer ? [{ name, args, result: resultOf(answer) }] : [];
  });
  return exchanges.length ? [{ role: "calls", exchanges }] : [];
}

/** Providers reuse ids, so a call's result must come before the next reply that makes calls. */
function answerTo(id: string | undefined, turns: readonly Turn[], made: number): Turn | undefined {
  for (let at = made + 1; at < turns.length && !turns[at]!.message.calls?.length; at++) {
    if (id !== undefined && turns[at]!.message.answers === id) return turns[at];
  }
  return undefined;
}

function resultOf({ message, evidence }: Turn): string {
  const { trustedPart, label, restates } = evidence.at(-1)!;
  return trustedPart?.() ?? (restates && isTrusted(label) && isClean(evidence) ? message.text : LEFT_OUT);
}

/** The answer to a call that a look makes. Nothing runs: it is the trusted part of what that very call has returned. */
export function replayed({ name, args }: Pick<Call, "name" | "args">, results: readonly Replayable[]): string {
  return results.findLast((one) => one.name === name && one.args === args)?.trustedPart() ?? LEFT_OUT;
}

export interface Replayable extends Pick<Call, "name" | "args"> {
  trustedPart(): string;
}
