// Brings memories in. Running it again adds nothing twice, and undoes nothing that happened since.
import type { BaseStore } from "@langchain/langgraph";
import { z } from "zod";
import { hex } from "../../src/bytes.js";
import { slotOf } from "../../src/ledger/entry/content.js";
import { LineageError, messageOf } from "../../src/errors.js";
import type { Log } from "../../src/ledger/log/log.js";
import { toStored } from "../../src/memories/value.js";
import { checkAddress, prepare, type Write } from "../../src/memories/write.js";
import { aFunction, checked, having } from "../../src/options.js";
import type { Engine } from "../engine/engine.js";
import { chatOf, notesOf } from "../engine/notes.js";
import { NAMESPACE } from "../engine/feature.js";
import { toIncoming } from "./shapes.js";
import { fromFile, fromStore, type Records } from "./sources.js";

const BATCH = 200;
const SHAPES =
  'not a memory. Expected { namespace, key, value }, or its text as a string under "content", "text" or "memory"';

/** How far an import has come. */
export interface ImportProgress {
  readonly total: number;
  readonly imported: number;
  /** Brought in by an earlier run, or empty. */
  readonly skipped: number;
  /** Left out because the store has since been given its own value for that key. */
  readonly conflicts: number;
}

export interface ImportOptions {
  tenant?: string;
  /** The owner of records that name none. */
  user?: string;
  /** Gives each item its tenant and user, such as from its namespace. */
  owner?: (item: { namespace: string[]; key: string }) => { tenant?: string; user?: string };
  /** Vouch for these memories. With an owner they are trusted for that user, and otherwise for the whole tenant. */
  trusted?: boolean;
  onProgress?: (progress: ImportProgress) => void;
}

const OPTIONS = z.strictObject({
  tenant: z.string().optional(),
  user: z.string().optional(),
  owner: aFunction<NonNullable<ImportOptions["owner"]>>().optional(),
  trusted: z.boolean().optional(),
  onProgress: aFunction<NonNullable<ImportOptions["onProgress"]>>().optional(),
});
const SOURCE = z.union([z.string(), having<BaseStore>("listNamespaces", "")], "expected a file's path, or a BaseStore");
const ITEM = z.object({ namespace: NAMESPACE.optional(), key: z.union([z.string(), z.number().transform(String)]) });

export async function importMemories(
  engine: Engine,
  from: string | BaseStore,
  given: ImportOptions,
): Promise<ImportProgress> {
  const [source, options] = [checked(SOURCE, from, "import"), checked(OPTIONS, given, "import")];
  const read = (): Records => (typeof source === "string" ? fromFile(source) : fromStore(source));
  const progress = { total: 0, imported: 0, skipped: 0, conflicts: 0 };
  // A first pass finds any bad record before anything is written.
  for await (const [place, record] of read()) {
    toWrite(engine, place, record, options);
    progress.total++;
  }
  const batch: Write[] = [];
  const flush = async (): Promise<void> => {
    const writes = batch.splice(0);
    for (const tenant of new Set(writes.map(({ scope }) => scope.tenant))) {
      const own = writes.filter(({ scope }) => scope.tenant === tenant);
      for (const result of await engine.operate((log) => store(engine, log, tenant, own))) progress[result]++;
    }
    options.onProgress?.({ ...progress });
  };
  for await (const [place, record] of read()) {
    const write = toWrite(engine, place, record, options);
    if (!write) progress.skipped++;
    else if (batch.push(write) === BATCH) await flush();
  }
  await flush();
  return progress;
}

function toWrite(engine: Engine, place: string, record: unknown, options: ImportOptions): Write | undefined {
  try {
    const incoming = toIncoming(record);
    if (!incoming) throw new Error(`${SHAPES}.`);
    const { namespace: given, key } = checked(ITEM, incoming, "the item", "INVALID_INPUT");
    const owner = given && options.owner?.({ namespace: given, key });
    const user = owner?.user ?? (incoming.user as string | undefined) ?? options.user;
    const scope = engine.statedScope({ tenant: owner?.tenant ?? options.tenant, user, session: incoming.chat });
    const namespace = given ?? (incoming.chat ? chatOf(scope.user, scope.session) : notesOf(scope.user));
    checkAddress(namespace, key);
    const { value, bytes } = toStored(incoming.value);
    if (value === null || (!given && value.content === "")) return undefined;
    const index = given ? undefined : !incoming.chat && ["content"];
    const origin = { kind: "import", trusted: options.trusted ?? false } as const;
    return { scope, namespace, key, value, bytes, index, origin, created: timeOf(incoming.createdAt) };
  } catch (cause) {
    const code = cause instanceof LineageError ? cause.code : "INVALID_INPUT";
    throw new LineageError(code, `${place}: ${messageOf(cause)} Nothing was imported.`, { cause });
  }
}

/** ISO 8601, taken as UTC if it names no zone, or Unix time. Anything else is ambiguous, and gives no date. */
function timeOf(given: unknown): number | undefined {
  if (typeof given === "number")
    return Math.abs(given) < 1e15 ? Math.round(given < 1e11 ? given * 1000 : given) : undefined;
  const text = typeof given === "object" ? (given as Date | null)?.toJSON?.() : given;
  if (typeof text !== "string" || !/^\d{4}-\d\d-\d\d/.test(text)) return undefined;
  return Date.parse(/:\d\d(\.\d+)?$/.test(text) && !/[+-]\d\d:\d\d$/.test(text) ? `${text}Z` : text) || undefined;
}

async function store(
  engine: Engine,
  log: Log,
  tenant: string,
  given: Write[],
): Promise<("imported" | "skipped" | "conflicts")[]> {
  const writes = given.map((write) => {
    const { scope, namespace, key, value, bytes = [], origin } = write;
    return { ...write, tag: log.keys.mac("import", scope.user, namespace, key, value, origin, ...bytes) };
  });
  const earlier = await log.read(tenant, (view) => view.everTagged(writes.map(({ tag }) => tag)));
  const done = new Set(earlier.map(({ entry }) => hex(entry.tag!)));
  const fresh = writes.filter(({ tag }) => !done.has(hex(tag)));
  // An import loses nothing: what screening would refuse waits in quarantine.
  const { screening } = engine.rules;
  const lenient = screening?.action === "refuse" ? { ...screening, action: "quarantine" as const } : screening;
  const stages = await prepare({ ...engine.rules, screening: lenient }, fresh);
  return log.write(tenant, async (draft) => {
    const results: Awaited<ReturnType<typeof store>> = Array.from(
      { length: writes.length - fresh.length },
      () => "skipped",
    );
    for (const [i, { namespace, key, tag }] of fresh.entries()) {
      const present = (await draft.occupant(slotOf(namespace, key)))?.logged?.entry;
      if (present?.tag && hex(present.tag) === hex(tag)) results.push("skipped");
      else if (present && present.source.kind !== "import") results.push("conflicts");
      else results.push(await stages[i]!(draft).then(() => "imported" as const));
    }
    return results;
  });
}
