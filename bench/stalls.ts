// The longest that each kind of work holds the event loop, in processor time, so that other processes do not count.
import { setTimeout as sleep } from "node:timers/promises";
import { LineageMemory } from "../index.js";
import { addressOf, fill, prose, rareWord } from "./data.js";
import { filledFolder } from "./filled.js";
import { newFolder, sized, type Result } from "./measure.js";

/** The process's other threads count as its processor time, so the time on the clock caps each stretch. */
async function longestStall(work: () => Promise<unknown>): Promise<number> {
  let [wall, used, longest] = [performance.now(), process.cpuUsage(), 0];
  const timer = setInterval(() => {
    const { user, system } = process.cpuUsage(used);
    longest = Math.max(longest, Math.min(performance.now() - wall, (user + system) / 1000));
    wall = performance.now();
    used = process.cpuUsage();
  }, 1);
  await work();
  await sleep(2);
  clearInterval(timer);
  return longest;
}

export default async function stalls(): Promise<Result[]> {
  const count = sized(10_000, 1000);
  const memory = new LineageMemory({ sources: { absent: false }, path: filledFolder(count) });
  const store = memory.for({ configurable: {} });
  await fill(store, count, count + 500);
  const leaver = memory.for({ configurable: { user_id: "leaver" } });
  for (let from = 0; from < count / 5; from += 100) {
    const numbers = Array.from({ length: 100 }, (_, i) => from + i);
    await Promise.all(numbers.map((i) => leaver.put(["notes", "leaver"], `note${i}`, { text: prose(i) })));
  }
  const works: Record<string, () => Promise<unknown>> = {
    "64 writes at once": () => fill(store, count + 500, count + 564),
    "a search by word": () => store.search(addressOf(0)[0], { query: rareWord(0) }),
    "`verify`": () => memory.verify(),
    "`backup`": () => memory.transfer.backup(newFolder()),
    "`impact`": () => memory.lineage.impact({ source: "absent" }),
    "`erase`": () => memory.lineage.erase({ user: "absent" }),
    "`erase` of a user with 2,000 more": () => memory.lineage.erase({ user: "leaver" }),
  };
  const results: Result[] = [];
  for (const [name, work] of Object.entries(works)) {
    const figure = { value: await longestStall(work), unit: " ms" };
    results.push({ work: `Event loop held, at 10,000 notes: ${name}`, figure, atMost: 50 });
  }
  return results;
}
