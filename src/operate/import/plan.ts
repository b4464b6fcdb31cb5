// Turns each record of an import into a write, or into the reason why it is left out.
import { z } from "zod";
import { hex, sha256 } from "../../bytes.js";
import { LineageError, messageOf } from "../../errors.js";
import { checked } from "../../options.js";
import type { Host } from "../../session/host.js";
import { chatOf, NAMESPACE, notesOf } from "../../session/memories/namespaces.js";
import { toStored } from "../../session/memories/value.js";
import { checkAddress, type Write } from "../../session/memories/write.js";
import { isRecord } from "../../values/text/json.js";
import { quoted } from "../../values/text/printable.js";
import { aboutRecord } from "./about.js";
import { toIncoming } from "./shapes.js";
import type { Entry } from "./sources.js";

/** A memory that is about to be imported. */
export interface ImportedItem {
  readonly tenant: string;
  readonly user: string | null;
  readonly namespace: readonly string[];
  readonly key: string;
  readonly value: Record<string, unknown>;
  /** As the source has it. */
  readonly record: unknown;
}

export interface PlanOptions {
  /** The tenant of every record. Without it, each goes to the tenant that it names, or else to the default one. */
  tenant?: string;
  /** The owner of records that name none. */
  user?: string;
  /** Gives each item its tenant and user, such as from its namespace. */
  owner?: (item: { namespace: string[]; key: string }) => { tenant?: string; user?: string };
  /**
   * Vouch for these memories, or for each one for which the function returns `true`. With an owner they are trusted for
   * that user, and otherwise for the whole tenant.
   */
  trusted?: boolean | ((item: ImportedItem) => boolean);
  /** Globs of who may receive what derives from these memories. A record's own readers hold too. */
  readers?: string[];
}

const SHAPES =
  'not a memory. Expected { namespace, key, value }, or its text as a string under "content", "text" or "memory"';
const KEY = z.union([z.string(), z.number().transform(String), z.bigint().transform(String)], "expected a string");
const ITEM = z.object({ namespace: NAMESPACE.optional(), key: KEY });

/** One pass over a source. */
export class Planner {
  /** For each place in the store, the record that took it. */
  readonly #taken = new Map<string, { place: string; digest: string }>();

  constructor(
    private readonly host: Host,
    private readonly options: PlanOptions,
  ) {}

  /** A string is the reason why the record is left out. */
  plan(entry: Entry): Write | string {
    try {
      const write = this.#toWrite(entry);
      return typeof write === "string" ? write : this.#inOwnSlot(write, entry.place);
    } catch (cause) {
      const code = cause instanceof LineageError ? cause.code : "INVALID_INPUT";
      throw new LineageError(code, `${entry.place}: ${messageOf(cause)} Nothing was imported.`, { cause });
    }
  }

  #toWrite({ record, around }: Entry): Write | string {
    const { host, options } = this;
    const incoming = toIncoming(record);
    if (!incoming) throw new Error(`${SHAPES}.`);
    const about = aboutRecord(record, around);
    if (about.gone) return about.gone;
    const { namespace: given, key } = checked(ITEM, incoming, "the item", "INVALID_INPUT");
    const owner = given && options.owner?.({ namespace: given, key });
    const tenant = owner?.tenant ?? options.tenant ?? about.tenant;
    if (owner?.tenant === undefined && about.tenant !== undefined && about.tenant !== tenant) {
      throw new Error(
        `its tenant is ${quoted(about.tenant)}, and the import is into ${quoted(tenant)}. Name no tenant for the import, or change that field.`,
      );
    }
    const user = owner?.user ?? about.user ?? options.user;
    if (user === undefined && about.keptBy) {
      throw new Error(
        `it is kept by its "${about.keptBy}", and names no user. Give it a "user_id", or the import a user.`,
      );
    }
    const scope = host.statedScope({ tenant, user, session: incoming.chat ?? about.session });
    const namespace = given ?? (incoming.chat ? chatOf(scope.user, scope.session) : notesOf(scope.user));
    checkAddress(namespace, key);
    checkNumbers(incoming.value, given ? "value" : "");
    const { value, bytes } = toStored(incoming.value);
    if (value === null || (!given && value.content === "")) return "it is empty";
    const ttl = about.expires === undefined ? undefined : (about.expires - host.now()) / 60_000;
    if (ttl !== undefined && ttl <= 0) return "it has expired";

    const item = { tenant: scope.tenant, user: scope.user, namespace, key, value, record };
    const trusted = (typeof options.trusted === "function" ? options.trusted(item) : options.trusted) === true;
    const audiences = [
      ...about.audiences,
      ...(options.readers ? [{ source: "import", readers: options.readers }] : []),
    ];
    const origin = { kind: "import", trusted, ...(audiences.length > 0 && { audiences }) } as const;
    const index = given ? undefined : !incoming.chat && ["content"];
    return { scope, namespace, key, value, bytes, index, origin, ttl, created: about.created, updated: about.updated };
  }

  /** Two records with one key would become one memory. A note's key is ours, so the second note gets another. */
  #inOwnSlot(write: Write, place: string): Write | string {
    const { scope, namespace, key, value, bytes, origin, created, index } = write;
    const digestOf = (...parts: unknown[]): string => hex(sha256(JSON.stringify(parts)).subarray(0, 16));
    const slot = digestOf(scope.tenant, namespace, key);
    const digest = digestOf(scope.user, value, bytes, origin, created);
    const earlier = this.#taken.get(slot);
    if (!earlier) this.#taken.set(slot, { place, digest });
    else if (earlier.digest === digest) return `it repeats ${earlier.place}`;
    else if (index) return this.#inOwnSlot({ ...write, key: digestOf(key, digest).slice(0, 16) }, place);
    else {
      throw new Error(
        `its "namespace" and "key" are those of ${earlier.place}, and it would replace that record. Give each a key or a namespace of its own.`,
      );
    }
    return write;
  }
}

/** A number in a value comes back as JavaScript's, which has lost the last digits of a long one. */
function checkNumbers(value: unknown, name: string): void {
  const seen = new Set<unknown>();
  for (const waiting: [string, unknown][] = [[name, value]]; waiting.length;) {
    const [path, next] = waiting.pop()!;
    if (typeof next === "bigint")
      throw new Error(`${quoted(path)} is a number too long to keep exactly. Put it in quotes.`);
    if ((!isRecord(next) && !Array.isArray(next)) || ArrayBuffer.isView(next) || seen.has(next)) continue;
    seen.add(next);
    for (const [key, item] of Object.entries(next)) waiting.push([path ? `${path}.${key}` : key, item]);
  }
}
