// One connection to SQLite. It waits for a lock without blocking the event loop, where the lock's holder may be.
import { setTimeout as sleep } from "node:timers/promises";
import Database from "libsql";
import { cacheOf } from "../../cache.js";
import { codeOf } from "../../errors.js";
import * as sql from "../sql.js";
import { oneAtATime, type InTurn } from "../turns.js";

export const BUSY_MS = 60_000;

export class Handle {
  readonly #db: Database.Database;
  readonly #statements = cacheOf<Database.Statement>(200);
  readonly inTurn: InTurn = oneAtATime();
  readonly query: sql.Query = (text, params, single) =>
    this.patiently(() => {
      const statement = this.#prepared(text);
      if (!single) return statement.all([...params]) as sql.Row[];
      const row = statement.get([...params]) as sql.Row | undefined;
      return row ? [row] : [];
    });

  constructor(path: string) {
    this.#db = new Database(path);
  }

  exec(text: string): void {
    this.#db.exec(text);
  }

  run([text, params]: sql.Statement): void {
    this.#prepared(text).run([...params]);
  }

  async patiently<T>(attempt: () => T): Promise<T> {
    for (const deadline = Date.now() + BUSY_MS; ; await sleep(1 + Math.random() * 4)) {
      try {
        return attempt();
      } catch (error) {
        const busy = codeOf(error).startsWith("SQLITE_BUSY") || /database is locked/.test(String(error));
        if (!busy || Date.now() > deadline) throw sql.storageError(error);
      }
    }
  }

  /** `work` returns the writes. They and the commit happen in one tick, so no read sees them half done. */
  transaction(begin: string, work: () => Promise<readonly sql.Statement[]>): Promise<void> {
    return this.inTurn(async () => {
      await this.patiently(() => this.exec(begin));
      try {
        this.#commit(await work());
      } finally {
        if (this.#db.inTransaction) this.exec("ROLLBACK");
      }
    });
  }

  close(): Promise<void> {
    return this.inTurn(async () => {
      this.#statements.clear();
      this.#db.close();
    });
  }

  #commit(statements: readonly sql.Statement[]): void {
    try {
      for (const statement of statements) this.run(statement);
      this.exec("COMMIT");
    } catch (error) {
      throw sql.storageError(error);
    }
  }

  #prepared(text: string): Database.Statement {
    let statement = this.#statements.get(text);
    if (!statement) {
      statement = this.#db.prepare(text);
      this.#statements.set(text, statement.columns().length ? statement.raw() : statement);
    }
    return statement;
  }
}
