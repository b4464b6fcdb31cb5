// The back end for many hosts. The row of each tenant's head orders its writers; tenants share no lock.
import { LONGEST_MS, type Timeouts } from "../../../deadline.js";
import { codeOf, LineageError, messageOf, warn } from "../../../errors.js";
import { STORE_FORMAT } from "../port.js";
import type { Changes, Connection, Identity, Plan, Reader, Storage, WordsOf } from "../port.js";
import { readHead, SqlReader, toHead } from "../sql-reader.js";
import { SET_KEYS, storageError, type Dialect } from "../sql.js";
import { Clients, type Ask, type PostgresPool } from "./client.js";
import { commitStatement, SYNCED } from "./commit.js";
import { dialectFor } from "./dialect.js";
import { canHaveHnsw, ensureHnsw, isBuilding } from "./hnsw.js";
import { poolFor } from "./pool.js";
import * as schema from "./schema.js";
import { byNearest } from "./vectors.js";

interface Options {
  /** Of the embedding model, if there is one. */
  readonly dims?: number;
  readonly readOnly: boolean;
  readonly timeouts: Timeouts;
}

interface VectorSearch {
  /** The extension's schema. */
  readonly pgvector: string;
  readonly byNearest?: Dialect["byNearest"];
}

const SCHEMA_LOCK = "SELECT pg_advisory_xact_lock(hashtext('memlineage schema'))";
const SERIALIZATION_FAILURE = "40001";
/** A statement that rewrites or sweeps a whole table may take this many times the timeout. */
const WHOLE_TABLE = 20;
/** How long a host may leave the server waiting in a transaction, beyond the time that its signer may take. */
const SLACK_MS = 1000;

const ERASED_BUT = "The entries are erased, but";

const capped = (ms: number): number => Math.min(ms, LONGEST_MS);

/**
 * The server ends the session of a host that goes silent while it holds a lock. From PostgreSQL 17 on it also does so
 * when the silence begins in the middle of a statement.
 */
function beginWrite({ database, signer }: Timeouts, longestMs: number): string {
  return `BEGIN ISOLATION LEVEL READ COMMITTED; SELECT ${SYNCED}, set_config('lock_timeout', '${database}', true),
    set_config('idle_in_transaction_session_timeout', '${capped(signer + SLACK_MS)}', true),
    CASE WHEN current_setting('transaction_timeout', true) IS NOT NULL
      THEN set_config('transaction_timeout', '${capped(longestMs)}', true) END`;
}

class PostgresStorage implements Storage {
  readonly reader: Reader;
  readonly #dialect: Dialect;

  constructor(
    private readonly clients: Clients,
    private readonly timeouts: Timeouts,
    private readonly vectors: VectorSearch,
    private readonly format: number,
    readonly close: () => Promise<void>,
  ) {
    this.#dialect = dialectFor(vectors.pgvector, format);
    this.reader = new SqlReader(clients.ask, { ...this.#dialect, byNearest: vectors.byNearest });
  }

  get answers(): number {
    return this.clients.answers;
  }

  snapshot<T>(read: (reader: Reader) => Promise<T>): Promise<T> {
    const begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
    return this.clients.transaction(begin, (ask) => read(new SqlReader(ask, this.#dialect)));
  }

  async tryAppend(tenant: string, changes: Changes, vacant: readonly Uint8Array[]): Promise<boolean> {
    try {
      return await this.#commit(this.clients.ask, tenant, changes, vacant);
    } catch (error) {
      // A stricter isolation level than the default tells of a lost race in this way.
      if (codeOf((error as Error).cause) === SERIALIZATION_FAILURE) return false;
      throw error;
    }
  }

  append(tenant: string, plan: Plan): Promise<void> {
    const { database, signer } = this.timeouts;
    return this.clients.transaction(beginWrite(this.timeouts, 2 * database + signer), async (ask) => {
      const lock = `${readHead(this.#dialect.columns)} FOR UPDATE`;
      let [head] = await ask(lock, [tenant]);
      if (!head) {
        await ask("INSERT INTO memlineage_heads VALUES (?, '', '', '') ON CONFLICT DO NOTHING", [tenant]);
        [head] = await ask(lock, [tenant]);
      }
      const changes = await plan(new SqlReader(ask, this.#dialect), toHead(head)?.checkpoint);
      if (changes && !(await this.#commit(ask, tenant, changes, []))) {
        throw storageError(new Error("a tenant's head changed while it was locked"));
      }
    });
  }

  async setKeys(keys: string): Promise<void> {
    await this.clients.ask(SET_KEYS, [keys]);
  }

  clearCaches(): void {
    // This back end keeps none.
  }

  /** Frees the old row versions for reuse. VACUUM FULL leaves none in the files, but stops every tenant meanwhile. */
  async purge(full = false): Promise<void> {
    const { ask } = this.clients;
    const { tables = [] } = (await schema.findTables(ask)) ?? {};
    const skipped = (await isBuilding(ask)) ? "memlineage_vectors" : undefined;
    const holding = tables.filter(
      (name) => /^memlineage_(entries|contents|items|vectors)$/.test(name) && name !== skipped,
    );
    const files = "SELECT pg_relation_filenode(name)::text FROM unnest(?::text[]) name";
    const before = full ? (await ask(files, [holding])).flat() : [];
    // Left to itself, the server passes over the indexes when few rows are dead. Its statistics hold samples of the rows.
    const vacuum = `VACUUM (${full ? "FULL" : "INDEX_CLEANUP ON"}, ANALYZE) ${holding.join(", ")}`;
    await ask(vacuum, [], WHOLE_TABLE * this.timeouts.database).catch((cause: unknown) => {
      const fix = "Run it again, with a higher timeouts.database if the tables are large.";
      throw new LineageError("STORAGE", `${ERASED_BUT} VACUUM did not finish. ${fix} (${messageOf(cause)})`, { cause });
    });
    // The server skips, with only a warning, a table that this role may not vacuum.
    if (full && (await ask(files, [holding])).some(([file]) => before.includes(file))) {
      const message = `${ERASED_BUT} this role may not rewrite the tables, so old rows can stay in their files.`;
      throw new LineageError("STORAGE", `${message} Run it again as the role that owns them.`);
    }
    if (!skipped) return;
    const message = `${ERASED_BUT} the index of ${skipped} is being built, so old vectors stay in its files. Run it again once that is done.`;
    if (full) throw new LineageError("STORAGE", message);
    warn(message);
  }

  async #commit(ask: Ask, tenant: string, changes: Changes, vacant: readonly Uint8Array[]): Promise<boolean> {
    const [text, params] = commitStatement(tenant, changes, vacant, {
      // Another host may have upgraded the store since this one opened it, and shared what is now to be erased.
      format: changes.erased.length ? (await new SqlReader(ask, this.#dialect).identity()).format : this.format,
      vectorType: `${this.vectors.pgvector}.vector`,
      lockMs: this.timeouts.database,
    });
    return (await ask(text, params)).length > 0;
  }
}

class PostgresConnection implements Connection {
  readonly #clients: Clients;
  /** Set once a store in a later schema is known to be another's. */
  #passOver = false;

  /** `endPool` is given for a pool that is ours. */
  constructor(
    pool: PostgresPool,
    private readonly options: Options,
    private readonly endPool?: () => Promise<void>,
  ) {
    this.#clients = new Clients(pool, options.timeouts.database);
  }

  async identify(isOurs?: (identity: Identity) => boolean): Promise<Identity | undefined> {
    const { ask } = this.#clients;
    const found = await this.#find(ask);
    const identity = found && (await schema.identityIn(ask, found));
    this.#passOver ||= Boolean(found?.later && isOurs && !isOurs(identity!));
    const ours = found?.later && this.#passOver ? undefined : identity;
    await schema.checkEncoding(ask, Boolean(ours));
    return ours;
  }

  async open(identity: Identity, wordsOf: WordsOf): Promise<Storage> {
    const clients = this.#clients;
    const { readOnly, timeouts } = this.options;
    if (this.endPool) await clients.prepareIfDirect();
    let { format } = identity;
    const found = await this.#find(clients.ask);
    const upgrades = !readOnly && found && format < STORE_FORMAT && (await schema.mayUpgrade(clients.ask, found));
    if (upgrades)
      await schema.replaceWords(clients.ask, wordsOf(new SqlReader(clients.ask, dialectFor("public", format))));
    // A store that lacks nothing opens with no lock, so a host that is stuck in opening holds up no other.
    const lacksTables = !found || (this.options.dims && !found.tables.includes("memlineage_vectors"));
    if (upgrades || (!readOnly && lacksTables)) {
      const begin = `${beginWrite(timeouts, WHOLE_TABLE * timeouts.database)}; ${SCHEMA_LOCK}`;
      await clients.transaction(begin, (ask) => this.#complete(ask, identity, Boolean(upgrades)));
      ({ format } = await schema.identityIn(clients.ask, (await this.#find(clients.ask))!));
    }
    return new PostgresStorage(clients, timeouts, await this.#vectors(), format, () => this.close());
  }

  async close(): Promise<void> {
    this.#clients.abandon();
    await this.endPool?.();
  }

  async #vectors(): Promise<VectorSearch> {
    const [{ ask }, { dims, readOnly }] = [this.#clients, this.options];
    const pgvector = (dims && (await schema.findPgvector(ask))) || "public";
    const vectors = dims && { schema: (await this.#find(ask))!.schema, pgvector, dims };
    if (!vectors || !(await canHaveHnsw(ask, vectors))) return { pgvector };
    if (!readOnly) await ensureHnsw(this.#clients, vectors);
    return { pgvector, byNearest: byNearest(ask, vectors) };
  }

  async #find(ask: Ask): Promise<schema.Found | undefined> {
    const found = await schema.findTables(ask);
    return found?.later && this.#passOver ? undefined : found;
  }

  async #complete(ask: Ask, identity: Identity, upgrades: boolean): Promise<void> {
    if (!(await this.#find(ask))) await schema.createTables(ask, identity);
    const found = (await this.#find(ask))!;
    const { format } = await schema.identityIn(ask, found);
    if (upgrades && format < STORE_FORMAT) await schema.upgrade(ask, found, format);
    const { dims } = this.options;
    if (!dims || found.tables.includes("memlineage_vectors")) return;
    await ask("SELECT set_config('search_path', ?, true)", [found.schema]);
    await schema.createVectors(ask, found, dims);
  }
}

export async function connectPostgres(target: string | PostgresPool, options: Options): Promise<Connection> {
  const { pool, end } = await poolFor(target, options.timeouts.database);
  return new PostgresConnection(pool, options, end);
}
