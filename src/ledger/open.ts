// Opens a store. Nothing is created or changed until the database is known to be ours, and its keys are at hand.
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { TIMEOUTS, type Timeouts } from "../deadline.js";
import { LineageError, messageOf } from "../errors.js";
import type { Signer } from "./keys/ed25519.js";
import { createKeys, ephemeralKeys, hasKeys, loadKeys, loadPublicKey, watched } from "./keys/key-folder.js";
import { placeOfKeys, type KeyFiles } from "./keys/key-folder.js";
import { keysOfSecret, type Secret } from "./keys/secret.js";
import type { Keyring } from "./keys/keyring.js";
import type { Problem } from "./view/check-entry.js";
import { STORE_FORMAT, type Connection, type Identity } from "./storage/port.js";
import type { PostgresPool } from "./storage/postgres/client.js";
import { connectPostgres } from "./storage/postgres/postgres.js";
import { verifiedWords } from "./older/words.js";
import { storageError } from "./storage/sql.js";
import { connectSqlite } from "./storage/sqlite/sqlite.js";
import { Log } from "./log/log.js";
import type { PinStore } from "./storage/pin-store.js";
import { PostgresPins } from "./storage/postgres/pins.js";
import { poolFor } from "./storage/postgres/pool.js";
import { PinFolder } from "./tree/pin-folder.js";
import type { Pins } from "./tree/pins.js";
import { StoredPins } from "./tree/stored-pins.js";

export const DATABASE_FILE = "memory.db";

export interface Location {
  /** Holds the database, the keys and the pins, but for those that are named below. With none, they are in memory. */
  readonly folder?: string;
  readonly postgres?: string | PostgresPool;
  readonly secret?: Secret;
  readonly signer?: Signer;
  /** With `false`, pins are neither read nor written. */
  readonly pins?: string | PostgresPool | PinStore | false;
  /** Of the embedding model, if there is one. */
  readonly dims?: number;
  /** Needs the public key only, and changes nothing. */
  readonly readOnly?: boolean;
  readonly timeouts?: Timeouts;
}

export async function openLog(at: Location, report: (problem: Problem) => void, now = Date.now): Promise<Log> {
  let connection: Connection | undefined;
  try {
    const files = await keyFilesAt(at);
    checkPins(at);
    checkLasts(at);
    connection = await connect(at);
    const found = await connection.identify((identity) => isOurs(identity, files!));
    if (found) checkFormat(found);
    else if (at.readOnly) throw noStore("the database");
    const keys = keysFor(at, files, found);
    if (found) checkKeys(found, keys, files);
    const identity = found ?? { format: STORE_FORMAT, keys: keys.fingerprint() };
    const storage = await connection.open(identity, (reader) => verifiedWords(reader, keys));
    // Another host may have made the schema meanwhile, with keys of its own.
    if (!found) checkKeys(await storage.reader.identity(), keys, files);
    return new Log(storage, keys, { pins: await pinsFor(at, keys), report, now, timeouts: at.timeouts });
  } catch (error) {
    await connection?.close().catch(() => undefined);
    throw storageError(error);
  }
}

async function connect({
  folder,
  postgres,
  dims,
  readOnly = false,
  timeouts = TIMEOUTS,
}: Location): Promise<Connection> {
  if (postgres) return connectPostgres(postgres, { dims, readOnly, timeouts });
  const file = folder && join(folder, DATABASE_FILE);
  if (file && readOnly && !existsSync(file)) throw noStore(folder);
  if (folder && !readOnly) mkdirSync(folder, { recursive: true, mode: 0o700 });
  return connectSqlite(file, { readOnly, timeoutMs: timeouts.database });
}

/** Undefined for a store in memory, whose keys are made for it and last as long as it does. */
async function keyFilesAt({ folder, secret, signer, timeouts = TIMEOUTS }: Location): Promise<KeyFiles | undefined> {
  if (secret !== undefined) return keysOfSecret(secret, signer, timeouts.signer);
  return folder && join(folder, "keys");
}

/** For a backup, a restore or a rotation. */
export async function lastingKeys(at: Location): Promise<KeyFiles> {
  const files = await keyFilesAt(at);
  if (files && (at.folder ?? at.postgres)) return files;
  throw new LineageError("INVALID_OPTION", "A store in memory has no key files. Give it a `path`.");
}

function isOurs({ keys }: Identity, files: KeyFiles): boolean {
  return hasKeys(files) && loadPublicKey(files).matches(keys);
}

function keysFor(at: Location, files: KeyFiles | undefined, found: Identity | undefined): Keyring {
  const { readOnly, timeouts = TIMEOUTS } = at;
  const signer = at.signer && watched(at.signer, timeouts.signer);
  if (!files) return ephemeralKeys(signer);
  if (readOnly) return loadPublicKey(files);
  if (!found && typeof files === "string") createKeys(files, signer);
  return loadKeys(files, signer);
}

async function pinsFor(at: Location, keys: Keyring): Promise<Pins | undefined> {
  const { folder, pins, readOnly = false, timeouts = TIMEOUTS } = at;
  if (pins === false) return undefined;
  if (pins === undefined) return folder ? new PinFolder(join(folder, "checkpoints"), readOnly) : undefined;
  const options = { readOnly, timeoutMs: timeouts.pins };
  if (typeof pins === "object" && "set" in pins) return new StoredPins(pins, keys, options);
  const { pool, end } = await poolFor(pins, timeouts.pins);
  const store = new PostgresPins(pool, options);
  const close = async (): Promise<void> => {
    store.abandon();
    await end?.();
  };
  return new StoredPins(store, keys, { ...options, close });
}

function checkPins({ folder, postgres, pins }: Location): void {
  if (pins === "" || (postgres && !folder && pins === undefined)) {
    const fix = "Set `pins` to the URL of another database or to a PinStore, or to false to accept that.";
    throw new LineageError(
      "INVALID_OPTION",
      `The store has no place for its pins, so a rollback would go unseen. ${fix}`,
    );
  }
  if (pins && !postgres && !folder) {
    const fix = "Set `url` or `path`, or leave `pins` out.";
    throw new LineageError("INVALID_OPTION", `\`pins\` would outlast this store, which is in memory. ${fix}`);
  }
}

/** A host whose variable for `url` is not set would otherwise answer as usual, and lose all that it stores. */
function checkLasts({ folder, postgres, secret }: Location): void {
  if (secret === undefined || folder || postgres) return;
  const fix = "Set `url` or `path`, and check that its variable is set on this host.";
  throw new LineageError("INVALID_OPTION", `The store has a \`secret\` and no database, so it would not last. ${fix}`);
}

function checkFormat({ format }: Identity): void {
  if (format >= 1 && format <= STORE_FORMAT) return;
  const message = `The store has format ${format}, and this release reads formats up to ${STORE_FORMAT}.`;
  throw new LineageError("NEWER_FORMAT", `${message} It was left as it is. Upgrade memlineage.`);
}

function checkKeys(found: Identity, keys: Keyring, files: KeyFiles = ""): void {
  if (keys.matches(found.keys)) return keys.mustBeCurrent(found.keys);
  const message = `The database was made with keys other than those in ${placeOfKeys(files)}.`;
  const fix =
    typeof files === "string"
      ? "All hosts of one store need the same keys folder."
      : "All hosts of one store need the same secret and signer. If the store has a keys folder, run `memlineage secret pack`.";
  throw new LineageError("WRONG_KEY", `${message} ${fix}`);
}

const NO_STORE = "There is no memlineage store in";

export function isNoStore(error: unknown): boolean {
  return messageOf(error).startsWith(NO_STORE);
}

function noStore(where: string | undefined): LineageError {
  return new LineageError("INVALID_OPTION", `${NO_STORE} ${where}. Check the path or URL.`);
}
