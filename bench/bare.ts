// The floor: a signed row in SQLite, with the store's driver and durability, and nothing else.
import assert from "node:assert/strict";
import { generateKeyPairSync, sign, verify } from "node:crypto";
import { join } from "node:path";
import Database from "libsql";
import { newFolder } from "./measure.js";

export class Bare {
  readonly #keys = generateKeyPairSync("ed25519");
  readonly #insert: Database.Statement;
  readonly #select: Database.Statement;

  /** Without `durable`, it lives in memory. */
  constructor(durable = true) {
    const db = new Database(durable ? join(newFolder(), "bare.db") : ":memory:");
    db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON");
    db.exec("CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT, signature BLOB)");
    this.#insert = db.prepare("INSERT INTO notes VALUES (?, ?, ?)");
    this.#select = db.prepare("SELECT body, signature FROM notes WHERE id = ?").raw();
  }

  write(id: number, text: string): void {
    this.#insert.run([id, text, sign(null, Buffer.from(text), this.#keys.privateKey)]);
  }

  read(id: number): void {
    const [body, signature] = this.#select.get([id]) as [string, Buffer];
    assert(verify(null, Buffer.from(body), this.#keys.publicKey, signature));
  }
}
