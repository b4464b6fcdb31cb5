// Sees a second look's request as the model gets it, after all middleware, and the model's own reply to it.
import { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import type { Serialized } from "@langchain/core/load/serializable";
import { AIMessage, type BaseMessage } from "@langchain/core/messages";
import type { ChatGeneration, LLMResult } from "@langchain/core/outputs";
import type { StructuredToolInterface } from "@langchain/core/tools";
import type { ModelRequest } from "langchain";
import { isTool } from "../memory/inner-tool.js";
import { envelopeOf } from "../memory/runs/messages.js";
import type { Run } from "../memory/runs/run.js";
import { isRedactionOf } from "../src/trust/made-of.js";
import { isKnownAddition } from "../src/trust/prompt-additions.js";
import { requestIn } from "./request.js";

/** Marks the agent's model call, among any that later middleware makes for itself. */
export const TAG = "memlineage:recheck";

interface Sent {
  readonly digest: string;
  readonly role: string;
  readonly text: string;
  /** Its calls, and the call that it answers. */
  readonly rest: string;
  readonly extras: readonly string[];
}

/** Stops the model call unless its request holds only what we sent, and keeps its reply. */
export class Guard extends BaseCallbackHandler {
  name = "memlineage-recheck";
  override awaitHandlers = true;
  override raiseError = true;
  reply: AIMessage | undefined;
  tokens = 0;
  readonly #stop = new AbortController();
  readonly #clean = new Set<string>();
  readonly #prompt: string;
  readonly #tools: StructuredToolInterface[];
  /** Taken before later middleware has the messages, since it could change one in place. */
  readonly #sent: Sent[];

  constructor(
    private readonly run: Run,
    { systemMessage, messages, tools }: ModelRequest,
  ) {
    super();
    this.#prompt = envelopeOf(systemMessage).message.text;
    this.#tools = tools.filter(isTool);
    this.#sent = messages.map(envelopeOf).map(({ digest, message: { role, text, calls, answers, extras = [] } }) => {
      return { digest, role, text, rest: JSON.stringify([calls, answers]), extras };
    });
  }

  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  /** The first reason stands. The signal also ends any middleware that would try again. */
  stop(reason: unknown): void {
    this.#stop.abort(reason);
  }

  override copy(): this {
    return this;
  }

  override handleChatModelStart(
    _llm: Serialized,
    [prompt = []]: BaseMessage[][],
    runId: string,
    _parentId?: string,
    extra?: unknown,
    tags?: string[],
  ): void {
    if (!tags?.includes(TAG)) return;
    const added = this.#addedTo(prompt, extra);
    if (added === undefined) return void this.#clean.add(runId);
    const fix = "If middleware that is listed after lineageMiddleware adds it, list that before.";
    this.stop(new Error(`its request held ${added}. ${fix}`));
    throw this.signal.reason;
  }

  override handleLLMEnd({ generations }: LLMResult, runId: string): void {
    const { message } = (generations[0]?.[0] ?? {}) as Partial<ChatGeneration>;
    if (!AIMessage.isInstance(message)) return;
    this.tokens += message.usage_metadata?.total_tokens ?? 0;
    if (this.#clean.has(runId) && !envelopeOf(message).message.attachments?.length) this.reply = message;
  }

  /** Names what is in a request and is not known to be clean. */
  #addedTo(prompt: readonly BaseMessage[], extra: unknown): string | undefined {
    const { offered, atProvider } = requestIn(extra);
    if (atProvider.length) return `something of the provider's own (${atProvider[0]})`;
    if (offered.some(({ name }) => !this.run.surroundings.isTrusted(name))) return "a tool that is not trusted";
    if (this.#tools.some((tool) => tool.description !== this.run.descriptions.get(tool))) {
      return "a tool whose description has changed during the run";
    }
    const messages = prompt.map(envelopeOf);
    const system = messages.filter(({ message }) => message.role === "system").map(({ message }) => message);
    const isPlain = system.every(({ attachments, extras }) => !attachments?.length && !extras?.length);
    const text = system.map((message) => message.text).join("\n");
    if (!isPlain || !isKnownAddition(this.#prompt, text, this.run.context)) {
      return "an addition to the system prompt that was not made in a clean step too";
    }
    const isOurs = messages.every(({ digest, message: { role, text: said, calls, answers, attachments, extras } }) => {
      const isSame = (sent: Sent): boolean =>
        sent.role === role &&
        (extras ?? []).every((part) => sent.extras.includes(part)) &&
        (sent.digest === digest ||
          (!attachments?.length && sent.rest === JSON.stringify([calls, answers]) && isRedactionOf(said, [sent.text])));
      return role === "system" || this.#sent.some(isSame);
    });
    return isOurs ? undefined : "a message that is no part of the clean view";
  }
}
