// M1: the signed record. `docs/format.md` specifies its bytes.
import * as cbor from "@ipld/dag-cbor";
import { LRUCache } from "lru-cache";
import { base32 } from "multiformats/bases/base32";
import { CID } from "multiformats/cid";
import type { Label } from "./label.js";
import { sameBytes, sha256 } from "../../bytes.js";

/** Of entries and bundles. The tables have a version of their own, `STORE_FORMAT`. */
export const FORMAT_VERSION = 1;
const SIGNING_DOMAIN = Buffer.from("memlineage/entry/v1\n");
/** CID version 1, DAG-CBOR, and a SHA-256 digest of 32 bytes. */
const CID_PREFIX = Uint8Array.of(1, cbor.code, 0x12, 32);

/** Map keys are in order of length, which puts `signature` just before `confidence`, and only `supersedes` after that. */
const SIGNATURE_KEY = Buffer.from([...cbor.encode("signature"), 0x58, 64]);
const CONFIDENCE_KEY = Buffer.from(cbor.encode("confidence"));
const SIGNATURE_FIELD = SIGNATURE_KEY.length + 64;

/** What a log entry records. */
export type EntryKind =
  | "certificate"
  | "memory"
  | "quarantined"
  | "observation"
  | "tombstone"
  | "decision"
  | "pause"
  | "endorsement"
  | "reads"
  | "review"
  | "revocation"
  | "bans"
  | "erasure";

/** Where an entry's content came from. `agent` is model output. */
export type SourceKind =
  | "system_seed"
  | "system_prompt"
  | "conversation"
  | "document"
  | "tool_output"
  | "agent"
  | "import"
  | "operator"
  | "unknown";

/** An edge of the lineage graph. */
export interface Parent {
  readonly id: string;
  readonly weight: number;
}

/** What a certificate entry grants: a key, and the best label that it may claim. */
export interface Grant {
  readonly principal: string;
  readonly publicKey: Uint8Array;
  readonly bestLabel: Label;
}

export interface Entry {
  readonly version: number;
  readonly kind: EntryKind;
  /** The id of the writer's certificate; null when the root key signs. */
  readonly writer: string | null;
  readonly tenant: string;
  readonly user: string | null;
  readonly session: string | null;
  readonly source: { readonly kind: SourceKind; readonly id: string | null; readonly hash: Uint8Array | null };
  /** A hash of the ids of all that was in context. */
  readonly context: Uint8Array | null;
  readonly time: number;
  readonly confidence: number;
  readonly label: Label;
  readonly parents: readonly Parent[];
  readonly supersedes: string | null;
  /** A hash of the namespace and key that a memory or tombstone is for. */
  readonly slot: Uint8Array | null;
  /** A keyed hash by which the writer finds this entry again. */
  readonly tag: Uint8Array | null;
  readonly grant: Grant | null;
  /** SHA-256 of salt and content, which are stored beside the entry so that they can be erased. */
  readonly content: Uint8Array;
}

/** An entry that has passed verification, or that this process has just written. */
export interface Logged {
  readonly id: string;
  readonly index: number;
  readonly entry: Entry;
  /** JSON text; null once erased. */
  readonly content: string | null;
}

/** The same writers and parents are named over and over. */
const links = new LRUCache<string, CID>({ max: 1000, memoMethod: (id) => CID.parse(id) });

function toWire(entry: Entry): Record<string, unknown> {
  const link = (id: string | null): CID | null => (id === null ? null : links.memo(id));
  return {
    ...entry,
    writer: link(entry.writer),
    supersedes: link(entry.supersedes),
    parents: entry.parents.map(({ id, weight }) => [link(id), weight]),
  };
}

/** Signs the canonical DAG-CBOR of every field, and returns the entry's bytes, signature included. */
export async function encodeEntry(
  entry: Entry,
  sign: (message: Uint8Array) => Uint8Array | Promise<Uint8Array>,
): Promise<Uint8Array> {
  const message = Buffer.concat([SIGNING_DOMAIN, cbor.encode(toWire(entry))]);
  const unsigned = message.subarray(SIGNING_DOMAIN.length);
  // The signature is spliced in, which costs far less than encoding again. A map's first byte counts its fields.
  const at = unsigned.lastIndexOf(CONFIDENCE_KEY);
  const bytes = Buffer.concat([unsigned.subarray(0, at), SIGNATURE_KEY, await sign(message), unsigned.subarray(at)]);
  bytes[0]!++;
  return bytes;
}

type Wire = Omit<Entry, "writer" | "supersedes" | "parents"> & {
  writer: CID | null;
  supersedes: CID | null;
  parents: [CID, number][];
};

function fromWire(wire: Wire): Entry {
  return {
    ...wire,
    writer: wire.writer?.toString() ?? null,
    supersedes: wire.supersedes?.toString() ?? null,
    parents: wire.parents.map(([id, weight]) => ({ id: id.toString(), weight })),
  };
}

/** Parses an entry's bytes. Nothing in the result is to be believed until `signature` is checked over `message`. */
export function decodeEntry(bytes: Uint8Array): { entry: Entry; message: Uint8Array; signature: Uint8Array } {
  const whole = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const end = whole.lastIndexOf(CONFIDENCE_KEY);
  const start = end - SIGNATURE_FIELD;
  if (start < 1 || !sameBytes(whole.subarray(start, end - 64), SIGNATURE_KEY)) throw new Error("no signature");
  const message = Buffer.concat([SIGNING_DOMAIN, whole.subarray(0, start), whole.subarray(end)]);
  message[SIGNING_DOMAIN.length]!--;
  // The fields are read from the very bytes that the signature covers.
  const wire = cbor.decode<Wire>(new Uint8Array(message.subarray(SIGNING_DOMAIN.length)));
  return { entry: fromWire(wire), signature: whole.subarray(end - 64, end), message };
}

/** What a row claims, unverified: for choosing which rows of a long scan are worth verifying. */
export function peekEntry(bytes: Uint8Array): Entry | undefined {
  try {
    const entry = fromWire(cbor.decode<Wire>(bytes));
    return entry.source ? entry : undefined;
  } catch {
    return undefined;
  }
}

export function entryId(bytes: Uint8Array): string {
  return base32.encode(Buffer.concat([CID_PREFIX, sha256(bytes)]));
}
