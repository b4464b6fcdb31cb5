// The embedded back end: one SQLite file in WAL mode, synced on every commit.
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { createOnce } from "../files.js";
import type { Changes, Connection, Identity, Plan, Reader, Storage } from "../port.js";
import { SqlReader } from "../sql-reader.js";
import * as sql from "../sql.js";
import { byVectorAmong, DIALECT, SCHEMA } from "./dialect.js";
import { BUSY_MS, Handle } from "./handle.js";
import { RecentRows } from "./recent-rows.js";
import { Sketches } from "./sketches.js";

class SqliteStorage implements Connection, Storage {
  readonly reader: RecentRows;
  readonly #main: Handle;
  readonly #sketches: Sketches;
  /** Snapshots of a file have their own connection, so that a long `verify` holds up no write. */
  #snapshots: Handle | undefined;
  #writable = false;

  constructor(
    private readonly file: string | undefined,
    private readonly readOnly: boolean,
  ) {
    this.#main = new Handle(file ?? ":memory:");
    this.#sketches = new Sketches(this.#main.query);
    this.reader = new RecentRows(this.#main.query, {
      ...DIALECT,
      byNearest: async (tenant, vector, query) => {
        const items = await this.#sketches.shortlist(tenant, vector, query);
        return items && byVectorAmong(items, vector);
      },
    });
  }

  async identify(): Promise<Identity | undefined> {
    const where = this.file ?? "The database";
    try {
      const tables = (await this.#main.query("SELECT name = 'memlineage_meta' FROM sqlite_schema", [])).flat();
      if (tables.length === 0) return undefined;
      if (!tables.includes(1)) throw sql.foreignDatabase(where);
      return sql.toIdentity((await this.#main.query(sql.readIdentity(DIALECT.columns), []))[0], where);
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
      result = await read(new SqlReader(handle.query, DIALECT));
      return [];
    });
    return result;
  }

  append(tenant: string, plan: Plan): Promise<void> {
    return this.reader.writing(tenant, async () => {
      let changes: Changes | undefined;
      await this.#main.transaction("BEGIN IMMEDIATE", async () => {
        changes = await plan(this.reader);
        return changes ? sql.toStatements(tenant, changes, DIALECT) : [];
      });
      return changes;
    });
  }

  purge(): Promise<void> {
    return this.#main.inTurn(async () => {
      this.#sketches.clear();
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
