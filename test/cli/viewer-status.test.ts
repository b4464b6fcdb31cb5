// The viewer's verdict, with no browser. `test/tiers/viewer.test.ts` drives the page.
import { expect, test } from "@jest/globals";
import { ROUTES } from "../../cli/ui/api.js";
import { openViewed } from "../../cli/ui/reading/viewed.js";
import { rawSql } from "../support/raw.js";
import { put } from "../support/stores.js";
import * as w from "../support/world.js";

test("a rollback that was met under one tenant is a problem under the others too", async () => {
  const path = w.folder();
  const memory = w.open({ path });
  for (const tenant of ["acme", "globex"]) await put(memory, tenant, "a");
  const viewed = await openViewed({ store: path }, undefined);
  w.onCleanup(() => viewed.memory.close());
  const status = (tenant) => ROUTES.status(viewed, { tenant });
  while ((await status("acme")).check.running);
  expect(await status("acme")).toMatchObject({ problems: 0, check: { passed: expect.any(Number) } });
  await rawSql(path, "DELETE FROM memlineage_heads WHERE tenant = 'globex'");
  expect((await status("globex")).fault).toMatch(/older copy/);
  expect((await status("acme")).problems).toBe(1);
});
