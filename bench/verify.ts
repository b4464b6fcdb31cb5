import assert from "node:assert/strict";
import { generateKeyPairSync, randomBytes, sign, verify as verifySignature } from "node:crypto";
import { promisify } from "node:util";
import { LineageMemory } from "../index.js";
import { filledFolder } from "./filled.js";
import { race, sized, speedUp, type Result } from "./measure.js";

export default async function verify(): Promise<Result[]> {
  const count = sized(20_000, 1000);
  const memory = new LineageMemory({ path: filledFolder(count), readOnly: true });
  const { privateKey, publicKey } = generateKeyPairSync("ed25519");
  const message = randomBytes(300);
  const signed = [null, message, publicKey, sign(null, message, privateKey)] as const;
  const { ours, baseline, ceiling } = await race(
    { rounds: 5, warmUp: 1, block: 1 },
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
    { work: "Full `verify` of 20,000", ours, baseline, figure: speedUp(ours.median, baseline.median), atLeast: 1.5 },
    {
      work: "Its ceiling: the signatures alone, on all cores",
      ours: ceiling,
      baseline,
      figure: speedUp(ceiling.median, baseline.median),
    },
  ];
}
