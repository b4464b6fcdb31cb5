// The record of a rotation of the root key. Both keys sign it, so whoever trusts either one can check the other.
import { z } from "zod";
import { base64 } from "../../bytes.js";
import type { Signer } from "./ed25519.js";
import { verifierOf } from "./verifier.js";

const DOMAIN = Buffer.from("memlineage/handover/v1\n");

/** All three are in base64. */
export const HANDOVER = z.object({ publicKey: z.base64().length(44), byOld: z.base64(), byNew: z.base64() });
export type Handover = z.infer<typeof HANDOVER>;

const decoded = (text: string): Uint8Array => Buffer.from(text, "base64");

export async function signHandover(old: Signer, next: Signer): Promise<Handover> {
  const message = Buffer.concat([DOMAIN, old.publicKey, next.publicKey]);
  const byOld = base64(await old.sign(message));
  return { publicKey: base64(next.publicKey), byOld, byNew: base64(await next.sign(message)) };
}

/** Every root key of a store, oldest first, or undefined if a handover is not signed by both of its keys. */
export function rootKeysOf(first: Uint8Array, handovers: readonly Handover[]): Uint8Array[] | undefined {
  const keys = [first];
  for (const { publicKey, byOld, byNew } of handovers) {
    const old = keys.at(-1)!;
    const next = decoded(publicKey);
    const message = Buffer.concat([DOMAIN, old, next]);
    if (old.length !== 32 || next.length !== 32) return undefined;
    if (!verifierOf(old)(message, decoded(byOld)) || !verifierOf(next)(message, decoded(byNew))) return undefined;
    keys.push(next);
  }
  return keys;
}
