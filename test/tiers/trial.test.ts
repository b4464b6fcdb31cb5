// Every conversation runs under every policy. Each store is then tried under other policies, and held against their runs.
import { expect, test } from "@jest/globals";
import { CHANGES, runUnder, tried, wrongIn } from "../support/trial.js";

/** A store is tried under the plain policy, and under every so many of the others. */
const STRIDE = Number(process.env.TRIAL_STRIDE ?? 7);

test("a trial never says what a real run does not do", async () => {
  const runs = [];
  for (const [name, [policy]] of Object.entries(CHANGES)) runs.push({ name, ...(await runUnder(policy)) });
  const faults = [];
  const answers = [];
  // An open tool leaves no decisions to try.
  for (const [i, before] of runs.filter(({ name }) => name !== "open").entries()) {
    for (const after of runs.filter((_, j) => i === 0 || j === 0 || (i + j) % STRIDE === 0)) {
      const told = await tried(before, JSON.stringify({ trustUser: true, ...JSON.parse(after.text) }));
      answers.push(...Object.values(told));
      faults.push(...wrongIn(told, after.outcomes).map((fault) => `${before.name} to ${after.name}: ${fault}`));
    }
  }
  const told = answers.filter((outcome) => outcome !== "?").length;
  console.log(`The trial told ${told} of ${answers.length} calls, ${faults.length} of them wrongly.`);
  expect([faults, told > answers.length / 2]).toEqual([[], true]);
}, 600_000);
