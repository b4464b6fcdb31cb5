import assert from "node:assert/strict";
import { LineageMemory } from "../index.js";
import { newAgent } from "./agents.js";
import { newFolder, sized, type Result } from "./measure.js";

export default async function runs(): Promise<Result[]> {
  const [agent, count, results] = [
    await newAgent({ memory: new LineageMemory({ path: newFolder() }) }),
    sized(100_000, 100),
    [] as Result[],
  ];
  for (let done = 0; done < count;) {
    const some = Array.from({ length: count / 100 }, () => done++);
    for (const i of some) {
      if (i % 4) await agent.turn(`run${i}`);
      else await assert.rejects(agent.turn(`run${i}`, { abortAtStep: (i / 4) % 3 }), /abort/i);
    }
    if (![0.1, 0.5, 1].includes(done / count)) continue;
    gc!();
    const figure = { value: process.memoryUsage().heapUsed / 2 ** 20, unit: " MB" };
    results.push({ work: `Heap after ${done.toLocaleString("en")} runs, one in four aborted`, figure });
  }
  return results;
}
