// The database as someone with no key sees it.
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import pg from "pg";

export function rawSql(path, sql, ...params) {
  const db = new DatabaseSync(join(path, "memory.db"));
  try {
    if (!/^SELECT/.test(sql)) return params.length ? db.prepare(sql).run(...params) : db.exec(sql);
    const statement = db.prepare(sql);
    statement.setReturnArrays(true);
    return statement.all(...params);
  } finally {
    db.close();
  }
}

/** Runs one statement on the store that these options name, whichever its back end, and returns its rows. */
export async function rawRows({ path, pool, url }, sql) {
  if (!pool && !url) return rawSql(path, sql);
  const own = url && new pg.Pool({ connectionString: url });
  const client = await (own || pool).connect();
  try {
    return (await client.query({ text: sql, rowMode: "array" })).rows;
  } finally {
    client.release();
    if (own) await own.end();
  }
}
