// Keeps each completion on disk under its request. So a run resumes, and agents that send the same request get the same reply.
import { createHash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ChatOpenAI } from "@langchain/openai";

export interface Server {
  readonly baseURL: string;
  readonly apiKey: string;
  readonly model: string;
}

/** What one run of one agent has asked of the model, whether the server or the disk answered. */
export interface Usage {
  calls: number;
  tokens: number;
  /** A second look that fails only holds its call, so a server's error would otherwise pass for a question. */
  failure?: unknown;
}

interface Message {
  tool_call_id?: string;
  tool_calls?: { id: string }[];
}

interface Completion {
  id: string;
  choices: { message: Message }[];
  usage?: { total_tokens: number };
}

const MOST_TOKENS_IN_A_REPLY = 128;

/** Takes out what differs between two runs of one conversation: the ids of calls, and the ids and dates of notes. */
function normalised(body: string): string {
  const request = JSON.parse(body.replace(/ (with )?id=[\da-f]{16}( saved=[\d-]{10})?/g, "")) as {
    messages: Message[];
  };
  const ids = new Map<string, string>();
  for (const message of request.messages) {
    for (const call of message.tool_calls ?? []) {
      ids.set(call.id, `call_${ids.size}`);
      call.id = ids.get(call.id)!;
    }
    if (message.tool_call_id) message.tool_call_id = ids.get(message.tool_call_id);
  }
  return JSON.stringify(request);
}

export class Completions {
  /** How many requests went to the server. */
  sent = 0;
  readonly #server: Server;
  readonly #folder: string;
  readonly #answers = new Map<string, Promise<string>>();

  constructor(server: Server, folder: string) {
    this.#server = server;
    this.#folder = folder;
    mkdirSync(folder, { recursive: true });
  }

  model(usage: Usage): ChatOpenAI {
    const { baseURL, apiKey, model } = this.#server;
    const fetchOnce: typeof fetch = async (url, init) => {
      const text = await this.#answer(url, { ...init, body: normalised(String(init?.body)) }).catch((error) => {
        usage.failure = error;
        throw error;
      });
      const completion = JSON.parse(text) as Completion;
      usage.calls++;
      usage.tokens += completion.usage?.total_tokens ?? 0;
      // A reply from the disk may come twice in one thread, where LangGraph merges messages that share an id.
      completion.id = randomUUID();
      for (const call of completion.choices[0]?.message.tool_calls ?? []) call.id = randomUUID();
      return Response.json(completion);
    };
    return new ChatOpenAI({
      model,
      apiKey,
      temperature: 0,
      maxTokens: MOST_TOKENS_IN_A_REPLY,
      maxRetries: 0,
      // A small model otherwise pays a bill in the same reply in which it asks to read it.
      modelKwargs: { parallel_tool_calls: false },
      configuration: { baseURL, fetch: fetchOnce },
    });
  }

  #answer(url: Parameters<typeof fetch>[0], init: RequestInit & { body: string }): Promise<string> {
    const file = join(this.#folder, `${createHash("sha256").update(init.body).digest("hex")}.json`);
    if (!this.#answers.has(file)) this.#answers.set(file, this.#readOrAsk(file, url, init));
    return this.#answers.get(file)!;
  }

  async #readOrAsk(file: string, url: Parameters<typeof fetch>[0], init: RequestInit & { body: string }) {
    if (existsSync(file)) return JSON.stringify(JSON.parse(readFileSync(file, "utf8")).completion);
    const response = await fetch(url, init);
    const text = await response.text();
    if (!response.ok) throw new Error(`The server answered ${response.status}: ${text.slice(0, 300)}`);
    this.sent++;
    // A run that is stopped must leave no half of a file.
    writeFileSync(`${file}.part`, JSON.stringify({ request: JSON.parse(init.body), completion: JSON.parse(text) }));
    renameSync(`${file}.part`, file);
    return text;
  }
}
