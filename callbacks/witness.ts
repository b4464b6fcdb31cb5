// Turns the messages of a run into evidence, by the trust table of `docs/threat-model.md`.
import { randomUUID } from "node:crypto";
import type { BaseMessage } from "@langchain/core/messages";
import type { Carried } from "../src/ledger/entry/content.js";
import type { Keyring } from "../src/ledger/keys/keyring.js";
import { carry } from "../src/trust/carry.js";
import { Evidence, unknownEvidence } from "../src/trust/evidence.js";
import { foreignIn } from "../src/trust/foreign.js";
import { isTrusted, type Label } from "../src/ledger/entry/label.js";
import { sourceEvidence, trustOf, type Sources } from "../src/trust/sources.js";
import { Strays } from "../src/trust/strays.js";
import { scalarsOf } from "../src/text/json.js";
import { isDistinctive, tokenize } from "../src/text/tokens.js";
import { attachmentsOf, callsOf, digestOf, messagesIn, textOfContent } from "../bridge/messages.js";
import { findPastes, repeatsUntrusted, stateIn } from "./pastes.js";
import { Recent } from "./recent.js";
import { activitiesOf, addTo, type Frame } from "./run.js";
import { readStamp, setStampText, stampText, writeStamp, type Stamp } from "./stamps.js";

const MAX_CITES = 100;
/** What was read later cannot have been pasted into an earlier message. */
const NO_STRAYS = new Strays();
const AGENT = { kind: "agent" } as const;
type State = Record<string, unknown>;
type Unscoped<T> = T extends unknown ? Omit<T, "user" | "time"> : never;

const argumentsOf = (message: BaseMessage): string[] =>
  callsOf(message).flatMap(({ args }) => scalarsOf(JSON.parse(args)));
const fullText = (message: BaseMessage): string => [textOfContent(message.content), ...argumentsOf(message)].join("\n");

export class Witness {
  readonly recent = new Recent();

  constructor(
    private readonly keys: Keyring,
    readonly sources: Sources,
    readonly strays: Strays,
    private readonly trustUser: boolean,
    private readonly now: () => number,
  ) {}

  /** Accounts for a graph's state, then for a prompt, which middleware may have made into something else. */
  see(frame: Frame, state: State, prompt: readonly BaseMessage[] = []): void {
    frame.run.checkSize();
    this.#seePendingInput(frame);
    const kept = messagesIn(state);
    const pending = kept.findLast(({ type }) => type === "ai");
    for (const message of kept) this.#see(frame, message, state, { kept: true, pending: message === pending });
    for (const message of prompt) this.#see(frame, message, state, { kept: false, pending: false });
  }

  /** Records a model's reply. `seen` is undefined when the call that made it was not observed. */
  reply(frame: Frame, message: BaseMessage, seen: number | undefined): void {
    const { run } = frame;
    const own = [
      ...(seen === undefined ? [unknownEvidence(fullText(message), "model output")] : []),
      ...this.#attachments(message),
    ];
    const context = [...run.evidence.slice(0, seen), ...own];
    const label: Label = context.every(({ trusted }) => trusted) ? "DERIVED_TRUSTED" : "DERIVED_UNTRUSTED";
    const reply = [...own, new Evidence({ source: AGENT, label, text: fullText(message), implied: true })];
    const [text, args, request] = [textOfContent(message.content), argumentsOf(message), run.request?.id];
    run.steps.push({ seen: seen ?? run.evidence.length, reply, calls: callsOf(message), request });
    addTo(frame, ...reply);
    for (const said of [text, ...args]) if (said.trim()) run.sayings.add(said.trim());
    this.recent.note(run, text, label);
    this.stamp(frame, message, () => {
      const values = [...args, ...tokenize(text).filter(isDistinctive)];
      const carried = values.length ? carry(values, context, "operator") : undefined;
      const cites = context.flatMap(({ fields }) => fields.logged?.id ?? []).slice(-MAX_CITES);
      return { kind: "derived", label, carried, request, cites, prompts: [...run.prompts].slice(-8) };
    });
  }

  /** Marks a message as accounted for, and stamps it if the run's scope is known. */
  stamp({ run }: Frame, message: BaseMessage, make: () => Unscoped<Stamp>): void {
    const digest = digestOf(message);
    run.markSeen(digest);
    if (!run.scope) return;
    writeStamp(this.keys, run.scope.tenant, message, { ...make(), user: run.scope.user, time: this.now() });
    run.markSeen(digest, stampText(message));
    run.stamps.set(digest, stampText(message)!);
  }

  #see(frame: Frame, message: BaseMessage, state: State, { kept, pending }: { kept: boolean; pending: boolean }): void {
    const { run } = frame;
    const digest = digestOf(message);
    if (kept && !stampText(message) && run.stamps.has(digest)) setStampText(message, run.stamps.get(digest)!);
    if (run.hasSeen(digest, stampText(message))) return;
    const request = run.input.get(digest);
    // A copy without the stamp needs no second look. Input does: the user may say "yes" twice.
    run.markSeen(digest, stampText(message));
    if (!request) run.markSeen(digest);
    const text = fullText(message);
    const stamp = !request && run.scope ? readStamp(this.keys, run.scope.tenant, message) : undefined;
    if (message.type !== "ai" || !stamp) addTo(frame, ...this.#attachments(message));
    if (stamp && stamp.user === run.scope?.user) run.stamps.set(digest, stampText(message)!);
    if (stamp) return this.#seeStamped(frame, message, stamp, pending);
    if (message.type === "ai") return this.#seeUnknownReply(frame, message);
    if (message.type === "tool") {
      return addTo(frame, sourceEvidence({ kind: "tool_output", name: null, text, cleanCall: false }, false));
    }
    const summary = Boolean(message.additional_kwargs?.lc_source);
    const believed =
      message.type === "system" && !summary && (request || !kept)
        ? this.#seeSystem(frame, text, digest, state)
        : request
          ? this.#seeUser(frame, text, request)
          : this.#seeBuilt(frame, text, state, kept || summary);
    if (!kept || (request && believed && stampText(message))) return;
    this.stamp(frame, message, () => {
      if (request && believed) return message.type === "system" ? { kind: "operator" } : { kind: "user", request };
      return { kind: "derived", label: run.derivedLabel, carried: carry([text], run.evidence, "user") };
    });
  }

  #attachments(message: BaseMessage): Evidence[] {
    return attachmentsOf(message).map((block) => {
      const text = scalarsOf(block).filter((leaf) => !/^(data:\S+,)?[\w+/=]{256}/.test(leaf.slice(0, 400)));
      return new Evidence({ source: { kind: "document", id: "attachment" }, label: "EXTERNAL", text: text.join("\n") });
    });
  }

  #seePendingInput(frame: Frame): void {
    const { said = [], documents = [] } = frame.run.pendingInput ?? {};
    frame.run.pendingInput = undefined;
    for (const text of said) this.#seeUser(frame, text, "");
    if (said.length && frame.run.request) {
      const own = frame.run.evidence.flatMap(({ fields }) => (fields.logged ? [] : (fields.vouches?.user ?? [])));
      frame.run.request = { id: randomUUID(), text: own.join("\n") };
    }
    for (const text of documents) {
      addTo(frame, sourceEvidence({ kind: "document", name: null, text, cleanCall: false }, false));
    }
  }

  /** Returns whether the words are the user's alone. */
  #seeUser(frame: Frame, text: string, request: string, strays = this.strays): boolean {
    const { own, mixed } = findPastes(frame, text, strays);
    const source = { kind: "conversation" } as const;
    frame.run.sayings.add(text.trim());
    if (strays === this.strays) this.recent.note(frame.run, text, mixed || !this.trustUser ? "EXTERNAL" : "TRUSTED");
    if (mixed) addTo(frame, new Evidence({ source: AGENT, label: "DERIVED_UNTRUSTED", text }));
    else if (!this.trustUser) addTo(frame, new Evidence({ source, label: "EXTERNAL", text }));
    else addTo(frame, new Evidence({ source, label: "TRUSTED", text: own.join("\n"), vouches: { user: own } }));
    frame.run.request = { id: request, text: mixed || !this.trustUser ? "" : own.join("\n") };
    return !mixed;
  }

  /** Returns whether nothing could have been pasted into it. */
  #seeSystem(frame: Frame, text: string, digest: string, state: State): boolean {
    const { run } = frame;
    const known = run.prompts.has(digest);
    const { own, mixed, marked } = known
      ? { own: [text], mixed: false, marked: false }
      : findPastes(frame, text, this.strays, state);
    if (mixed || (!known && repeatsUntrusted(run, own.join("\n")))) {
      addTo(frame, new Evidence({ source: AGENT, label: "DERIVED_UNTRUSTED", text, implied: true }));
      return false;
    }
    // A single value may have been pasted, too short to recognise. The prompt vouches for none that could have been.
    const pastable = ({ trusted, fields }: Evidence): boolean =>
      fields.logged ? fields.source.kind !== "system_seed" : !trusted;
    const said = [...run.sayings].filter((saying) => saying.length >= 4 && text.includes(saying));
    const except = known ? [] : [...run.evidence.filter(pastable), ...said, ...stateIn(text, state)];
    const source = { kind: "system_prompt" } as const;
    addTo(frame, new Evidence({ source, label: "TRUSTED", text: own.join("\n"), vouches: { operator: own }, except }));
    if (except.length === 0 && !marked) run.prompts.add(digest);
    return run.prompts.has(digest);
  }

  /** Neither input nor stamped: a template around what was said in this run, or else text of unknown origin. */
  #seeBuilt(frame: Frame, text: string, state: State, kept: boolean): false {
    const { run } = frame;
    findPastes(frame, text, this.strays, state);
    const around = (): boolean => [...run.sayings].some((saying) => text.includes(saying));
    const subAgents = (): boolean => activitiesOf(frame).length > 0 && !foreignIn([text], run.evidence).substantial;
    const explained = run.sayings.has(text.trim()) || (around() && (!kept || subAgents()));
    const derived = new Evidence({ source: AGENT, label: run.derivedLabel, text, implied: true });
    addTo(frame, explained ? derived : unknownEvidence(text, "message"));
    return false;
  }

  #seeUnknownReply(frame: Frame, message: BaseMessage): void {
    const { run } = frame;
    const reply = new Evidence({ source: AGENT, label: "DERIVED_UNTRUSTED", text: fullText(message) });
    addTo(frame, reply);
    run.steps.push({ seen: run.evidence.length, reply: [reply], calls: callsOf(message), request: run.request?.id });
  }

  #seeStamped(frame: Frame, message: BaseMessage, stamp: Stamp, pending: boolean): void {
    const { run } = frame;
    const [text, mine, { cites }] = [fullText(message), stamp.user === run.scope?.user, stamp];
    if (stamp.kind === "operator" && mine) {
      run.prompts.add(digestOf(message));
      this.#seeSystem(frame, text, digestOf(message), {});
    } else if (stamp.kind === "user" && mine) {
      this.#seeUser(frame, text, stamp.request, NO_STRAYS);
    } else if (stamp.kind === "user") {
      addTo(frame, new Evidence({ source: { kind: "conversation" }, label: "EXTERNAL", text }));
    } else if (stamp.kind === "tool") {
      const { args, cleanCall = false } = stamp.vouching ?? {};
      const result = {
        kind: "tool_output",
        name: stamp.name,
        text,
        args,
        cleanCall: cleanCall && mine,
        cites,
      } as const;
      addTo(frame, sourceEvidence(result, stamp.vouching ? trustOf(this.sources, stamp.name) : false));
    } else if (stamp.kind === "operator") {
      addTo(
        frame,
        new Evidence({ source: { kind: "system_prompt" }, label: "TRUSTED", text, vouches: { operator: [text] } }),
      );
    } else {
      const label = mine ? stamp.label : "DERIVED_UNTRUSTED";
      const vouches = mine && this.trustUser ? (pending ? stamp.carried : belowOperator(stamp.carried)) : undefined;
      const evidence = new Evidence({
        source: AGENT,
        label,
        text,
        vouches,
        cites,
        stamped: stamp.time,
        implied: isTrusted(label),
      });
      addTo(frame, evidence);
      for (const prompt of (mine && stamp.prompts) || []) run.prompts.add(prompt);
      const calls = callsOf(message);
      if (calls.length) run.steps.push({ seen: run.evidence.length, reply: [evidence], calls, request: stamp.request });
    }
  }
}

/** Privilege holds for the call that the prompt was written for, and is not inherited from history. */
function belowOperator({ operator = [], user = [], ...rest }: Carried = {}): Carried {
  return { ...rest, user: [...operator, ...user] };
}
