// The back ends. Each makes the options of one new, empty store; opening them twice opens the same store.
import { randomBytes } from "node:crypto";
import { afterAll } from "@jest/globals";
import { PGlite } from "@electric-sql/pglite";
import { vector } from "@electric-sql/pglite-pgvector";
import pg from "pg";
import { folder } from "./world.js";

const newName = () => `test_${randomBytes(6).toString("hex")}`;

let pglite;
let turn = Promise.resolve();
afterAll(() => pglite?.close());

/** PGlite has one connection, so this is a pool of one. Each store has a schema of its own. */
function pglitePool(schema) {
  return {
    async connect() {
      let release;
      const before = turn;
      turn = new Promise((resolve) => (release = resolve));
      await before;
      await pglite.exec(`SET search_path = ${schema}, public`);
      const options = { rowMode: "array" };
      const query = async ({ text, values }) =>
        values ? pglite.query(text, values, options) : (await pglite.exec(text, options)).at(-1);
      return { query, release: () => release() };
    },
  };
}

export async function onSqlite() {
  return { path: folder() };
}

export async function onPglite() {
  pglite ??= await PGlite.create({ extensions: { vector } });
  const schema = newName();
  await pglite.exec(`CREATE EXTENSION IF NOT EXISTS vector SCHEMA public; CREATE SCHEMA ${schema}`);
  return { path: folder(), pool: pglitePool(schema) };
}

export async function onServer() {
  const url = new URL(process.env.TEST_POSTGRES_URL);
  const admin = new pg.Client(url.href);
  await admin.connect();
  url.pathname = newName();
  await admin.query(`CREATE DATABASE ${url.pathname.slice(1)}`);
  await admin.end();
  return { path: folder(), url: url.href };
}
