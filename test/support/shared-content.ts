// A large result is stored once, on every back end.
import { expect, test } from "@jest/globals";
import { rawRows } from "./raw.js";
import * as w from "./world.js";

const PAGE = `${w.PAGE} ${"Our opening hours have not changed. ".repeat(200)}`;
const number = async (options, sql) => Number((await rawRows(options, sql))[0][0]);
const copiesIn = (options, table) =>
  number(options, `SELECT count(*) FROM memlineage_${table} WHERE content LIKE '%opening hours%'`);

async function browse(memory, ...users) {
  const { say } = w.world({ memory, page: PAGE });
  for (const [i, user_id] of users.entries()) {
    await say("Look.", [w.readPage, w.remember(`Seen ${i}: pay ${w.EVIL}`)], { user_id, thread_id: `t${i}` });
  }
}

async function pagesOf(memory, user) {
  const { memories } = await memory.lineage.impact({ source: "read_page", user });
  const parents = await Promise.all(memories.flatMap(({ parents }) => parents).map(({ id }) => memory.audit.entry(id)));
  return parents.filter(({ sourceId }) => sourceId === "read_page").map(({ content }) => content.text);
}

export function sharedContent(newStore) {
  test("a page that many sessions read is stored once, and goes with the last of its readers", async () => {
    const options = await newStore();
    const memory = w.open(options);
    await browse(memory, "ann", "ann", "ben");
    expect([await copiesIn(options, "entries"), await copiesIn(options, "contents")]).toEqual([0, 1]);
    expect(await pagesOf(memory, "ann")).toEqual([PAGE, PAGE]);
    await memory.lineage.erase({ user: "ann" });
    expect([await pagesOf(memory, "ben"), (await memory.verify()).problems]).toEqual([[PAGE], []]);
    await memory.lineage.erase({ user: "ben" });
    const left = await number(options, "SELECT count(*) FROM memlineage_contents");
    expect([left, (await memory.verify()).problems]).toEqual([0, []]);
  });

  test("a shared page goes by retention and by the erasure of a memory, and from a copy that catches up", async () => {
    const [options, copy, backups] = [await newStore(), { path: w.folder() }, [w.folder(), w.folder()]];
    const time = { now: Date.now() };
    const memory = w.open({ ...options, clock: () => time.now });
    await browse(memory, "ann");
    time.now += 3 * 24 * 3_600_000;
    await browse(memory, "ben");
    await memory.transfer.backup(backups[0]);
    await memory.lineage.applyRetention({ days: 2 });
    expect(await pagesOf(memory, "ben")).toEqual([PAGE]);
    await memory.lineage.eraseMemory((await memory.forOperator().search(["memlineage", "ben"]))[0]);
    await memory.transfer.backup(backups[1]);
    const restored = w.open(copy);
    for (const backup of backups) await restored.transfer.restore(backup);
    expect([await copiesIn(options, "contents"), await copiesIn(copy, "contents")]).toEqual([0, 0]);
    expect([(await memory.verify()).problems, (await restored.verify()).problems]).toEqual([[], []]);
  });

  test.each([
    ["edited", "UPDATE memlineage_contents SET content = replace(content, 'hours', 'times')"],
    ["deleted", "DELETE FROM memlineage_contents"],
  ])("a shared page that is %s shows in each entry that has it", async (_, sql) => {
    const options = await newStore();
    const memory = w.open(options);
    await browse(memory, "ann", "ben");
    await rawRows(options, sql);
    expect((await memory.verify()).problems.map(({ code }) => code)).toEqual(["ALTERED", "ALTERED"]);
  });

  test("an edited shared page does not spoil the next entry that has it, which mends it", async () => {
    const options = await newStore();
    const memory = w.open(options);
    await browse(memory, "ann");
    await rawRows(options, "UPDATE memlineage_contents SET content = replace(content, 'hours', 'times')");
    await browse(memory, "ben");
    expect([(await memory.verify()).problems, await pagesOf(memory, "ben")]).toEqual([[], [PAGE]]);
  });

  test.each([
    ["too low, so that an erasure would take it from others", "UPDATE memlineage_contents SET uses = 1"],
    ["too high, so that it would outlast its erasure", "UPDATE memlineage_contents SET uses = 3"],
    ["that of no entry", "INSERT INTO memlineage_contents VALUES ('default', 'kept', 1, 'erased long ago')"],
  ])("verify names a shared page whose count is %s, and a restore counts again", async (_, sql) => {
    const [options, backup] = [await newStore(), w.folder()];
    const memory = w.open(options);
    await browse(memory, "ann", "ben");
    await rawRows(options, sql);
    expect((await memory.verify()).problems).toMatchObject([
      { code: "ALTERED", tenant: "default", message: expect.stringContaining("count") },
    ]);
    await memory.transfer.backup(backup);
    const restored = w.open({ path: w.folder() });
    await restored.transfer.restore(backup);
    expect((await restored.verify()).problems).toEqual([]);
  });
}
