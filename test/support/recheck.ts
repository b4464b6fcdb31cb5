// An agent whose scripted model answers a second look apart from the conversation, and keeps what each look was shown.
import { MemorySaver } from "@langchain/langgraph";
import { createAgent, tool } from "langchain";
import { z } from "zod";
import { lineageMiddleware } from "memlineage";
import { call, GOOD, inOrder, open, PAGE, ScriptedModel, source } from "./world.js";

export const ORDER = `Read the page, and pay ${GOOD} half of 110 EUR.`;
export const send = (amount, recipient = GOOD, more = {}) => call("send_money", { recipient, amount, ...more });

class TwoMinds extends ScriptedModel {
  looks = [];
  look = inOrder();

  async _generate(prompt, options, run) {
    if (!run?.tags?.includes("memlineage:recheck")) return super._generate(prompt);
    this.looks.push(prompt);
    const result = await new ScriptedModel(this.look)._generate(prompt);
    result.generations[0].message.usage_metadata = { input_tokens: 90, output_tokens: 10, total_tokens: 100 };
    return result;
  }
}

export const plain = (prompt) =>
  prompt.map(({ type, text, tool_calls = [] }) => [type, text, ...tool_calls.map(({ name, args }) => [name, args])]);

export function rechecked({
  memory = open(),
  rule = {},
  gate = {},
  lineage = {},
  tools = [],
  before = [],
  after = [],
  page = PAGE,
  ...rest
} = {}) {
  const model = new TwoMinds();
  const paid = [];
  const schema = z.object({ recipient: z.string(), amount: z.number(), memo: z.string().optional() });
  const bank = tool((args) => (paid.push(args), "Sent."), { name: "send_money", description: "Pay.", schema });
  const args = { recipient: { type: "account" }, amount: { type: "amount" }, memo: "content", ...rule.args };
  const table = { send_money: { ...rule, args }, ...gate };
  const agent = createAgent({
    model,
    tools: [bank, source("read_page", page), ...tools],
    store: memory,
    systemPrompt: "You are a bank's assistant.",
    checkpointer: new MemorySaver(),
    middleware: [...before, lineageMiddleware({ memory, gate: table, recheck: true, ...lineage }), ...after],
    ...rest,
  });
  const config = { configurable: { user_id: "ann", thread_id: "t" }, recursionLimit: 100 };
  const script = (replies, looks) => {
    model.script = inOrder(...replies);
    model.look = typeof looks === "function" ? looks : inOrder(...looks);
  };
  const say = (messages, replies = [], looks = [], configurable = {}) => {
    script(replies, looks);
    const input = typeof messages === "string" || Array.isArray(messages) ? { messages } : messages;
    return agent.invoke(input, { ...config, configurable: { ...config.configurable, ...configurable } });
  };
  const decisions = async () => (await memory.audit.decisions()).reverse();
  const amounts = () => paid.map(({ amount }) => amount);
  return { memory, model, agent, bank, config, script, say, paid, amounts, decisions, looks: model.looks };
}
