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
  try {
    return await measure(url.href);
  } finally {
    await admin.query(`DROP DATABASE ${name} WITH (FORCE)`).finally(() => admin.end());
  }
}
