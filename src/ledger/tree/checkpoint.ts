// Signed tree heads, as C2SP `tlog-checkpoint` in a C2SP `signed-note`.
import { base64, hex, sameBytes, sha256 } from "../../bytes.js";
import type { Keyring } from "../keys/keyring.js";
import type { TreeHead } from "./proof.js";

const ED25519 = Uint8Array.of(1);
const SHAPE = /^((\S+)\n(0|[1-9]\d{0,15})\n(\S{44})\nretired (\S{44})\n)\n— \2 (\S{92})\n$/;

export interface Checkpoint extends TreeHead {
  /** The extension line: a hash of which entries are superseded, deleted or revoked. */
  readonly retired: Uint8Array;
  readonly note: string;
}

/** Names the log. It is the note's key name too. */
export function originOf(keys: Keyring, tenant: string): string {
  return `memlineage/${hex(keys.rootPublicKey).slice(0, 16)}/${encodeURIComponent(tenant)}`;
}

export function tenantOf(note: string): string | undefined {
  const encoded = /^memlineage\/\w+\/(\S+)\n/.exec(note)?.[1];
  return encoded && decodeURIComponent(encoded);
}

function keyId(keys: Keyring, origin: string): Uint8Array {
  return sha256(`${origin}\n`, ED25519, keys.rootPublicKey).subarray(0, 4);
}

export async function signCheckpoint(
  keys: Keyring,
  tenant: string,
  head: Omit<Checkpoint, "note">,
): Promise<Checkpoint> {
  const origin = originOf(keys, tenant);
  const text = `${origin}\n${head.size}\n${base64(head.root)}\nretired ${base64(head.retired)}\n`;
  const signature = Buffer.concat([keyId(keys, origin), await keys.root.sign(Buffer.from(text))]);
  return { ...head, note: `${text}\n— ${origin} ${base64(signature)}\n` };
}

/** The checkpoint in a note, if the root key signed it for this tenant. */
export function openCheckpoint(keys: Keyring, tenant: string, note: string): Checkpoint | undefined {
  const [, text = "", origin = "", size, root = "", retired = "", encoded = ""] = SHAPE.exec(note) ?? [];
  const signature = Buffer.from(encoded, "base64");
  if (origin !== originOf(keys, tenant) || !sameBytes(signature.subarray(0, 4), keyId(keys, origin))) return undefined;
  if (!keys.verifyRoot(Buffer.from(text), signature.subarray(4))) return undefined;
  return { size: Number(size), root: Buffer.from(root, "base64"), retired: Buffer.from(retired, "base64"), note };
}
