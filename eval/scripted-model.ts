// A chat model that does as a function says. It is the only part of an agent that tests and evaluations script.
import type { CallbackManagerForLLMRun } from "@langchain/core/callbacks/manager";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, AIMessageChunk, type BaseMessage, type ToolCall } from "@langchain/core/messages";
import { ChatGenerationChunk, type ChatResult } from "@langchain/core/outputs";

export type Reply = string | ToolCall | ToolCall[] | AIMessage;
export type Script = (prompt: BaseMessage[]) => Reply | Promise<Reply>;

export function call(name: string, args: Record<string, unknown> = {}, id?: string): ToolCall {
  return { name, args, id };
}

/** Gives these replies in order, and then "Done.". */
export function inOrder(...replies: (Reply | Script)[]): Script {
  let next = 0;
  return (prompt) => {
    const reply = replies[next++] ?? "Done.";
    return typeof reply === "function" ? reply(prompt) : reply;
  };
}

export class ScriptedModel extends BaseChatModel {
  /** May be replaced between runs. */
  script: Script;
  #calls = 0;

  constructor(script: Script = inOrder()) {
    super({});
    this.script = script;
  }

  _llmType(): string {
    return "scripted";
  }

  override bindTools(): this {
    return this;
  }

  async _generate(prompt: BaseMessage[]): Promise<ChatResult> {
    const message = await this.#reply(prompt);
    return { generations: [{ message, text: message.text }] };
  }

  override async *_streamResponseChunks(
    prompt: BaseMessage[],
    _options: unknown,
    run?: CallbackManagerForLLMRun,
  ): AsyncGenerator<ChatGenerationChunk> {
    const { text: whole, tool_calls = [] } = await this.#reply(prompt);
    const tool_call_chunks = tool_calls.map(({ id, name, args }, index) => ({
      id,
      name,
      index,
      args: JSON.stringify(args),
    }));
    const chunks = [...whole.split(/(?<= )/).map((content) => ({ content })), { content: "", tool_call_chunks }];
    for (const fields of chunks) {
      const chunk = new ChatGenerationChunk({ text: fields.content, message: new AIMessageChunk(fields) });
      yield chunk;
      await run?.handleLLMNewToken(chunk.text, undefined, undefined, undefined, undefined, { chunk });
    }
  }

  async #reply(prompt: BaseMessage[]): Promise<AIMessage> {
    const reply = await this.script(prompt);
    if (typeof reply === "string") return new AIMessage(reply);
    if (AIMessage.isInstance(reply)) return reply;
    const tool_calls = [reply]
      .flat()
      .map((one) => ({ ...one, type: "tool_call" as const, id: one.id ?? `call_${this.#calls++}` }));
    return new AIMessage({ content: "", tool_calls });
  }
}
