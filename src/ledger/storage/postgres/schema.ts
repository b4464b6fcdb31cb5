// Finds the store's tables and pgvector in a database, and makes what is absent.
import { LineageError, messageOf } from "../../../errors.js";
import { STORE_FORMAT, type Identity, type WordsOf } from "../port.js";
import { contentsTable } from "../shared-content.js";
import * as sql from "../sql.js";
import type { Ask } from "./client.js";
import { canHaveHnsw, hnswOf } from "./hnsw.js";

const TYPES = { text: 'text COLLATE "C"', blob: "bytea", integer: "bigint", clustered: "" };
const SCHEMA = `${sql.logSchema(TYPES)}
  ${contentsTable(TYPES)};
  CREATE TABLE memlineage_items (
    tenant text COLLATE "C" NOT NULL, slot bytea NOT NULL, ns text COLLATE "C" NOT NULL, idx bigint NOT NULL,
    born bigint NOT NULL, terms tsvector NOT NULL, PRIMARY KEY (tenant, slot)
  );
  CREATE INDEX memlineage_items_ns ON memlineage_items (tenant, ns, born);
  CREATE INDEX memlineage_items_terms ON memlineage_items USING gin (terms)`;

/** Schemas' names are quoted, to be used in a statement as they are. */
export interface Found {
  readonly schema: string;
  /** Whether it lies past the first schema of the `search_path`. */
  readonly later: boolean;
  readonly tables: readonly string[];
}

/** The first schema of the `search_path` that has tables named as ours. Statements resolve to that one. */
export async function findTables(ask: Ask): Promise<Found | undefined> {
  const rows = await ask(
    `SELECT quote_ident(nspname), nspname <> current_schema(), relname::text
      FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
      WHERE relkind = 'r' AND starts_with(relname, 'memlineage_') AND nspname = ANY (current_schemas(false))
      ORDER BY array_position(current_schemas(false), nspname)`,
    [],
  );
  const [schema, later] = rows[0] ?? [];
  const tables = rows.filter((row) => row[0] === schema).map((row) => String(row[2]));
  return rows.length ? { schema: String(schema), later: Boolean(later), tables } : undefined;
}

export async function identityIn(ask: Ask, { tables }: Found): Promise<Identity> {
  const rows = tables.includes("memlineage_meta") ? await ask(sql.READ_IDENTITY, []) : [];
  return sql.toIdentity(rows[0], "The PostgreSQL database, which has other tables named memlineage_*,");
}

/** SQL_ASCII stores any bytes as they are. A store that has entries in another encoding still opens. */
export async function checkEncoding(ask: Ask, isStore: boolean): Promise<void> {
  const encoding = String((await ask("SELECT current_setting('server_encoding')", []))[0]![0]);
  if (encoding === "UTF8" || encoding === "SQL_ASCII") return;
  if (isStore && (await ask("SELECT 1 FROM memlineage_entries LIMIT 1", [])).length) return;
  const fix = "Use one made with CREATE DATABASE … ENCODING 'UTF8' TEMPLATE template0.";
  throw new LineageError(
    "INVALID_OPTION",
    `The database's encoding is ${encoding}, which cannot hold all text. ${fix}`,
  );
}

export async function createTables(ask: Ask, { format, keys }: Identity): Promise<void> {
  await ask(SCHEMA, []);
  await ask("INSERT INTO memlineage_meta VALUES (?, ?)", [format, keys]);
}

/**
 * The long part of the upgrade to format 3, which holds up no other host. If it is cut short, the store keeps its format,
 * whose words no search reads, and the next host goes through them again.
 */
export async function replaceWords(ask: Ask, pages: ReturnType<WordsOf>): Promise<void> {
  const update = `UPDATE memlineage_items i SET terms = r.terms::tsvector
    FROM unnest(?::bytea[], ?::bigint[], ?::text[]) r (slot, idx, terms)
    WHERE i.tenant = ? AND i.slot = ANY (?::bytea[]) AND i.slot = r.slot AND i.idx = r.idx AND i.terms <> r.terms::tsvector`;
  for await (const { tenant, items } of pages) {
    const [slots, indexes] = [items.map(({ slot }) => slot), items.map(({ index }) => index)];
    if (items.length) await ask(update, [slots, indexes, items.map(({ terms }) => terms.join(" ")), tenant, slots]);
  }
}

/** Call it after `replaceWords`, in the transaction that holds the lock on the schema. */
export async function upgrade(ask: Ask, found: Found, from: number): Promise<void> {
  if (from < 2) await addContents(ask, found);
  // Earlier formats numbered the vectors. Dropping a column rewrites no row.
  await ask(`ALTER TABLE IF EXISTS ${found.schema}.memlineage_vectors DROP COLUMN IF EXISTS id`, []);
  await ask(sql.SET_FORMAT, [STORE_FORMAT]);
}

async function addContents(ask: Ask, { schema }: Found): Promise<void> {
  await ask(contentsTable(TYPES, `${schema}.`), []);
  // Whoever may read or change the index of items may do the same to the new table.
  const grants = await ask(
    `SELECT format('GRANT %s ON %s.memlineage_contents TO %s', privilege_type, ?::text,
      CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
      FROM pg_class, aclexplode(relacl) WHERE oid = to_regclass(?)`,
    [schema, `${schema}.memlineage_items`],
  );
  for (const [grant] of grants) await ask(String(grant), []);
}

/** Whether this role owns the tables, and may add one beside them. Any other role leaves their format as it is. */
export async function mayUpgrade(ask: Ask, { schema }: Found): Promise<boolean> {
  const [row] = await ask(
    `SELECT pg_get_userbyid(relowner) = current_user AND has_schema_privilege(relnamespace, 'CREATE')
      FROM pg_class WHERE oid = to_regclass(?)`,
    [`${schema}.memlineage_meta`],
  );
  return Boolean(row?.[0]);
}

/** The schema that pgvector is installed in, which need not be on the `search_path`. */
export async function findPgvector(ask: Ask): Promise<string | undefined> {
  const select = "SELECT quote_ident(nspname) FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace";
  return (await ask(`${select} WHERE extname = 'vector'`, []))[0]?.[0] as string | undefined;
}

/** Made only when the `index` option is used, so that a server without pgvector serves the rest. */
export async function createVectors(ask: Ask, { schema }: Found, dims: number): Promise<void> {
  if (!(await findPgvector(ask))) {
    await ask("CREATE EXTENSION IF NOT EXISTS vector", []).catch((error: Error) => {
      const fix = "Install pgvector on the server, and run CREATE EXTENSION vector as a superuser.";
      const why = messageOf(error.cause ?? error);
      throw new LineageError("STORAGE", `The \`index\` option needs pgvector (${why}). ${fix}`);
    });
  }
  const vectors = { schema, pgvector: (await findPgvector(ask))!, dims };
  await ask(
    `CREATE TABLE memlineage_vectors (
      tenant text COLLATE "C" NOT NULL, slot bytea NOT NULL, vector ${vectors.pgvector}.vector NOT NULL,
      FOREIGN KEY (tenant, slot) REFERENCES memlineage_items ON DELETE CASCADE
    );
    CREATE INDEX memlineage_vectors_item ON memlineage_vectors (tenant, slot)`,
    [],
  );
  if (await canHaveHnsw(ask, vectors)) await ask(hnswOf(vectors).create(""), []);
}
