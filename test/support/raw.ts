// The database as someone with no key sees it.
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";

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
