// Writes until it is killed, and prints each write once it is acknowledged. It uses the built package.
import { writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { LineageMemory } from "../../dist/esm/index.js";

const [options, name] = [JSON.parse(process.argv[2]), process.argv[3]];
// On a full disk a pin may fail to be written, which loses nothing.
const onProblem = ({ code, message }) => code === "PIN" || writeSync(1, `problem ${message}\n`);
const memory = new LineageMemory({ ...options, onProblem });
process.stdin.on("end", () => process.exit()).resume();
for (let n = 0; ; n++) {
  try {
    // Both must end before the next round, or a slow one could overwrite what that round wrote.
    const outcomes = await Promise.allSettled([
      memory.put(["once"], `${name}/${n}`, { text: `note ${n} `.repeat(60) }),
      memory.put(["latest"], name, { n }),
    ]);
    for (const { status, reason } of outcomes) if (status === "rejected") throw reason;
    writeSync(1, `ack ${n}\n`);
    const read = (await memory.get(["latest"], name))?.value.n;
    if (read !== n) writeSync(1, `problem wrote ${n}, and read back ${read}\n`);
    await sleep(1);
  } catch (error) {
    writeSync(1, error.code === "STORAGE" ? "failed\n" : `problem ${error.code} ${error.message}\n`);
    await sleep(20);
  }
}
