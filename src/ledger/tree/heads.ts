// Decides whether the head in the database is the true one: signed, and an extension of all seen or pinned before.
import { cacheOf } from "../../cache.js";
import { sameBytes, sha256, splitHashes } from "../../bytes.js";
import { LineageError } from "../../errors.js";
import type { Keyring } from "../keys/keyring.js";
import type { HeadRow, Reader } from "../../storage/port.js";
import { openCheckpoint, type Checkpoint } from "./checkpoint.js";
import type { Pins } from "./pins.js";
import { consistencyFault } from "./proof.js";
import { consistencyPath, perfectParts, rootOf, type Range } from "./tree.js";

export interface Head extends Checkpoint {
  readonly peaks: readonly Uint8Array[];
  readonly pages: readonly Uint8Array[];
}

/** What the log was known to hold. It must be taken before the database is read, or a newer commit looks like loss. */
export interface Floor {
  readonly seen: Head | undefined;
  readonly pinned: string | undefined;
}

const EMPTY_HEAD: Head = { size: 0, root: rootOf([]), retired: sha256(), note: "", peaks: [], pages: [] };

/** Reads the hashes of subtrees in one query. One that is not stored comes back empty, and fails any proof. */
export async function readProofs(reader: Reader, tenant: string, paths: readonly Range[][]): Promise<Uint8Array[][]> {
  const parts = paths.map((path) => path.map(perfectParts));
  const stored = await reader.hashes(
    tenant,
    parts.flat(2).map(([, end]) => end - 1),
  );
  const hashOf = ([start, end]: Range): Uint8Array => {
    const offset = 32 * Math.round(Math.log2(end - start));
    return stored.get(end - 1)?.subarray(offset, offset + 32) ?? new Uint8Array();
  };
  return parts.map((path) => path.map((subtrees) => rootOf(subtrees.map(hashOf))));
}

export class Heads {
  // Without pins, this is the only record of where each log stood.
  readonly #seen = cacheOf<Head>(10_000);

  constructor(
    private readonly keys: Keyring,
    private readonly pins: Pins | undefined,
  ) {}

  floor(tenant: string): Floor {
    return { seen: this.#seen.get(tenant), pinned: this.pins?.read(tenant) };
  }

  tenants(): string[] {
    return [...this.#seen.keys(), ...(this.pins?.tenants() ?? [])];
  }

  /** As `load`, with no query if a checkpoint that was just read is the one already seen and pinned. */
  async current(reader: Reader, tenant: string, floor: Floor, checkpoint: string | undefined): Promise<Head> {
    const { seen, pinned } = floor;
    const unchanged = seen && seen.note === checkpoint && (!this.pins || pinned === checkpoint);
    return unchanged ? seen : this.load(reader, tenant, floor);
  }

  /** Throws TAMPERED or ROLLED_BACK. `afresh` checks the row even if its checkpoint is a known one. */
  async load(reader: Reader, tenant: string, { seen, pinned }: Floor, afresh = false): Promise<Head> {
    const row = await reader.head(tenant);
    const head = !row ? EMPTY_HEAD : !afresh && row.checkpoint === seen?.note ? seen : this.#open(tenant, row);
    if (seen && seen.note !== head.note) await this.#mustExtend(reader, tenant, seen, head);
    if (pinned && pinned !== head.note && pinned !== seen?.note) {
      await this.#mustExtend(reader, tenant, this.#openPin(tenant, pinned), head);
    }
    if (row && (head !== seen || pinned !== head.note)) this.advance(tenant, head);
    return head;
  }

  advance(tenant: string, head: Head): void {
    if (head.size > (this.#seen.get(tenant)?.size ?? 0)) this.#seen.set(tenant, head);
    this.pins?.write(tenant, head.note);
  }

  #open(tenant: string, row: HeadRow): Head {
    const checkpoint = openCheckpoint(this.keys, tenant, row.checkpoint);
    const peaks = splitHashes(row.peaks);
    if (
      checkpoint &&
      row.peaks.length === 32 * perfectParts([0, checkpoint.size]).length &&
      sameBytes(rootOf(peaks), checkpoint.root) &&
      sameBytes(sha256(row.pages), checkpoint.retired)
    ) {
      return { ...checkpoint, peaks, pages: splitHashes(row.pages) };
    }
    const message = `The head of tenant "${tenant}" is not the one that the root key signed.`;
    throw new LineageError("TAMPERED", `${message} Restore the database from a backup.`);
  }

  #openPin(tenant: string, note: string): Checkpoint {
    const checkpoint = openCheckpoint(this.keys, tenant, note);
    if (checkpoint) return checkpoint;
    const message = `The pinned checkpoint ${this.pins?.pathOf(tenant)} is damaged, or is another store's.`;
    throw new LineageError("TAMPERED", `${message} Restore it, or delete it to pin the log as it now stands.`);
  }

  async #mustExtend(reader: Reader, tenant: string, older: Checkpoint, head: Head): Promise<void> {
    if (older.size < head.size) {
      const [proof = []] = await readProofs(reader, tenant, [consistencyPath(older.size, [0, head.size])]);
      if (!consistencyFault(older, head, proof)) return;
    }
    const what =
      older.size > head.size
        ? `has ${head.size} entries, but had ${older.size}: the database was put back to an older copy`
        : `does not continue the one seen at ${older.size} entries: the database was rewritten or forked`;
    const accept = this.pins ? `, or, to accept the loss, stop all hosts and delete ${this.pins.pathOf(tenant)}` : "";
    throw new LineageError("ROLLED_BACK", `The log of tenant "${tenant}" ${what}. Restore the latest copy${accept}.`);
  }
}
