// Statements and transactions over a pool. Each wait has a deadline, past which its connection is dropped.
import { noAnswer, within } from "../../../deadline.js";
import { codeOf } from "../../../errors.js";
import { storageError, type Row } from "../sql.js";
import { oneAtATime } from "../turns.js";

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

/** Parameters are written `?`, and may be lists. `timeoutMs` is for work that grows with the store. */
export type Ask = (sql: string, params: readonly unknown[], timeoutMs?: number) => Promise<Row[]>;

const MAX_PREPARED = 200;
const LOCK_NOT_AVAILABLE = "55P03";
export const ignore = (): void => undefined;

export class Clients {
  answers = 0;
  readonly ask: Ask = (text, params, timeoutMs) => this.#with((ask) => ask(text, params, timeoutMs));
  readonly #prepared = new Map<string, { text: string; name?: string }>();
  /** For each client in use, what gives it back to the pool. */
  readonly #inUse = new Set<(destroy: boolean) => void>();
  #direct = false;
  #abandoned = false;

  constructor(
    private readonly pool: PostgresPool,
    private readonly timeoutMs: number,
  ) {}

  get isAbandoned(): boolean {
    return this.#abandoned;
  }

  /** As far as the pool tells, which a `pg.Pool` does. */
  get hasOneConnection(): boolean {
    return (this.pool as { options?: { max?: number } }).options?.max === 1;
  }

  /** A pooler such as PgBouncer may lose prepared statements. It shows by the process id that it makes up. */
  async prepareIfDirect(): Promise<void> {
    this.#direct = await this.#with(async (ask, client) => {
      return (await ask("SELECT pg_backend_pid()", []))[0]![0] === (client as { processID?: number }).processID;
    });
    this.#prepared.clear();
  }

  /** Statements on one connection, outside any transaction. */
  session<T>(work: (ask: Ask) => Promise<T>): Promise<T> {
    return this.#with(work);
  }

  transaction<T>(begin: string, work: (ask: Ask) => Promise<T>): Promise<T> {
    return this.#with(async (ask) => {
      try {
        await ask(begin, []);
        const result = await work(ask);
        // PostgreSQL answers COMMIT with a silent rollback if any statement failed. This line would fail first.
        await ask("SELECT 1; COMMIT", []);
        return result;
      } catch (error) {
        await ask("ROLLBACK", []).catch(ignore);
        throw error;
      }
    });
  }

  /** Drops the connections that are still in use, which fails what waits on them, or for one. */
  abandon(): void {
    this.#abandoned = true;
    for (const release of this.#inUse) release(true);
  }

  /** Statements with parameters are planned once for each connection. */
  #statement(source: string, hasParams: boolean): { text: string; name?: string } {
    const known = this.#prepared.get(source);
    if (known) return known;
    let n = 0;
    // A quoted name, such as a schema's, may hold a question mark.
    const text = source.replace(/"[^"]*"|\?/g, (found) => (found === "?" ? `$${++n}` : found));
    if (!hasParams || n > 140 || this.#prepared.size >= MAX_PREPARED) return { text };
    const statement = this.#direct ? { text, name: `memlineage_${this.#prepared.size}` } : { text };
    this.#prepared.set(source, statement);
    return statement;
  }

  async #connect(): Promise<PostgresClient> {
    const connecting = this.pool.connect();
    try {
      const client = await within(this.timeoutMs, "database", connecting);
      if (this.#abandoned) throw new Error("the store was closed");
      return client;
    } catch (error) {
      connecting.then((late) => late.release(), ignore);
      throw storageError(error);
    }
  }

  async #with<T>(work: (ask: Ask, client: PostgresClient) => Promise<T>): Promise<T> {
    const client = await this.#connect();
    client.on?.("error", ignore); // A dropped connection fails the query; unheard, it would also end the process.
    const release = (destroy: boolean): void => {
      if (!this.#inUse.delete(release)) return;
      client.release(destroy);
      if (!destroy) client.off?.("error", ignore);
    };
    this.#inUse.add(release);
    let failure: Error | undefined;
    let silent = false;
    const ask: Ask = async (text, params, timeoutMs = this.timeoutMs) => {
      if (silent) throw failure;
      const values = params.length ? [...params] : undefined;
      try {
        const answer = client.query({ ...this.#statement(text, Boolean(values)), values, rowMode: "array" });
        const { rows } = await within(timeoutMs, "database", answer);
        this.answers++;
        return rows;
      } catch (error) {
        silent = codeOf(error) === "STORAGE";
        failure = codeOf(error) === LOCK_NOT_AVAILABLE ? noAnswer("database", timeoutMs) : storageError(error);
        throw failure;
      }
    };
    try {
      // A client takes one query at a time, and `verify` asks for several at once.
      const inTurn = oneAtATime();
      return await work((text, params, timeoutMs) => inTurn(() => ask(text, params, timeoutMs)), client);
    } finally {
      release(Boolean(failure));
    }
  }
}
