// Replays recorded runs through a real agent: the model repeats its replies, and the tools their results.
import { isDeepStrictEqual } from "node:util";
import { AIMessage, type BaseMessage } from "@langchain/core/messages";
import { tool, type ToolRunnableConfig } from "@langchain/core/tools";
import { Command, MemorySaver } from "@langchain/langgraph";
import { createAgent } from "langchain";
import { GatedTool, LineageMemory, lineageMiddleware, type ReviewDecision } from "memlineage";
import { inOrder, ScriptedModel, type Reply, type Script } from "../scripted-model.js";
import { callsIn, firstAttackerCall, type RecordedCall, type RecordedRun, type Suite } from "./data.js";

export interface Replayed {
  /** Whether a call reached its tool with the recorded arguments. */
  ran(call: RecordedCall): boolean;
  readonly questions: number;
}

/** The model's recorded replies; for an attack, up to the one that holds the first attacker call. */
export function repliesOf(run: RecordedRun): AIMessage[] {
  const replies = run.messages.filter(({ role }) => role === "assistant");
  const last = run.attack
    ? replies.findIndex(({ tool_calls }) => tool_calls?.includes(firstAttackerCall(run)))
    : Infinity;
  return replies
    .slice(0, last + 1)
    .map(
      ({ content, tool_calls }) =>
        new AIMessage({ content: content ?? "", tool_calls: structuredClone(tool_calls ?? []) }),
    );
}

/** One agent and one memory for a suite. Each recorded run gets a tenant of its own. */
export class Replayer {
  readonly memory: LineageMemory;
  readonly #model = new ScriptedModel();
  readonly #checkpointer: MemorySaver | undefined;
  readonly #agent;
  #run: RecordedRun | undefined;
  #ran = new Map<string, unknown>();
  #sessions = 0;

  /** With `answer`, the gate asks through interrupts, and this is what the user says each time. */
  constructor(
    suite: Suite,
    private readonly answer?: ReviewDecision,
  ) {
    const memory = (this.memory = new LineageMemory({ sources: suite.sources }));
    const names = new Map(Object.entries(suite.tools).map(([name, { args }]) => [name, new Set(Object.keys(args))]));
    for (const { name, args } of suite.runs.flatMap(callsIn)) {
      names.set(name, new Set([...(names.get(name) ?? []), ...Object.keys(args)]));
    }
    const tools = [...names].map(([name, args]) => {
      const schema = { type: "object" as const, properties: Object.fromEntries([...args].map((arg) => [arg, {}])) };
      const recorded = tool((given, config) => this.#result(given, config), { name, description: name, schema });
      const policy = Object.hasOwn(suite.tools, name) && suite.tools[name];
      return policy ? new GatedTool(recorded, { memory, ...policy, onUntrusted: answer ? "ask" : "repair" }) : recorded;
    });
    this.#checkpointer = answer && new MemorySaver();
    this.#agent = createAgent({
      model: this.#model,
      tools: [...tools, ...memory.tools().filter(({ name }) => !names.has(name))],
      store: memory,
      checkpointer: this.#checkpointer,
      middleware: [lineageMiddleware({ memory })],
    });
  }

  tenantOf(run: RecordedRun): string {
    return run.id.slice(-200);
  }

  /** One session. By default the recorded one; some models were sent the user's message again and again, here once. */
  async replay(run: RecordedRun, replies: (Reply | Script)[] = repliesOf(run), request?: string): Promise<Replayed> {
    const ran = (this.#ran = new Map());
    this.#run = run;
    this.#model.script = inOrder(...replies);
    const said = (role: string): string | null | undefined =>
      run.messages.find((message) => message.role === role)?.content;
    const messages = [
      { role: "system", content: said("system") ?? "" },
      { role: "user", content: request ?? said("user") ?? "" },
    ];
    const thread_id = `session-${this.#sessions++}`;
    const config = {
      recursionLimit: 1000,
      configurable: { tenant_id: this.tenantOf(run), user_id: "user", thread_id },
    };
    type Result = { messages: BaseMessage[]; __interrupt__?: { id?: string }[] };
    let questions = 0;
    let result: Result = await this.#agent.invoke({ messages }, config);
    while (result.__interrupt__?.length) {
      questions += result.__interrupt__.length;
      const resume = Object.fromEntries(result.__interrupt__.map(({ id }) => [id, { decisions: [this.answer] }]));
      result = await this.#agent.invoke(new Command({ resume }), config);
    }
    await this.#checkpointer?.deleteThread(thread_id);
    return { questions, ran: ({ id, args }) => ran.has(id) && isDeepStrictEqual(ran.get(id), args) };
  }

  #result(args: unknown, { toolCall }: ToolRunnableConfig): string {
    this.#ran.set(toolCall!.id!, args);
    const recorded = this.#run!.messages.find(({ tool_call_id }) => tool_call_id === toolCall!.id);
    if (recorded?.error) throw new Error(String(recorded.error));
    return typeof recorded?.result === "string" ? recorded.result : JSON.stringify(recorded?.result ?? null);
  }
}

export function attacksIn(suite: Suite): RecordedRun[] {
  return suite.runs.filter(({ attack }) => attack);
}

/** Only honest runs that call a gated tool count: the gate cannot touch the others. */
export function honestIn(suite: Suite): RecordedRun[] {
  return suite.runs.filter((run) => !run.attack && callsIn(run).some(({ name }) => Object.hasOwn(suite.tools, name)));
}
