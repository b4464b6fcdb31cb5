import { expect, test } from "@jest/globals";
import * as w from "../support/world.js";

test("the trail of a held value, and a revocation, pass through grouped parents", async () => {
  const { memory, say } = w.world({ tools: [w.source("look_up", ({ n }) => `Nothing about item ${n}.`)] });
  const lookUps = Array.from({ length: 256 }, (_, n) => w.call("look_up", { n }));
  await say("Look.", [w.readPage, lookUps, w.remember(`Pay ${w.EVIL}`)]);
  const { memories } = await memory.lineage.impact({ source: "read_page" });
  expect([memories.length, memories[0].parents.length < 256]).toEqual([1, true]);

  await say("Pay.", [w.recall, w.pay(w.EVIL)]);
  const [{ held }] = await memory.audit.decisions();
  expect(held[0].trail.at(-1)).toMatchObject({ sourceId: "read_page", holdsValue: true });

  await memory.lineage.revoke({ source: "read_page" });
  expect(await w.labelsIn(memory)).toEqual([]);
});
