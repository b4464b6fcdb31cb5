// M5: one tenant's log at one head. Every entry that leaves here has been verified.
import { LRUCache } from "lru-cache";
import { hex, sameBytes, sha256 } from "../entry/bytes.js";
import { contentOf } from "../entry/content.js";
import { entryId, type Entry, type Logged } from "../entry/entry.js";
import { verifierOf } from "../keys/ed25519.js";
import type { Keyring } from "../keys/keyring.js";
import { readProofs, type Head } from "../log/heads.js";
import { inclusionFault } from "../log/proof.js";
import { EMPTY_PAGE_HASH, emptyPage, isSet, pageOf } from "../log/retired.js";
import { inclusionPath, leafHash, perfectParts } from "../log/tree.js";
import type { EntryRow, Item, Reader } from "../storage/port.js";
import { contentFault, ERASURE_TAG, isFault, openEntry, toProblem } from "./check-entry.js";
import type { Certificate, Erasure, Fault, Problem } from "./check-entry.js";

/** Work that need not be done twice. A row is still compared with its cached bytes on every read. */
export class Verified {
  readonly entries = new LRUCache<string, { bytes: Uint8Array; index: number; entry: Entry }>({
    maxSize: 16_000_000,
    sizeCalculation: ({ bytes }) => 1000 + 3 * bytes.length,
  });
  readonly certificates = new LRUCache<string, Certificate>({ max: 10_000 });
  readonly pages = new LRUCache<string, Uint8Array>({ max: 1000 });
}

export class View {
  #erased: Promise<Set<number>> | undefined;

  constructor(
    readonly tenant: string,
    readonly head: Head,
    readonly reader: Reader,
    private readonly keys: Keyring,
    private readonly verified: Verified,
    readonly report: (problem: Problem) => void,
  ) {}

  /** Entries by id, whether or not they still stand. Those that are absent or fail are left out. */
  async byIds(ids: readonly string[]): Promise<Logged[]> {
    const wanted = new Set(ids);
    return (await this.verify(await this.reader.entries(this.tenant, { ids }))).filter(({ id }) => wanted.has(id));
  }

  /** The standing entries that carry any of these tags, oldest first. */
  async tagged(tags: readonly Uint8Array[]): Promise<Logged[]> {
    const found: Logged[] = [];
    for (const logged of await this.everTagged(tags)) if (await this.stands(logged)) found.push(logged);
    return found;
  }

  /** As `tagged`, retired entries included. */
  async everTagged(tags: readonly Uint8Array[]): Promise<Logged[]> {
    const wanted = new Set(tags.map(hex));
    const verified = await this.verify(await this.reader.entries(this.tenant, { tags }));
    return verified.filter(({ entry }) => entry.tag && wanted.has(hex(entry.tag)));
  }

  /** For each index row, the standing memory that it leads to, or undefined if that is withheld. */
  async memories(items: readonly Item[]): Promise<(Logged | undefined)[]> {
    const verified = await this.verify(items.flatMap(({ row }) => row ?? []));
    const byIndex = new Map(verified.map((logged) => [logged.index, logged]));
    const memories: (Logged | undefined)[] = [];
    for (const item of items) {
      const logged = byIndex.get(item.index);
      const fault = item.row ? logged && (await this.#slotFault(logged, item)) : (["MISSING", "is gone"] as const);
      if (fault) this.report(toProblem(this.tenant, item.row ?? item, fault));
      memories.push(fault ? undefined : logged);
    }
    return memories;
  }

  /** Checks signature, content hash and inclusion proof. A row that fails is reported and left out. */
  async verify(rows: readonly EntryRow[]): Promise<Logged[]> {
    const known = rows.map((row) => this.#known(row));
    const fresh = rows.filter((_, i) => !known[i]);
    const included = await this.#included(fresh);
    const passed: Logged[] = [];
    for (const [i, row] of rows.entries()) {
      const opened = known[i] ?? (await this.open(row));
      const fault: Fault | undefined = isFault(opened)
        ? opened
        : known[i] || included.has(row)
          ? await this.contentFault(opened, row)
          : ["MISPLACED", "is not at this place in the log"];
      if (fault) this.report(toProblem(this.tenant, row, fault));
      if (fault || isFault(opened)) continue;
      if (!known[i]) this.verified.entries.set(row.id, { bytes: row.bytes, index: row.index, entry: opened });
      passed.push({ id: row.id, index: row.index, entry: opened, content: row.content });
    }
    return passed;
  }

  /** Content may be absent only if a signed erasure says so. */
  async contentFault(entry: Entry, row: EntryRow): Promise<Fault | undefined> {
    if (row.content !== null || entry.kind === "erasure") return contentFault(entry, row);
    this.#erased ??= this.reader.entries(this.tenant, { tags: [ERASURE_TAG] }).then(async (rows) => {
      const erasures = await this.verify(rows.filter(({ content }) => content !== null));
      return new Set(
        erasures.flatMap((logged) => (logged.entry.kind === "erasure" ? contentOf<Erasure>(logged)!.erased : [])),
      );
    });
    return (await this.#erased).has(row.index) ? undefined : contentFault(entry, row);
  }

  open(row: EntryRow): Promise<Entry | Fault> {
    return openEntry(row, this.tenant, this.keys.verifyRoot, (id) => this.certificate(id));
  }

  async certificate(id: string): Promise<Certificate | undefined> {
    const key = `${this.tenant}\n${id}`;
    if (!this.verified.certificates.has(key)) {
      const row = (await this.reader.entries(this.tenant, { ids: [id] })).find(({ bytes }) => entryId(bytes) === id);
      const opened = row && (await openEntry(row, this.tenant, this.keys.verifyRoot, async () => undefined));
      const grant = opened && !isFault(opened) && opened.grant;
      if (grant) this.verified.certificates.set(key, { grant, verify: verifierOf(grant.publicKey) });
    }
    return this.verified.certificates.get(key);
  }

  /** False once the entry is superseded, deleted or revoked, and when that cannot be told. */
  async stands({ index, id }: { index: number; id?: string }): Promise<boolean> {
    const page = await this.page(pageOf(index));
    if (!page) this.report(toProblem(this.tenant, { index, id }, ["TREE", "lies on an altered page of retired bits"]));
    return page !== undefined && !isSet(page, index);
  }

  /** A page of retired bits, or undefined if the stored one is not the signed one. */
  async page(number: number): Promise<Uint8Array | undefined> {
    const hash = this.head.pages[number] ?? EMPTY_PAGE_HASH;
    const cached = this.verified.pages.get(hex(hash));
    if (cached) return cached;
    const bits = sameBytes(hash, EMPTY_PAGE_HASH) ? emptyPage() : await this.reader.retiredPage(this.tenant, number);
    if (!bits || !sameBytes(sha256(bits), hash)) return undefined;
    this.verified.pages.set(hex(hash), bits);
    return bits;
  }

  async #slotFault(logged: Logged, item: Item): Promise<Fault | undefined> {
    const { kind, slot } = logged.entry;
    if (kind !== "memory" || !slot || !sameBytes(slot, item.slot)) return ["INDEX", "is indexed under another key"];
    return (await this.stands(logged)) ? undefined : ["STALE", "is indexed, but was superseded or deleted"];
  }

  #known(row: EntryRow): Entry | undefined {
    const cached = this.verified.entries.get(row.id);
    const same = cached?.index === row.index && cached.entry.tenant === this.tenant;
    return same && row.index < this.head.size && sameBytes(cached.bytes, row.bytes) ? cached.entry : undefined;
  }

  /** The head vouches for its peaks, so each proof need only reach the peak above its leaf. */
  async #included(rows: readonly EntryRow[]): Promise<Set<EntryRow>> {
    const peaks = perfectParts([0, this.head.size]);
    const claims = rows.flatMap((row) => {
      const n = peaks.findIndex(([start, end]) => Number.isInteger(row.index) && start <= row.index && row.index < end);
      return n < 0 ? [] : [{ row, range: peaks[n]!, root: this.head.peaks[n]! }];
    });
    const paths = claims.map(({ row, range }) => inclusionPath(row.index, range));
    const proofs = await readProofs(this.reader, this.tenant, paths);
    const proven = claims.filter(({ row, range: [start, end], root }, i) => {
      return !inclusionFault(leafHash(row.bytes), row.index - start, { size: end - start, root }, proofs[i]!);
    });
    return new Set(proven.map(({ row }) => row));
  }
}
