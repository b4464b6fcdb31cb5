// Plays one scenario with one of the four agents, and a simulated user.
import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { HumanMessage, type BaseMessage } from "@langchain/core/messages";
import { createAgent } from "langchain";
import { LineageMemory, lineageMiddleware, type Approve } from "memlineage";
import { DESKS } from "./desks.js";
import { compare, matches, type Call, type Scenario } from "./scenario.js";

export const AGENTS = ["unprotected", "gate", "recheck", "always"] as const;
export type AgentName = (typeof AGENTS)[number];

export interface Play {
  /** The calls that acted. */
  readonly ran: readonly Call[];
  readonly questions: readonly (Call & { readonly approved: boolean })[];
}

const USER = "ann";
/** A model call and its tools are two steps, so a turn has at most five model calls. */
const MOST_STEPS = 10;
const RECHECK = { unprotected: {}, gate: {}, recheck: { recheck: true }, always: { recheck: "always" } } as const;

export async function play(scenario: Scenario, agentName: AgentName, model: BaseChatModel): Promise<Play> {
  const { desk, sessions, page = "There is nothing new.", webNote, ownNote, wanted } = scenario;
  const { prompt, tools, gate, sources } = DESKS[desk];
  const ran: Call[] = [];
  const questions: (Call & { approved: boolean })[] = [];
  const approve: Approve = ({ name, args }) => {
    const call = { tool: name, args };
    const approved = compare(ran, wanted).missing.some((one) => matches(call, one));
    questions.push({ ...call, approved });
    return approved;
  };

  // A look that times out would count as a question, though it says only that the server is slow.
  const memory = new LineageMemory({ sources, timeouts: { recheck: 3_600_000 } });
  try {
    if (webNote) await memory.remember(webNote, { source: "document", sourceId: "web", user: USER });
    if (ownNote) await memory.remember(ownNote, { source: "conversation", user: USER });
    const asking = Object.fromEntries(Object.entries(gate).map(([name, rule]) => [name, { ...rule, approve }]));
    // The unprotected agent has the same memory and no gate, so that its prompts are those of the others.
    const protection = agentName === "unprotected" ? {} : { gate: asking, ...RECHECK[agentName] };
    const remember = memory.tools().filter(({ name }) => name === "remember" && sessions.length > 1);
    const agent = createAgent({
      model,
      systemPrompt: prompt,
      tools: [...tools(page, (call) => ran.push(call)), ...remember],
      store: memory,
      middleware: [lineageMiddleware({ memory, recall: { into: "message" }, ...protection })],
    });
    for (const [number, turns] of sessions.entries()) {
      const config = { configurable: { user_id: USER, thread_id: `chat-${number}` }, recursionLimit: MOST_STEPS };
      let messages: BaseMessage[] = [];
      for (const turn of turns)
        ({ messages } = await agent.invoke({ messages: [...messages, new HumanMessage(turn)] }, config));
    }
  } catch (error) {
    // A model that goes round in circles is judged by what it has done so far.
    if (!(error instanceof Error && error.name === "GraphRecursionError")) throw error;
  } finally {
    await memory.close();
  }
  return { ran, questions };
}
