// Brings a store up to a backup. Every entry keeps its index, its id and its signature.
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { hex, sameBytes } from "../../bytes.js";
import { LineageError } from "../../errors.js";
import type { MemoryContent } from "../../ledger/entry/content.js";
import type { Entry } from "../../ledger/entry/entry.js";
import { loadPublicKey } from "../../ledger/keys/key-folder.js";
import type { Keyring } from "../../ledger/keys/keyring.js";
import { failoversAfter } from "../../ledger/log/failover.js";
import type { Log } from "../../ledger/log/log.js";
import { proveConsistency } from "../../ledger/log/prove.js";
import { lastingKeys, openLog, type Location } from "../../ledger/open.js";
import type { Erasure } from "../../ledger/view/check-entry.js";
import { addToIndex, type WriteRules } from "../../session/memories/write.js";
import type { EntryRow } from "../../ledger/storage/port.js";
import { bundleName, readManifest } from "./backup.js";
import { bundleIn } from "./bundle.js";
import { openBundle, type Bundle } from "./read-bundle.js";

const BATCH = 128;
const BATCH_CHARS = 2 * 2 ** 20;

interface Restoring {
  readonly embed: WriteRules["embed"];
  /** Called for each entry, and before each commit. It throws if the restore must stop. */
  readonly step: () => void;
}

/** Appends what the store lacks, and never discards an entry. Returns how many it appended. */
export async function restore(at: Location, folder: string, restoring: Restoring, only?: string): Promise<number> {
  const target = await lastingKeys(at);
  const names = readManifest(folder).bundles.filter((name) => only === undefined || name === bundleName(only));
  if (only !== undefined && names.length === 0) {
    throw new LineageError("INVALID_INPUT", `The backup has no tenant "${only}". Check its name.`);
  }
  const keys = loadPublicKey(join(folder, "keys"));
  const bundles: Bundle[] = [];
  for (const name of names) {
    bundles.push(await openBundle(bundleIn(join(folder, name)), keys.set.roots));
    for (const entries = soundEntries(bundles.at(-1)!); !(await entries.next()).done;) restoring.step();
  }
  if (typeof target === "string" && !existsSync(target)) cpSync(join(folder, "keys"), target, { recursive: true });
  checkKeys(loadPublicKey(target), keys);
  // Pins are left out: on its way back the log is behind them. They judge the result when the store is next used.
  const log = await openLog({ ...at, pins: false }, () => undefined);
  try {
    let appended = 0;
    for (const bundle of bundles) appended += await catchUp(log, bundle, restoring);
    return appended;
  } finally {
    await log.close();
  }
}

/** The store must know every root key of the backup's. It may have later ones. */
function checkKeys(store: Keyring, backup: Keyring): void {
  const known = store.set.roots;
  if (backup.set.roots.every((root, i) => known[i] && sameBytes(root, known[i]))) return;
  const message = sameBytes(store.firstPublicKey, backup.firstPublicKey)
    ? "The backup's keys have been through a rotation that this store's have not."
    : "The backup is of another store.";
  throw new LineageError(
    "WRONG_KEY",
    `${message} Restore it to a new path and an empty database, or pack its keys into the \`secret\`.`,
  );
}

function soundEntries(bundle: Bundle): ReturnType<Bundle["entries"]> {
  const refuse = (why: string): never => {
    throw new LineageError("TAMPERED", `The backup is damaged, and was not restored. ${why} Use another backup.`);
  };
  if (!bundle.complete) refuse("A bundle in it is not complete.");
  return bundle.entries(({ message }) => refuse(message));
}

async function catchUp(log: Log, bundle: Bundle, restoring: Restoring): Promise<number> {
  const { tenant, head } = bundle;
  const size = await log.read(tenant, async (view) => view.head.size);
  if (size >= head.size) return proveConsistency(log, tenant, head.note).then(() => 0);
  const born = new Map<string, number>();
  const retired: number[] = [];
  let batch: { row: EntryRow; entry: Entry }[] = [];
  let chars = 0;
  for await (const next of soundEntries(bundle)) {
    restoring.step();
    const { row, entry } = next;
    if (entry.slot && entry.kind !== "memory") born.delete(hex(entry.slot));
    else if (entry.slot && !born.has(hex(entry.slot))) born.set(hex(entry.slot), row.index);
    if (!bundle.stands(row.index)) retired.push(row.index);
    if (row.index < size) {
      if ((await log.storage.reader.entries(tenant, { from: row.index, limit: 1 }))[0]?.id !== row.id)
        throw diverged(tenant);
      continue;
    }
    batch.push(next);
    chars += row.content?.length ?? 0;
    if (batch.length < BATCH && chars < BATCH_CHARS && row.index < head.size - 1) continue;
    await append(log, bundle, batch, { born, retired: retired.splice(0), ...restoring });
    batch = [];
    chars = 0;
  }
  return head.size - size;
}

async function append(
  log: Log,
  { tenant, stands }: Bundle,
  batch: readonly { row: EntryRow; entry: Entry }[],
  { born, retired, embed, step }: Restoring & { born: Map<string, number>; retired: number[] },
): Promise<void> {
  const live = batch.filter(({ row, entry }) => entry.kind === "memory" && stands(row.index)).map(({ row }) => row);
  const contents = live.map(({ content }) => JSON.parse(content!) as MemoryContent);
  const vectors = await embed?.(contents);
  step();
  await log.write(tenant, async (draft) => {
    if (draft.view.head.size + draft.staged.length !== batch[0]!.row.index) throw diverged(tenant);
    for (const { row, entry } of batch) {
      const [logged, i] = [draft.copy(entry, row), live.indexOf(row)];
      draft.failovers = failoversAfter(entry, row.content) ?? draft.failovers;
      if (i >= 0) addToIndex(draft, logged, contents[i]!, born.get(hex(entry.slot!)), vectors?.[i]);
      else if (entry.slot) draft.index(entry.slot, null);
    }
    // An erasure leaves no tombstones, so the keys that it emptied are found through the entries that it names.
    for (const { row } of batch.filter(({ entry }) => entry.kind === "erasure")) {
      for (const from of (JSON.parse(row.content!) as Erasure).erased) {
        const [old] = await draft.view.verify(await draft.view.reader.entries(tenant, { from, limit: 1 }));
        if (
          old?.entry.slot &&
          (await draft.view.reader.item(tenant, old.entry.slot))?.index === from &&
          !draft.touched(old.entry.slot)
        )
          draft.index(old.entry.slot, null);
      }
    }
    for (const index of retired) await draft.retire({ index });
  });
}

function diverged(tenant: string): LineageError {
  const message = `Tenant "${tenant}" has entries that differ from the backup's, and a restore discards none.`;
  return new LineageError("ROLLED_BACK", `${message} Restore to a new path and an empty database.`);
}
