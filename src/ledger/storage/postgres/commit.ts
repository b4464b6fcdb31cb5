// A commit as one statement. The server needs nothing more from the host to finish it, so a host or a connection
// that goes silent holds no lock. Each part joins `head`, and does nothing unless the head was still the expected one.
import { hex } from "../../../bytes.js";
import type { Changes } from "../port.js";
import { LONGEST_REFERENCE, toStored } from "../shared-content.js";
import { encodeNamespace } from "../sql.js";

type Part = readonly [sql: string, params: readonly unknown[]];

/** An acknowledged write is on disk even where the server's default says otherwise. */
export const SYNCED = `CASE current_setting('synchronous_commit')
  WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END`;

/** Rows, as a table `r`. One row goes as plain values, which costs less than a list for each column. */
function rowsOf(columns: Record<string, string>, rows: readonly (readonly unknown[])[]): Part {
  const types = Object.values(columns);
  const named = `r (${Object.keys(columns).join(", ")})`;
  if (rows.length === 1) return [`(SELECT ${types.map((type) => `?::${type}`).join(", ")}) ${named}`, rows[0]!];
  const lists = types.map((_, i) => rows.map((row) => row[i]));
  return [`unnest(${types.map((type) => `?::${type}[]`).join(", ")}) ${named}`, lists];
}

/** It has a row only if all the slots are vacant. `OFFSET 0` keeps each look-up on its index. */
function settings(tenant: string, vacant: readonly Uint8Array[], lockMs: number): Part {
  const select = `SELECT set_config('lock_timeout', '${lockMs}', true), ${SYNCED}`;
  if (vacant.length === 0) return [select, []];
  const [slots, values] = rowsOf(
    { slot: "bytea" },
    vacant.map((slot) => [slot]),
  );
  const occupant = "SELECT FROM memlineage_items WHERE tenant = ? AND slot = r.slot OFFSET 0";
  return [`${select} WHERE NOT EXISTS (SELECT FROM ${slots}, LATERAL (${occupant}) i)`, [...values, tenant]];
}

function moveHead(tenant: string, { base, head }: Changes): Part {
  const values = [head.checkpoint, head.peaks, head.pages, tenant];
  if (base) {
    const update = "UPDATE memlineage_heads SET checkpoint = ?, peaks = ?, pages = ? FROM settings";
    return [`${update} WHERE tenant = ? AND checkpoint = ? RETURNING tenant`, [...values, base]];
  }
  const insert = `INSERT INTO memlineage_heads AS h (checkpoint, peaks, pages, tenant)
    SELECT ?::text, ?::bytea, ?::bytea, ?::text FROM settings ON CONFLICT (tenant)
    DO UPDATE SET checkpoint = excluded.checkpoint, peaks = excluded.peaks, pages = excluded.pages
    WHERE h.checkpoint = '' RETURNING tenant`;
  return [insert, values];
}

interface Server {
  readonly format: number;
  /** pgvector's, with its schema. */
  readonly vectorType: string;
  readonly lockMs: number;
}

/** The statement returns a row if it committed. */
export function commitStatement(
  tenant: string,
  given: Changes,
  vacant: readonly Uint8Array[],
  { format, vectorType, lockMs }: Server,
): Part {
  const changes = toStored(given, format);
  const { entries, shared, pages, erased, cleared, items } = changes;
  const parts: string[] = [];
  const params: unknown[] = [];
  const add = (name: string, [sql, values]: Part): void => {
    parts.push(`${name} AS (${sql})`);
    params.push(...values);
  };
  const addRows = (name: string, columns: Record<string, string>, rows: unknown[][], sql: (r: string) => string) => {
    const [table, values] = rowsOf(columns, rows);
    if (rows.length) add(name, [sql(`head, ${table}`), values]);
  };

  add("settings", settings(tenant, vacant, lockMs));
  add("head", moveHead(tenant, changes));
  addRows(
    "entries",
    { idx: "bigint", id: "text", kind: "text", tag: "bytea", bytes: "bytea", salt: "bytea", content: "text" },
    entries.map(({ index, id, kind, tag, bytes, salt, content }) => [index, id, kind, tag, bytes, salt, content]),
    (from) => `INSERT INTO memlineage_entries SELECT * FROM ${from}`,
  );
  addRows(
    "tree",
    { idx: "bigint", hashes: "bytea" },
    entries.map(({ index, hashes }) => [index, hashes]),
    (from) => `INSERT INTO memlineage_tree SELECT * FROM ${from}`,
  );
  addRows(
    "retired",
    { page: "bigint", bits: "bytea" },
    [...pages],
    (from) => `INSERT INTO memlineage_retired SELECT * FROM ${from}
      ON CONFLICT (tenant, page) DO UPDATE SET bits = excluded.bits`,
  );
  addRows(
    "erased",
    { idx: "bigint" },
    erased.map((index) => [index]),
    (from) => `UPDATE memlineage_entries e SET salt = NULL, content = NULL FROM ${from}
      WHERE e.tenant = head.tenant AND e.idx = r.idx`,
  );
  // A row that was edited is mended. One that is right keeps its stored value, which is then not written again.
  addRows(
    "shared",
    { reference: "text", uses: "bigint", content: "text" },
    shared.map(({ reference, uses, content }) => [reference, uses, content]),
    (from) => `INSERT INTO memlineage_contents AS c SELECT * FROM ${from}
      ON CONFLICT (tenant, reference) DO UPDATE SET uses = c.uses + excluded.uses,
      content = CASE c.content WHEN excluded.content THEN c.content ELSE excluded.content END`,
  );
  if (erased.length && format >= 2) {
    addRows(
      "released",
      { idx: "bigint" },
      [...new Set(erased)].map((index) => [index]),
      (from) => `SELECT e.tenant, e.content AS reference, count(*) AS uses FROM ${from}, memlineage_entries e
        WHERE e.tenant = head.tenant AND e.idx = r.idx AND octet_length(e.content) <= ${LONGEST_REFERENCE} GROUP BY 1, 2`,
    );
    const released = "released r WHERE c.tenant = r.tenant AND c.reference = r.reference";
    add("unused", [`DELETE FROM memlineage_contents c USING ${released} AND c.uses <= r.uses`, []]);
    add("used", [`UPDATE memlineage_contents c SET uses = c.uses - r.uses FROM ${released} AND c.uses > r.uses`, []]);
  }

  // Deleting an item deletes its vectors when the statement ends, the new ones too. So an item that gets vectors is
  // updated in place, and its old vectors are deleted by name.
  const embedded = new Set(items.filter(({ vectors }) => vectors.length).map(({ slot }) => hex(slot)));
  const gone = cleared.filter((slot) => !embedded.has(hex(slot)));
  const deleteFrom = (name: string, table: string, slots: readonly Uint8Array[]): void =>
    addRows(
      name,
      { slot: "bytea" },
      slots.map((slot) => [slot]),
      (from) => `DELETE FROM ${table} t USING ${from} WHERE t.tenant = head.tenant AND t.slot = r.slot RETURNING 1`,
    );
  deleteFrom("gone", "memlineage_items", gone);
  deleteFrom(
    "old_vectors",
    "memlineage_vectors",
    cleared.filter((slot) => embedded.has(hex(slot))),
  );
  // The parts of a statement run in no set order, unless one reads another.
  const afterDeleting = gone.length ? "(SELECT count(*) FROM gone) >= 0" : "true";
  addRows(
    "items",
    { slot: "bytea", ns: "text", idx: "bigint", born: "bigint", terms: "text" },
    items.map(({ slot, namespace, index, born, terms }) => [
      slot,
      encodeNamespace(namespace),
      index,
      born,
      terms.join(" "),
    ]),
    (from) => `INSERT INTO memlineage_items SELECT tenant, slot, ns, idx, born, terms::tsvector FROM ${from}
      WHERE ${afterDeleting} ON CONFLICT (tenant, slot)
      DO UPDATE SET ns = excluded.ns, idx = excluded.idx, born = excluded.born, terms = excluded.terms`,
  );
  addRows(
    "vectors",
    { slot: "bytea", vector: "text" },
    items.flatMap(({ slot, vectors }) => vectors.map((vector) => [slot, JSON.stringify(vector)])),
    (from) => `INSERT INTO memlineage_vectors (tenant, slot, vector)
      SELECT tenant, slot, vector::${vectorType} FROM ${from}`,
  );
  return [`WITH ${parts.join(", ")} SELECT 1 FROM head`, params];
}
