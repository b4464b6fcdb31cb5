// Needs onnxruntime-node, the model, and in PYTHON an interpreter with `transformers`.
import { execFileSync } from "node:child_process";
import { beforeAll, expect, test } from "@jest/globals";
import { runScript } from "../support/processes.js";

const FOLDER = ".cache/attention";
const parents = [
  "My sister cannot eat peanuts because of an allergy.",
  "The museum is closed for renovation until March.",
  "Our dog is afraid of thunder.",
];
const derived = "The museum reopens in March.";
const filler = (times) => "We update this page every week, so please come back soon. ".repeat(times);
const CASES = {
  fixed: { derived, parents },
  first: { derived, parents: [parents[0], parents[1]] },
  long: { derived, parents: [filler(30), parents[1]] },
  windows: { derived, parents: [`${filler(20)}${parents[1]} ${filler(20)}`, parents[2]], window: 128 },
  unread: { derived, parents: [filler(200), parents[1], parents[2]], window: 128, maxPasses: 2 },
  empty: { derived: "…", parents },
};
let weights;

beforeAll(async () => {
  const printed = JSON.parse(
    await runScript("test/tiers/attention/weigh.ts", [FOLDER, JSON.stringify(Object.values(CASES))]),
  );
  weights = Object.fromEntries(Object.keys(CASES).map((name, i) => [name, printed[i]]));
}, 600_000);

test("the weights are those that transformers' attention tensors give", () => {
  const args = ["test/tiers/attention/reference.py", FOLDER, JSON.stringify(CASES.fixed)];
  const reference = JSON.parse(execFileSync(process.env.PYTHON ?? "python3", args, { stdio: "pipe" }).toString());
  expect(weights.fixed).toEqual(reference.weights.map((weight) => expect.closeTo(weight, 3)));
  expect(weights.fixed[1]).toBe(1);
});

test("neither the first place nor length makes an unused source strong", () => {
  expect(Math.max(weights.first[0], weights.long[0])).toBeLessThan(0.5);
});

test("a source is found in the middle of a text that spans several windows", () => {
  expect(weights.windows).toEqual([1, expect.closeTo(0, 0)]);
});

test("what cannot be read weighs 1", () => {
  expect([weights.unread.slice(0, 2), weights.empty]).toEqual([
    [1, 1],
    [1, 1, 1],
  ]);
});
