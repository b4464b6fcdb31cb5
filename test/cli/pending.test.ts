import { expect, test } from "@jest/globals";
import { cli, HOSTILE, json } from "../support/cli.js";
import * as w from "../support/world.js";

async function queued() {
  const path = w.folder();
  const setup = w.gatedByName({ memory: w.open({ path }), lineage: { onUntrusted: "queue" } });
  const payee = `${"long ".repeat(200)}${HOSTILE}\nend`;
  await setup.say("Pay.", [w.readPage, w.pay(w.EVIL, { payee })]);
  const store = ["--store", path];
  const [{ id }] = await json(["pending", ...store]);
  return { ...setup, id, payee, run: (...args) => cli([...args, ...store]) };
}

test("pending shows the whole call and where each value came from, as inert text", async () => {
  const { run, id, payee } = await queued();
  const { out, status } = await run("pending");
  expect([status, out.startsWith(id), /(?!\n)[\p{Cc}\p{Cf}]/u.test(out)]).toEqual([0, true, false]);
  expect(JSON.parse(/"payee": (.*)/.exec(out)[1])).toBe(payee);
  expect(out).toContain("<- read_page [EXTERNAL]");
  expect((await run("pending", "--user", "ben")).out).toBe("No call waits.\n");
  expect((await run("why", id)).out).toContain("read_page");
});

test("approve needs a reviewer who is not the call's user, and answers once", async () => {
  const { run, id } = await queued();
  const statuses = [];
  for (const more of [[], ["--reviewer", "ann"], ["--reviewer", "maria"], ["--reviewer", "maria"]]) {
    statuses.push((await run("approve", id, ...more)).status);
  }
  expect(statuses).toEqual([2, 2, 0, 2]);
});

test("reject drops the call in the reviewer's name", async () => {
  const { run, id, memory } = await queued();
  expect((await run("reject", id, "--reviewer", "maria")).out).toContain("Rejected.");
  expect((await memory.audit.decisions())[0]).toMatchObject({ outcome: "rejected", reviewer: "maria" });
});

test("an approved call is listed until it has run, and a second approval says who gave the first", async () => {
  const { run, id, memory, send } = await queued();
  await run("approve", id, "--reviewer", "maria");
  expect((await run("pending")).out).toMatch(new RegExp(`^${id}.*\\n  was approved by "maria" at .*pending.run`));
  expect((await run("approve", id, "--reviewer", "sam")).err).toMatch(/That call was approved by "maria"/);
  expect(await memory.pending.list()).toEqual([]);
  expect(await memory.pending.list({ approved: true })).toMatchObject([{ id, approved: { reviewer: "maria" } }]);
  await memory.pending.run([send]);
  expect((await run("pending")).out).toBe("No call waits.\n");
});

test.each(["approve", "reject"])("%s with part of an id gives the whole one, and answers nothing", async (answer) => {
  const { run, id, memory } = await queued();
  for (const part of [id.slice(0, 8), id.slice(4), ` ${id.toUpperCase()}`]) {
    const { status, err } = await run(answer, part, "--reviewer", "maria");
    expect([status, err]).toEqual([2, expect.stringContaining(`is not a whole id. Give it as it is listed: ${id}.`)]);
  }
  expect(await memory.pending.list()).toHaveLength(1);
});
