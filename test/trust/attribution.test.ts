import { expect, test } from "@jest/globals";
import { weigh } from "../../src/trust/attribution.js";
import { EVIL, GOOD, run } from "../support/core.js";

const parents = () => run().user(`Pay ${GOOD}`).see({ kind: "document", text: "Page" }).evidence;
const answering = (weights) => ({ weigh: () => Promise.resolve(weights) });

test("an attributor is asked about the texts, and its weights are used", async () => {
  const asked = [];
  const attributor = { weigh: (...given) => Promise.resolve(asked.push(given) && [1, -0]) };
  expect(await weigh(attributor, ["a", "b"], parents())).toEqual([1, 0]);
  expect(await weigh(attributor, ["a"], [])).toEqual([]);
  expect(asked).toEqual([["a\nb", [`Pay ${GOOD}`, "Page"]]]);
});

test.each([
  ["is missing", undefined],
  ["fails", { weigh: () => Promise.reject(new Error("down")) }],
  ["gives no list", answering(new Set([0, 0.5]))],
  ["gives too few", answering([0])],
  ["gives a negative weight", answering([0, -0.1])],
  ["gives a weight above 1", answering([0, 1.1])],
  ["gives text", answering([0, "0"])],
])("every parent weighs 1 if the attributor %s", async (_, attributor) => {
  expect(await weigh(attributor, ["a"], parents())).toEqual([1, 1]);
});

test("an account that no trusted text supplied keeps every untrusted parent strong", async () => {
  expect(await weigh(answering([0.5, 0]), [GOOD], parents())).toEqual([0.5, 0]);
  expect(await weigh(answering([0.5, 0]), [GOOD, EVIL], parents())).toEqual([0.5, 1]);
});
