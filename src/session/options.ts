// The options of a store, and their checks.
import { z } from "zod";
import { LONGEST_MS, TIMEOUTS, type Timeouts } from "../deadline.js";
import type { Signer } from "../ledger/keys/ed25519.js";
import type { Secret } from "../ledger/keys/secret.js";
import type { PinStore } from "../ledger/storage/pin-store.js";
import type { PostgresPool } from "../ledger/storage/postgres/client.js";
import type { Problem } from "../ledger/view/check-entry.js";
import type { Classifier } from "./memories/write.js";
import { aFunction, having } from "../options.js";
import type { Attributor } from "../trust/attribution.js";
import { SOURCES, type Sources } from "../trust/sources.js";
import type { Embedder, IndexOptions } from "./memories/embedding.js";
import type { TelemetryOptions } from "./telemetry.js";

/** When memories expire, configured as for LangGraph's `PostgresStore`. All are in minutes. */
export interface TtlOptions {
  /** For a write that gives no `ttl`. Seeds are exempt. */
  defaultTtl?: number;
  /** Whether a read starts a memory's time again. Off by default. */
  refreshOnRead?: boolean;
  /** How often expired memories are deleted. With none, only `sweepExpiredItems()` deletes them. */
  sweepIntervalMinutes?: number;
}

/** The options of a store. With no `path`, `url` or `pool`, it lives in memory. */
export interface StoreOptions {
  /** A folder for the database, keys and checkpoints. With PostgreSQL it holds the last two, and is `.memlineage` by default. */
  path?: string;
  /** A PostgreSQL URL. Needs the `pg` package. */
  url?: string;
  /** Your own `pg.Pool`, in place of `url`. `close()` leaves it open. */
  pool?: PostgresPool;
  /**
   * The store's keys, in place of the folder under `path`: a line from `memlineage secret new` or `secret pack`, or a
   * function that fetches it. If it is given and is undefined, the store does not open.
   */
  secret?: Secret | undefined;
  /**
   * Where pinned checkpoints are kept, in place of the folder under `path`: the URL or the pool of a PostgreSQL database
   * other than the log's, or your own store. With `false`, a process notices only a rollback past what it has seen.
   */
  pins?: string | PostgresPool | PinStore | false;
  /** The tools and retrievers whose results are trusted. Those not listed are untrusted. */
  sources?: Sources;
  index?: IndexOptions;
  ttl?: TtlOptions;
  /** Erases the text of observations and read logs older than `days`. It looks every 60 minutes by default; 0 is never. */
  retention?: { days: number; sweepIntervalMinutes?: number };
  /** Refuses any operation without a tenant and a user. */
  requireScope?: boolean;
  /** Only for a program that one person uses: all runs that name no user are then that person's, and have notes. */
  singleUser?: boolean;
  /** Set to false if what users type must vouch for nothing. */
  trustUser?: boolean;
  /** Weighs each parent of a write. By default, `"coarse"`, all weigh 1, which is the only sound choice. */
  attribution?: Attributor | "coarse";
  /** A parent passes its label on when its weight exceeds this. 0.1 by default. */
  tau?: number;
  /** With no parent above `tau`, a write is as bad as its context. `"paper"` trusts it: only for reproducing results. */
  fallback?: "context" | "paper";
  /** Holds the root key elsewhere, such as in a KMS. */
  signer?: Signer;
  /** How long to wait for the database, the signer and models. Past that, the error names who did not answer. */
  timeouts?: Partial<Timeouts>;
  /** Screens each write. By default the rules run and only mark; `false` turns screening off. */
  screen?:
    | false
    | {
        action?: "mark" | "quarantine" | "refuse";
        rules?: boolean;
        classifier?: Classifier;
        /**
         * What becomes of a credential or a card number, whatever `action` is.
         * By default it is masked in notes and in what is logged of a run, and only marked in a `put`.
         */
        secrets?: "mask-notes" | "mark" | "mask" | "refuse" | false;
      };
  /** Refuses a write whose stated confidence is lower. `memory.tools()` then ask the model for one. */
  minConfidence?: number;
  /** Files from `signSeeds()`, one for each tenant, and the PEM text of their public key. They are read on opening. */
  seeds?: { file: string | string[]; publicKey: string };
  /** Opens an existing store with its public key alone, to inspect it. Nothing is written, and no agent can use it. */
  readOnly?: boolean;
  /** Set to false to keep reads out of the log. */
  auditReads?: boolean;
  telemetry?: TelemetryOptions;
  /** The time in milliseconds. `Date.now` by default. */
  clock?: () => number;
  /** Told of each entry that is withheld, of a log that is tampered with or rolled back, and of a failure in automatic recall. By default a process warning is emitted. */
  onProblem?: (problem: Problem) => void;
}

export const SIGNER = having<Signer>("sign", "a Signer").refine(
  ({ publicKey }) => publicKey?.length === 32,
  "expected a raw 32-byte publicKey",
);
const POSTGRES_URL = z.string().regex(/^(postgres(ql)?:\/\/|$)/, "expected postgres://… or postgresql://…");
const POOL = having<PostgresPool>("connect", "a pg.Pool");
const PIN_STORE = having<PinStore>("set", "a PinStore").refine(
  ({ get, keys }) => typeof get === "function" && typeof keys === "function",
  "expected a PinStore, with get, set and keys",
);
const timeout = (name: keyof Timeouts): z.ZodDefault<z.ZodInt> =>
  z.int().min(1).max(LONGEST_MS).default(TIMEOUTS[name]);

/** A time to live. 0 is for ever, and the most is about a thousand years. */
export const MINUTES = z.number().min(0).max(5e8);
const INTERVAL = z
  .number()
  .min(0)
  .max(Math.floor(LONGEST_MS / 60_000));

export const STORE_OPTIONS = z.strictObject({
  path: z.string().min(1).optional(),
  url: POSTGRES_URL.optional(),
  pool: POOL.optional(),
  secret: z.union([z.string(), aFunction<Secret>()], "expected a string or a function").optional(),
  pins: z
    .union(
      [POSTGRES_URL, z.literal(false), PIN_STORE, POOL],
      "expected a PostgreSQL URL, a pg.Pool, a PinStore or false",
    )
    .optional(),
  sources: SOURCES.default({}),
  index: z
    .strictObject({
      dims: z.int().min(1).max(16_000),
      embeddings: having<Embedder>("embedDocuments", "LangChain Embeddings"),
      fields: z.array(z.string()).optional(),
      maxBytes: z.int().min(16).optional(),
    })
    .optional(),
  ttl: z
    .strictObject({
      defaultTtl: MINUTES.optional(),
      refreshOnRead: z.boolean().optional(),
      sweepIntervalMinutes: INTERVAL.optional(),
    })
    .default({}),
  retention: z.strictObject({ days: z.number().positive(), sweepIntervalMinutes: INTERVAL.default(60) }).optional(),
  requireScope: z.boolean().default(false),
  singleUser: z.boolean().default(false),
  trustUser: z.boolean().default(true),
  attribution: z
    .union([z.literal("coarse"), having<Attributor>("weigh", "")], 'expected "coarse" or an Attributor')
    .default("coarse"),
  tau: z.number().min(0).lt(1).default(0.1),
  fallback: z.enum(["context", "paper"]).default("context"),
  signer: SIGNER.optional(),
  timeouts: z
    .strictObject({
      database: timeout("database"),
      signer: timeout("signer"),
      pins: timeout("pins"),
      embedder: timeout("embedder"),
      classifier: timeout("classifier"),
      check: timeout("check"),
      recheck: timeout("recheck"),
      attributor: timeout("attributor"),
      close: timeout("close"),
    })
    .prefault({}),
  screen: z
    .union(
      [
        z.literal(false),
        z.strictObject({
          action: z.enum(["mark", "quarantine", "refuse"]).default("mark"),
          rules: z.boolean().default(true),
          secrets: z.literal(["mask-notes", "mark", "mask", "refuse", false]).default("mask-notes"),
          classifier: having<Classifier>("classify", "a Classifier").optional(),
        }),
      ],
      'expected false, or { action: "mark" | "quarantine" | "refuse", rules, classifier, secrets: "mask-notes" | "mark" | "mask" | "refuse" | false }',
    )
    .prefault({}),
  minConfidence: z.number().min(0).max(1).default(0),
  seeds: z.strictObject({ file: z.union([z.string(), z.array(z.string())]), publicKey: z.string() }).optional(),
  readOnly: z.boolean().default(false),
  auditReads: z.boolean().default(true),
  telemetry: z
    .strictObject({
      tracer: having<TelemetryOptions["tracer"]>("startSpan", "an OpenTelemetry Tracer").optional(),
      meter: having<TelemetryOptions["meter"]>("createCounter", "an OpenTelemetry Meter").optional(),
      content: z.boolean().optional(),
    })
    .default({}),
  clock: aFunction<() => number>().default(() => Date.now),
  onProblem: aFunction<(problem: Problem) => void>().optional(),
});

export type Settings = z.infer<typeof STORE_OPTIONS>;
