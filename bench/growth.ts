// What must not grow faster than the job: a chat's bytes, and the cost of a large result at later turns and sessions.
import { statSync } from "node:fs";
import { join } from "node:path";
import { ChatPromptTemplate } from "@langchain/core/prompts";
import { RunnableWithMessageHistory } from "@langchain/core/runnables";
import { tool } from "@langchain/core/tools";
import { MemorySaver } from "@langchain/langgraph";
import { createAgent } from "langchain";
import { z } from "zod";
import { call, inOrder, ScriptedModel, type Reply } from "../eval/scripted-model.js";
import { LineageCallbackHandler, LineageMemory, lineageMiddleware } from "../index.js";
import { prose } from "./data.js";
import { newFolder, race, sized, type Result } from "./measure.js";

/** How much the database grows by some work, beyond its empty tables. */
async function bytesOf(work: (memory: LineageMemory) => Promise<void>): Promise<number> {
  const path = newFolder();
  const sizeAfter = async (use: typeof work): Promise<number> => {
    const memory = new LineageMemory({ path });
    await use(memory);
    await memory.close();
    return statSync(join(path, "memory.db")).size;
  };
  const empty = await sizeAfter((memory) => memory.put(["first"], "first", {}));
  return (await sizeAfter(work)) - empty;
}

async function chat(memory: LineageMemory, turns: number): Promise<void> {
  const model = new ScriptedModel();
  const prompt = ChatPromptTemplate.fromMessages([
    ["placeholder", "{history}"],
    ["human", "{input}"],
  ]);
  const chain = new RunnableWithMessageHistory({
    runnable: prompt.pipe(model),
    getMessageHistory: (id) => memory.chatHistory(id),
    inputMessagesKey: "input",
    historyMessagesKey: "history",
  });
  const config = {
    callbacks: [new LineageCallbackHandler({ memory })],
    configurable: { sessionId: "s", user_id: "ann" },
  };
  for (let i = 0; i < turns; i++) {
    model.script = inOrder(prose(2 * i, 60));
    await chain.invoke({ input: prose(2 * i + 1, 60) }, config);
  }
}

function reader(page: string, memory?: LineageMemory): (thread: string, ...replies: Reply[]) => Promise<unknown> {
  const model = new ScriptedModel();
  const agent = createAgent({
    model,
    tools: [tool(() => page, { name: "page", description: "", schema: z.object({}) }), ...(memory?.tools() ?? [])],
    middleware: memory ? [lineageMiddleware({ memory })] : [],
    checkpointer: new MemorySaver(),
  });
  return (thread_id, ...replies) => {
    model.script = inOrder(...replies);
    return agent.invoke({ messages: "What does it say?" }, { configurable: { thread_id, user_id: "ann" } });
  };
}

export default async function growth(): Promise<Result[]> {
  const turns = sized(200, 50);
  const chats =
    (await bytesOf((memory) => chat(memory, turns))) / (await bytesOf((memory) => chat(memory, turns / 10)));

  const sessions = sized(100, 5);
  const again = await bytesOf(async (memory) => {
    const turn = reader(prose(0, 50_000), memory);
    for (let i = 0; i < sessions; i++) await turn(`t${i}`, call("page"), call("remember", { content: prose(i, 60) }));
  });

  const large = prose(0, sized(5_000_000));
  const [ours, baseline] = [reader(large, new LineageMemory({ path: newFolder() })), reader(large)];
  for (const turn of [ours, baseline]) await turn("t", call("page"));
  const later = await race(
    { rounds: 6, warmUp: 0, block: 1 },
    { ours: () => ours("t", "Nothing new."), baseline: () => baseline("t", "Nothing new.") },
  );
  return [
    { work: "Stored for a chat of 200 turns, against one of 20", figure: { value: chats, unit: "×" } },
    {
      work: "Stored for each session that notes the same 50 KB page",
      figure: { value: again / sessions, unit: " bytes" },
    },
    { work: "A later turn, in a thread with a result of 5 MB", ...later },
  ];
}
