// Ed25519 (RFC 8032) signing over raw 32-byte keys, through node:crypto.
import { createPrivateKey, sign, type KeyObject } from "node:crypto";

// RFC 8410: the DER that precedes a raw key.
const PKCS8_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");

/** An Ed25519 key that may live elsewhere, such as in a KMS. */
export interface Signer {
  /** The raw 32-byte public key. */
  readonly publicKey: Uint8Array;
  /** Returns the 64-byte signature of `message`. */
  sign(message: Uint8Array): Uint8Array | Promise<Uint8Array>;
}

export function privateKeyFromSeed(seed: Uint8Array): KeyObject {
  return createPrivateKey({ key: Buffer.concat([PKCS8_PREFIX, seed]), format: "der", type: "pkcs8" });
}

export function rawPublicKey(key: KeyObject): Uint8Array {
  if (key.asymmetricKeyType !== "ed25519") throw new TypeError("not an Ed25519 key");
  return Buffer.from(key.export({ format: "jwk" }).x ?? "", "base64url");
}

export function signerOf(key: KeyObject): Signer {
  return { publicKey: rawPublicKey(key), sign: (message) => sign(null, message, key) };
}
