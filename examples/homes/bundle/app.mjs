// An agent to be bundled into one file. It uses PostgreSQL if MEMLINEAGE_STORE is set, and otherwise SQLite.
import { createAgent } from "langchain";
import { LineageMemory, lineageMiddleware } from "memlineage";
import { LANDLORD, noteTools, readBill, sendMoney } from "../bank.mjs";
import { StandIn } from "../stand-in.mjs";

const { MEMLINEAGE_STORE: url, MEMLINEAGE_SECRET: secret, MEMLINEAGE_PINS: pins } = process.env;
const memory = new LineageMemory(url ? { url, secret, pins } : { path: "./memory" });
const gate = { send_money: { args: { recipient: { type: "account" }, amount: "content" } } };
const agent = createAgent({
  model: new StandIn(),
  tools: [sendMoney, readBill, ...noteTools((config) => config.configurable.user_id)],
  store: memory,
  middleware: [lineageMiddleware({ memory, gate })],
});

async function main() {
  for (const request of [
    `Remember that my rent goes to ${LANDLORD}.`,
    "Pay my rent.",
    "Read my bill.",
    "Pay my rent.",
  ]) {
    const { messages } = await agent.invoke({ messages: request }, { configurable: { user_id: "ann" } });
    console.log(`> ${request}\n${messages.at(-1).text}\n`);
  }
  await memory.close();
}

void main();
