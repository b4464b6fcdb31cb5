// A stamp says what a message was when it was first seen. It travels with the message, so it outlives trimming,
// checkpoints and processes, and costs no write. Its MAC ties it to the tenant and to the message's text and calls,
// and it lists the message's other parts.
import { timingSafeEqual } from "node:crypto";
import { LRUCache } from "lru-cache";
import { sha256 } from "../bytes.js";
import type { Audience, Supplied } from "../ledger/entry/content.js";
import type { Label } from "../ledger/entry/label.js";
import type { Keyring } from "../ledger/keys/keyring.js";
import { isRecord, parseIfJson } from "../values/text/json.js";
import type { Site } from "./evidence.js";

const MAC_CHARS = 22;
const KEPT_BYTES = 16 * 2 ** 20;

/** What a message is. */
export type Claim = { readonly cites?: readonly string[]; readonly audiences?: readonly Audience[] } & (
  | {
      readonly kind: "user";
      readonly request: string;
      /** The keys of its values that the user had been shown first. See `shown.ts`. */
      readonly shown?: readonly string[];
    }
  | { readonly kind: "operator" }
  | {
      readonly kind: "tool";
      readonly name: string;
      /** Set if the result could vouch: how the call was made. `sources` is applied anew in each run. */
      readonly vouching?: { readonly args: unknown; readonly cleanCall: boolean; readonly vouchedArgs?: boolean };
      /** A digest of the result's form, which the message's own digest does not cover. */
      readonly form?: string;
      /** The log indexes of the memories that the tool read, and of their suppliers. */
      readonly from?: readonly number[];
      readonly site?: Site;
    }
  | {
      readonly kind: "derived";
      readonly label: Label;
      readonly supplied?: readonly Supplied[];
      readonly added?: readonly string[];
      readonly request?: string;
      /** The tools and retrievers whose results shaped it. A thread may be trimmed of those results. */
      readonly sources?: readonly string[];
      /** The latest digests in `Context.accounted`. */
      readonly prompts?: readonly string[];
    }
);

export type Stamp = Claim & {
  readonly user: string | null;
  /** With no user, the thread in which it was made, if that had an id. */
  readonly thread?: string;
  /** The size of the tenant's log when the run began. A stamp of the first release has none, and counts as oldest. */
  readonly at?: number;
  /** How many failovers the tenant's log had been through then, if any. */
  readonly failovers?: number;
  /** A digest of each of the message's `extras` and `attachments`. */
  readonly parts?: readonly string[];
};

export function digestOfPart(part: string): string {
  return sha256(part).subarray(0, 12).toString("base64url");
}

function macOf(keys: Keyring, tenant: string, digest: string, json: string): string {
  return keys.mac("stamp", tenant, digest, json).subarray(0, 16).toString("base64url");
}

export function sealStamp(keys: Keyring, tenant: string, digest: string, stamp: Stamp): string {
  const json = JSON.stringify(stamp);
  return macOf(keys, tenant, digest, json) + json;
}

/** Undefined unless this store sealed it, for this tenant and a message with this digest. */
export function openStamp(keys: Keyring, tenant: string, digest: string, sealed = ""): Stamp | undefined {
  const mac = Buffer.from(sealed.slice(0, MAC_CHARS));
  const json = sealed.slice(MAC_CHARS);
  const genuine = mac.length === MAC_CHARS && timingSafeEqual(mac, Buffer.from(macOf(keys, tenant, digest, json)));
  return genuine ? (JSON.parse(json) as Stamp) : undefined;
}

/** Past the end of any log, where an entry counts as withdrawn. */
const LOST = [Number.MAX_SAFE_INTEGER];

/**
 * A failover loses the end of the log, and later entries take those places. So a stamp from before one counts as the
 * oldest, and the values in it that rest on entries are withdrawn.
 */
export function afterFailovers(stamp: Stamp, failovers: number): Stamp {
  if ((stamp.failovers ?? 0) === failovers) return stamp;
  if (stamp.kind === "tool") return { ...stamp, at: 0, from: stamp.from?.length ? LOST : undefined };
  if (stamp.kind !== "derived") return stamp;
  return { ...stamp, at: 0, supplied: stamp.supplied?.map((one) => (one.from.length ? { ...one, from: LOST } : one)) };
}

/** A thread brings all its stamps back at each turn. This opens each once. */
export class OpenedStamps {
  readonly #kept = new LRUCache<string, { tenant: string; digest: string; stamp: Stamp }>({
    maxSize: KEPT_BYTES,
    // The values that a stamp carries are indexed, and their index lives as long as the stamp does.
    sizeCalculation: ({ stamp }, sealed) => 500 + ("supplied" in stamp ? 24 : 3) * sealed.length,
  });

  open(keys: Keyring, tenant: string, digest: string, sealed = ""): Stamp | undefined {
    const known = this.#kept.get(sealed);
    if (known?.tenant === tenant && known.digest === digest) return known.stamp;
    const stamp = openStamp(keys, tenant, digest, sealed);
    if (stamp) this.#kept.set(sealed, { tenant, digest, stamp });
    return stamp;
  }

  clear(): void {
    this.#kept.clear();
  }
}

/** Unchecked. It serves only to let a caller send one of the user's messages a second time. */
export function claimsToBeUsers(sealed: string): boolean {
  const claim = parseIfJson(sealed.slice(MAC_CHARS));
  return isRecord(claim) && claim.kind === "user";
}
