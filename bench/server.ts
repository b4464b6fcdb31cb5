// A new database on the server at $TEST_POSTGRES_URL, for one suite.
import pg from "pg";
import type { Result } from "./measure.js";

export async function onNewDatabase(what: string, measure: (url: string) => Promise<Result[]>): Promise<Result[]> {
  if (!process.env.TEST_POSTGRES_URL) return [{ work: `${what}: not measured; set TEST_POSTGRES_URL` }];
  const [url, name] = [new URL(process.env.TEST_POSTGRES_URL), `bench_${process.pid}`];
  const admin = new pg.Client(url.href);
  await admin.connect();
  await admin.query(`CREATE DATABASE ${name}`);
  url.pathname = name;
  // A pool says that it has ended before its sockets close, and throws if the server cuts them. A plain DROP waits.
  let force = "WITH (FORCE)";
  try {
    const results = await measure(url.href);
    force = "";
    return results;
  } finally {
    await admin.query(`DROP DATABASE ${name} ${force}`).finally(() => admin.end());
  }
}
