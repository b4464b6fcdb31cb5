// Signed tree heads, as C2SP `tlog-checkpoint` in a C2SP `signed-note`.
import { base64, hex, sameBytes, sha256 } from "../../bytes.js";
import type { Keyring } from "../keys/keyring.js";
import type { Roots } from "../keys/roots.js";
import type { TreeHead } from "./proof.js";

const ED25519 = Uint8Array.of(1);
const TEXT = /^(\S+)\n(0|[1-9]\d{0,15})\n(\S{44})\nretired (\S{44})\n(?:failovers ([1-9]\d{0,8})\n)?(?=\n)/;
const SIGNATURE = /^— ([^\s+]+) ([A-Za-z\d+/]+={0,2})$/;
/** C2SP asks a verifier to take at least 16 signatures, and to set a limit. */
const MAX_SIGNATURES = 100;

/** How far a log has come. */
export interface Position {
  readonly size: number;
  /** How often an operator has accepted the loss of its latest entries. */
  readonly failovers: number;
}

export interface Checkpoint extends TreeHead, Position {
  /** The extension line: a hash of which entries are superseded, deleted or revoked. */
  readonly retired: Uint8Array;
  /** Which of the store's root keys signed it, counted from 0. */
  readonly rotation: number;
  readonly note: string;
}

/** Names the log. It is the note's key name too. */
export function originOf(keys: Roots, tenant: string): string {
  return `memlineage/${hex(keys.firstPublicKey).slice(0, 16)}/${encodeURIComponent(tenant)}`;
}

export function tenantOf(note: string): string | undefined {
  try {
    return decodeURIComponent(/^memlineage\/\w+\/(\S+)\r?\n/.exec(note)?.[1] ?? "") || undefined;
  } catch {
    return undefined;
  }
}

/** What a note claims, unverified. */
export function positionOf(note: string): Position {
  const [, , size = 0, , , failovers = 0] = TEXT.exec(note) ?? [];
  return { size: Number(size), failovers: Number(failovers) };
}

export function isAhead(one: Position, other: Position): boolean {
  return one.failovers === other.failovers ? one.size > other.size : one.failovers > other.failovers;
}

/** Undoes what an editor or a checkout does to a note's line ends. */
export function tidied(note: string): string {
  return `${note.replaceAll("\r\n", "\n").trim()}\n`;
}

function keyId(origin: string, publicKey: Uint8Array): Uint8Array {
  return sha256(`${origin}\n`, ED25519, publicKey).subarray(0, 4);
}

export async function signCheckpoint(
  keys: Keyring,
  tenant: string,
  { size, root, retired, failovers }: Omit<Checkpoint, "note" | "rotation">,
): Promise<Checkpoint> {
  const { root: signer, rotations: rotation } = keys;
  const origin = originOf(keys, tenant);
  const text = `${origin}\n${size}\n${base64(root)}\nretired ${base64(retired)}\n${failovers ? `failovers ${failovers}\n` : ""}`;
  const signature = Buffer.concat([keyId(origin, signer.publicKey), await signer.sign(Buffer.from(text))]);
  return { size, root, retired, failovers, rotation, note: `${text}\n— ${origin} ${base64(signature)}\n` };
}

/** The checkpoint in a note, if a root key signed it for this tenant. Signatures by others, such as witnesses, are ignored. */
export function openCheckpoint(keys: Roots, tenant: string, note: string): Checkpoint | undefined {
  const [text, origin, size, root = "", retired = "", failovers = 0] = TEXT.exec(note) ?? [];
  if (!text || origin !== originOf(keys, tenant) || !note.endsWith("\n")) return undefined;
  const lines = note.slice(text.length + 1, -1).split("\n", MAX_SIGNATURES + 1);
  if (lines.length > MAX_SIGNATURES) return undefined;
  let rotation = -1;
  for (const line of lines) {
    const [, name, encoded] = SIGNATURE.exec(line) ?? [];
    if (!encoded) return undefined;
    const signature = Buffer.from(encoded, "base64");
    const isKey = (publicKey: Uint8Array): boolean => sameBytes(signature.subarray(0, 4), keyId(origin, publicKey));
    const signer = name === origin ? keys.set.roots.findLastIndex(isKey) : -1;
    if (signer < 0) continue;
    if (!keys.verifierAt(signer)(Buffer.from(text), signature.subarray(4))) return undefined;
    rotation = Math.max(rotation, signer);
  }
  if (rotation < 0) return undefined;
  const hashes = { root: Buffer.from(root, "base64"), retired: Buffer.from(retired, "base64") };
  return { size: Number(size), failovers: Number(failovers), ...hashes, rotation, note };
}
