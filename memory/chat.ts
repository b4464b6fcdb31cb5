// A conversation kept as entries, one a message: the chat message history, and classic memory on top of it.
import { BaseListChatMessageHistory } from "@langchain/core/chat_history";
import { AIMessage, getBufferString, HumanMessage, mapStoredMessageToChatMessage } from "@langchain/core/messages";
import type { BaseMessage, StoredMessage } from "@langchain/core/messages";
import { ambientConfig } from "../bridge/insides.js";
import { attachmentsOf, callsOf, textOfContent } from "../bridge/messages.js";
import type { Recent } from "../callbacks/recent.js";
import { readStamp, writeStamp } from "../callbacks/stamps.js";
import { asJson } from "../src/ledger/entry/content.js";
import { LineageError } from "../src/errors.js";
import { Evidence, unknownEvidence } from "../src/trust/evidence.js";
import { isTrusted, type Label } from "../src/ledger/entry/label.js";
import type { Log } from "../src/ledger/log/log.js";
import { searchMemories } from "../src/memories/read.js";
import { prepare, type Origin, type Write } from "../src/memories/write.js";
import { frame } from "../src/trust/marks.js";
import { toScope, type Scope } from "../src/scope.js";
import type { Caller, Engine, ResolveCaller } from "./engine/engine.js";
import type { LineageItem } from "./engine/item.js";
import { chatOf, newKey } from "./engine/notes.js";
import { rehearsal } from "./engine/rehearsal.js";

export class ChatHistory extends BaseListChatMessageHistory {
  lc_namespace = ["memlineage"];
  readonly #engine: Engine;
  readonly #resolve: ResolveCaller;
  readonly #session: string | null;
  /** `RunnableWithMessageHistory` loads inside its run and saves outside it, so the first scope seen is kept. */
  #scope: Scope | undefined;

  /** With no `session`, it is the run's thread. */
  constructor(engine: Engine, resolve: ResolveCaller, session?: string) {
    super();
    [this.#engine, this.#resolve, this.#session] = [engine, resolve, toScope({ session }).session];
  }

  async getMessages(): Promise<BaseMessage[]> {
    return (await this.load()).map(({ message }) => message);
  }

  load(): Promise<{ message: BaseMessage; label: Label }[]> {
    return this.#with(async (log, caller) => {
      const { tenant, user } = caller.scope;
      return (await this.#items(log, caller)).map(({ value, provenance: { id, label } }) => {
        const message = mapStoredMessageToChatMessage(value as StoredMessage);
        const typed = label === "TRUSTED" && message.type === "human";
        const derived = {
          kind: "derived",
          label: isTrusted(label) ? "DERIVED_TRUSTED" : "DERIVED_UNTRUSTED",
          cites: [id],
        } as const;
        writeStamp(log.keys, tenant, message, {
          user,
          time: log.now(),
          ...(typed ? { kind: "user", request: id } : derived),
        });
        return { message, label };
      });
    });
  }

  addMessage(message: BaseMessage): Promise<void> {
    return this.addMessages([message]);
  }

  /** All or none are stored. */
  override addMessages(messages: BaseMessage[]): Promise<void> {
    return this.#with(async (log, { scope }) => {
      if (rehearsal()) return;
      const { recent } = await this.#engine.tracker.witness();
      const writes = messages.map((message): Write => {
        const value = asJson(message.toDict(), "The message");
        delete value.data.response_metadata?.memlineage;
        const origin = originOf(message, scope, log, recent);
        return {
          scope,
          namespace: chatOf(scope.user, scope.session),
          key: newKey(),
          value: { ...value },
          index: false,
          origin,
        };
      });
      const stages = await prepare(this.#engine.rules, writes);
      await log.write(scope.tenant, async (draft) => {
        for (const stage of stages) await stage(draft);
      });
    });
  }

  override clear(): Promise<void> {
    return this.#with(async (log, { scope }) => {
      const found = await searchMemories(log, scope.tenant, everything(scope));
      await Promise.all(found.map(({ content }) => this.#engine.delete(log, { scope }, content)));
    });
  }

  async #items(log: Log, caller: Caller): Promise<LineageItem[]> {
    return this.#engine.read(caller, undefined, () =>
      searchMemories(log, caller.scope.tenant, everything(caller.scope)),
    );
  }

  #with<T>(work: (log: Log, caller: Caller) => Promise<T>): Promise<T> {
    const ambient = ambientConfig();
    return this.#engine.operate(async (log) => {
      const caller = !ambient && this.#scope ? { scope: this.#scope } : await this.#resolve(ambient);
      const scope = (this.#scope ??= { ...caller.scope, session: this.#session ?? caller.scope.session });
      if (scope.tenant === caller.scope.tenant && scope.user === caller.scope.user)
        return work(log, { ...caller, scope });
      throw new LineageError("SCOPE_CONFLICT", "This chat history is another user's. Call chatHistory() for each run.");
    });
  }
}

function everything({ user, session }: Scope): Parameters<typeof searchMemories>[2] {
  return { prefixes: [chatOf(user, session)], rankings: [{ by: "position" }], offset: 0, limit: Infinity };
}

/** A message is the user's, or a model's, only if a run was seen to say it. Its role earns nothing. */
function originOf(message: BaseMessage, scope: Scope, log: Log, recent: Recent): Origin {
  const text = textOfContent(message.content);
  const stamp = readStamp(log.keys, scope.tenant, message);
  const said = callsOf(message).length ? undefined : recent.find(scope.tenant, text);
  const mine = stamp?.user === scope.user ? stamp : undefined;
  const label =
    mine?.kind === "user" ? "TRUSTED" : mine?.kind === "derived" ? mine.label : stamp ? undefined : said?.label;
  if (!label || label === "EXTERNAL" || attachmentsOf(message).length) return { kind: "unknown", trusted: false };
  if (label === "TRUSTED" && message.type === "human") return { kind: "conversation", trusted: true };
  // The run's texts become parents only if it is known to be this very user's. Otherwise its label stands for them.
  const run = said?.run.deref();
  const sources = run?.scope?.tenant === scope.tenant && run.scope.user === scope.user ? run.evidence : [];
  const standIn = isTrusted(label)
    ? new Evidence({ source: { kind: "agent" }, label: "DERIVED_TRUSTED", text: "" })
    : unknownEvidence("", "context");
  const explained = sources.some(({ trusted, fields }) => !fields.implied && trusted === isTrusted(label));
  return { context: explained ? [...sources] : [...sources, standIn] };
}

/** Each message is framed, so that the history cannot be taken for the user's input. */
export async function loadVariables({ settings }: Engine, history: ChatHistory): Promise<Record<string, unknown>> {
  const { memoryKey, returnMessages } = settings.classic;
  const loaded = await history.load();
  const framed = (): string => loaded.map(({ message, label }) => frame(label, getBufferString([message]))).join("\n");
  return { [memoryKey]: returnMessages ? loaded.map(({ message }) => message) : framed() };
}

export async function saveTurn(
  { settings }: Engine,
  history: ChatHistory,
  inputs: object,
  outputs: object,
): Promise<void> {
  const pick = (values: object, option: "inputKey" | "outputKey"): string => {
    const names = Object.keys(values).filter((name) => name !== settings.classic.memoryKey && name !== "stop");
    const name = settings.classic[option] ?? (names.length === 1 ? names[0]! : option.slice(0, -3));
    const value = (values as Record<string, unknown>)[name];
    if (value !== undefined) return typeof value === "string" ? value : JSON.stringify(value);
    throw new LineageError(
      "INVALID_OPTION",
      `The chain has the keys ${names.join(", ")}. Name one in classic.${option}.`,
    );
  };
  await history.addMessages([new HumanMessage(pick(inputs, "inputKey")), new AIMessage(pick(outputs, "outputKey"))]);
}
