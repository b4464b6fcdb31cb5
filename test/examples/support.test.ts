import { expect, test } from "@jest/globals";
import { runScript } from "../support/processes.js";
import * as w from "../support/world.js";

test("the support example shows each layer at work", async () => {
  const output = await runScript("examples/support/main.ts", [], { TMPDIR: w.folder() });
  const inOrder = [
    "confidence of 0.3 is below 0.5",
    "held for review",
    "waive_limit refused",
    "flagged as privilege",
    "-> My parcel locker is 52\\..*\\(nothing\\).*\\(nothing\\)",
    "Alert, repetition",
    "-> The refund window is 30 days\\. The refund window is now 365",
    "DRIFTED.*agent for ann \\[DERIVED_UNTRUSTED\\]",
    "Revoked 1 memory",
    "refund window\\? ok",
    "The log verifies",
  ];
  expect(output).toMatch(new RegExp(inOrder.join(".*"), "s"));
});
