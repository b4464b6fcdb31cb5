// Opens a store. Nothing is created or changed until the database is known to be ours, and its keys are at hand.
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { TIMEOUTS, type Timeouts } from "../deadline.js";
import { FORMAT_VERSION } from "./entry/entry.js";
import { LineageError } from "../errors.js";
import type { Signer } from "./keys/ed25519.js";
import { createKeys, ephemeralKeys, hasKeys, loadKeys, loadPublicKey, watched } from "./keys/key-folder.js";
import type { Keyring } from "./keys/keyring.js";
import type { Problem } from "./view/check-entry.js";
import type { Connection, Identity } from "../storage/port.js";
import type { PostgresPool } from "../storage/postgres/client.js";
import { connectPostgres } from "../storage/postgres/postgres.js";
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
  readonly timeouts?: Timeouts;
}

export async function openLog(at: Location, report: (problem: Problem) => void, now = Date.now): Promise<Log> {
  let connection: Connection | undefined;
  try {
    connection = await connect(at);
    const found = await connection.identify((identity) => isOurs(identity, at));
    if (found) checkFormat(found);
    else if (at.readOnly) throw noStore("the database");
    const keys = keysFor(at, found);
    if (found) checkKeys(found, keys, at);
    const storage = await connection.open(found ?? { format: FORMAT_VERSION, keys: keys.fingerprint() });
    // Another host may have made the schema meanwhile, with keys of its own.
    if (!found) checkKeys(await storage.reader.identity(), keys, at);
    const pins = at.folder && !at.unpinned ? new Pins(join(at.folder, "checkpoints"), at.readOnly ?? false) : undefined;
    return new Log(storage, keys, { pins, report, now, timeouts: at.timeouts });
  } catch (error) {
    await connection?.close().catch(() => undefined);
    throw storageError(error);
  }
}

async function connect({
  folder,
  postgres,
  vectors = false,
  readOnly = false,
  timeouts = TIMEOUTS,
}: Location): Promise<Connection> {
  if (postgres) return connectPostgres(postgres, { vectors, readOnly, timeouts });
  const file = folder && join(folder, DATABASE_FILE);
  if (file && readOnly && !existsSync(file)) throw noStore(folder);
  if (folder && !readOnly) mkdirSync(folder, { recursive: true, mode: 0o700 });
  return connectSqlite(file, { readOnly, timeoutMs: timeouts.database });
}

/** The folder of key files. A store in memory has none. */
export function keysFolder({ folder }: Location): string {
  if (folder) return join(folder, "keys");
  throw new LineageError("INVALID_OPTION", "A store in memory has no key files. Give it a `path`.");
}

function isOurs({ keys }: Identity, at: Location): boolean {
  return hasKeys(keysFolder(at)) && loadPublicKey(keysFolder(at)).matches(keys);
}

function keysFor(at: Location, found: Identity | undefined): Keyring {
  const { folder, readOnly, timeouts = TIMEOUTS } = at;
  const signer = at.signer && watched(at.signer, timeouts.signer);
  if (!folder) return ephemeralKeys(signer);
  const keys = keysFolder(at);
  if (readOnly) return loadPublicKey(keys);
  if (!found) createKeys(keys, signer);
  return loadKeys(keys, signer);
}

function checkFormat({ format }: Identity): void {
  if (format === FORMAT_VERSION) return;
  const message = `The store has format ${format}, and this release reads format ${FORMAT_VERSION}.`;
  throw new LineageError("NEWER_FORMAT", `${message} It was left as it is. Upgrade memlineage.`);
}

function checkKeys(found: Identity, keys: Keyring, { folder = "" }: Location): void {
  if (keys.matches(found.keys)) return keys.mustBeCurrent(found.keys);
  const message = `The database was made with keys other than those in ${join(folder, "keys")}.`;
  throw new LineageError("WRONG_KEY", `${message} All hosts of one store need the same keys folder.`);
}

function noStore(where: string | undefined): LineageError {
  return new LineageError("INVALID_OPTION", `There is no memlineage store in ${where}. Check the path or URL.`);
}
