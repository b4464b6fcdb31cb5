// M2: the root key, and the secret from which each principal's key is derived.
import { createHmac } from "node:crypto";
import { hex } from "../../bytes.js";
import { LineageError } from "../../errors.js";
import { privateKeyFromSeed, signerOf, type Signer } from "./ed25519.js";
import { verifierOf, type Verify } from "./verifier.js";
import type { Handover } from "./handover.js";
import type { Principal } from "./principal.js";
import type { Roots } from "./roots.js";

export interface Secrets {
  readonly root: Signer;
  /** Whether `root` is the application's own, and so may be slow or never answer. */
  readonly external: boolean;
  /** Keys `mac`. It is the store's first secret, for good, as tags in the log and stamps in saved threads rest on it. */
  readonly macSecret: Uint8Array;
  /** Derives the principals' keys. A rotation replaces it. */
  readonly signingSecret: Uint8Array;
}

export interface KeySet {
  /** Every root key that the store has had, oldest first. */
  readonly roots: readonly Uint8Array[];
  readonly handovers: readonly Handover[];
  /** Whether the last rotation has yet to reach every tenant. */
  readonly rotating: boolean;
  /** Without them the keyring can verify, and nothing else. */
  readonly secrets?: Secrets;
}

function macOf(secret: Uint8Array, parts: readonly unknown[]): Buffer {
  return createHmac("sha256", secret).update(JSON.stringify(parts)).digest();
}

export class Keyring implements Roots {
  #set!: KeySet;
  #verifiers!: Verify[];

  /** `newer` gives the keys again if they have been rotated since. */
  constructor(
    set: KeySet,
    private readonly newer?: (set: KeySet) => KeySet | undefined,
  ) {
    this.replace(set);
  }

  get set(): KeySet {
    return this.#set;
  }

  /** The key that signs now. */
  get rootPublicKey(): Uint8Array {
    return this.#set.roots.at(-1)!;
  }

  /** Names the store, through all rotations. */
  get firstPublicKey(): Uint8Array {
    return this.#set.roots[0]!;
  }

  get rotations(): number {
    return this.#set.handovers.length;
  }

  get root(): Signer {
    return this.#secrets().root;
  }

  /**
   * By any of the root keys. That is enough for a certificate, as an entry counts only under a checkpoint, and a
   * checkpoint only under a key that is in force.
   */
  readonly verifyRoot = (message: Uint8Array, signature: Uint8Array): boolean =>
    this.#verifiers.findLast((verify) => verify(message, signature)) !== undefined;

  /** `rotation` is a key's place among the roots. */
  verifierAt(rotation: number): Verify {
    return this.#verifiers[rotation]!;
  }

  /** Whether that root key may sign the head of a log. */
  inForce(rotation: number): boolean {
    return rotation >= this.rotations - Number(this.#set.rotating);
  }

  /** Takes up a rotation that another process has made. */
  refresh(): void {
    const set = this.newer?.(this.#set);
    if (set) this.replace(set);
  }

  replace(set: KeySet): void {
    this.#set = set;
    this.#verifiers = set.roots.map(verifierOf);
  }

  /** Deriving keys means that hosts share one secret, however many users they serve. */
  signerFor(tenant: string, principal: Principal, generation: number): Signer {
    const seed = macOf(this.#secrets().signingSecret, ["key", tenant, principal.name, generation]);
    return signerOf(privateKeyFromSeed(seed));
  }

  /** A keyed hash: it identifies text without letting a reader of the database test guesses at it. */
  mac(purpose: string, ...parts: unknown[]): Buffer {
    return macOf(this.#secrets().macSecret, [purpose, ...parts]);
  }

  /** What the database records of its keys: the first root, a mark of the secret, and the number of rotations. */
  fingerprint(): string {
    const mark = hex(this.mac("fingerprint")).slice(0, 16);
    return `${hex(this.firstPublicKey)}.${mark}${this.rotations ? `.${this.rotations}` : ""}`;
  }

  /** Whether a fingerprint is of this store's keys, before or after any rotation. */
  matches(fingerprint: string): boolean {
    const [root, mark] = fingerprint.split(".");
    return root === hex(this.firstPublicKey) && (!this.#set.secrets || mark === this.fingerprint().split(".")[1]);
  }

  /** Throws if the database knows of a rotation that this host's keys lack. */
  mustBeCurrent(fingerprint: string): void {
    this.refresh();
    if (!(Number(fingerprint.split(".")[2]) > this.rotations)) return;
    const fix = "Copy the keys folder from the host that rotated them, or pack it into a new `secret`.";
    throw new LineageError("WRONG_KEY", `The store's keys were rotated, and this host has the old ones. ${fix}`);
  }

  #secrets(): Secrets {
    if (this.#set.secrets) return this.#set.secrets;
    throw new LineageError("MISSING_KEY", "The store is open with its public key only, so it cannot be written to.");
  }
}
