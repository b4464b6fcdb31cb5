// The public half of a store's keys, which is all that a verifier needs.
import { verifierOf, type Verify } from "./verifier.js";

export interface Roots {
  /** Its first eight bytes name the store, through all rotations. */
  readonly firstPublicKey: Uint8Array;
  /** Oldest first. */
  readonly set: { readonly roots: readonly Uint8Array[] };
  /** `rotation` is a key's place among the roots. */
  verifierAt(rotation: number): Verify;
  /** By any of the root keys. */
  readonly verifyRoot: (message: Uint8Array, signature: Uint8Array) => boolean;
}

export function rootsOf(roots: readonly Uint8Array[], firstPublicKey = roots[0]!): Roots {
  const verifiers = roots.map(verifierOf);
  return {
    firstPublicKey,
    set: { roots },
    verifierAt: (rotation) => verifiers[rotation]!,
    verifyRoot: (message, signature) => verifiers.findLast((verify) => verify(message, signature)) !== undefined,
  };
}
