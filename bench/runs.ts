// Each run makes one of a turn's three calls. The heap is read after a full collection.
import assert from "node:assert/strict";
import { LineageMemory } from "../index.js";
import { newAgent } from "./agents.js";
import { newFolder, sized, type Result } from "./measure.js";

export default async function runs(): Promise<Result[]> {
  const agent = await newAgent({ memory: new LineageMemory({ path: newFolder() }) });
  const [count, results] = [sized(100_000, 100), [] as Result[]];
  for (let i = 1; i <= count; i++) {
    if (i % 4) await agent.turn(`run${i}`, { only: i % 3 });
    else await assert.rejects(agent.turn(`run${i}`, { only: i % 3, abortAtStep: (i / 4) % 2 }), /abort/i);
    if (![0.25, 0.5, 1].includes(i / count)) continue;
    gc!();
    const figure = { value: process.memoryUsage().heapUsed / 2 ** 20, unit: " MB" };
    results.push({ work: `Heap after ${i.toLocaleString("en")} runs, one in four aborted`, figure });
  }
  return results;
}
