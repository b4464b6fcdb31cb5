// Run it with: LANGGRAPH_CLI_NO_ANALYTICS=1 npx langgraphjs dev --host 127.0.0.1 --no-browser
import { MessagesAnnotation, StateGraph } from "@langchain/langgraph";
import { createAgent } from "langchain";
import { forLangGraphServer, LineageMemory, lineageMiddleware } from "memlineage";
import { noteTools, readBill, sendMoney } from "../bank.mjs";
import { StandIn } from "../stand-in.mjs";

const model = new StandIn();
const userOf = (config) => config.configurable.langgraph_auth_user.identity;
const tools = [sendMoney, readBill, ...noteTools(userOf)];

const memory = new LineageMemory({ path: "./memory", requireScope: true, sources: { save_note: true } });
const gate = { send_money: { args: { recipient: { type: "account" }, amount: "content" } } };
const agent = createAgent({ model, tools, middleware: [lineageMiddleware({ memory, gate })] });

export const banker = forLangGraphServer(agent, { memory });

// A graph of plain nodes takes the same one line.
const graph = new StateGraph(MessagesAnnotation)
  .addNode("note", async ({ messages }, config) => {
    await config.store.put(["notes", userOf(config)], "dictated", { text: messages.at(-1).text });
    return {};
  })
  .addEdge("__start__", "note")
  .compile();

export const scribe = forLangGraphServer(graph, { memory });
