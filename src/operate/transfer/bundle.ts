// A bundle: a tenant's entries, with proofs, in JSON Lines. It verifies anywhere, with the root's public key alone.
import { randomUUID } from "node:crypto";
import { createWriteStream } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { z } from "zod";
import { base64, sameBytes, sha256 } from "../../bytes.js";
import { entryId, FORMAT_VERSION, type Entry } from "../../ledger/entry/entry.js";
import { LineageError } from "../../errors.js";
import { verifierOf } from "../../ledger/keys/ed25519.js";
import { parsePublicKey } from "../../ledger/keys/key-folder.js";
import { HANDOVER, rootKeysOf } from "../../ledger/keys/handover.js";
import { Keyring } from "../../ledger/keys/keyring.js";
import { openCheckpoint, type Checkpoint } from "../../ledger/tree/checkpoint.js";
import { readProofs } from "../../ledger/tree/heads.js";
import type { Log } from "../../ledger/log/log.js";
import { inclusionFault } from "../../ledger/tree/proof.js";
import { isSet, pageOf } from "../../ledger/tree/retired.js";
import { inclusionPath, leafHash } from "../../ledger/tree/tree.js";
import { checked } from "../../options.js";
import {
  contentFault,
  isFault,
  openEntry,
  toProblem,
  type Certificate,
  type Erasure,
  type Fault,
  type Problem,
} from "../../ledger/view/check-entry.js";
import type { Verification } from "../../ledger/log/verify-store.js";
import { newestFirst } from "../../ledger/view/newest-first.js";
import { rowPages } from "../../ledger/view/pages.js";
import type { EntryRow } from "../../storage/port.js";
import { storageError } from "../../storage/sql.js";
import { parseLine, readLines } from "../../text/lines.js";

const BYTES = z.string().transform((text) => Buffer.from(text, "base64"));
const HEADER = z.object({
  memlineage_bundle: z.int(),
  tenant: z.string(),
  /** Set when the bundle holds one user's entries only. */
  user: z.string().optional(),
  checkpoint: z.string(),
  retired: z.array(BYTES),
  /** Set once the root key has been rotated. */
  keys: z.object({ first: BYTES, handovers: z.array(HANDOVER).max(10_000) }).optional(),
});
const LINE = z.union([
  z.object({
    index: z.int(),
    entry: BYTES,
    salt: BYTES.nullable(),
    content: z.string().nullable(),
    proof: z.array(BYTES),
  }),
  z.object({ entries: z.int() }),
]);

export interface Bundle {
  readonly tenant: string;
  readonly head: Checkpoint;
  readonly complete: boolean;
  stands(index: number): boolean;
  /** Only entries that pass. The others go to `report`. */
  entries(report: (problem: Problem) => void): AsyncGenerator<{ row: EntryRow; entry: Entry }>;
}

function isRetired(pages: readonly Uint8Array[], index: number): boolean {
  const page = pages[pageOf(index)];
  return page !== undefined && isSet(page, index);
}

/** The log only grows, so a head taken at the start fixes the bundle while writes go on. Returns the entry count. */
export async function writeBundle(log: Log, tenant: string, file: string, user?: string): Promise<number> {
  const tampered = (): LineageError =>
    new LineageError(
      "TAMPERED",
      `Tenant "${tenant}" has entries that fail verification. Run memory.verify() to name them.`,
    );
  const { head, pages } = await log.read(tenant, async (view) => {
    const pages = await Promise.all(view.head.pages.map((_, number) => view.page(number)));
    if (pages.includes(undefined)) throw tampered();
    return { head: view.head, pages };
  });
  if (head.size === 0)
    throw new LineageError("INVALID_INPUT", `Tenant "${tenant}" has no entries to export. Check its name.`);
  const handovers = log.keys.set.handovers.slice(0, head.rotation);
  let [seen, entries] = [0, 0];
  async function* lines(): AsyncGenerator<unknown> {
    yield {
      memlineage_bundle: FORMAT_VERSION,
      tenant,
      user,
      checkpoint: head.note,
      retired: pages.map((page) => base64(page!)),
      keys: handovers.length ? { first: base64(log.keys.firstPublicKey), handovers } : undefined,
    };
    for await (const page of rowPages(log.storage.reader, tenant, 0)) {
      const rows = page.filter(({ index }) => index < head.size);
      const verified = await log.read(tenant, (view) => view.verify(rows));
      const proofs = await readProofs(
        log.storage.reader,
        tenant,
        rows.map(({ index }) => inclusionPath(index, [0, head.size])),
      );
      if (verified.length < rows.length) throw tampered();
      if (await wereErasedSince(log, tenant, rows, head.size)) {
        throw new LineageError("STORAGE", "Entries were erased while the bundle was being written. Try again.");
      }
      for (const [i, { index, bytes, salt, content }] of rows.entries()) {
        if (index !== seen++ || inclusionFault(leafHash(bytes), index, head, proofs[i]!)) throw tampered();
        const { user: owner, grant } = verified[i]!.entry;
        // A certificate names its principal, so another user's stays out.
        const needed = grant && (!grant.principal.startsWith("user:") || grant.principal === `user:${user}`);
        if (user !== undefined && owner !== user && !needed) continue;
        entries++;
        yield { index, entry: base64(bytes), salt: salt && base64(salt), content, proof: proofs[i]!.map(base64) };
      }
      if (seen === head.size) return yield { entries };
    }
    throw tampered();
  }
  const draft = `${file}.${randomUUID()}.tmp`;
  try {
    const serialise = async function* (source: AsyncIterable<unknown>): AsyncGenerator<string> {
      for await (const line of source) yield `${JSON.stringify(line)}\n`;
    };
    await pipeline(serialise(lines()), createWriteStream(draft, { mode: 0o600, flush: true }));
    await rename(draft, file);
  } catch (error) {
    await rm(draft, { force: true });
    throw storageError(error);
  }
  return entries;
}

/** The root keys that a bundle names, if one of those that are trusted is among them. */
function keyringOf({ keys }: z.infer<typeof HEADER>, trusted: readonly Uint8Array[]): Keyring | undefined {
  const { first, handovers } = keys ?? { first: trusted[0]!, handovers: [] };
  const roots = first.length === 32 ? rootKeysOf(first, handovers) : undefined;
  if (!roots?.some((root) => trusted.some((key) => sameBytes(root, key)))) return undefined;
  return new Keyring({ roots, handovers, rotating: false });
}

/** Throws TAMPERED unless the header is signed by one of these keys, or by a key that took over from one. */
export async function openBundle(file: string, trusted: readonly Uint8Array[]): Promise<Bundle> {
  let first: unknown;
  for await (const line of readLines(file)) {
    first = parseLine(line, file);
    break;
  }
  const header = checked(HEADER, first, `${file} is not a memlineage bundle`, "INVALID_INPUT");
  if (header.memlineage_bundle !== FORMAT_VERSION) {
    throw new LineageError("NEWER_FORMAT", `${file} has format ${header.memlineage_bundle}. Upgrade memlineage.`);
  }
  const { tenant, retired } = header;
  const keys = keyringOf(header, trusted);
  const head = keys && tenant.isWellFormed() ? openCheckpoint(keys, tenant, header.checkpoint) : undefined;
  if (
    !head ||
    !keys?.inForce(head.rotation) ||
    !sameBytes(sha256(Buffer.concat(retired.map((page) => sha256(page)))), head.retired)
  ) {
    throw new LineageError("TAMPERED", `The checkpoint in ${file} is altered, or was signed by another store's key.`);
  }
  const complete = header.user === undefined;
  const stands = (index: number): boolean => !isRetired(retired, index);
  return {
    tenant,
    head,
    complete,
    stands,
    entries: (report) => readEntries(file, keys, { tenant, head, complete }, report),
  };
}

async function* readEntries(
  file: string,
  keys: Keyring,
  { tenant, head, complete }: Pick<Bundle, "tenant" | "head" | "complete">,
  report: (problem: Problem) => void,
): ReturnType<Bundle["entries"]> {
  const certificates = new Map<string, Certificate>();
  /** Entries with no content, until an erasure further on accounts for them. */
  const emptied = new Map<number, string>();
  const missing = (message: string): void => report({ code: "MISSING", tenant, message });
  let [next, count, closed] = [0, -1, false];
  for await (const text of readLines(file)) {
    if (count++ < 0) continue;
    const line = checked(LINE, parseLine(text, file), `${file}, line ${text.number}`, "INVALID_INPUT");
    closed = "entries" in line && line.entries === count - 1;
    if ("entries" in line) continue;
    const { index, entry: bytes, salt, content, proof } = line;
    const id = entryId(bytes);
    const entry = await openEntry({ id, bytes }, tenant, keys.verifyRoot, async (writer) => certificates.get(writer));
    const placed = index >= next && !inclusionFault(leafHash(bytes), index, head, proof);
    const fault: Fault | undefined = isFault(entry)
      ? entry
      : placed
        ? content === null && entry.kind !== "erasure"
          ? undefined
          : contentFault(entry, line)
        : ["MISPLACED", "is not at this place in the log"];
    if (placed && complete && index > next) missing(`Entries ${next} to ${index - 1} are not in the bundle.`);
    if (placed) next = index + 1;
    if (fault) report(toProblem(tenant, { index, id }, fault));
    if (fault || isFault(entry)) continue;
    if (content === null) emptied.set(index, id);
    if (entry.kind === "erasure") for (const erased of (JSON.parse(content!) as Erasure).erased) emptied.delete(erased);
    if (entry.grant) certificates.set(id, { grant: entry.grant, verify: verifierOf(entry.grant.publicKey) });
    yield { entry, row: { index, id, kind: entry.kind, tag: entry.tag, bytes, salt, content } };
  }
  for (const [index, id] of emptied) report(toProblem(tenant, { index, id }, ["MISSING", "has lost its content"]));
  if (!closed || (complete && next !== head.size)) missing("The bundle is cut short, or lines were removed from it.");
}

/**
 * Checks a bundle from `memory.transfer.export()`. It needs no store, only the root's public key in PEM, which you
 * must have from a source that you trust. A key verifies the bundles made from its time on.
 * `complete` is false for one user's bundle: nothing proves that it is all.
 */
export async function verifyBundle(file: string, publicKey: string): Promise<Verification & { complete: boolean }> {
  let key: Uint8Array;
  try {
    key = parsePublicKey(publicKey);
  } catch (cause) {
    throw new LineageError("WRONG_KEY", "That is not an Ed25519 public key in PEM. Pass the text of root.pub.pem.", {
      cause,
    });
  }
  const problems: Problem[] = [];
  let [entries, complete] = [0, false];
  try {
    const bundle = await openBundle(file, [key]);
    const passed = bundle.entries((problem) => problems.length < 1000 && problems.push(problem));
    while (!(await passed.next()).done) entries++;
    ({ complete } = bundle);
  } catch (error) {
    if (!(error instanceof LineageError) || error.code !== "TAMPERED") throw error;
    problems.push({ code: "HEAD", tenant: "", message: error.message });
  }
  return { ok: problems.length === 0, entries, complete, problems };
}

/** A bundle cannot account for a row that was emptied by an erasure past its own end. */
async function wereErasedSince(log: Log, tenant: string, rows: readonly EntryRow[], size: number): Promise<boolean> {
  const emptied = new Set(rows.filter(({ content }) => content === null).map(({ index }) => index));
  if (emptied.size === 0) return false;
  return log.read(tenant, async (view) => {
    for await (const { index, content } of newestFirst(view, "erasure")) {
      if (index < size) break;
      if ((JSON.parse(content!) as Erasure).erased.some((erased) => emptied.has(erased))) return true;
    }
    return false;
  });
}
