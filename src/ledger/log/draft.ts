// The entries of one commit, as they are signed and staged on top of a head.
import { hex, sameBytes, sha256 } from "../../bytes.js";
import { contentHash, contentOf, newSalt } from "../entry/content.js";
import { encodeEntry, entryId, FORMAT_VERSION, type Entry, type Logged } from "../entry/entry.js";
import { LineageError } from "../../errors.js";
import type { Signer } from "../keys/ed25519.js";
import type { Keyring } from "../keys/keyring.js";
import type { Principal } from "../keys/principal.js";
import { enforce } from "../../limits.js";
import type { View } from "../view/view.js";
import type { Changes, EntryRow, IndexedItem } from "../storage/port.js";
import { signCheckpoint } from "../tree/checkpoint.js";
import type { Head } from "../tree/heads.js";
import { pageOf, setBit, withPages } from "../tree/retired.js";
import { growPeaks, leafHash, rootOf } from "../tree/tree.js";
import type { Erasure } from "../view/check-entry.js";
import type { LookUp } from "./vacancies.js";

/** What the writer of an entry states. The draft fills in the rest. */
export type Fields = Pick<Entry, "kind" | "label"> &
  Partial<Omit<Entry, "version" | "writer" | "tenant" | "source" | "content">> & {
    source: Pick<Entry["source"], "kind"> & Partial<Entry["source"]>;
  };

export interface Writer {
  readonly signer: Signer;
  readonly certificate: Logged;
  /** How many rotations the keys had been through when it was derived. */
  readonly rotations: number;
}

/** The present state of a slot. `logged` is undefined if the row there fails verification. */
export interface Occupant {
  readonly logged: Logged | undefined;
  readonly born: number;
}

export class Draft {
  /** Counts changes, so that a job that failed can be told from one that failed halfway. */
  steps = 0;
  /** The length of all staged content. */
  chars = 0;
  /** For the new checkpoint. Raising it makes every host give up its earlier pin. */
  failovers: number;
  readonly staged: { logged: Logged; row: EntryRow & { hashes: Uint8Array } }[] = [];
  /** Keys first used in this draft. They may be remembered only once it commits. */
  readonly writers = new Map<string, Writer>();
  readonly #peaks: Uint8Array[];
  readonly #tags = new Map<string, Logged[]>();
  readonly #retired = new Set<number>();
  readonly #pages = new Map<number, Uint8Array>();
  readonly #slots = new Map<string, { item: IndexedItem; logged: Logged } | null>();
  readonly #vacant = new Set<string>();

  constructor(
    readonly view: View,
    readonly keys: Keyring,
    private readonly knownWriter: (principal: string) => Writer | undefined,
    private readonly lookUp: LookUp,
    readonly now: () => number,
  ) {
    this.#peaks = [...view.head.peaks];
    this.failovers = view.head.failovers;
  }

  async append(principal: Principal, fields: Fields, content: unknown): Promise<Logged> {
    enforce("parents", fields.parents?.length ?? 0, "The number of parents", "Derive it from fewer entries.");
    const { signer, certificate } = await this.#writer(principal);
    return this.#stage(signer, certificate.id, fields, content);
  }

  /** As `View.tagged`, with what is staged. */
  async tagged(tags: readonly Uint8Array[]): Promise<Logged[]> {
    const staged = tags.flatMap((tag) => this.#tags.get(hex(tag)) ?? []);
    return [...(await this.view.tagged(tags)), ...staged].filter(({ index }) => !this.#retired.has(index));
  }

  async stands(logged: { index: number }): Promise<boolean> {
    return !this.#retired.has(logged.index) && this.view.stands(logged);
  }

  async occupant(slot: Uint8Array): Promise<Occupant | undefined> {
    const staged = this.#slots.get(hex(slot));
    if (staged !== undefined) return staged ? { logged: staged.logged, born: staged.item.born } : undefined;
    const item = await this.lookUp(slot);
    if (!item) this.#vacant.add(hex(slot));
    return item && { logged: (await this.view.memories([item]))[0], born: item.born };
  }

  touched(slot: Uint8Array): boolean {
    return this.#slots.has(hex(slot));
  }

  /** Points a slot's index row at a memory, or removes it. */
  index(slot: Uint8Array, to: { item: IndexedItem; logged: Logged } | null): void {
    this.steps++;
    this.#slots.set(hex(slot), to);
  }

  async retire({ index }: { index: number }): Promise<void> {
    const number = pageOf(index);
    const page = this.#pages.get(number) ?? (await this.view.page(number));
    if (!page) {
      const message = `The record of deleted entries of tenant "${this.view.tenant}" was altered.`;
      throw new LineageError("TAMPERED", `${message} Restore the database from a backup.`);
    }
    if (!this.#pages.has(number)) this.#pages.set(number, Uint8Array.from(page));
    setBit(this.#pages.get(number)!, index);
    this.#retired.add(index);
    this.steps++;
  }

  async seal(): Promise<{ head: Head; changes: Changes }> {
    const { tenant, head: base } = this.view;
    const pages = withPages(base.pages, this.#pages);
    const row = { peaks: Buffer.concat(this.#peaks), pages: Buffer.concat(pages) };
    const tree = { size: base.size + this.staged.length, root: rootOf(this.#peaks), retired: sha256(row.pages) };
    const checkpoint = await signCheckpoint(this.keys, tenant, { ...tree, failovers: this.failovers });
    const changes: Changes = {
      base: base.note,
      head: { ...row, checkpoint: checkpoint.note },
      entries: this.staged.map((staged) => staged.row),
      pages: this.#pages,
      erased: this.staged.flatMap(({ logged }) =>
        logged.entry.kind === "erasure" ? contentOf<Erasure>(logged)!.erased : [],
      ),
      cleared: [...this.#slots.keys()]
        .filter((slot) => !this.#vacant.has(slot))
        .map((slot) => Buffer.from(slot, "hex")),
      items: [...this.#slots.values()].flatMap((staged) => staged?.item ?? []),
    };
    return { head: { ...checkpoint, peaks: this.#peaks, pages }, changes };
  }

  /** A principal's key is certified by the root, in the log, the first time it signs for this tenant. */
  async #writer({ name, bestLabel }: Principal): Promise<Writer> {
    const known = this.writers.get(name) ?? this.knownWriter(name);
    const { rotations } = this.keys;
    if (known?.rotations === rotations && (await this.stands(known.certificate))) return known;
    const tag = this.keys.mac("principal", name);
    // A key's generation is where its certificate lies in the log, so no two are alike.
    const signerAt = (generation: number): Signer =>
      this.keys.signerFor(this.view.tenant, { name, bestLabel }, generation);
    let certificate = (await this.view.everTagged([tag])).at(-1);
    let signer = certificate && (await this.stands(certificate)) ? signerAt(certificate.index) : undefined;
    // The keys differ once the secret has been rotated.
    if (!certificate || !signer || !sameBytes(signer.publicKey, certificate.entry.grant!.publicKey)) {
      if (certificate && signer) await this.retire(certificate);
      signer = signerAt(this.view.head.size + this.staged.length);
      const grant = { principal: name, publicKey: signer.publicKey, bestLabel };
      const fields: Fields = { kind: "certificate", label: "TRUSTED", source: { kind: "operator" }, tag, grant };
      certificate = await this.#stage(this.keys.root, null, fields, {});
    }
    const writer = { signer, certificate, rotations };
    this.writers.set(name, writer);
    return writer;
  }

  async #stage(signer: Signer, writer: string | null, fields: Fields, body: unknown): Promise<Logged> {
    const [salt, content] = [newSalt(), JSON.stringify(body)];
    const entry: Entry = {
      version: FORMAT_VERSION,
      kind: fields.kind,
      writer,
      tenant: this.view.tenant,
      user: fields.user ?? null,
      session: fields.session ?? null,
      source: { kind: fields.source.kind, id: fields.source.id ?? null, hash: fields.source.hash ?? null },
      context: fields.context ?? null,
      time: fields.time ?? this.now(),
      confidence: fields.confidence ?? 1,
      label: fields.label,
      parents: fields.parents ?? [],
      supersedes: fields.supersedes ?? null,
      slot: fields.slot ?? null,
      tag: fields.tag ?? null,
      grant: fields.grant ?? null,
      content: contentHash(salt, content),
    };
    const bytes = await encodeEntry(entry, (message) => signer.sign(message));
    return this.copy(entry, { bytes, salt, content });
  }

  /** Stages an entry that is already signed, as a restore does. */
  copy(entry: Entry, { bytes, salt, content }: Pick<EntryRow, "bytes" | "salt" | "content">): Logged {
    const [id, index] = [entryId(bytes), this.view.head.size + this.staged.length];
    const hashes = Buffer.concat(growPeaks(this.#peaks, index, leafHash(bytes)));
    const logged = { id, index, entry, content };
    this.staged.push({ logged, row: { index, id, kind: entry.kind, tag: entry.tag, bytes, salt, content, hashes } });
    if (entry.tag) this.#tags.set(hex(entry.tag), [...(this.#tags.get(hex(entry.tag)) ?? []), logged]);
    this.steps++;
    this.chars += content?.length ?? 0;
    return logged;
  }
}
