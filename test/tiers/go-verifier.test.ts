import { execFileSync } from "node:child_process";
import { expect, test } from "@jest/globals";
import { failedOver, opened } from "../support/stores.js";
import * as w from "../support/world.js";

function judged(publicKey, cases) {
  const input = JSON.stringify({ publicKey, cases });
  const verdicts = execFileSync("go", ["run", "."], { cwd: "test/tiers/go", input }).toString().trim().split("\n");
  return verdicts.map((verdict) => verdict === "ok");
}

test("Go's sumdb accepts our checkpoints and proofs, and refuses changed ones", async () => {
  const [memory, scope] = [w.open(), { tenant: "acme + søn" }];
  const [ids, checkpoints] = [[], []];
  for (let n = 0; n < 40; n++) {
    ids.push((await memory.remember(`Note ${n}`, { source: "document", key: `k${n % 30}`, ...scope })).provenance.id);
    checkpoints.push((await memory.audit.checkpoint(scope)).checkpoint);
  }
  const included = await Promise.all(ids.map((id) => memory.audit.prove(id, scope)));
  const extended = await Promise.all(
    checkpoints.map(async (since) => ({ since, ...(await memory.audit.checkpoint({ since, ...scope })) })),
  );
  const changed = [
    { ...included[3], entry: included[4].entry },
    { ...included[3], checkpoint: included[3].checkpoint.replace("\n41\n", "\n42\n") },
    { ...extended[3], proof: extended[4].proof },
  ];
  const verdicts = judged(await memory.transfer.publicKey(), [...included, ...extended, ...changed]);
  expect(verdicts).toEqual([...Array(80).fill(true), false, false, false]);
});

test("it accepts them after a failover and a rotation, under the new key alone", async () => {
  const memory = opened({ path: (await failedOver()).path });
  await memory.transfer.acceptFailover();
  const [oldKey, { publicKey }] = [await memory.transfer.publicKey(), await memory.keys.rotateRoot()];
  const [{ id }] = await memory.audit.entries({ tenant: "hurt", kind: "memory" });
  const proof = await memory.audit.prove(id, { tenant: "hurt" });
  expect(proof.checkpoint).toContain("\nfailovers 1\n");
  expect([judged(publicKey, [proof]), judged(oldKey, [proof])]).toEqual([[true], [false]]);
});
