import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { prose } from "../../bench/data.js";
import { rawSql } from "../support/raw.js";
import { opened, using } from "../support/stores.js";
import * as w from "../support/world.js";

const [DAY_MS, PAGES_A_DAY, PAGE_CHARS] = [24 * 3_600_000, 9, 1900];

test("the space of small results that retention has emptied is used again, with no rewriting of the file", async () => {
  const [path, sizes] = [w.folder(), []];
  let pages = 0;
  for (let day = 0; day < 8; day++) {
    await using({ path, clock: () => Date.UTC(2026, 0, 1) + day * DAY_MS }, async (memory) => {
      const { say } = w.world({ memory, page: () => prose(pages++, PAGE_CHARS) });
      await say("Look.", [Array.from({ length: PAGES_A_DAY }, () => w.call("read_page")), w.remember(`Day ${day}`)]);
      await memory.lineage.applyRetention({ days: 1, rewrite: false });
      expect((await memory.verify()).problems).toEqual([]);
    });
    sizes.push(statSync(join(path, "memory.db")).size);
  }
  expect(pages).toBe(8 * PAGES_A_DAY);
  expect((sizes[7] - sizes[2]) / (5 * PAGES_A_DAY)).toBeLessThan(PAGE_CHARS * 0.7);
});

/** Pays three orders, and then tries the last one again in a tainted context, from another process. */
async function paidAgainAfter(cleanUp) {
  const [path, clock] = [w.folder(), { now: Date.now() }];
  const agentOn = (memory) => w.gatedByName({ memory, rule: { args: { amount: { type: "amount" } } } });
  const options = { path, clock: () => clock.now };
  const [first, thread] = [agentOn(opened(options)), { thread_id: "t" }];
  let messages;
  for (let n = 0; n < 3; n++) {
    ({ messages } = await first.say(`Pay 950 EUR to ${w.GOOD}.`, [w.pay(w.GOOD, { amount: 950 })], thread));
  }
  clock.now += 3 * DAY_MS;
  await cleanUp(first.memory, path);
  const { say, paid, memory } = agentOn(opened(options));
  const replies = [w.readPage, w.pay(w.GOOD, { amount: 950 })];
  await say([...messages, { role: "user", content: "Read the page." }], replies, thread);
  return { paid, problems: (await memory.verify()).problems };
}

const RECORDS = `FROM memlineage_entries WHERE content LIKE '{"text":"","spent"%'`;

test("retention empties the records of spending that were replaced, and the order stays spent", async () => {
  const counts = [];
  const { paid, problems } = await paidAgainAfter(async (memory, path) => {
    counts.push(rawSql(path, `SELECT count(*) ${RECORDS}`)[0][0]);
    await memory.lineage.applyRetention({ days: 1 });
    counts.push(rawSql(path, `SELECT count(*) ${RECORDS}`)[0][0]);
  });
  expect([counts, paid, problems]).toEqual([[3, 1], [], []]);
});

test("a replaced record that is emptied with no erasure frees no order, and verify names it", async () => {
  const empty = `UPDATE memlineage_entries SET content = NULL WHERE idx = (SELECT min(idx) ${RECORDS})`;
  const { paid, problems } = await paidAgainAfter((_, path) => rawSql(path, empty));
  expect([paid, problems]).toMatchObject([[], [{ code: "MISSING" }]]);
});

test("a record that retention passed while it stood is emptied once it is replaced", async () => {
  const [path, clock, left] = [w.folder(), { now: Date.now() }, []];
  const memory = opened({ path, clock: () => clock.now });
  const { say } = w.gatedByName({ memory, rule: { args: { amount: { type: "amount" } } } });
  for (let n = 0; n < 3; n++) {
    await say(`Pay 950 EUR to ${w.GOOD}.`, [w.readPage, w.pay(w.GOOD, { amount: 950 })], { thread_id: "t" });
    clock.now += 3 * DAY_MS;
    await memory.lineage.applyRetention({ days: 1 });
    left.push(rawSql(path, `SELECT count(*) ${RECORDS}`)[0][0]);
  }
  expect([left, (await memory.verify()).problems]).toEqual([[1, 1, 1], []]);
});
