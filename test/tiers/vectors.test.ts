// Public test vectors, from transparency-dev/merkle and the Ed25519 authors.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { privateKeyFromSeed, signerOf } from "../../src/ledger/keys/ed25519.js";
import { verifierOf } from "../../src/ledger/keys/verifier.js";
import { consistencyFault, inclusionFault } from "../../src/ledger/tree/proof.js";

const lines = (name) =>
  readFileSync(join(process.env.SHARED ?? "../shared", "vectors", name), "utf8")
    .trim()
    .split("\n");
const bytes = (text) => Buffer.from(text ?? "", "base64");

test.each([
  [
    "inclusion",
    (c) =>
      inclusionFault(
        bytes(c.leafHash),
        c.leafIdx,
        { size: c.treeSize, root: bytes(c.root) },
        (c.proof ?? []).map(bytes),
      ),
  ],
  [
    "consistency",
    (c) =>
      consistencyFault(
        { size: c.size1, root: bytes(c.root1) },
        { size: c.size2, root: bytes(c.root2) },
        (c.proof ?? []).map(bytes),
      ),
  ],
])("all RFC 6962 %s cases are judged as they should be", (kind, faultOf) => {
  const cases = lines(`rfc6962-${kind}.jsonl`).map((line) => JSON.parse(line));
  expect(cases).toHaveLength(98);
  expect(cases.filter((one) => Boolean(faultOf(one)) !== one.wantErr)).toEqual([]);
});

test("all Ed25519 cases sign and verify", async () => {
  const cases = lines("ed25519-sign.txt").map((line) => line.split(":").map((field) => Buffer.from(field, "hex")));
  expect(cases).toHaveLength(128);
  for (const [secret, publicKey, message, signed] of cases) {
    const signer = signerOf(privateKeyFromSeed(secret.subarray(0, 32)));
    const signature = signed.subarray(0, 64);
    expect([signer.publicKey, await signer.sign(message)]).toEqual([publicKey, signature]);
    expect([
      verifierOf(publicKey)(message, signature),
      verifierOf(publicKey)(Buffer.concat([message, signature]), signature),
    ]).toEqual([true, false]);
  }
});
