// A pool of our own, for a URL. The driver is loaded here, so that it stays optional.
import { endsWithin, LONGEST_MS } from "../../../deadline.js";
import { LineageError, messageOf } from "../../../errors.js";
import { ignore, type PostgresPool } from "./client.js";

const SLACK_MS = 1000;

/** `end` is given for a pool that is ours. One that the user passed stays theirs to close. */
export async function poolFor(
  target: string | PostgresPool,
  timeoutMs: number,
): Promise<{ pool: PostgresPool; end?: () => Promise<void> }> {
  if (typeof target !== "string") return { pool: target };
  const pg = await import("pg").catch((cause: unknown) => {
    const fix = "Run: npm install pg. For a bundle, see docs/production.md.";
    const message = `A PostgreSQL URL needs the pg package, which cannot be loaded (${messageOf(cause)}). ${fix}`;
    throw new LineageError("INVALID_OPTION", message, { cause });
  });
  const pool = new pg.default.Pool({
    connectionString: target,
    allowExitOnIdle: true,
    keepAlive: true,
    // Our own deadline comes first, and names the database. This one frees the socket.
    connectionTimeoutMillis: Math.min(timeoutMs + SLACK_MS, LONGEST_MS),
  });
  pool.on("error", ignore);
  return { pool, end: async () => void (await endsWithin(SLACK_MS, pool.end())) };
}
