// A chat route for a host with no disk. The client keeps the conversation, and sends all of it each time.
import { createAgent } from "langchain";
import { LineageMemory, lineageMiddleware } from "memlineage";
import { noteTools, readBill, sendMoney } from "../../../../bank.mjs";
import { StandIn } from "../../../../stand-in.mjs";

const model = new StandIn();
const tools = [sendMoney, readBill, ...noteTools((config) => config.configurable.user_id)];
const gate = { send_money: { args: { recipient: { type: "account" }, amount: "content" } } };

// Check a real session here.
const USERS = new Map([["Bearer anns-token", "ann"]]);

const memory = new LineageMemory({
  url: process.env.MEMLINEAGE_STORE,
  secret: process.env.MEMLINEAGE_SECRET,
  pins: process.env.MEMLINEAGE_PINS,
  requireScope: true,
  sources: { save_note: true },
});
const lineage = lineageMiddleware({ memory, gate, history: "client", onUntrusted: "confirm" });
const agent = createAgent({ model, tools, store: memory, middleware: [lineage] });

export async function POST(request) {
  const user_id = USERS.get(request.headers.get("authorization"));
  if (!user_id) return new Response("Unknown token.", { status: 401 });
  const { messages, chatId } = await request.json();
  const result = await agent.invoke({ messages }, { configurable: { tenant_id: "bank", user_id, thread_id: chatId } });
  // Reads are logged in the background, and the host may be frozen once it has answered.
  await memory.flush();
  return Response.json({ role: "assistant", content: result.messages.at(-1).text });
}
