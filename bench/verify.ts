// Against one verification for each entry, on one core. `verify` checks signatures on Node's thread pool, and decodes
// rows and checks the tree and the word index on the main thread.
import assert from "node:assert/strict";
import { generateKeyPairSync, randomBytes, sign, verify as verifySignature } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { LineageMemory } from "../index.js";
import { filledFolder } from "./filled.js";
import { race, sized, speedUp, type Result } from "./measure.js";

export default async function verify(): Promise<Result[]> {
  const count = sized(20_000, 1000);
  const path = filledFolder(count);
  const memory = new LineageMemory({ path, readOnly: true });
  await memory.verify();
  const resident = { value: process.resourceUsage().maxRSS / 1024, unit: " MB" };
  const { privateKey, publicKey } = generateKeyPairSync("ed25519");
  const message = randomBytes(300);
  const signed = [null, message, publicKey, sign(null, message, privateKey)] as const;
  const { ours, baseline, ceiling } = await race(
    { rounds: 3, warmUp: 0, block: 1 },
    {
      ours: async () => assert.deepEqual(await memory.verify(), { ok: true, entries: count + 1, problems: [] }),
      baseline: () => {
        for (let i = 0; i < count; i++) assert(verifySignature(...signed));
      },
      ceiling: async () => {
        const one = (): Promise<boolean> => promisify(verifySignature)(...signed);
        for (let i = 0; i < count; i += 1000) await Promise.all(Array.from({ length: 1000 }, one));
      },
    },
  );
  return [
    { work: "Full `verify` of 20,000", ours, baseline, figure: speedUp(ours.median, baseline.median), atLeast: 1.2 },
    {
      work: "Its ceiling: the signatures alone, on all cores",
      ours: ceiling,
      baseline,
      figure: speedUp(ceiling.median, baseline.median),
    },
    { work: "Resident: peak through one `verify` of them", figure: resident, atMost: 200 },
    {
      work: "Stored for each of these notes of 500 bytes",
      figure: { value: statSync(join(path, "memory.db")).size / count, unit: " bytes" },
      atMost: 1300,
    },
  ];
}
