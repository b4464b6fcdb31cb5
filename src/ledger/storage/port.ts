// What the core needs of a database. Nothing that comes back through it is believed before it is verified.

/**
 * The layout of the tables. Version 2 added `memlineage_contents`. Version 3 indexes other words, and on SQLite it has
 * packed entries, narrower indexes and another index of words.
 */
export const STORE_FORMAT = 3;

export interface HeadRow {
  readonly checkpoint: string;
  readonly peaks: Uint8Array;
  /** The hashes of the pages of retired bits. */
  readonly pages: Uint8Array;
}

export interface EntryRow {
  readonly index: number;
  readonly id: string;
  readonly kind: string;
  readonly tag: Uint8Array | null;
  readonly bytes: Uint8Array;
  readonly salt: Uint8Array | null;
  readonly content: string | null;
  /** What the row holds in place of content that is shared. */
  readonly reference?: string;
  /** The first hashes of its inclusion proof, joined, if the back end read them with the row. */
  readonly siblings?: Uint8Array;
}

/** The index row of a live memory. */
export interface ItemRow {
  readonly slot: Uint8Array;
  readonly namespace: readonly string[];
  readonly index: number;
  /** The log index at which the key was first put. Listings are in this order. */
  readonly born: number;
}

export interface Item extends ItemRow {
  /** Undefined when the entry's row is gone. */
  readonly row: EntryRow | undefined;
  /** The tenant's checkpoint in the same commit, which saves asking for its head. */
  readonly checkpoint?: string;
  readonly score?: number;
}

export type EntryQuery =
  | { readonly ids: readonly string[] }
  | { readonly idPrefix: string; readonly limit: number }
  | { readonly tags: readonly Uint8Array[] }
  | { readonly from: number; readonly limit: number }
  | { readonly kind?: string; readonly before: number; readonly limit: number };

export type Ranking =
  | { readonly by: "position" | "recency" }
  /** An item matches if it has any of the `terms`, or a term that starts with any of the `stems`. */
  | { readonly by: "terms"; readonly terms: readonly string[]; readonly stems?: readonly string[] }
  /** `nearest` may miss a close item now and then, and gives nothing where `vector`, which is exact, would do as well. */
  | { readonly by: "nearest"; readonly vector: readonly number[] }
  /** With `among`, only the items in those slots are ranked. */
  | { readonly by: "vector"; readonly vector: readonly number[]; readonly among?: readonly Uint8Array[] };

/** What the index should hold for a memory. */
export type Expected = Omit<IndexedItem, "born" | "vectors">;

export interface ItemQuery {
  /** Whole segments. An item may lie under any of them. */
  readonly prefixes: readonly (readonly string[])[];
  /** Those of the prefixes whose items may tell how rare a word is. By default all of them. */
  readonly counted?: ItemQuery["prefixes"];
  readonly ranking: Ranking;
  readonly offset: number;
  readonly limit: number;
}

export interface Reader {
  identity(): Promise<Identity>;
  tenants(limit?: number): Promise<string[]>;
  head(tenant: string): Promise<HeadRow | undefined>;
  /** For each leaf asked for, the hashes of the perfect subtrees that end with it, smallest first. */
  hashes(tenant: string, leaves: readonly number[]): Promise<Map<number, Uint8Array>>;
  retiredPage(tenant: string, page: number): Promise<Uint8Array | undefined>;
  /**
   * Oldest first; with `before`, newest first. With `from` or `before` it gives a page, which ends early once it holds
   * a few megabytes. Only an empty page is the end.
   */
  entries(tenant: string, query: EntryQuery): Promise<EntryRow[]>;
  item(tenant: string, slot: Uint8Array): Promise<Item | undefined>;
  items(tenant: string, query: ItemQuery): Promise<Item[]>;
  /** The index rows, in slot order, for checking them against the log. */
  itemRows(tenant: string, after: Uint8Array, limit: number): Promise<ItemRow[]>;
  countItems(tenant: string): Promise<number>;
  /** Returns a test of whether each memory is indexed under its key, its namespace, and its words and no others. */
  indexCheck(tenant: string): Promise<(expected: readonly Expected[]) => Promise<boolean[]>>;
  /** The references of shared content, in order, each with its count of uses. */
  sharedUses(tenant: string, after: string, limit: number): Promise<[reference: string, uses: number][]>;
  namespaces(tenant: string, prefix: readonly string[]): Promise<string[][]>;
}

export interface IndexedItem extends ItemRow {
  readonly terms: readonly string[];
  readonly vectors: readonly (readonly number[])[];
}

/** One atomic, durable step of a tenant's log. */
export interface Changes {
  /** The checkpoint that they follow. It is empty for a tenant's first. */
  readonly base: string;
  readonly head: HeadRow;
  readonly entries: readonly (EntryRow & { hashes: Uint8Array })[];
  readonly pages: ReadonlyMap<number, Uint8Array>;
  /** Entries whose content and salt go. */
  readonly erased: readonly number[];
  /** Slots whose index rows go, before `items` are added. */
  readonly cleared: readonly Uint8Array[];
  readonly items: readonly IndexedItem[];
}

/** `checkpoint` is the tenant's, if the back end read it in taking the lock. */
export type Plan = (reader: Reader, checkpoint?: string) => Promise<Changes | undefined>;

export interface Storage {
  /** Each call sees the latest commit. */
  readonly reader: Reader;
  /** Changes whenever the database answers, which tells slow work from stuck work. */
  readonly answers: number;
  /** All calls in `read` see one commit. */
  snapshot<T>(read: (reader: Reader) => Promise<T>): Promise<T>;
  /**
   * Commits, unless the tenant's checkpoint is no longer `changes.base`, or one of the slots in `vacant` has an item. It
   * holds no lock across a wait.
   */
  tryAppend(tenant: string, changes: Changes, vacant: readonly Uint8Array[]): Promise<boolean>;
  /** Runs `plan` while no other process can write to the tenant, and commits what it returns. */
  append(tenant: string, plan: Plan): Promise<void>;
  /** Replaces the fingerprint in the database's identity. */
  setKeys(keys: string): Promise<void>;
  /** Forgets what it has derived from rows that may be gone. */
  clearCaches(): void;
  /**
   * Rewrites the database's files, so that erased content is not left in their free space. A server whose other
   * tenants would have to wait for that does so only with `full`.
   */
  purge(full?: boolean): Promise<void>;
  /** Does not wait for work that is under way. That fails. */
  close(): Promise<void>;
}

/** What a database says of itself. */
export interface Identity {
  readonly format: number;
  /** A fingerprint of the keys that the store was made with. It guards against mix-ups, not attacks. */
  readonly keys: string;
}

/** Gives the words of every memory that passes verification, a page at a time. */
export type WordsOf = (reader: Reader) => AsyncIterable<{ tenant: string; items: readonly Expected[] }>;

/** A database that has been connected to, and not yet changed. */
export interface Connection {
  /**
   * Undefined for an empty database. Throws for one that another program made. A store that is in sight, but not where
   * a new one would be made, counts only if `isOurs` says so.
   */
  identify(isOurs?: (identity: Identity) => boolean): Promise<Identity | undefined>;
  /** Unless it is read-only, it creates the schema if there is none, and brings an earlier one up to date. */
  open(identity: Identity, wordsOf: WordsOf): Promise<Storage>;
  close(): Promise<void>;
}
