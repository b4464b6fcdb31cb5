// The back end for many hosts. A row lock on each tenant's head orders its writers; tenants share no lock.
import { LineageError, messageOf } from "../errors.js";
import type { Connection, Identity, Plan, Reader, Storage } from "./port.js";
import { readHead, SqlReader, toHead } from "./sql-reader.js";
import * as sql from "./sql.js";
import { oneAtATime } from "./turns.js";
import { wordDigest } from "./word-digest.js";

/** The part of a `pg` client that the store uses. */
export interface PostgresClient {
  query(query: { text: string; values?: unknown[]; rowMode: "array" }): Promise<{ rows: unknown[][] }>;
  release(destroy?: boolean): void;
  on?(event: "error", listener: () => void): unknown;
  off?(event: "error", listener: () => void): unknown;
}

/** The part of a `pg.Pool` that the store uses. */
export interface PostgresPool {
  connect(): Promise<PostgresClient>;
}

const SCHEMA_LOCK = "SELECT pg_advisory_xact_lock(hashtext('memlineage schema'))";
const SCHEMA = `${sql.logSchema({ text: 'text COLLATE "C"', blob: "bytea", integer: "bigint", clustered: "" })}
  CREATE TABLE memlineage_items (
    tenant text COLLATE "C" NOT NULL, slot bytea NOT NULL, ns text COLLATE "C" NOT NULL, idx bigint NOT NULL,
    born bigint NOT NULL, terms tsvector NOT NULL, PRIMARY KEY (tenant, slot)
  );
  CREATE INDEX memlineage_items_ns ON memlineage_items (tenant, ns, born);
  CREATE INDEX memlineage_items_terms ON memlineage_items USING gin (terms)`;
// Made only when the `index` option is used, so that a server without pgvector serves the rest.
const VECTOR_SCHEMA = `CREATE EXTENSION IF NOT EXISTS vector;
  CREATE TABLE memlineage_vectors (
    tenant text COLLATE "C" NOT NULL, slot bytea NOT NULL, vector vector NOT NULL,
    FOREIGN KEY (tenant, slot) REFERENCES memlineage_items ON DELETE CASCADE
  );
  CREATE INDEX memlineage_vectors_item ON memlineage_vectors (tenant, slot)`;
// An acknowledged write is on disk even where the server's default says otherwise.
const BEGIN_WRITE = `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '60s';
  SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`;

const DIALECT: sql.Dialect = {
  columns: (list) => list,
  byTerms: (_tenant, terms) => ({
    score: "ts_rank(i.terms, q, 1)",
    from: "memlineage_items i, CAST(? AS tsquery) q",
    where: "i.terms @@ q",
    order: "score DESC, idx DESC",
    params: [terms.join(" | ")],
  }),
  byVector: (vector) => ({
    score: `(SELECT 1 - MIN(COALESCE(NULLIF(v.vector <=> CAST(? AS vector), 'NaN'), 1)) FROM memlineage_vectors v
      WHERE v.tenant = i.tenant AND v.slot = i.slot AND vector_dims(v.vector) = ?)`,
    from: "memlineage_items i",
    where: "1 = 1",
    order: "score DESC NULLS LAST, ns, born",
    params: [JSON.stringify(vector), vector.length],
  }),
  indexedWords: async () => ({
    column: "array_to_string(tsvector_to_array(i.terms), ' ')",
    digestOf: (words) => wordDigest(String(words).match(/[^ ]+/g) ?? []),
  }),
  addItems: (tenant, items) => [
    ...sql.insert(
      "memlineage_items",
      items.map(({ slot, namespace, index, born, terms }) => {
        return [tenant, slot, sql.encodeNamespace(namespace), index, born, terms.join(" ")];
      }),
    ),
    ...sql.insert(
      "memlineage_vectors",
      items.flatMap(({ slot, vectors }) => vectors.map((vector) => [tenant, slot, JSON.stringify(vector)])),
    ),
  ],
};

/** Inserts that follow one another go in one round trip, as the parts of one statement. */
function merged(statements: readonly sql.Statement[]): sql.Statement[] {
  const runs: sql.Statement[][] = [];
  const inserts = ([text]: sql.Statement): boolean => text.startsWith("INSERT");
  for (const statement of statements) {
    const run = runs.at(-1);
    if (run && run.length < 16 && inserts(run[0]!) && inserts(statement)) run.push(statement);
    else runs.push([statement]);
  }
  return runs.map((run) => [
    `WITH ${run.map(([text], i) => `s${i} AS (${text})`).join(", ")} SELECT 1`,
    run.flatMap(([, params]) => params),
  ]);
}

const MAX_PREPARED = 200;
const ignore = (): void => undefined;

class PostgresStorage implements Connection, Storage {
  readonly reader: Reader = new SqlReader((text, params) => this.#with((query) => query(text, params)), DIALECT);
  readonly #prepared = new Map<string, { text: string; name: string }>();
  #direct = false;

  constructor(
    private readonly pool: PostgresPool,
    private readonly options: { vectors: boolean; readOnly: boolean; ownPool?: boolean },
    readonly close: () => Promise<void>,
  ) {}

  identify(): Promise<Identity | undefined> {
    return this.#with(async (query) => {
      const tables = await this.#tables(query);
      if (tables.length === 0) return undefined;
      const rows = tables.includes("memlineage_meta") ? await query(sql.readIdentity(DIALECT.columns), []) : [];
      return sql.toIdentity(rows[0], "The PostgreSQL database, which has other tables named memlineage_*,");
    });
  }

  async open({ format, keys }: Identity): Promise<Storage> {
    // A pooler such as PgBouncer may lose prepared statements. It shows by the process id that it makes up.
    this.#direct = await this.#with(async (query, client) => {
      const { processID } = client as { processID?: number };
      return Boolean(this.options.ownPool) && (await query("SELECT pg_backend_pid()", []))[0]![0] === processID;
    });
    if (this.options.readOnly) return this;
    await this.#transaction(`${BEGIN_WRITE}; ${SCHEMA_LOCK}`, async (query) => {
      const tables = await this.#tables(query);
      if (tables.length === 0) {
        await query(SCHEMA, []);
        await query("INSERT INTO memlineage_meta VALUES (?, ?)", [format, keys]);
      }
      if (!this.options.vectors || tables.includes("memlineage_vectors")) return;
      await query(VECTOR_SCHEMA, []).catch((error: Error) => {
        const fix = "Install pgvector on the server, and run CREATE EXTENSION vector as a superuser.";
        throw new LineageError("STORAGE", `The \`index\` option needs pgvector (${messageOf(error.cause)}). ${fix}`);
      });
    });
    return this;
  }

  snapshot<T>(read: (reader: Reader) => Promise<T>): Promise<T> {
    const begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
    return this.#transaction(begin, (query) => read(new SqlReader(query, DIALECT)));
  }

  append(tenant: string, plan: Plan): Promise<void> {
    return this.#transaction(BEGIN_WRITE, async (query) => {
      const lock = `${readHead(DIALECT.columns)} FOR UPDATE`;
      let [head] = await query(lock, [tenant]);
      if (!head) {
        await query("INSERT INTO memlineage_heads VALUES (?, '', '', '') ON CONFLICT DO NOTHING", [tenant]);
        [head] = await query(lock, [tenant]);
      }
      const changes = await plan(new SqlReader(query, DIALECT), toHead(head)?.checkpoint);
      for (const statement of changes ? merged(sql.toStatements(tenant, changes, DIALECT)) : [])
        await query(...statement);
    });
  }

  /** Frees the old row versions for reuse. VACUUM FULL would overwrite them, but stops every tenant while it runs. */
  purge(): Promise<void> {
    return this.#with(async (query) => {
      const holding = (await this.#tables(query)).filter((name) =>
        /^memlineage_(entries|items|vectors)$/.test(String(name)),
      );
      await query(`VACUUM ${holding.join(", ")}`, []);
    });
  }

  async #tables(query: sql.Query): Promise<unknown[]> {
    const visible = "SELECT relname FROM pg_class WHERE relkind = 'r' AND pg_table_is_visible(oid)";
    return (await query(`${visible} AND starts_with(relname, 'memlineage_')`, [])).flat();
  }

  #transaction<T>(begin: string, work: (query: sql.Query) => Promise<T>): Promise<T> {
    return this.#with(async (query) => {
      try {
        await query(begin, []);
        const result = await work(query);
        // PostgreSQL answers COMMIT with a silent rollback if any statement failed. This line would fail first.
        await query("SELECT 1; COMMIT", []);
        return result;
      } catch (error) {
        await query("ROLLBACK", []).catch(ignore);
        throw error;
      }
    });
  }

  /** Short statements with parameters are planned once for each connection. */
  #statement(source: string, hasParams: boolean): { text: string; name?: string } {
    const known = this.#prepared.get(source);
    if (known) return known;
    let n = 0;
    const text = source.replace(/\?/g, () => `$${++n}`);
    if (!this.#direct || !hasParams || n > 140 || this.#prepared.size >= MAX_PREPARED) return { text };
    return this.#prepared.set(source, { text, name: `memlineage_${this.#prepared.size}` }).get(source)!;
  }

  async #with<T>(work: (query: sql.Query, client: PostgresClient) => Promise<T>): Promise<T> {
    const client = await this.pool.connect().catch((error: unknown) => Promise.reject(sql.storageError(error)));
    client.on?.("error", ignore); // A dropped connection fails the query; unheard, it would also end the process.
    let failed = false;
    const inTurn = oneAtATime();
    const ask: sql.Query = async (text, params) => {
      const values = params.length ? [...params] : undefined;
      try {
        return (await client.query({ ...this.#statement(text, Boolean(values)), values, rowMode: "array" })).rows;
      } catch (error) {
        failed = true;
        throw sql.storageError(error);
      }
    };
    try {
      // A client takes one query at a time, and `verify` asks for several at once.
      return await work((text, params) => inTurn(() => ask(text, params)), client);
    } finally {
      client.release(failed);
      if (!failed) client.off?.("error", ignore);
    }
  }
}

/** A pool that the user passed stays theirs to close. */
export async function connectPostgres(
  target: string | PostgresPool,
  options: { vectors: boolean; readOnly: boolean },
): Promise<Connection> {
  if (typeof target !== "string") return new PostgresStorage(target, options, () => Promise.resolve());
  const pg = await import("pg").catch((cause: unknown) => {
    throw new LineageError("INVALID_OPTION", "The `url` option needs the pg package. Run: npm install pg", { cause });
  });
  const pool = new pg.default.Pool({
    connectionString: target,
    allowExitOnIdle: true,
    connectionTimeoutMillis: 60_000,
  });
  pool.on("error", ignore);
  return new PostgresStorage(pool, { ...options, ownPool: true }, () => pool.end());
}
