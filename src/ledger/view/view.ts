// M5: one tenant's log at one head. Every entry that leaves here has been verified.
import { hex, sameBytes, sha256 } from "../../bytes.js";
import { entryId, peekEntry, type Entry, type Logged } from "../entry/entry.js";
import { verifierOf } from "../keys/verifier.js";
import type { Keyring } from "../keys/keyring.js";
import type { Head } from "../tree/heads.js";
import { EMPTY_PAGE_HASH, emptyPage, isSet, pageOf } from "../tree/retired.js";
import type { EntryRow, Item, Reader } from "../storage/port.js";
import { contentFault, ERASURE_TAG, isFault, openEntry, toProblem } from "./check-entry.js";
import type { Certificate, Fault, Problem } from "./check-entry.js";
import { Erased } from "./erased.js";
import { included } from "./inclusion.js";
import type { Verified } from "./verified.js";

const MAX_UNUSED_TAGS = 100;

/** Look-ups of tags, by their hex, that share one statement. */
interface Batch {
  readonly tags: Map<string, Uint8Array>;
  /** Those whose retired entries are wanted only for their places. */
  readonly ofVersions: Set<string>;
  readonly found: Promise<Logged[]>;
}

export class View {
  /** Names the log in caches. What was proven before a failover may not be in the log after it. */
  readonly branch: string;
  #batch: Batch | undefined;
  #erasuresRead: Promise<void> | undefined;
  readonly #certifying = new Map<string, Promise<Certificate | undefined>>();

  constructor(
    readonly tenant: string,
    readonly head: Head,
    readonly reader: Reader,
    private readonly keys: Keyring,
    private readonly verified: Verified,
    readonly report: (problem: Problem) => void,
  ) {
    this.branch = `${head.failovers} ${tenant}`;
  }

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

  /**
   * As `tagged`, retired entries included. Look-ups that are made at once share one statement. With `ofVersions`, the
   * caller uses no retired entry's content. If that is gone, the log's erasures are then not read to learn why.
   */
  async everTagged(tags: readonly Uint8Array[], { ofVersions = false } = {}): Promise<Logged[]> {
    const unused = this.verified.unusedTags.get(this.head);
    const wanted = new Map(tags.map((tag) => [hex(tag), tag] as const).filter(([name]) => !unused?.has(name)));
    if (wanted.size === 0) return [];
    const batch = (this.#batch ??= {
      tags: new Map(),
      ofVersions: new Set(),
      found: Promise.resolve().then(() => this.#fetchBatch()),
    });
    for (const [name, tag] of wanted) batch.tags.set(name, tag);
    if (ofVersions) for (const name of wanted.keys()) batch.ofVersions.add(name);
    return (await batch.found).filter(({ entry }) => entry.tag && wanted.has(hex(entry.tag)));
  }

  /** For each index row, the standing memory that it leads to, or undefined if that is withheld. */
  async memories(items: readonly Item[]): Promise<(Logged | undefined)[]> {
    const verified = await this.verify(items.map(({ row }) => row).filter((row) => row !== undefined));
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
  verify(rows: readonly EntryRow[]): Promise<Logged[]> {
    return this.#verify(rows);
  }

  async #verify(rows: readonly EntryRow[], ofVersions?: Batch["ofVersions"]): Promise<Logged[]> {
    const isOldVersion = async ({ tag }: Entry, row: EntryRow): Promise<boolean> =>
      tag !== null && Boolean(ofVersions?.has(hex(tag))) && this.isRetired(row);
    const known = rows.map((row) => this.#known(row));
    const fresh = rows.filter((_, i) => !known[i]);
    const proven = fresh.length ? await included(this, this.verified.subtrees, fresh) : undefined;
    const passed: Logged[] = [];
    for (const [i, row] of rows.entries()) {
      const opened = known[i] ?? (await this.open(row));
      let fault: Fault | undefined;
      if (isFault(opened)) fault = opened;
      else if (!known[i] && !proven!.has(row)) fault = ["MISPLACED", "is not at this place in the log"];
      else if (row.content === null)
        fault = (await isOldVersion(opened, row)) ? undefined : await this.contentFault(opened, row);
      else if (!this.verified.intact.has(row)) fault = contentFault(opened, row);
      if (fault) this.report(toProblem(this.tenant, row, fault));
      if (fault || isFault(opened)) continue;
      if (!known[i])
        this.verified.entries.set(row.id, { branch: this.branch, bytes: row.bytes, index: row.index, entry: opened });
      this.verified.intact.add(row);
      passed.push({ id: row.id, index: row.index, entry: opened, content: row.content });
    }
    return passed;
  }

  /** Content may be absent only if a signed erasure says so. */
  async contentFault(entry: Entry, row: EntryRow): Promise<Fault | undefined> {
    if (row.content !== null || entry.kind === "erasure") return contentFault(entry, row);
    const erased = this.verified.erased.get(this.branch) ?? new Erased();
    this.verified.erased.set(this.branch, erased);
    if (!erased.has(row.index)) await (this.#erasuresRead ??= this.#readErasures(erased));
    return erased.has(row.index) ? undefined : contentFault(entry, row);
  }

  /** With `pooled`, the signature is checked on Node's thread pool: slower for one row, faster for many at once. */
  open(row: EntryRow, pooled = false): Promise<Entry | Fault> {
    return openEntry(row, this.tenant, this.keys.verifyRoot, (id) => this.certificate(id), pooled);
  }

  async certificate(id: string): Promise<Certificate | undefined> {
    const key = `${this.tenant}\n${id}`;
    const known = this.verified.certificates.get(key);
    if (known) return known;
    if (!this.#certifying.has(id))
      this.#certifying.set(
        id,
        this.#certify(id).finally(() => this.#certifying.delete(id)),
      );
    const certificate = await this.#certifying.get(id);
    if (certificate) this.verified.certificates.set(key, certificate);
    return certificate;
  }

  /** False once the entry is superseded, deleted or revoked, and when that cannot be told. */
  async stands({ index, id }: { index: number; id?: string }): Promise<boolean> {
    const page = await this.page(pageOf(index));
    if (!page) this.report(toProblem(this.tenant, { index, id }, ["TREE", "lies on an altered page of retired bits"]));
    return page !== undefined && !isSet(page, index);
  }

  /** Unlike the opposite of `stands`, it is false when that cannot be told. */
  async isRetired({ index }: { index: number }): Promise<boolean> {
    const page = await this.page(pageOf(index));
    return page !== undefined && isSet(page, index);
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

  async #fetchBatch(): Promise<Logged[]> {
    const { tags, ofVersions } = this.#batch!;
    this.#batch = undefined;
    const rows = await this.reader.entries(this.tenant, { tags: [...tags.values()] });
    const found = await this.#verify(rows, ofVersions);
    const unused = this.verified.unusedTags.get(this.head) ?? new Set();
    // A row that is amiss must be met, and reported, each time. Every empty log has the same head.
    if (found.length < rows.length || this.head.size === 0 || unused.size >= MAX_UNUSED_TAGS) return found;
    for (const { entry } of found) if (entry.tag) tags.delete(hex(entry.tag));
    for (const name of tags.keys()) unused.add(name);
    this.verified.unusedTags.set(this.head, unused);
    return found;
  }

  async #readErasures(erased: Erased): Promise<void> {
    const rows = await this.reader.entries(this.tenant, { tags: [ERASURE_TAG] });
    const unread = rows.filter(({ index, content }) => content !== null && !erased.erasures.has(index));
    for (const logged of await this.verify(unread)) if (logged.entry.kind === "erasure") erased.add(logged);
  }

  async #certify(id: string): Promise<Certificate | undefined> {
    const row = (await this.reader.entries(this.tenant, { ids: [id] })).find(({ bytes }) => entryId(bytes) === id);
    const opened = row && (await openEntry(row, this.tenant, this.keys.verifyRoot, async () => undefined));
    if (!opened || isFault(opened) || !opened.grant) return undefined;
    return { grant: opened.grant, verify: verifierOf(opened.grant.publicKey) };
  }

  async #slotFault(logged: Logged, item: Item): Promise<Fault | undefined> {
    const { kind, slot } = logged.entry;
    if (kind !== "memory" || !slot || !sameBytes(slot, item.slot)) return ["INDEX", "is indexed under another key"];
    return (await this.stands(logged)) ? undefined : ["STALE", "is indexed, but was superseded or deleted"];
  }

  #known(row: EntryRow): Entry | undefined {
    const cached = this.verified.entries.get(row.id);
    const same = cached?.index === row.index && cached.branch === this.branch;
    if (!same || !(row.index < this.head.size) || !sameBytes(cached.bytes, row.bytes)) return undefined;
    return (cached.entry ??= peekEntry(cached.bytes));
  }
}
