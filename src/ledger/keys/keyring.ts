// M2: the root key, and the secret from which each principal's key is derived.
import { createHmac } from "node:crypto";
import { LineageError } from "../../errors.js";
import { privateKeyFromSeed, signerOf, verifierOf, type Signer, type Verify } from "./ed25519.js";
import type { Principal } from "./principal.js";

export class Keyring {
  readonly verifyRoot: Verify;
  readonly #secrets: { root: Signer; secret: Uint8Array } | undefined;

  /** Without `secrets` the keyring can verify, and nothing else. */
  constructor(
    readonly rootPublicKey: Uint8Array,
    secrets?: { root: Signer; secret: Uint8Array },
  ) {
    this.verifyRoot = verifierOf(rootPublicKey);
    this.#secrets = secrets;
  }

  get root(): Signer {
    return this.#private().root;
  }

  /** Deriving keys means that hosts share one secret, however many users they serve. */
  signerFor(tenant: string, principal: Principal, generation: number): Signer {
    return signerOf(privateKeyFromSeed(this.mac("key", tenant, principal.name, generation)));
  }

  /** A keyed hash: it identifies text without letting a reader of the database test guesses at it. */
  mac(purpose: string, ...parts: unknown[]): Buffer {
    return createHmac("sha256", this.#private().secret)
      .update(JSON.stringify([purpose, ...parts]))
      .digest();
  }

  #private(): { root: Signer; secret: Uint8Array } {
    if (this.#secrets) return this.#secrets;
    throw new LineageError("MISSING_KEY", "The store is open with its public key only, so it cannot be written to.");
  }
}
