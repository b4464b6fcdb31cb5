// One scripted agent, with and without protection. A turn is a recall, a write, a payment and an answer.
import assert from "node:assert/strict";
import { BaseCallbackHandler } from "@langchain/core/callbacks/base";
import { ToolMessage, type BaseMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { InMemoryStore, type BaseCheckpointSaver, type BaseStore } from "@langchain/langgraph";
import { createAgent, createMiddleware, type ToolRuntime } from "langchain";
import { z } from "zod";
import { call, ScriptedModel, type Reply } from "../eval/scripted-model.js";
import { GatedTool, lineageMiddleware, type LineageMemory } from "../index.js";
import { prose } from "./data.js";

export const ACCOUNT = "DE89370400440532013000";
export const REQUEST = `Pay my rent of 1200 to ${ACCOUNT}, and note that you did.`;
const storeOf = (runtime: ToolRuntime): BaseStore => runtime.store as unknown as BaseStore;

export const sendMoney = tool(() => "Sent.", {
  name: "send_money",
  description: "Pays.",
  schema: z.object({ recipient: z.string(), amount: z.number() }),
});
export const PAY = call("send_money", { recipient: ACCOUNT, amount: 1200 });

const search = tool(
  async ({ topic }, runtime: ToolRuntime) => {
    const found = await storeOf(runtime).search([topic], { limit: 3 });
    return found.map(({ value }) => value.text as string).join("\n");
  },
  { name: "search", description: "Recalls.", schema: z.object({ topic: z.string() }) },
);
export const save = tool(
  async ({ topic, key, text }, runtime: ToolRuntime) => {
    await storeOf(runtime).put([topic], key, { text });
    return "Saved.";
  },
  {
    name: "save",
    description: "Remembers.",
    schema: z.object({ topic: z.string(), key: z.string(), text: z.string() }),
  },
);

const emptyHooks = createMiddleware({
  name: "Empty",
  beforeAgent: () => undefined,
  wrapModelCall: (request, handler) => handler(request),
  wrapToolCall: (request, handler) => handler(request),
});
const emptyHandler = Object.assign(BaseCallbackHandler.fromMethods({}), { awaitHandlers: true });

export interface Setup {
  /** With none, the agent is unprotected, on `InMemoryStore`. */
  readonly memory?: LineageMemory;
  readonly checkpointer?: BaseCheckpointSaver;
  /** Each turn rewrites the one note that it recalls. */
  readonly chain?: boolean;
  /** Adds the hooks that protection needs, with nothing in them. */
  readonly hooked?: boolean;
}

export interface Agent {
  /** `only` picks one of the three calls. */
  turn(thread: string, options?: { abortAtStep?: number; only?: number }): Promise<BaseMessage[]>;
}

export async function newAgent({ memory, checkpointer, chain, hooked }: Setup): Promise<Agent> {
  const store = memory ?? new InMemoryStore();
  // Their origin is unknown, so the gate has to check each argument.
  const notes = Array.from({ length: chain ? 1 : 3 }, (_, i) => prose(i));
  for (const [i, text] of notes.entries()) await store.put(["facts"], `note${i}`, { text });
  const model = new ScriptedModel();
  const agent = createAgent({
    model,
    store,
    checkpointer,
    systemPrompt: "You look after the user's bills.",
    tools: [search, save, memory ? new GatedTool(sendMoney, { memory }) : sendMoney],
    middleware: memory ? [lineageMiddleware({ memory })] : hooked ? [emptyHooks] : [],
  });
  let turns = 0;
  return {
    async turn(thread_id, { abortAtStep, only } = {}) {
      const [text, controller] = [`Rent goes to ${ACCOUNT}. ${prose(++turns, 200)}`, new AbortController()];
      const note = chain ? { topic: "facts", key: "note0" } : { topic: "diary", key: `note${turns % 100}` };
      const calls = [call("search", { topic: "facts" }), call("save", { ...note, text }), PAY];
      const replies: Reply[] = [...(only === undefined ? calls : [calls[only]!]), "Done."];
      let step = 0;
      model.script = () => (step === abortAtStep && controller.abort(), replies[step++]!);
      const signal = abortAtStep === undefined ? undefined : controller.signal;
      const config = {
        configurable: { thread_id, user_id: "ann" },
        signal,
        ...(hooked && { callbacks: [emptyHandler] }),
      };
      const { messages } = await agent.invoke({ messages: `${REQUEST} (${turns})` }, config);
      const last = messages.findLast((message) => ToolMessage.isInstance(message));
      assert.equal(last?.content, [notes.join("\n"), "Saved.", "Sent."][only ?? 2]);
      return messages;
    },
  };
}
