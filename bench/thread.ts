// LangGraph saves and loads the whole thread at each step, so both sides grow with it. It is our share that must stay
// flat.
import { MemorySaver } from "@langchain/langgraph";
import { LineageMemory } from "../index.js";
import { newAgent, type Agent } from "./agents.js";
import { newFolder, race, sized, type Result } from "./measure.js";

const MESSAGES_PER_TURN = 8;

/** LangGraph's own cost grows with a thread, so the measure is our share of it. */
export default async function thread(): Promise<Result[]> {
  const savers = [new MemorySaver(), new MemorySaver()];
  const ours = await newAgent({ memory: new LineageMemory({ path: newFolder() }), checkpointer: savers[0] });
  const baseline = await newAgent({ checkpointer: savers[1] });
  const turnOf =
    (agent: Agent, { storage }: MemorySaver) =>
    async () => {
      await agent.turn("long");
      // The saver would keep every checkpoint of the thread.
      const saved = storage.long![""]!;
      for (const id of Object.keys(saved).sort().slice(0, -1)) delete saved[id];
    };
  for (let i = 0; i < sized(100); i++) for (const agent of [ours, baseline]) await agent.turn(`warm${i}`);
  const results: Result[] = [];
  let turns = 0;
  for (const messages of [100, 500, 2000]) {
    const more = Math.ceil(sized(messages, messages / 20) / MESSAGES_PER_TURN) - turns;
    const rounds = Math.min(more, 10);
    const works = { ours: turnOf(ours, savers[0]!), baseline: turnOf(baseline, savers[1]!) };
    const work = `Turn in a thread of ${messages.toLocaleString("en")} messages`;
    results.push({ work, ...(await race({ rounds, warmUp: more - rounds, block: 1 }, works)) });
    turns += more;
  }
  return results;
}
