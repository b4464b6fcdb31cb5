// The database as someone with no key sees it.
import { join } from "node:path";
import Database from "libsql";

export function rawSql(path, sql, ...params) {
  const db = new Database(join(path, "memory.db"));
  try {
    if (!/^SELECT/.test(sql)) return params.length ? db.prepare(sql).run(params) : db.exec(sql);
    return db.prepare(sql).raw().all(params);
  } finally {
    db.close();
  }
}
