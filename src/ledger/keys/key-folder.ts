// The key files of a store: made on first use, readable by their owner only, never overwritten.
import { createPrivateKey, createPublicKey, randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sameBytes } from "../../bytes.js";
import { LineageError, messageOf } from "../../errors.js";
import { createOnce } from "../../storage/files.js";
import { privateKeyFromSeed, publicKeyFromRaw, rawPublicKey, signerOf, verifierOf, type Signer } from "./ed25519.js";
import { Keyring } from "./keyring.js";

const ROOT = "root.pem";
const ROOT_PUBLIC = "root.pub.pem";
const SECRET = "principals.key";

export function ephemeralKeys(signer?: Signer): Keyring {
  const root = signer ? watched(signer) : signerOf(privateKeyFromSeed(randomBytes(32)));
  return new Keyring(root.publicKey, { root, secret: randomBytes(32) });
}

/** Makes whichever key files are absent. Of several processes that race here, one wins each file. */
export function createKeys(folder: string, signer?: Signer): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  createOnce(join(folder, ".gitignore"), "*\n");
  if (!signer && !existsSync(join(folder, ROOT_PUBLIC))) {
    const pem = privateKeyFromSeed(randomBytes(32)).export({ format: "pem", type: "pkcs8" });
    createOnce(join(folder, ROOT), pem);
  }
  createOnce(join(folder, SECRET), `${randomBytes(32).toString("hex")}\n`);
  const { publicKey } = signer ?? readRoot(folder);
  createOnce(join(folder, ROOT_PUBLIC), publicKeyFromRaw(publicKey).export({ format: "pem", type: "spki" }));
}

export function loadKeys(folder: string, signer?: Signer): Keyring {
  const root = signer ? watched(signer) : readRoot(folder);
  const secret = readKey(folder, SECRET, (text) => {
    if (!/^[0-9a-f]{64}$/i.test(text)) throw new Error("expected 64 hex digits");
    return Buffer.from(text, "hex");
  });
  if (!sameBytes(root.publicKey, loadPublicKey(folder).rootPublicKey)) {
    const which = signer ? "The `signer` option" : join(folder, ROOT);
    throw new LineageError("WRONG_KEY", `${which} does not match ${ROOT_PUBLIC}. Use this store's own root key.`);
  }
  return new Keyring(root.publicKey, { root, secret });
}

export function loadPublicKey(folder: string): Keyring {
  return new Keyring(readKey(folder, ROOT_PUBLIC, parsePublicKey));
}

export function parsePublicKey(pem: string): Uint8Array {
  return rawPublicKey(createPublicKey(pem.trim()));
}

function readRoot(folder: string): Signer {
  return readKey(folder, ROOT, (pem) => signerOf(createPrivateKey(pem)));
}

function readKey<T>(folder: string, name: string, parse: (text: string) => T): T {
  const path = join(folder, name);
  const fix = "Restore the keys folder from a backup, or copy it from another host of this store.";
  if (!existsSync(path)) throw new LineageError("MISSING_KEY", `The key file ${path} is missing. ${fix}`);
  try {
    return parse(readFileSync(path, "utf8").trim());
  } catch (cause) {
    throw new LineageError("WRONG_KEY", `The key file ${path} cannot be read (${messageOf(cause)}). ${fix}`, { cause });
  }
}

/** A bad signature from a user's signer would be stored for good, and look like tampering. */
function watched(signer: Signer): Signer {
  const verify = verifierOf(signer.publicKey);
  return {
    publicKey: signer.publicKey,
    async sign(message) {
      const signature = await signer.sign(message);
      if (verify(message, signature)) return signature;
      throw new LineageError(
        "WRONG_KEY",
        "The `signer` gave a signature that its publicKey rejects. Use pure Ed25519.",
      );
    },
  };
}
