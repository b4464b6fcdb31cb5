// A store of an earlier format is read as it is, and upgraded, on every back end.
import { cpSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { rawRows } from "./raw.js";
import { opened, using } from "./stores.js";
import * as w from "./world.js";

const formatOf = async (options) => Number((await rawRows(options, "SELECT format FROM memlineage_meta"))[0][0]);
const ann = (memory) => memory.for({ configurable: { tenant_id: "acme", user_id: "ann" } });
const found = async (memory, query) =>
  (await ann(memory).search([], { query, mode: "text" })).map(({ value }) => value.text.slice(0, 4));

/** The golden store itself, or on PostgreSQL its entries in the tables of that format, indexed by other words. */
async function earlier(newStore, format) {
  const options = await newStore();
  if (!options.pool && !options.url) {
    cpSync(`test/golden/v${format}/store`, options.path, { recursive: true });
    return options;
  }
  await using(options, (memory) => memory.transfer.restore(`test/golden/v${format}/backup`));
  await rawRows(options, "UPDATE memlineage_items SET terms = 'stale'");
  if (format === 1) await rawRows(options, "DROP TABLE memlineage_contents");
  await rawRows(options, `UPDATE memlineage_meta SET format = ${format}`);
  return options;
}

export function upgrading(newStore) {
  describe.each([1, 2])("a store of format %d", (format) => {
    test("is searched and verified as it is by a host that only reads, before and after an upgrade", async () => {
      const options = await earlier(newStore, format);
      const reader = opened({ ...options, readOnly: true });
      const look = async () => [await found(reader, "rents"), await found(reader, "stale"), (await reader.verify()).ok];
      expect([await look(), await formatOf(options)]).toEqual([[["rent"], [], true], format]);
      await ann(opened(options)).put(["own"], "new", { text: "More rent" });
      expect([await look(), await formatOf(options)]).toEqual([[["More", "rent"], [], true], 3]);
    });

    test("loses nothing to an upgrade that is cut short, and two hosts may then upgrade it at once", async () => {
      const options = await earlier(newStore, format);
      const before = await using({ ...options, readOnly: true }, (memory) => memory.verify());
      // The upgrade's last statement fails, as if its process had been killed there.
      const stuck = `stuck integer CHECK (format = ${format} OR stuck IS NOT NULL)`;
      await rawRows(options, `ALTER TABLE memlineage_meta ADD COLUMN ${stuck}`);
      await expect(opened(options).verify()).rejects.toMatchObject(w.code("STORAGE"));
      await rawRows(options, "ALTER TABLE memlineage_meta DROP COLUMN stuck");
      expect([await formatOf(options), await opened({ ...options, readOnly: true }).verify()]).toEqual([
        format,
        before,
      ]);

      const hosts = [opened(options), opened(options)];
      expect(await Promise.all(hosts.map((memory) => memory.verify()))).toEqual([before, before]);
      expect([await formatOf(options), await found(hosts[0], "rents"), before.ok]).toEqual([3, ["rent"], true]);
    });
  });

  test("an upgrade indexes no word of an altered entry, and a tenant whose head is altered stops no other", async () => {
    const options = await earlier(newStore, 1);
    const edit = (from, to) =>
      rawRows(options, `UPDATE memlineage_entries SET content = replace(content, '"${from}:', '"${to}:')`);
    await edit("rent", "forged");
    await rawRows(options, "UPDATE memlineage_heads SET peaks = pages WHERE tenant <> 'acme'");
    const memory = opened(options);
    expect([await found(memory, "tea"), await formatOf(options)]).toEqual([["tea"], 3]);
    await edit("forged", "rent");
    expect(await found(memory, "forged")).toEqual([]);
    await memory.reindex({ tenant: "acme" });
    expect(await found(memory, "rent")).toEqual(["rent"]);
  });
}
