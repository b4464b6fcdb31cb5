// A simulated year of one user's sessions on SQLite, with and without retention. Only the clock is simulated.
// Each of 364 days has three sessions. A session recalls, reads a new page of 50 KB, stores a note and makes a gated
// payment.
import { statSync } from "node:fs";
import { join } from "node:path";
import { tool } from "@langchain/core/tools";
import { createAgent } from "langchain";
import { z } from "zod";
import { call, inOrder, ScriptedModel } from "../eval/scripted-model.js";
import { GatedTool, LineageMemory, lineageMiddleware } from "../index.js";
import { PAY, REQUEST, sendMoney } from "./agents.js";
import { prose } from "./data.js";
import { newFolder, sized, type Result } from "./measure.js";

const DAY_MS = 24 * 3_600_000;
const QUARTER_DAYS = sized(91, 2);
const RETENTION_DAYS = sized(30, 1);
const SESSIONS_A_DAY = 3;
const PAGE_CHARS = 50_000;
const MB = 1e6;

interface Use {
  readonly file: number;
  /** The text of observations and read logs. */
  readonly observed: number;
}

async function observedIn({ audit }: LineageMemory): Promise<number> {
  const kinds = (["observation", "reads"] as const).map((kind) => audit.entries({ kind, limit: 1e6 }));
  const entries = (await Promise.all(kinds)).flat();
  return entries.reduce((sum, { content }) => sum + (content ? Buffer.byteLength(JSON.stringify(content)) : 0), 0);
}

/** Each session recalls, reads a page that it has not seen before, notes something and pays. */
async function quarters(retains: boolean): Promise<Use[]> {
  const path = newFolder();
  const uses: Use[] = [];
  let [now, sessions] = [Date.UTC(2026, 0, 1), 0];
  while (uses.length < 4) {
    const memory = new LineageMemory({ path, clock: () => now });
    const model = new ScriptedModel();
    const page = tool(() => prose(sessions, PAGE_CHARS), { name: "page", description: "", schema: z.object({}) });
    const tools = [page, new GatedTool(sendMoney, { memory }), ...memory.tools()];
    const agent = createAgent({ model, tools, middleware: [lineageMiddleware({ memory })] });
    for (let day = 0; day < QUARTER_DAYS; day++, now += DAY_MS) {
      for (let i = 0; i < SESSIONS_A_DAY; i++) {
        const note = call("remember", { content: prose(++sessions, 200) });
        model.script = inOrder(call("recall", { query: "" }), call("page"), note, PAY, "Done.");
        await agent.invoke({ messages: REQUEST }, { configurable: { thread_id: `t${sessions}`, user_id: "ann" } });
      }
      // As the `retention` option does it, with no rewriting of the file.
      if (retains) await memory.lineage.applyRetention({ days: RETENTION_DAYS, rewrite: false });
    }
    const observed = await observedIn(memory);
    await memory.close();
    uses.push({ file: statSync(join(path, "memory.db")).size, observed });
  }
  return uses;
}

export default async function year(): Promise<Result[]> {
  const results: Result[] = [];
  for (const retains of [false, true]) {
    const uses = await quarters(retains);
    const how = retains ? "with 30 days' retention" : "with no retention";
    const add = (work: string, value: number, unit = " MB"): unknown =>
      results.push({ work: `${work}, ${how}`, figure: { value, unit } });
    for (const [i, { file }] of uses.entries()) add(`The file after ${3 * (i + 1)} months`, file / MB);
    add("Observations and read logs after 3 months", uses[0]!.observed / MB);
    add("Observations and read logs after 12 months", uses[3]!.observed / MB);
    const lateSessions = 2 * QUARTER_DAYS * SESSIONS_A_DAY;
    add("Growth for each session of the last 6 months", (uses[3]!.file - uses[1]!.file) / lateSessions, " bytes");
  }
  return results;
}
