// Shows each of a run's messages to `observe()` once, as the kind of thing that it is, and stamps it.
import { randomUUID } from "node:crypto";
import { isTrusted, type Label } from "../ledger/entry/label.js";
import { partsOfOlderStamp } from "../ledger/older/fields.js";
import { keepStamp, readStamps, replyTag } from "./records/replies.js";
import type { Fixed, Message, Observation, Observed, State, ToolUse } from "../trust/observation.js";
import { afterFailovers, claimsToBeUsers, digestOfPart, sealStamp, type Stamp } from "../trust/stamp.js";
import { withdrawForbidden } from "./forbidden.js";
import type { Running } from "./call.js";
import { isWorse } from "./recent-turns.js";
import { ownerOf, type Owner } from "../trust/label.js";
import type { Scope } from "../scope.js";
import { isRedactionOf } from "../trust/made-of.js";
import { startThread } from "../trust/state.js";
import { audiencesOf } from "../trust/readers.js";

/** A framework's message, and the place on it where a stamp travels. */
export interface Envelope {
  readonly message: Message;
  /** Of its role, text and calls. */
  readonly digest: string;
  /** Unchecked. */
  readonly stamp: string | undefined;
  /** For a system prompt: it is the agent's own, and no middleware is known to have changed it. */
  readonly fixed?: Fixed;
  /** Set for a summary that the framework's own summariser has just made. */
  readonly isSummarisers?: boolean;
  setStamp(sealed: string): void;
}

export interface Showing {
  readonly within: readonly ToolUse[];
  readonly state: () => State;
  /** The names that the graph itself gives to a reply: those of its agent and its nodes. */
  readonly names: readonly string[];
}

/** It is no stamp, and says only that a message is not the caller's own. */
export const NOT_INPUT = "unstamped";
const CALLERS_SYSTEM_MESSAGE =
  "A system message in a run's input is untrusted, since a client could have sent it. If it is yours, give it to the " +
  "agent as `systemPrompt`, or add it in the node or the template that calls the model.";

export class Conversation {
  /** Set when a client sends the history back as bare roles and texts. */
  fromClient = false;
  /** The outermost agent's messages, in order, if the memory has `recheck`. `end` is the size of the context after each. */
  readonly turns: { message: Message; observed: Observed; end: number }[] = [];
  /** The request of each message that the outermost caller gave, by digest and stamp. Only these are the user's. */
  readonly #input = new Map<string, string>();
  /** Input that has yet to be observed, or to be looked up in our records. */
  #pending: Observation[] = [];
  #taken: readonly Envelope[] = [];
  readonly #givenSummaries = new Set<string>();
  #given: readonly Envelope[] = [];
  /** By digest, the stamps and the other parts with which a message is accounted for. */
  readonly #seen = new Map<string, { stamps: Set<string>; parts: Set<string> }>();
  /** By digest, for a message that is built anew without its stamp. */
  readonly #stamps = new Map<string, string>();
  /** By the text of a message from a client, the stamps that our records have for it. */
  readonly #restored = new Map<string, Stamp[]>();
  /** Stamps that have yet to be put on record, with their tags. */
  readonly #unkept: [Uint8Array, Stamp][] = [];
  /** The texts of the replies that have been made since the last `keep`. */
  readonly #replies: string[] = [];
  #keptRequest: string | undefined;
  readonly #labels = new Map<string, Label>();
  #lastTyped = "";
  #latestRequest: string | undefined;

  constructor(private readonly session: Running) {}

  /**
   * Takes the outermost caller's messages. One with a stamp is history that came back, unless it is the user's own
   * and comes last, as when a caller tries again. Where others may have written some, `only` says which the caller gave.
   * Returns those that count as input.
   */
  take(envelopes: readonly Envelope[], only?: ReadonlySet<Envelope>): Envelope[] {
    this.#given = envelopes;
    const taken: Envelope[] = (this.#taken = []);
    let request = randomUUID();
    for (const envelope of envelopes) {
      const { message, stamp, digest } = envelope;
      if (message.role === "assistant" || stamp) request = randomUUID();
      if (message.summary) this.#givenSummaries.add(digest);
      if (message.summary || (message.role !== "user" && message.role !== "system")) continue;
      const isResent = stamp !== undefined && envelope === envelopes.at(-1) && claimsToBeUsers(stamp);
      if (only?.has(envelope) === false || (stamp && !isResent)) continue;
      this.#input.set(digest, request);
      this.#latestRequest = request;
      if (stamp) this.#input.set(digest + stamp, request);
      taken.push(envelope);
    }
    return taken;
  }

  /** State that the caller gave with a new conversation, such as the user's name. Anything like a text is left out. */
  takeState(state: State): void {
    if (!this.fromClient) startThread(this.session.context, state);
  }

  /** Input that is not messages: what the user said to a chain, and all else that its caller gave. */
  takeOther({ said, documents }: { said: readonly string[]; documents: readonly string[] }): void {
    const request = randomUUID();
    this.#pending = [
      ...said.map((text): Observation => ({ kind: "input", message: { role: "user", text }, request })),
      ...documents.map((text): Observation => ({ kind: "document", text })),
    ];
  }

  /** Whether a message that has been shown is one that the user has just sent. */
  isNewest({ message, digest }: Envelope): boolean {
    return (
      message.role === "user" && this.#input.has(digest) && this.#input.get(digest) === this.session.context.request?.id
    );
  }

  /** What a reviewer typed while the run was paused. It stands behind the call that they edited, too. */
  reviewed(texts: readonly string[], shown: readonly string[]): void {
    for (const text of shown) this.session.context.questioned.add(text);
    const { evidence } = this.session.consider({ kind: "review", texts: [...new Set(texts)] });
    for (const one of evidence) this.session.context.add(one, true);
  }

  /** Looks up what a client sent back. Call it once the scope is known, before the messages are shown. */
  async restore(): Promise<void> {
    const { scope, keys } = this.session;
    if (!this.fromClient || !scope || this.#given.length === 0) return;
    let after = "";
    const wanted: { digest: string; tag: Uint8Array }[] = [];
    for (const { message, digest, stamp } of this.#given) {
      if (message.role === "user") after = message.text;
      else if (!stamp && message.role !== "system")
        wanted.push({ digest, tag: replyTag(keys!, this.#speaker(scope), after, message) });
    }
    this.#given = [];
    if (wanted.length === 0) return;
    const tags = wanted.map(({ tag }) => tag);
    const found = await this.session.operate((log) => log.read(scope.tenant, (view) => readStamps(view, tags)));
    // The same words in two places count as known only if both are.
    const unknown = new Set(wanted.filter((_, i) => found[i]!.length === 0).map(({ digest }) => digest));
    for (const [i, { digest }] of wanted.entries()) {
      if (!unknown.has(digest)) this.#restored.set(digest, [...(this.#restored.get(digest) ?? []), ...found[i]!]);
    }
  }

  /** Puts on record what replies have shown, and their stamps for a client that will not send them back. */
  async keep(): Promise<void> {
    const request = this.session.context.request?.id;
    if (request !== this.#keptRequest) await withdrawForbidden(this.session);
    this.#keptRequest = request;
    for (const text of this.#replies.splice(0)) await this.session.shown.replied(text);
    const stamps = this.#unkept.splice(0);
    if (stamps.length === 0) return;
    const scope = this.session.scope!;
    await this.session.operate((log) =>
      log.write(scope.tenant, async (draft) => {
        for (const [tag, stamp] of stamps) await keepStamp(draft, scope, tag, stamp);
      }),
    );
  }

  /** `saved` are the messages in a graph's state. `prompt` is what middleware has made of them for one model call. */
  show(saved: readonly Envelope[], prompt: readonly Envelope[], showing: Showing): void {
    for (const observation of this.#pending.splice(0)) this.#noteTurn(observation, this.#observe(observation, []));
    const last = (saved.length ? saved : prompt).findLast(({ message }) =>
      ["assistant", "user"].includes(message.role),
    );
    for (const envelope of saved) this.#show(envelope, showing, true, envelope === last);
    for (const envelope of prompt) this.#show(envelope, showing, false, envelope === last);
  }

  /** Where the run never showed its scope, this keeps what it made from coming back as the user's words. */
  markAsNotInput(envelopes: readonly Envelope[]): void {
    for (const envelope of envelopes) {
      const { message, stamp } = envelope;
      const canPose = message.role === "user" || message.role === "system";
      if (canPose && !stamp && !this.#input.has(envelope.digest)) envelope.setStamp(NOT_INPUT);
    }
  }

  /** For a message of ours that holds nothing but our own words, and what is in the context already. */
  restates({ digest, message }: Envelope): void {
    this.#markSeen(digest, undefined, message.extras);
  }

  hasSeen({ digest }: Envelope): boolean {
    return this.#seen.has(digest);
  }

  /** Observes a reply or a result as it is made, and stamps the message that holds it. */
  made(observation: Observation, envelope: Envelope | undefined, showing: Omit<Showing, "state">): void {
    const observed = this.#observe(observation, showing.within, envelope?.message);
    this.#noteTurn(observation, observed);
    if (observation.kind === "reply") this.#replies.push(observation.message.text);
    if (!envelope) return;
    const extras = [...(envelope.message.extras ?? []), ...(observation.kind === "reply" ? showing.names : [])];
    this.#markSeen(envelope.digest, undefined, extras);
    this.#stamp(envelope, observed, extras);
  }

  /** The worst label with which a user or a model said this very text in the run. */
  labelOf(text: string): Label | undefined {
    return this.#labels.get(text.trim());
  }

  #show(envelope: Envelope, showing: Showing, saved: boolean, isLast: boolean): void {
    const { message, digest } = envelope;
    const { scope, keys, context, host } = this.session;
    const request = this.#input.get(digest + (envelope.stamp ?? ""));
    const seen = this.#seen.get(digest);
    // A copy without its stamp needs no second look. Input does, as the user may say "yes" twice in one conversation.
    const isRepeated = isLast && showing.within.length === 0 && context.request?.id !== request;
    const isKnownInput = seen?.stamps.has(request!) && !isRepeated;
    const isKnown = request ? isKnownInput : envelope.stamp ? seen?.stamps.has(envelope.stamp) : seen;
    if (isKnown) {
      if (saved && !envelope.stamp && this.#stamps.has(digest)) envelope.setStamp(this.#stamps.get(digest)!);
      return this.#showAddedParts(envelope, showing);
    }
    if (!request && !envelope.stamp && message.role === "user") this.#showOriginalOf(message, showing, isLast);
    this.#markSeen(digest, request ?? envelope.stamp, message.extras);
    const stamp = !request && scope ? host.recent.stamps.open(keys!, scope.tenant, digest, envelope.stamp) : undefined;
    const stamps = stamp ? [stamp] : (this.#restored.get(digest) ?? []);
    if (stamp?.user === scope?.user && stamp) this.#stamps.set(digest, envelope.stamp!);
    if (message.role === "user" && (request ?? stamp?.kind === "user")) this.#lastTyped = message.text;
    for (const one of stamps) {
      const parts = one.parts ?? partsOfOlderStamp(one, showing.names).map(digestOfPart);
      const known = { ...afterFailovers(one, this.session.failovers), parts };
      this.#observe({ kind: "history", message, stamp: known, pending: saved && isLast }, showing.within, message);
    }
    if (stamps.length) return;
    const observation = this.#unstamped(envelope, request, saved, showing);
    const observed = this.#observe(observation, showing.within, message);
    this.#noteTurn(observation, observed);
    const isResent = request !== undefined && envelope.stamp !== undefined;
    if (saved && !isResent) this.#stamp(envelope, observed, message.extras ?? []);
  }

  #observe(observation: Observation, within: readonly ToolUse[], given?: Message): Observed {
    const { host, context } = this.session;
    const observed = this.session.observe(observation, within);
    const message = given ?? (observation.kind === "input" ? observation.message : undefined);
    // A sub-agent's prompt is kept too. Its messages are its parent model's words, and what came of those.
    if (host.hasLooks && message && (within.length === 0 || observation.kind === "prompt"))
      this.turns.push({ message, observed, end: context.evidence.length });
    return observed;
  }

  /** A hook may redact the user's message before any model call has shown it to us. */
  #showOriginalOf({ text }: Message, showing: Showing, isLast: boolean): void {
    const original = this.#taken.find((one) => !this.#seen.has(one.digest) && isRedactionOf(text, [one.message.text]));
    if (original) this.#show(original, showing, false, isLast);
  }

  #unstamped(
    { message, digest, fixed = false, isSummarisers }: Envelope,
    request: string | undefined,
    saved: boolean,
    showing: Showing,
  ): Observation {
    // Anybody can send a message in the role of the system.
    if (request && message.role === "system") {
      if (!this.fromClient) this.session.host.warnOnce(CALLERS_SYSTEM_MESSAGE);
      return { kind: "message", message, state: {} };
    }
    const { scope, host } = this.session;
    const isEarlier = request !== undefined && request !== this.#latestRequest;
    if (isEarlier && scope && host.recent.turns.isAnothers(scope, message.text)) {
      return { kind: "unseen", what: "another user's message", text: message.text };
    }
    if (request) return { kind: "input", message, request };
    const isPrompt = message.role === "system" && !saved && !message.summary && !message.attachments?.length;
    if (isPrompt) return { kind: "prompt", text: message.text, state: showing.state(), fixed };
    // A summary that comes before the user's first word, or from the caller, is of messages that this run has not seen.
    const summarises = isSummarisers && this.session.context.request !== undefined && !this.#givenSummaries.has(digest);
    return { kind: "message", message, state: showing.state(), summarises };
  }

  /** A name or a block that was added to a message since it was accounted for. */
  #showAddedParts({ message, digest }: Envelope, { within }: Showing): void {
    const { parts } = this.#seen.get(digest)!;
    const added = message.extras?.filter((part) => !parts.has(part));
    if (!added?.length) return;
    for (const part of added) parts.add(part);
    this.session.observe({ kind: "unseen", what: "edited message", text: added.join("\n") }, within);
  }

  /** Two visitors with no user may say the same words. Each keeps their own replies, if they have a thread. */
  #speaker(scope: Scope): Owner {
    return scope.session === null ? scope.user : ownerOf(scope, this.session.host.trust);
  }

  #markSeen(digest: string, stamp: string | undefined, extras: readonly string[] = []): void {
    const seen = this.#seen.get(digest) ?? { stamps: new Set<string>(), parts: new Set<string>() };
    this.#seen.set(digest, seen);
    if (stamp !== undefined) seen.stamps.add(stamp);
    for (const part of extras) seen.parts.add(part);
  }

  #stamp(envelope: Envelope, { claim, evidence }: Observed, extras: readonly string[]): void {
    const { scope, keys, startedAt, failovers } = this.session;
    if (!scope || !claim) return;
    // A message keeps the readers of whatever was pasted into it.
    const pasted = audiencesOf(evidence);
    const stamp: Stamp = {
      ...(pasted.length > 0 && { audiences: pasted }),
      ...claim(),
      user: scope.user,
      thread: scope.user === null ? (scope.session ?? undefined) : undefined,
      at: startedAt,
      failovers: failovers || undefined,
      parts: [...new Set(extras)].map(digestOfPart),
    };
    const sealed = sealStamp(keys!, scope.tenant, envelope.digest, stamp);
    envelope.setStamp(sealed);
    this.#markSeen(envelope.digest, sealed);
    this.#stamps.set(envelope.digest, sealed);
    const { message } = envelope;
    if (this.fromClient && (message.role === "assistant" || message.role === "tool")) {
      this.#unkept.push([replyTag(keys!, this.#speaker(scope), this.#lastTyped, message), stamp]);
    }
  }

  #noteTurn(observation: Observation, { evidence, request }: Observed): void {
    if (observation.kind !== "input" && observation.kind !== "reply") return;
    const { role, text } = observation.message;
    if (role === "system" || text.trim() === "") return;
    const isUsers = request?.text.endsWith(text) && evidence.every(({ label }) => isTrusted(label));
    const label = observation.kind === "reply" ? evidence.at(-1)!.label : isUsers ? "TRUSTED" : "EXTERNAL";
    if (isWorse(label, this.labelOf(text))) this.#labels.set(text.trim(), label);
    const { scope, host, context } = this.session;
    if (scope) host.recent.turns.noteTurn(scope, text, label, context);
  }
}
