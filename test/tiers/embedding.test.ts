import { expect, test } from "@jest/globals";
import { onServer, onSqlite } from "../support/backends.js";
import { runScript } from "../support/processes.js";

test.each([
  ["SQLite", onSqlite],
  ["PostgreSQL", onServer],
])("all-MiniLM-L6-v2 finds notes by meaning on %s, ranked as InMemoryStore ranks them", async (_, newStore) => {
  const [ours, theirs] = JSON.parse(
    await runScript("test/tiers/embedding/search.ts", [JSON.stringify(await newStore())]),
  );
  expect(ours.map(([best]) => best.key)).toEqual(["pet", "home", "food", "trip"]);
  expect(ours.flat()).toEqual(theirs.flat().map(({ key, score }) => ({ key, score: expect.closeTo(score, 4) })));
});
