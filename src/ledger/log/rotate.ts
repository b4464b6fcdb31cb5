// Rotates all that signs: the root key, and the secret from which the principals' keys are derived. Entries keep their
// signatures. They count because a checkpoint under the new key holds them, so the old keys can add none.
import { base64, sameBytes } from "../../bytes.js";
import { LineageError } from "../../errors.js";
import type { Signer } from "../keys/ed25519.js";
import { beginRotation, endRotation, watched } from "../keys/key-folder.js";
import type { Keyring } from "../keys/keyring.js";
import { OPERATOR } from "../keys/principal.js";
import { isAmiss, type Log } from "./log.js";

/** After a crash or a failure, it finishes the rotation that was begun. Returns how many heads it signed anew. */
export async function rotateKeys(log: Log, folder: string, signer?: Signer): Promise<number> {
  const { keys } = log;
  void keys.root; // Without the private keys, this fails before a file is made.
  keys.mustBeCurrent((await log.storage.reader.identity()).keys);
  if (!keys.set.rotating) {
    checkSigner(keys, signer);
    await beginRotation(folder, keys, signer && watched(signer, log.timeouts.signer));
  }
  await log.storage.setKeys(keys.fingerprint());
  const reached = new Set<string>();
  let refused: LineageError | undefined;
  let signed = 0;
  // A host may have made a tenant just before it learned of the new keys.
  for (let round = 0; round < 2; round++) {
    for (const tenant of (await log.tenants()).filter((one) => !reached.has(one))) {
      reached.add(tenant);
      try {
        if (await signAnew(log, tenant)) signed++;
      } catch (error) {
        if (!isAmiss(error)) throw error;
        refused ??= error;
      }
    }
  }
  if (refused) {
    const message = `The rotation is not finished, so the old root key still counts. ${refused.message} Then rotate again.`;
    throw new LineageError(refused.code, message, { cause: refused });
  }
  endRotation(folder, keys);
  return signed;
}

function checkSigner({ set }: Keyring, signer: Signer | undefined): void {
  if (!signer && set.secrets!.external) {
    throw new LineageError("INVALID_OPTION", "The root key is held by a `signer`. Pass the one that is to take over.");
  }
  if (signer && set.roots.some((root) => sameBytes(root, signer.publicKey))) {
    throw new LineageError("INVALID_OPTION", "That signer's key has been this store's root key. Pass a new one.");
  }
}

function signAnew(log: Log, tenant: string): Promise<boolean> {
  return log.write(tenant, async (draft) => {
    if (draft.view.head.rotation === log.keys.rotations) return false;
    const source = { kind: "operator", id: "rotation" } as const;
    const content = { text: base64(log.keys.rootPublicKey) };
    await draft.append(OPERATOR, { kind: "observation", label: "TRUSTED", source }, content);
    return true;
  });
}
