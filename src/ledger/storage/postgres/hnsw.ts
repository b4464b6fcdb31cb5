// pgvector's HNSW index of the stored vectors: what it holds, and how it is built while the store is in use.
import { LONGEST_MS } from "../../../deadline.js";
import { messageOf, warn } from "../../../errors.js";
import type { Ask, Clients } from "./client.js";

/** Up to this many vectors, comparing with each is as quick. */
export const FEW = 2000;
/** The most that HNSW takes, at half precision. */
const MAX_DIMS = 4000;
const BUILD_LOCK = "hashtext('memlineage hnsw'), to_regclass(?)::oid::int";

/** Schemas' names are quoted, to be used in a statement as they are. */
export interface Vectors {
  /** The schema of the store's tables. */
  readonly schema: string;
  /** The schema of the extension. */
  readonly pgvector: string;
  readonly dims: number;
}

interface Hnsw {
  readonly qualified: string;
  /** Whether the index has a vector. The table may also hold those of an earlier model. */
  holds(vector: string): string;
  /** What the index has of a vector. At length 1 it cannot overflow, and its inner product is the cosine. */
  key(vector: string): string;
  create(how: "" | "CONCURRENTLY"): string;
}

export function hnswOf({ schema, pgvector, dims }: Vectors): Hnsw {
  const name = `memlineage_vectors_hnsw_${dims}`;
  const holds = (vector: string): string => `${pgvector}.vector_dims(${vector}) = ${dims}`;
  const key = (vector: string): string => `CAST(${pgvector}.l2_normalize(${vector}) AS ${pgvector}.halfvec(${dims}))`;
  const columns = `((${key("vector")}) ${pgvector}.halfvec_ip_ops)`;
  return {
    qualified: `${schema}.${name}`,
    holds,
    key,
    create: (how) =>
      `CREATE INDEX ${how} ${name} ON ${schema}.memlineage_vectors USING hnsw ${columns} WHERE ${holds("vector")}`,
  };
}

/** Iterative scans came with pgvector 0.8. Without them, a search within a namespace would come back short. */
export async function canHaveHnsw(ask: Ask, { dims }: Vectors): Promise<boolean> {
  const isRecent = `SELECT 1 FROM pg_extension
    WHERE extname = 'vector' AND string_to_array(substring(extversion, '^[0-9]+[.][0-9]+'), '.')::int[] >= '{0,8}'`;
  return dims <= MAX_DIMS && (await ask(isRecent, [])).length > 0;
}

async function isBuilt(ask: Ask, vectors: Vectors): Promise<boolean> {
  const select = "SELECT 1 FROM pg_index WHERE indexrelid = to_regclass(?) AND indisvalid";
  return (await ask(select, [hnswOf(vectors).qualified])).length > 0;
}

/** A build keeps every VACUUM from the table until it ends. */
export async function isBuilding(ask: Ask): Promise<boolean> {
  const select = `SELECT 1 FROM pg_index JOIN pg_locks l ON l.relation = indrelid
    WHERE indrelid = to_regclass('memlineage_vectors') AND NOT indisvalid AND l.mode = 'ShareUpdateExclusiveLock'
    AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())`;
  return (await ask(select, [])).length > 0;
}

/**
 * Starts to build the index for a table that lacks it, and does not wait for the end. Writes go on, and searches are
 * exact meanwhile. The server finishes a build whose host has closed.
 */
export async function ensureHnsw(clients: Clients, vectors: Vectors): Promise<void> {
  if (await isBuilt(clients.ask, vectors)) return;
  const isLarge = (await clients.ask(`SELECT 1 FROM memlineage_vectors LIMIT 1 OFFSET ${FEW}`, [])).length > 0;
  const tell = (why: string): void => {
    if (!isLarge || clients.isAbandoned) return;
    const { qualified, create } = hnswOf(vectors);
    const fix = `As the tables' owner, run: DROP INDEX IF EXISTS ${qualified}; and then: ${create("CONCURRENTLY")}`;
    warn(`Search by meaning compares every vector, because its index was not built (${why}). ${fix}`);
  };
  if (clients.hasOneConnection) return tell("the build would hold the pool's only connection");
  clients.session((ask) => build(ask, vectors)).catch((error: Error) => tell(messageOf(error.cause ?? error)));
}

/** One host builds, since two builds would deadlock. A failure drops the connection, and the lock with it. */
async function build(ask: Ask, vectors: Vectors): Promise<void> {
  const [hnsw, table] = [hnswOf(vectors), `${vectors.schema}.memlineage_vectors`];
  if (!(await ask(`SELECT pg_try_advisory_lock(${BUILD_LOCK})`, [table]))[0]![0]) return;
  if (!(await isBuilt(ask, vectors))) {
    // A build that was cut short leaves an index that cannot be used.
    await ask(`DROP INDEX CONCURRENTLY IF EXISTS ${hnsw.qualified}`, [], LONGEST_MS);
    await ask(hnsw.create("CONCURRENTLY"), [], LONGEST_MS);
  }
  await ask(`SELECT pg_advisory_unlock(${BUILD_LOCK})`, [table]);
}
