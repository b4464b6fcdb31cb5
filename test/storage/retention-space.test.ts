import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { prose } from "../../bench/data.js";
import { using } from "../support/stores.js";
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
