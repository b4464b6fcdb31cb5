import { expect, test } from "@jest/globals";
import { sha256 } from "../../src/bytes.js";
import { claimsToBeUsers, openStamp, sealStamp } from "../../src/trust/stamp.js";

const keysOf = (secret) => ({ mac: (...parts) => sha256(JSON.stringify([secret, parts])) });
const keys = keysOf("ours");
const STAMP = { kind: "user", request: "r1", user: "ann" };
const SEALED = sealStamp(keys, "acme", "digest", STAMP);

test("a stamp opens for its own store, tenant and message", () =>
  expect(openStamp(keys, "acme", "digest", SEALED)).toEqual(STAMP));

test.each([
  ["another store", keysOf("theirs"), "acme", "digest", SEALED],
  ["another tenant", keys, "globex", "digest", SEALED],
  ["another message", keys, "acme", "other", SEALED],
  ["an edited claim", keys, "acme", "digest", SEALED.replace('"ann"', '"bo"')],
  ["a cut seal", keys, "acme", "digest", SEALED.slice(0, 9)],
  ["a seal of other characters", keys, "acme", "digest", `é${SEALED.slice(1)}`],
  ["no seal", keys, "acme", "digest", undefined],
])("it does not open for %s", (_, ring, tenant, digest, sealed) =>
  expect(openStamp(ring, tenant, digest, sealed)).toBeUndefined(),
);

test("a stamp's claim to be the user's can be read unchecked", () => {
  const others = [sealStamp(keys, "acme", "digest", { kind: "operator" }), ""];
  expect([SEALED, ...others].map(claimsToBeUsers)).toEqual([true, false, false]);
});
