import { execFileSync } from "node:child_process";
import { expect, test } from "@jest/globals";
import * as w from "../support/world.js";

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
  const input = JSON.stringify({
    publicKey: await memory.transfer.publicKey(),
    cases: [...included, ...extended, ...changed],
  });
  const verdicts = execFileSync("go", ["run", "."], { cwd: "test/tiers/go", input }).toString().trim().split("\n");
  expect(verdicts.map((verdict) => verdict === "ok")).toEqual([...Array(80).fill(true), false, false, false]);
});
