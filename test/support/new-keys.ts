// After a run of new keys, a write presumes that its key is new too. On every back end, a wrong guess changes nothing.
import { expect, test } from "@jest/globals";
import { keysIn, of, opened, put } from "./stores.js";

export function newKeys(newStore) {
  async function afterNewKeys(options) {
    const memory = opened(options ?? (await newStore()));
    for (let n = 0; n < 12; n++) await put(memory, "default", `k${n}`);
    return memory;
  }

  test("after a run of new keys, a write to an old one still supersedes it, alone or among new ones", async () => {
    for (const keys of [["k3"], ["a", "k3", "b"]]) {
      const memory = await afterNewKeys();
      const [before, { provenance }] = [await keysIn(memory), await of(memory).get(["n"], "k3")];
      await Promise.all(keys.map((key) => of(memory).put(["n"], key, { again: true })));
      const now = await of(memory).get(["n"], "k3");
      expect([now.value, (await memory.audit.entry(now.provenance.id)).supersedes]).toEqual([
        { again: true },
        provenance.id,
      ]);
      expect([(await keysIn(memory)).slice(0, 12), (await memory.verify()).problems]).toEqual([before, []]);
    }
  });

  test("after a run of new keys, an old one is still deleted", async () => {
    const memory = await afterNewKeys();
    await of(memory).delete(["n"], "k3");
    expect([await of(memory).get(["n"], "k3"), (await memory.verify()).problems]).toEqual([null, []]);
  });

  test("after a run of new keys, a note that another host has stored is still stored once", async () => {
    const options = await newStore();
    const note = async (memory) => (await memory.remember("Tea", { source: "conversation" })).provenance.id;
    const first = await note(opened(options));
    expect(await note(await afterNewKeys(options))).toBe(first);
  });
}
