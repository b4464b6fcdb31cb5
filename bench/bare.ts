// The floor: a signed row in SQLite, with the store's driver and durability, and nothing else.
import assert from "node:assert/strict";
import { generateKeyPairSync, sign, verify } from "node:crypto";
import { join } from "node:path";
import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from "@photostructure/sqlite";
import { newFolder } from "./measure.js";

export class Bare {
  readonly #keys = generateKeyPairSync("ed25519");
  /** Its statements do not keep it from being collected. */
  readonly db: DatabaseSyncInstance;
  readonly #insert: StatementSyncInstance;
  readonly #select: StatementSyncInstance;

  /** Without `durable`, it lives in memory. */
  constructor(durable = true) {
    const db = new DatabaseSync(durable ? join(newFolder(), "bare.db") : ":memory:");
    this.db = db;
    db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON");
    db.exec("CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT, signature BLOB)");
    this.#insert = db.prepare("INSERT INTO notes VALUES (?, ?, ?)");
    this.#select = db.prepare("SELECT body, signature FROM notes WHERE id = ?");
    this.#select.setReturnArrays(true);
  }

  write(id: number, text: string): void {
    this.#insert.run(id, text, sign(null, Buffer.from(text), this.#keys.privateKey));
  }

  read(id: number): void {
    const [body, signature] = this.#select.get(id) as [string, Buffer];
    assert(verify(null, Buffer.from(body), this.#keys.publicKey, signature));
  }
}
