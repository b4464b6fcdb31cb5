// One connection to SQLite. It waits for a lock without blocking the event loop, where the lock's holder may be.
import { setTimeout as sleep } from "node:timers/promises";
import type { DatabaseSyncInstance, StatementSyncInstance } from "@photostructure/sqlite";
import { cacheOf } from "../../../cache.js";
import { noAnswer } from "../../../deadline.js";
import { messageOf } from "../../../errors.js";
import * as sql from "../sql.js";
import { oneAtATime } from "../turns.js";

const SQLITE_BUSY = 5;

/** The low byte is the primary result code. */
const isBusy = (error: unknown): boolean => (Number((error as { errcode?: number }).errcode) & 0xff) === SQLITE_BUSY;

export class Handle {
  answers = 0;
  readonly #statements = cacheOf<StatementSyncInstance>(200);
  readonly #inTurn = oneAtATime();
  readonly query: sql.Query = (text, params) => this.patiently(() => this.rows(text, params));

  constructor(
    private readonly db: DatabaseSyncInstance,
    private readonly timeoutMs: number,
  ) {}

  /**
   * The store is attached, as `store`, to an empty database. The driver closes a connection only once its statements
   * have been collected, and would hold the file until then. Detaching lets go of it at once.
   */
  async attach(file: string): Promise<this> {
    await this.patiently(() => this.run(["ATTACH ? AS store", [file]]));
    return this;
  }

  exec(text: string): void {
    this.db.exec(text);
  }

  /** Returns how many rows it changed. */
  run([text, params]: sql.Statement): number {
    return Number(this.#prepared(text).run(...params).changes);
  }

  /** Returns the new row's id. */
  insert([text, params]: sql.Statement): number {
    return Number(this.#prepared(text).run(...params).lastInsertRowid);
  }

  rows(text: string, params: readonly sql.Param[]): sql.Row[] {
    try {
      return this.#prepared(text).all(...params) as unknown as sql.Row[];
    } catch (error) {
      if (!messageOf(error).includes("too large to be represented")) throw error;
      // Only an edited row holds such a number. It must fail verification, and not end it.
      const statement = this.db.prepare(text);
      statement.setReturnArrays(true);
      statement.setReadBigInts(true);
      return statement.all(...params) as unknown as sql.Row[];
    }
  }

  /** Tries again for as long as another connection holds the lock, until the timeout has passed `since`. */
  async patiently<T>(attempt: () => T, since?: number): Promise<T> {
    for (; ; await sleep(1 + Math.random() * 4)) {
      try {
        const result = attempt();
        this.answers++;
        return result;
      } catch (error) {
        if (!isBusy(error)) throw sql.storageError(error);
        since ??= performance.now();
        if (performance.now() - since > this.timeoutMs) throw noAnswer("database", this.timeoutMs);
      }
    }
  }

  /** Runs `attempt` once no transaction of this connection is open. The time in the queue counts as waiting. */
  alone<T>(attempt: () => T): Promise<T> {
    const since = performance.now();
    return this.#inTurn(() => this.patiently(attempt, since));
  }

  /** A transaction that begins and ends in one tick, so that its lock is never held across a wait. */
  write<T>(work: () => T): Promise<T> {
    return this.alone(() => {
      this.run(["BEGIN IMMEDIATE", []]);
      try {
        return work();
      } finally {
        this.#rollBack();
      }
    });
  }

  /** A transaction that stays open while `work` waits. */
  transaction<T>(begin: string, work: () => Promise<T>): Promise<T> {
    const since = performance.now();
    return this.#inTurn(async () => {
      await this.patiently(() => this.exec(begin), since);
      try {
        return await work();
      } finally {
        this.#rollBack();
      }
    });
  }

  /** A transaction that does not end with this is rolled back. */
  commit(): void {
    this.run(["COMMIT", []]);
  }

  /** What is still open is rolled back, and what is still waiting fails. */
  close(): void {
    if (!this.db.isOpen) return;
    try {
      this.#rollBack();
      this.exec("DETACH store");
    } finally {
      this.#statements.clear();
      this.db.close();
    }
  }

  #rollBack(): void {
    if (this.db.isOpen && this.db.isTransaction) this.exec("ROLLBACK");
  }

  #prepared(text: string): StatementSyncInstance {
    let statement = this.#statements.get(text);
    if (!statement) {
      statement = this.db.prepare(text);
      statement.setReturnArrays(true);
      this.#statements.set(text, statement);
    }
    return statement;
  }
}
