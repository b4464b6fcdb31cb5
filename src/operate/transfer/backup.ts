// A backup is a folder with the keys, and one complete bundle for each tenant. It restores to either back end.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hex, sha256 } from "../../bytes.js";
import type { MemoryContent } from "../../ledger/entry/content.js";
import type { Entry } from "../../ledger/entry/entry.js";
import { LineageError } from "../../errors.js";
import { loadPublicKey } from "../../ledger/keys/key-folder.js";
import type { Log } from "../../ledger/log/log.js";
import { openLog, type Location } from "../../ledger/open.js";
import { addToIndex, type WriteRules } from "../../memories/write.js";
import type { EntryRow } from "../../storage/port.js";
import { openBundle, writeBundle, type Bundle } from "./bundle.js";
import { proveConsistency } from "../../ledger/log/prove.js";
import type { Erasure } from "../../ledger/view/check-entry.js";

/** Written last, so a backup that was cut short has none. */
const MANIFEST = "backup.json";
const BATCH = 256;

function needsFolder(at: Location): string {
  if (at.folder) return at.folder;
  throw new LineageError(
    "INVALID_OPTION",
    "A store in memory has no key files to back up or restore. Give it a `path`.",
  );
}

export async function backup(log: Log, at: Location, folder: string): Promise<number> {
  const keys = join(needsFolder(at), "keys");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (readdirSync(folder).length)
    throw new LineageError("INVALID_INPUT", `${folder} is not empty. Name a new folder for the backup.`);
  cpSync(keys, join(folder, "keys"), { recursive: true, dereference: true });
  const bundles: string[] = [];
  let entries = 0;
  for (const tenant of new Set([...(await log.storage.reader.tenants()), ...log.heads.tenants()])) {
    bundles.push(`${hex(sha256(tenant)).slice(0, 32)}.jsonl`);
    entries += await writeBundle(log, tenant, join(folder, bundles.at(-1)!));
  }
  writeFileSync(join(folder, MANIFEST), JSON.stringify({ bundles }), { mode: 0o600, flush: true });
  return entries;
}

/** Appends what the store lacks, and never discards an entry. Returns how many it appended. */
export async function restore(at: Location, folder: string, embed: WriteRules["embed"]): Promise<number> {
  const target = join(needsFolder(at), "keys");
  if (!existsSync(join(folder, MANIFEST))) {
    throw new LineageError(
      "INVALID_INPUT",
      `${folder} has no ${MANIFEST}: it is no backup, or one that was cut short.`,
    );
  }
  const keys = loadPublicKey(join(folder, "keys"));
  const names = (JSON.parse(readFileSync(join(folder, MANIFEST), "utf8")) as { bundles: string[] }).bundles;
  const bundles = await Promise.all(names.map((name) => openBundle(join(folder, name), keys)));
  for (const bundle of bundles) for (const entries = soundEntries(bundle); !(await entries.next()).done;);
  if (!existsSync(target)) cpSync(join(folder, "keys"), target, { recursive: true });
  if (hex(loadPublicKey(target).rootPublicKey) !== hex(keys.rootPublicKey)) {
    throw new LineageError(
      "WRONG_KEY",
      "The backup is of another store. Restore it to a new path and an empty database.",
    );
  }
  // Pins are left out: on its way back the log is behind them. They judge the result when the store is next used.
  const log = await openLog({ ...at, unpinned: true }, () => undefined);
  try {
    let appended = 0;
    for (const bundle of bundles) appended += await catchUp(log, bundle, embed);
    return appended;
  } finally {
    await log.close();
  }
}

function soundEntries(bundle: Bundle): ReturnType<Bundle["entries"]> {
  const refuse = (why: string): never => {
    throw new LineageError("TAMPERED", `The backup is damaged, and was not restored. ${why} Use another backup.`);
  };
  if (!bundle.complete) refuse("A bundle in it is not complete.");
  return bundle.entries(({ message }) => refuse(message));
}

async function catchUp(log: Log, bundle: Bundle, embed: WriteRules["embed"]): Promise<number> {
  const { tenant, head } = bundle;
  const size = await log.read(tenant, async (view) => view.head.size);
  if (size >= head.size) return proveConsistency(log, tenant, head.note).then(() => 0);
  const born = new Map<string, number>();
  const retired: number[] = [];
  let batch: { row: EntryRow; entry: Entry }[] = [];
  for await (const next of soundEntries(bundle)) {
    const { row, entry } = next;
    if (entry.slot && entry.kind !== "memory") born.delete(hex(entry.slot));
    else if (entry.slot && !born.has(hex(entry.slot))) born.set(hex(entry.slot), row.index);
    if (!bundle.stands(row.index)) retired.push(row.index);
    if (row.index < size) {
      if ((await log.storage.reader.entries(tenant, { from: row.index, limit: 1 }))[0]?.id !== row.id)
        throw diverged(tenant);
    } else if (batch.push(next) === BATCH || row.index === head.size - 1) {
      await append(log, bundle, batch, { born, retired: retired.splice(0), embed });
      batch = [];
    }
  }
  return head.size - size;
}

async function append(
  log: Log,
  { tenant, stands }: Bundle,
  batch: readonly { row: EntryRow; entry: Entry }[],
  { born, retired, embed }: { born: Map<string, number>; retired: number[]; embed: WriteRules["embed"] },
): Promise<void> {
  const live = batch.filter(({ row, entry }) => entry.kind === "memory" && stands(row.index)).map(({ row }) => row);
  const contents = live.map(({ content }) => JSON.parse(content!) as MemoryContent);
  const vectors = await embed?.(contents);
  await log.write(tenant, async (draft) => {
    if (draft.view.head.size + draft.staged.length !== batch[0]!.row.index) throw diverged(tenant);
    for (const { row, entry } of batch) {
      const [logged, i] = [draft.copy(entry, row), live.indexOf(row)];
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
