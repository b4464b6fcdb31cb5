// The embedded back end: one SQLite file in WAL mode, synced on every commit.
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { LineageError, messageOf } from "../../../errors.js";
import { createOnce } from "../files.js";
import { STORE_FORMAT } from "../port.js";
import type { Changes, Connection, Identity, Plan, Reader, Storage, WordsOf } from "../port.js";
import { toStored } from "../shared-content.js";
import { SqlReader } from "../sql-reader.js";
import * as sql from "../sql.js";
import { oneAtATime } from "../turns.js";
import { Sketches } from "./sketch/sketches.js";
import { moveHead, setHead, writeRows } from "./commit.js";
import { DIALECT, EARLIER_DIALECT } from "./dialect.js";
import { Handle } from "./handle.js";
import { RecentRows } from "./recent-rows.js";
import { rewrite } from "./rewrite.js";
import { createTables, upgrade } from "./schema.js";
import { rankExactly, vectorsIn } from "./vectors.js";
import { WordBatches } from "./words.js";

const DURABLE = "PRAGMA store.journal_mode = WAL; PRAGMA store.synchronous = FULL; PRAGMA fullfsync = ON";
/** Past this many at once, snapshots take turns. */
const MAX_SNAPSHOTS = 8;
const OCCUPIED = "SELECT 1 FROM memlineage_items WHERE tenant = ? AND slot = ?";

interface Options {
  readonly readOnly: boolean;
  readonly timeoutMs: number;
}

class SqliteStorage implements Storage {
  readonly reader: RecentRows;
  readonly #main: Handle;
  readonly #words: WordBatches;
  readonly #sketches: Sketches;
  /** Snapshots of a file have connections of their own, so that a long `verify` holds up nothing else. */
  readonly #snapshots = new Set<Handle>();
  readonly #idle: Handle[] = [];
  readonly #opening = oneAtATime();
  #closed = false;

  constructor(
    private readonly connection: SqliteConnection,
    private readonly dialect: sql.Dialect,
  ) {
    this.#main = connection.main;
    this.#words = new WordBatches(this.#main);
    const { query } = this.#main;
    this.#sketches = new Sketches(query, vectorsIn(query));
    this.reader = new RecentRows(query, {
      ...dialect,
      byNearest: async (tenant, vector, wanted) => {
        const shortlist = await this.#sketches.shortlist(tenant, vector, wanted);
        return shortlist && rankExactly(query, shortlist.items, vector, Infinity);
      },
    });
  }

  get answers(): number {
    return [...this.#snapshots].reduce((sum, { answers }) => sum + answers, this.#main.answers);
  }

  async snapshot<T>(read: (reader: Reader) => Promise<T>): Promise<T> {
    const through = (handle: Handle): Promise<T> =>
      handle.transaction("BEGIN", () => read(new SqlReader(handle.query, this.dialect)));
    if (!this.connection.file || this.#closed) return through(this.#main);
    const handle = await this.#opening(() => this.#forSnapshot());
    try {
      return await through(handle);
    } finally {
      if (!this.#idle.includes(handle)) this.#idle.push(handle);
    }
  }

  tryAppend(tenant: string, changes: Changes, vacant: readonly Uint8Array[]): Promise<boolean> {
    return this.#main.write(() => {
      if (vacant.some((slot) => this.#main.rows(OCCUPIED, [tenant, slot]).length > 0)) return false;
      if (this.#main.run(moveHead(tenant, changes)) === 0) return false;
      this.#commit(tenant, changes);
      return true;
    });
  }

  append(tenant: string, plan: Plan): Promise<void> {
    return this.#main.transaction("BEGIN IMMEDIATE", async () => {
      const changes = await plan(this.reader);
      if (!changes) return;
      this.#main.run(setHead(tenant, changes.head));
      this.#commit(tenant, changes);
    });
  }

  setKeys(keys: string): Promise<void> {
    return this.#main.write(() => {
      this.#main.run([sql.SET_KEYS, [keys]]);
      this.#main.commit();
    });
  }

  clearCaches(): void {
    this.#sketches.clear();
  }

  async purge(): Promise<void> {
    const { main, file, options } = this.connection;
    this.clearCaches();
    await rewrite(main, file, options.timeoutMs);
    // Deleted rows stay in the WAL until it is cut.
    const deadline = performance.now() + options.timeoutMs;
    while ((await main.alone(() => main.query("PRAGMA store.wal_checkpoint(TRUNCATE)", [])))[0]?.[0]) {
      if (performance.now() > deadline)
        throw sql.storageError(new Error("a long read keeps erased content in the WAL"));
      await sleep(20);
    }
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    for (const handle of this.#snapshots) handle.close();
    await this.connection.close();
  }

  async #forSnapshot(): Promise<Handle> {
    const open = this.#idle.pop() ?? [...this.#snapshots][MAX_SNAPSHOTS - 1];
    if (open) return open;
    const handle = await this.connection.connect();
    this.#snapshots.add(handle);
    if (this.#closed) handle.close();
    return handle;
  }

  /** It all happens in one tick, so no read sees a part. */
  #commit(tenant: string, changes: Changes): void {
    try {
      writeRows(this.#main, this.#words, tenant, toStored(changes, STORE_FORMAT));
      this.#main.commit();
    } catch (error) {
      this.reader.clear();
      throw error;
    }
    this.reader.committed(tenant, changes);
  }
}

class SqliteConnection implements Connection {
  #writable = false;

  /** `connect` opens one more connection to the file. */
  constructor(
    readonly file: string | undefined,
    readonly options: Options,
    readonly main: Handle,
    readonly connect: () => Promise<Handle>,
  ) {}

  async identify(): Promise<Identity | undefined> {
    const where = this.file ?? "The database";
    const tables = (await this.main.query("SELECT name = 'memlineage_meta' FROM store.sqlite_schema", [])).flat();
    if (tables.length === 0) return undefined;
    if (!tables.includes(1)) throw sql.foreignDatabase(where);
    return sql.toIdentity((await this.main.query(sql.READ_IDENTITY, []))[0], where);
  }

  async open(identity: Identity, wordsOf: WordsOf): Promise<Storage> {
    const { main } = this;
    if (this.options.readOnly) {
      main.exec("PRAGMA query_only = ON");
      return new SqliteStorage(this, identity.format < STORE_FORMAT ? EARLIER_DIALECT : DIALECT);
    }
    await main.alone(() => main.exec(DURABLE));
    this.#writable = true;
    if ((await this.identify())?.format !== STORE_FORMAT) {
      await main.transaction("BEGIN IMMEDIATE", async () => {
        const found = await this.identify();
        if (found && found.format >= STORE_FORMAT) return;
        if (!found) createTables(main, identity);
        await upgrade(main, new SqlReader(main.query, DIALECT), wordsOf);
        main.commit();
      });
    }
    return new SqliteStorage(this, DIALECT);
  }

  async close(): Promise<void> {
    try {
      // A file that is not in WAL mode can be read from a folder that cannot be written to.
      if (this.#writable) this.main.exec("PRAGMA store.wal_checkpoint(TRUNCATE); PRAGMA store.journal_mode = DELETE");
    } catch {
      // Another connection is open. The commits are safe in the WAL.
    }
    this.main.close();
  }
}

/** With no file, the database lives in memory. The driver is loaded here, so a PostgreSQL host never loads it. */
export async function connectSqlite(file: string | undefined, options: Options): Promise<Connection> {
  const { DatabaseSync } = await import("@photostructure/sqlite").catch((cause: unknown) => {
    const fix = "Install @photostructure/sqlite on this machine, and leave it out of any bundle, or use PostgreSQL.";
    throw new LineageError("STORAGE", `SQLite's driver cannot be loaded (${messageOf(cause)}). ${fix}`, { cause });
  });
  if (file && !existsSync(file)) createOnce(file, "");
  const connect = (): Promise<Handle> =>
    new Handle(new DatabaseSync(":memory:"), options.timeoutMs).attach(file ?? ":memory:");
  const main = await connect().catch((error: unknown) => {
    throw /not a database|text encoding/.test(messageOf(error)) ? sql.foreignDatabase(file!, error) : error;
  });
  return new SqliteConnection(file, options, main, connect);
}
