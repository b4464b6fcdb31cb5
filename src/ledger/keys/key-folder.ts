// The key files of a store: made on first use, readable by their owner only, never overwritten. Each rotation adds
// files with its number.
import { createPrivateKey, createPublicKey, randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sameBytes } from "../../bytes.js";
import { within } from "../../deadline.js";
import { LineageError, messageOf } from "../../errors.js";
import { createOnce } from "../../storage/files.js";
import { privateKeyFromSeed, publicKeyFromRaw, rawPublicKey, signerOf, verifierOf, type Signer } from "./ed25519.js";
import { HANDOVER, rootKeysOf, signHandover, type Handover } from "./handover.js";
import { Keyring, type KeySet } from "./keyring.js";

const numbered = (name: string, ending: string) => (n: number) => (n ? `${name}.${n}.${ending}` : `${name}.${ending}`);
const rootFile = numbered("root", "pem");
const publicFile = numbered("root", "pub.pem");
const secretFile = numbered("principals", "key");
/** A rotation begins when the first of these appears, and has reached every tenant when the second does. */
const handoverFile = numbered("rotation", "json");
const doneFile = numbered("rotation", "done");

export function ephemeralKeys(signer?: Signer): Keyring {
  const root = signer ?? signerOf(privateKeyFromSeed(randomBytes(32)));
  const secret = randomBytes(32);
  const secrets = { root, external: Boolean(signer), macSecret: secret, signingSecret: secret };
  return new Keyring({ roots: [root.publicKey], handovers: [], rotating: false, secrets });
}

export function hasKeys(folder: string): boolean {
  return existsSync(join(folder, publicFile(0)));
}

/** Makes whichever key files are absent. Of several processes that race here, one wins each file. */
export function createKeys(folder: string, signer?: Signer, rotation = 0): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  createOnce(join(folder, ".gitignore"), "*\n");
  createOnce(join(folder, secretFile(rotation)), `${randomBytes(32).toString("hex")}\n`);
  if (existsSync(join(folder, publicFile(rotation)))) return;
  if (!signer) {
    const pem = privateKeyFromSeed(randomBytes(32)).export({ format: "pem", type: "pkcs8" });
    createOnce(join(folder, rootFile(rotation)), pem);
  }
  const { publicKey } = signer ?? readRoot(folder, rotation);
  createOnce(join(folder, publicFile(rotation)), toPem(publicKey));
}

export function loadKeys(folder: string, signer?: Signer): Keyring {
  return new Keyring(readKeys(folder, signer), (set) => {
    const { root, external } = set.secrets!;
    return isStale(folder, set) ? readKeys(folder, external ? root : undefined) : undefined;
  });
}

export function loadPublicKey(folder: string): Keyring {
  return new Keyring(readPublicKeys(folder), (set) => (isStale(folder, set) ? readPublicKeys(folder) : undefined));
}

/** Adds a new root key and a new secret. After a crash at any point it goes on with the files that are there. */
export async function beginRotation(folder: string, keys: Keyring, signer?: Signer): Promise<void> {
  const rotation = keys.rotations + 1;
  createKeys(folder, signer, rotation);
  const next = rootOf(folder, rotation, readKey(folder, publicFile(rotation), parsePublicKey), signer);
  createOnce(join(folder, handoverFile(rotation)), `${JSON.stringify(await signHandover(keys.root, next))}\n`);
  keys.replace(readKeys(folder, signer));
}

export function endRotation(folder: string, keys: Keyring): void {
  createOnce(join(folder, doneFile(keys.rotations)), "Every tenant's head is signed by the new root key.\n");
  keys.refresh();
}

export function parsePublicKey(pem: string): Uint8Array {
  return rawPublicKey(createPublicKey(pem.trim()));
}

export function toPem(publicKey: Uint8Array): string {
  return publicKeyFromRaw(publicKey).export({ format: "pem", type: "spki" }).toString();
}

/** Gives the application's signer a deadline. A bad signature from it would be stored for good, and look like tampering. */
export function watched(signer: Signer, timeoutMs: number): Signer {
  const verify = verifierOf(signer.publicKey);
  const ask = async (message: Uint8Array): Promise<Uint8Array> => {
    try {
      return await signer.sign(message);
    } catch (cause) {
      throw new LineageError("STORAGE", `The signer failed: ${messageOf(cause)}. Fix that, and try again.`, { cause });
    }
  };
  return {
    publicKey: signer.publicKey,
    async sign(message) {
      const signature = await within(timeoutMs, "signer", ask(message));
      if (verify(message, signature)) return signature;
      throw new LineageError(
        "WRONG_KEY",
        "The `signer` gave a signature that its publicKey rejects. Use pure Ed25519.",
      );
    },
  };
}

function isStale(folder: string, { handovers, rotating }: KeySet): boolean {
  return existsSync(join(folder, rotating ? doneFile(handovers.length) : handoverFile(handovers.length + 1)));
}

function readPublicKeys(folder: string): KeySet {
  const first = readKey(folder, publicFile(0), parsePublicKey);
  const handovers: Handover[] = [];
  while (existsSync(join(folder, handoverFile(handovers.length + 1)))) {
    handovers.push(readKey(folder, handoverFile(handovers.length + 1), (text) => HANDOVER.parse(JSON.parse(text))));
  }
  const roots = rootKeysOf(first, handovers);
  if (!roots) {
    const fix = "Copy the keys folder from the host that rotated the keys.";
    throw new LineageError("WRONG_KEY", `A rotation in ${folder} is damaged, or is another store's. ${fix}`);
  }
  return { roots, handovers, rotating: handovers.length > 0 && !existsSync(join(folder, doneFile(handovers.length))) };
}

function readKeys(folder: string, signer?: Signer): KeySet {
  const set = readPublicKeys(folder);
  const rotation = set.handovers.length;
  const secrets = {
    root: rootOf(folder, rotation, set.roots[rotation]!, signer),
    external: Boolean(signer),
    macSecret: readSecret(folder, 0),
    signingSecret: readSecret(folder, rotation),
  };
  return { ...set, secrets };
}

function rootOf(folder: string, rotation: number, publicKey: Uint8Array, signer?: Signer): Signer {
  const root = signer ?? readRoot(folder, rotation);
  if (sameBytes(root.publicKey, publicKey)) return root;
  const which = signer ? "The `signer` option" : join(folder, rootFile(rotation));
  const message = `${which} does not match ${publicFile(rotation)}.`;
  throw new LineageError("WRONG_KEY", `${message} Use this store's own root key.`);
}

function readRoot(folder: string, rotation: number): Signer {
  return readKey(folder, rootFile(rotation), (pem) => signerOf(createPrivateKey(pem)));
}

function readSecret(folder: string, rotation: number): Uint8Array {
  return readKey(folder, secretFile(rotation), (text) => {
    if (!/^[0-9a-f]{64}$/i.test(text)) throw new Error("expected 64 hex digits");
    return Buffer.from(text, "hex");
  });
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
