// Writes until it is killed, and prints each write once it is acknowledged. It uses the built package.
import { writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { LineageMemory } from "../../dist/esm/index.js";

const [options, name] = [JSON.parse(process.argv[2]), process.argv[3]];
const memory = new LineageMemory({ ...options, onProblem: ({ message }) => writeSync(1, `problem ${message}\n`) });
process.stdin.on("end", () => process.exit()).resume();
for (let n = 0; ; n++) {
  try {
    await Promise.all([
      memory.put(["once"], `${name}/${n}`, { text: `note ${n} `.repeat(60) }),
      memory.put(["latest"], name, { n }),
    ]);
    writeSync(1, `ack ${n}\n`);
    if ((await memory.get(["latest"], name))?.value.n !== n) writeSync(1, "problem a write was not read back\n");
    await sleep(1);
  } catch (error) {
    writeSync(1, error.code === "STORAGE" ? "failed\n" : `problem ${error.code} ${error.message}\n`);
    await sleep(20);
  }
}
