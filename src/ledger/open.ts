// Opens a store. Nothing is created or changed until the database is known to be ours, and its keys are at hand.
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { hex } from "../bytes.js";
import { FORMAT_VERSION } from "./entry/entry.js";
import { LineageError } from "../errors.js";
import type { Signer } from "./keys/ed25519.js";
import { createKeys, ephemeralKeys, loadKeys, loadPublicKey } from "./keys/key-folder.js";
import type { Keyring } from "./keys/keyring.js";
import type { Problem } from "./view/check-entry.js";
import type { Connection, Identity } from "../storage/port.js";
import { connectPostgres, type PostgresPool } from "../storage/postgres.js";
import { storageError } from "../storage/sql.js";
import { connectSqlite } from "../storage/sqlite/sqlite.js";
import { Log } from "./log/log.js";
import { Pins } from "./tree/pins.js";

const DATABASE_FILE = "memory.db";

export interface Location {
  /** Holds keys and pins, and the database unless `postgres` does. With none, all is in memory. */
  readonly folder?: string;
  readonly postgres?: string | PostgresPool;
  readonly signer?: Signer;
  readonly vectors?: boolean;
  /** Needs the public key only, and changes nothing. */
  readonly readOnly?: boolean;
  /** Neither reads nor writes pins. */
  readonly unpinned?: boolean;
}

export async function openLog(at: Location, report: (problem: Problem) => void, now = Date.now): Promise<Log> {
  let connection: Connection | undefined;
  try {
    connection = await connect(at);
    const found = await connection.identify();
    if (found) checkFormat(found);
    else if (at.readOnly) throw noStore("the database");
    const keys = keysFor(at, found);
    const identity = { format: FORMAT_VERSION, keys: fingerprint(keys, at.readOnly) };
    if (found) checkKeys(found, identity, at);
    const storage = await connection.open(identity);
    // Another host may have made the schema meanwhile, with keys of its own.
    if (!found) checkKeys((await connection.identify())!, identity, at);
    const pins = at.folder && !at.unpinned ? new Pins(join(at.folder, "checkpoints"), at.readOnly ?? false) : undefined;
    return new Log(storage, keys, pins, report, now);
  } catch (error) {
    await connection?.close().catch(() => undefined);
    throw storageError(error);
  }
}

async function connect({ folder, postgres, vectors = false, readOnly = false }: Location): Promise<Connection> {
  if (postgres) return connectPostgres(postgres, { vectors, readOnly });
  const file = folder && join(folder, DATABASE_FILE);
  if (file && readOnly && !existsSync(file)) throw noStore(folder);
  if (folder && !readOnly) mkdirSync(folder, { recursive: true, mode: 0o700 });
  return connectSqlite(file, readOnly);
}

function keysFor({ folder, signer, readOnly }: Location, found: Identity | undefined): Keyring {
  if (!folder) return ephemeralKeys(signer);
  const keys = join(folder, "keys");
  if (readOnly) return loadPublicKey(keys);
  if (!found) createKeys(keys, signer);
  return loadKeys(keys, signer);
}

function fingerprint(keys: Keyring, publicOnly = false): string {
  return `${hex(keys.rootPublicKey)}.${publicOnly ? "" : hex(keys.mac("fingerprint")).slice(0, 16)}`;
}

function checkFormat({ format }: Identity): void {
  if (format === FORMAT_VERSION) return;
  const message = `The store has format ${format}, and this release reads format ${FORMAT_VERSION}.`;
  throw new LineageError("NEWER_FORMAT", `${message} It was left as it is. Upgrade memlineage.`);
}

function checkKeys(found: Identity, ours: Identity, { folder = "" }: Location): void {
  if (found.keys.startsWith(ours.keys)) return;
  const message = `The database was made with keys other than those in ${join(folder, "keys")}.`;
  throw new LineageError("WRONG_KEY", `${message} All hosts of one store need the same keys folder.`);
}

function noStore(where: string | undefined): LineageError {
  return new LineageError("INVALID_OPTION", `There is no memlineage store in ${where}. Check the path or URL.`);
}
