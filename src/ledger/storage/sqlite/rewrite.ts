// Rewrites a database file, so that nothing deleted is left in it. That is one call, which takes about 10 ms for each
// megabyte, so a thread of its own makes it.
import { statSync } from "node:fs";
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import type { Handle } from "./handle.js";

/** Deleted words stay in the full-text index until it is merged. */
const REWRITE = "INSERT INTO memlineage_words (memlineage_words) VALUES ('optimize'); VACUUM store";
/** A smaller file is rewritten sooner than a thread starts. */
const SMALL_BYTES = 2 ** 20;

const SCRIPT = `
  const { driver, file, sql } = require("node:worker_threads").workerData;
  const db = new (require(driver).DatabaseSync)(":memory:");
  try {
    db.exec(sql.wait);
    db.prepare("ATTACH ? AS store").run(file);
    db.exec(sql.rewrite);
  } finally {
    db.close();
  }`;

/** False if that failed, as in a bundle that cannot tell where the driver is. */
async function inThread(file: string, timeoutMs: number): Promise<boolean> {
  const sql = {
    wait: `PRAGMA busy_timeout = ${timeoutMs}; PRAGMA fullfsync = ON`,
    rewrite: `PRAGMA store.synchronous = FULL; ${REWRITE};
      PRAGMA busy_timeout = 0; PRAGMA store.wal_checkpoint(TRUNCATE); DETACH store`,
  };
  try {
    const driver = createRequire(import.meta.url).resolve("@photostructure/sqlite");
    const worker = new Worker(SCRIPT, { eval: true, execArgv: [], env: {}, workerData: { driver, file, sql } });
    return (await new Promise((resolve, reject) => worker.on("exit", resolve).on("error", reject))) === 0;
  } catch {
    return false;
  }
}

const sizeOf = (file: string): number => statSync(file, { throwIfNoEntry: false })?.size ?? 0;

/** This connection's writes wait meanwhile, and its reads go on. */
export async function rewrite(main: Handle, file: string | undefined, timeoutMs: number): Promise<void> {
  const isLarge = file !== undefined && sizeOf(file) > SMALL_BYTES;
  if (isLarge && (await main.alone(() => inThread(file, timeoutMs)))) return;
  // If the thread failed for a fault of the database's, this fails too, and names it.
  await main.alone(() => main.exec(REWRITE));
}
