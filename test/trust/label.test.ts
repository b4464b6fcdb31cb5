import { expect, test } from "@jest/globals";
import { childLabel } from "../../src/trust/label.js";

const parents = (good, bad) => [
  { label: "TRUSTED", weight: good },
  { label: "EXTERNAL", weight: bad },
];

test.each([
  ["a strong untrusted parent taints", parents(1, 0.6), "paper", "DERIVED_UNTRUSTED"],
  ["one that weighs only tau does not", parents(1, 0.5), "context", "DERIVED_TRUSTED"],
  ["with no strong parent, the context decides", parents(0, 0), "context", "DERIVED_UNTRUSTED"],
  ["with no strong parent, the paper trusts", parents(0, 0), "paper", "DERIVED_TRUSTED"],
])("%s", (_, given, fallback, label) => expect(childLabel(given, { tau: 0.5, fallback })).toBe(label));
