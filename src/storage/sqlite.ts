// The embedded back end: one SQLite file in WAL mode, synced on every commit.
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "libsql";
import { LRUCache } from "lru-cache";
import { hex, sha256 } from "../entry/bytes.js";
import { codeOf } from "../errors.js";
import { createOnce } from "./files.js";
import type { Changes, Connection, Identity, Reader, Storage } from "./port.js";
import { SqlReader } from "./sql-reader.js";
import * as sql from "./sql.js";

const BUSY_MS = 60_000;
const SCHEMA = `${sql.logSchema({ text: "TEXT", blob: "BLOB", integer: "INTEGER", clustered: "WITHOUT ROWID" })}
  CREATE TABLE memlineage_items (
    item INTEGER PRIMARY KEY, tenant TEXT NOT NULL, slot BLOB NOT NULL, ns TEXT NOT NULL, idx INTEGER NOT NULL,
    born INTEGER NOT NULL, UNIQUE (tenant, slot)
  );
  CREATE INDEX memlineage_items_ns ON memlineage_items (tenant, ns, born);
  CREATE VIRTUAL TABLE memlineage_words USING fts5(terms, content='', contentless_delete=1, tokenize='ascii');
  CREATE TABLE memlineage_vectors (item INTEGER NOT NULL, vector BLOB NOT NULL);
  CREATE INDEX memlineage_vectors_item ON memlineage_vectors (item);
  CREATE TRIGGER memlineage_items_gone AFTER DELETE ON memlineage_items BEGIN
    DELETE FROM memlineage_words WHERE rowid = old.item;
    DELETE FROM memlineage_vectors WHERE item = old.item;
  END;`;

const packed = (vector: readonly number[]): Uint8Array => Buffer.from(Float32Array.from(vector).buffer);

/** Tenants share the word index. A prefix of their own keeps one's word counts out of another's ranking. */
function ownTerms(tenant: string, terms: readonly string[]): string[] {
  const prefix = hex(sha256(tenant)).slice(0, 8);
  return terms.map((term) => prefix + term);
}

const DIALECT: sql.Dialect = {
  byTerms: (tenant, terms) => ({
    score: "-w.rank",
    from: "memlineage_words w CROSS JOIN memlineage_items i ON i.item = w.rowid",
    where: "w.terms MATCH ?",
    order: "score DESC, idx DESC",
    params: [`"${ownTerms(tenant, terms).join('" OR "')}"`],
  }),
  byVector: (vector) => ({
    score: `(SELECT 1 - MIN(COALESCE(vector_distance_cos(v.vector, ?), 1)) FROM memlineage_vectors v
      WHERE v.item = i.item AND length(v.vector) = ?)`,
    from: "memlineage_items i",
    where: "1 = 1",
    order: "score DESC NULLS LAST, ns, born",
    params: [packed(vector), 4 * vector.length],
  }),
  hasTerms: (tenant, slot, terms) => [
    `SELECT 1 FROM memlineage_words WHERE terms MATCH ?
      AND rowid = (SELECT item FROM memlineage_items WHERE tenant = ? AND slot = ?)`,
    [`"${ownTerms(tenant, terms).join('" "')}"`, tenant, slot],
  ],
  addItems: (tenant, items) =>
    items.flatMap(({ slot, namespace, index, born, terms, vectors }): sql.Statement[] => [
      ...sql.insert("memlineage_items", [[null, tenant, slot, sql.encodeNamespace(namespace), index, born]]),
      [
        "INSERT INTO memlineage_words (rowid, terms) VALUES (last_insert_rowid(), ?)",
        [ownTerms(tenant, terms).join(" ")],
      ],
      ...vectors.map((vector): sql.Statement => [
        "INSERT INTO memlineage_vectors SELECT item, ? FROM memlineage_items WHERE tenant = ? AND slot = ?",
        [packed(vector), tenant, slot],
      ]),
    ]),
};

/** One connection. It waits for a lock without blocking the event loop, where the lock's holder may be. */
class Handle {
  readonly #db: Database.Database;
  readonly #statements = new LRUCache<string, Database.Statement>({ max: 200 });
  #turn: Promise<unknown> = Promise.resolve();
  readonly query: sql.Query = (text, params) =>
    this.patiently(() => this.#prepared(text, true).all([...params]) as sql.Row[]);
  readonly reader: Reader = new SqlReader(this.query, DIALECT);

  constructor(path: string) {
    this.#db = new Database(path);
  }

  exec(text: string): void {
    this.#db.exec(text);
  }

  run([text, params]: sql.Statement): void {
    this.#prepared(text, false).run([...params]);
  }

  async patiently<T>(attempt: () => T): Promise<T> {
    for (const deadline = Date.now() + BUSY_MS; ; await sleep(1 + Math.random() * 4)) {
      try {
        return attempt();
      } catch (error) {
        const busy = codeOf(error).startsWith("SQLITE_BUSY") || /database is locked/.test(String(error));
        if (!busy || Date.now() > deadline) throw sql.storageError(error);
      }
    }
  }

  /** `work` returns the writes. They and the commit happen in one tick, so no read sees them half done. */
  transaction(begin: string, work: () => Promise<readonly sql.Statement[]>): Promise<void> {
    return this.inTurn(async () => {
      await this.patiently(() => this.exec(begin));
      try {
        this.#commit(await work());
      } finally {
        if (this.#db.inTransaction) this.exec("ROLLBACK");
      }
    });
  }

  inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.#turn.then(work);
    this.#turn = done.catch(() => undefined);
    return done;
  }

  async close(): Promise<void> {
    await this.#turn;
    this.#statements.clear();
    this.#db.close();
  }

  #commit(statements: readonly sql.Statement[]): void {
    try {
      for (const statement of statements) this.run(statement);
      this.exec("COMMIT");
    } catch (error) {
      throw sql.storageError(error);
    }
  }

  #prepared(text: string, returnsRows: boolean): Database.Statement {
    let statement = this.#statements.get(text);
    if (!statement) {
      statement = this.#db.prepare(text);
      this.#statements.set(text, returnsRows ? statement.raw() : statement);
    }
    return statement;
  }
}

class SqliteStorage implements Connection, Storage {
  readonly reader: Reader;
  readonly #main: Handle;
  /** Snapshots of a file have their own connection, so that a long `verify` holds up no write. */
  #snapshots: Handle | undefined;
  #writable = false;

  constructor(
    private readonly file: string | undefined,
    private readonly readOnly: boolean,
  ) {
    this.#main = new Handle(file ?? ":memory:");
    this.reader = this.#main.reader;
  }

  async identify(): Promise<Identity | undefined> {
    const where = this.file ?? "The database";
    try {
      const tables = (await this.#main.query("SELECT name FROM sqlite_schema", [])).flat();
      if (tables.length === 0) return undefined;
      if (!tables.includes("memlineage_meta")) throw sql.foreignDatabase(where);
      return sql.toIdentity((await this.#main.query(sql.READ_IDENTITY, []))[0], where);
    } catch (error) {
      throw /not a database/.test(String(error)) ? sql.foreignDatabase(where, error) : error;
    }
  }

  async open({ format, keys }: Identity): Promise<Storage> {
    if (this.readOnly) return (this.#main.exec("PRAGMA query_only = ON"), this);
    await this.#main.patiently(() =>
      this.#main.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON"),
    );
    this.#writable = true;
    if (await this.identify()) return this;
    await this.#main.transaction("BEGIN IMMEDIATE", async () => {
      if (await this.identify()) return [];
      this.#main.exec(SCHEMA);
      return sql.insert("memlineage_meta", [[format, keys]]);
    });
    return this;
  }

  async snapshot<T>(read: (reader: Reader) => Promise<T>): Promise<T> {
    const handle = this.file ? (this.#snapshots ??= new Handle(this.file)) : this.#main;
    let result!: T;
    await handle.transaction("BEGIN", async () => {
      result = await read(handle.reader);
      return [];
    });
    return result;
  }

  append(tenant: string, plan: (reader: Reader) => Promise<Changes | undefined>): Promise<void> {
    return this.#main.transaction("BEGIN IMMEDIATE", async () => {
      const changes = await plan(this.reader);
      return changes ? sql.toStatements(tenant, changes, DIALECT) : [];
    });
  }

  purge(): Promise<void> {
    return this.#main.inTurn(async () => {
      // Deleted words stay in the full-text index until it is merged, and deleted rows in the WAL until it is cut.
      await this.#main.patiently(() =>
        this.#main.exec("INSERT INTO memlineage_words (memlineage_words) VALUES ('optimize'); VACUUM"),
      );
      for (
        const deadline = Date.now() + BUSY_MS;
        (await this.#main.query("PRAGMA wal_checkpoint(TRUNCATE)", []))[0]?.[0];
        await sleep(20)
      ) {
        if (Date.now() > deadline) throw sql.storageError(new Error("a long read keeps erased content in the WAL"));
      }
    });
  }

  async close(): Promise<void> {
    await this.#snapshots?.close();
    try {
      // libsql holds the file open until its statements are collected, so SQLite's own tidying at close comes late.
      if (this.#writable) this.#main.exec("PRAGMA wal_checkpoint(TRUNCATE); PRAGMA journal_mode = DELETE");
    } catch {
      // Another connection is open. The commits are safe in the WAL.
    }
    await this.#main.close();
  }
}

/** With no file, the database lives in memory. */
export function connectSqlite(file: string | undefined, readOnly: boolean): Connection {
  if (file && !existsSync(file)) createOnce(file, "");
  return new SqliteStorage(file, readOnly);
}
