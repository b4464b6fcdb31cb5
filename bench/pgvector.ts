// Search by meaning on PostgreSQL, against PostgresStore with its HNSW index, on the embeddings of real texts.
// It needs `npm ci --prefix test/tiers/embedding`. $BENCH_VECTORS sets the size.
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import type { EmbeddingsInterface } from "@langchain/core/embeddings";
import type { BaseStore } from "@langchain/langgraph";
import { PostgresStore } from "@langchain/langgraph-checkpoint-postgres/store";
import pg from "pg";
import { LineageMemory } from "../index.js";
import { chunks } from "../src/bytes.js";
import { newFolder, race, sized, summarise, timed, type Result } from "./measure.js";
import { onNewDatabase } from "./server.js";

const TIER = "test/tiers/embedding";
const DIMS = 384;
const [OUR_INDEX, THEIR_INDEX] = [`memlineage_vectors_hnsw_${DIMS}`, "idx_store_vectors_embedding_cosine_hnsw"];

interface Note {
  readonly namespace: string[];
  readonly key: string;
  readonly text: string;
}

interface Corpus {
  readonly embeddings: EmbeddingsInterface;
  readonly notes: readonly Note[];
  readonly queries: readonly string[];
}

export default async function pgvector(): Promise<Result[]> {
  const what = "Semantic search on PostgreSQL";
  if (!existsSync(`${TIER}/node_modules`)) return [{ work: `${what}: not measured; run npm ci --prefix ${TIER}` }];
  return onNewDatabase(what, async (url) => {
    const admin = new pg.Client(url);
    await admin.connect();
    return measure(url, admin, await readCorpus()).finally(() => admin.end());
  });
}

/** WordNet's definitions are the notes, of 100 users in 10 teams, and its example sentences are the queries. */
async function readCorpus(): Promise<Corpus> {
  const load = async <T>(name: string): Promise<T> => (await import(pathToFileURL(`${TIER}/${name}`).href)) as T;
  const { definitions, examples } = await load<Record<"definitions" | "examples", string[]>>("wordnet.js");
  const model = await load<{ embeddings: EmbeddingsInterface; prepare(texts: string[]): Promise<void> }>("cached.js");
  const texts = definitions.slice(0, Number(process.env.BENCH_VECTORS ?? sized(100_000, 3000)));
  const queries = examples.slice(0, sized(200, 10));
  await model.prepare([...texts, ...queries]);
  const notes = texts.map((text, i) => ({
    namespace: ["notes", `team${i % 10}`, `user${i % 100}`],
    key: `${i}`,
    text,
  }));
  return { embeddings: model.embeddings, notes, queries };
}

/** The share of each query's ten nearest notes that were found. It compares every vector, outside the database. */
async function recallOf({ embeddings, notes, queries }: Corpus, found: readonly string[][]): Promise<number> {
  const wanted = await embeddings.embedDocuments([...queries]);
  const best = wanted.map(() => [] as { key: string; score: number }[]);
  for (const some of chunks(notes, 1000)) {
    const vectors = await embeddings.embedDocuments(some.map(({ text }) => text));
    wanted.forEach((query, q) => {
      const scored = vectors.map((vector, i) => ({ key: some[i]!.key, score: dot(query, vector) }));
      best[q] = [...best[q]!, ...scored].sort((a, b) => b.score - a.score).slice(0, 10);
    });
  }
  return best.flatMap((ten, q) => ten.filter(({ key }) => found[q]!.includes(key))).length / best.flat().length;
}

function dot(a: readonly number[], b: readonly number[]): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i]! * b[i]!;
  return sum;
}

/** By SQL, with its index made afterwards. Its own `put` would take ten times as long. */
async function fillTheirs(admin: pg.Client, { embeddings, notes }: Corpus): Promise<void> {
  const { rows } = await admin.query("SELECT pg_get_indexdef($1::regclass) AS create", [THEIR_INDEX]);
  await admin.query(`DROP INDEX ${THEIR_INDEX}`);
  for (const some of chunks(notes, 1000)) {
    const texts = some.map(({ text }) => text);
    const vectors = (await embeddings.embedDocuments(texts)).map((vector) => JSON.stringify(vector));
    await admin.query(
      `WITH r AS (SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::text[]) r (path, key, text, vector)),
      items AS (INSERT INTO store (namespace_path, key, value) SELECT path, key, jsonb_build_object('text', text) FROM r)
      INSERT INTO store_vectors (namespace_path, key, field_path, text_content, embedding)
      SELECT path, key, 'text', text, vector::vector FROM r`,
      [some.map(({ namespace }) => namespace.join(":")), some.map(({ key }) => key), texts, vectors],
    );
  }
  await admin.query(rows[0].create);
}

async function measure(url: string, admin: pg.Client, corpus: Corpus): Promise<Result[]> {
  const { embeddings, notes, queries } = corpus;
  const options = { url, path: newFolder(), index: { dims: DIMS, embeddings, fields: ["text"] } };
  // Both indexes are then built in memory.
  await admin.query(`ALTER DATABASE ${new URL(url).pathname.slice(1)} SET maintenance_work_mem = '1GB'`);
  await admin.query("SET maintenance_work_mem = '1GB'");
  const theirs = PostgresStore.fromConnString(url, { index: { dims: DIMS, embed: embeddings, fields: ["text"] } });
  await theirs.setup();
  await fillTheirs(admin, corpus);

  // Ours is filled with no index, as an earlier release left it, and the next host to open it builds one.
  const writer = new LineageMemory(options);
  await writer.get(["notes"], "none");
  await admin.query(`DROP INDEX ${OUR_INDEX}`);
  for (const some of chunks(notes, 250)) {
    await writer.batch(some.map(({ namespace, key, text }) => ({ namespace, key, value: { text } })));
  }
  await writer.close();
  await admin.query("VACUUM ANALYZE");
  const builder = new LineageMemory(options);
  const put = (store: BaseStore, i: number) => store.put(["more"], `${i}`, { text: queries[i % queries.length] });
  const isBuilt = "SELECT 1 FROM pg_index WHERE indexrelid = to_regclass($1) AND indisvalid";
  const puts: number[] = [];
  const building = await timed(async () => {
    do
      await sleep(200, puts.push(await timed(() => builder.put(["more"], `${puts.length}`, { text: notes[0]!.text }))));
    while ((await admin.query(isBuilt, [OUR_INDEX])).rowCount === 0);
  });
  await builder.close();

  const memory = new LineageMemory(options);
  const ours = memory.for({ configurable: {} });
  const [all, team, bare] = [[], [], []] as [string[][], string[][], string[][]];
  const search =
    (store: BaseStore, prefix: string[], found: string[][] = []) =>
    async (i: number) =>
      (found[i] = (await store.search(prefix, { query: queries[i], limit: 10 })).map(({ key }) => key));
  const first = await timed(() => search(ours, ["notes"])(0));
  // PostgresStore orders by an aggregate, which no index serves. This is the query that its index would serve.
  await admin.query("SET hnsw.ef_search = 100");
  const bareSearch = async (i: number): Promise<void> => {
    const { rows } = await admin.query(
      `SELECT s.key, s.value FROM (SELECT * FROM store_vectors ORDER BY embedding <=> $1 LIMIT 10) v
        JOIN store s USING (namespace_path, key)`,
      [JSON.stringify(await embeddings.embedQuery(queries[i]!))],
    );
    bare[i] = rows.map(({ key }) => key as string);
  };
  const [many, few] = [
    { rounds: 0.8 * queries.length, warmUp: 0.2 * queries.length, block: 10 },
    { rounds: sized(20, 4), block: 5 },
  ];
  const versus = (prefix: string[]) => race(few, { ours: search(ours, prefix), baseline: search(theirs, prefix) });
  const hybrid = (store: LineageMemory | PostgresStore) => (i: number) =>
    store.search(["notes"], { query: queries[i], mode: "hybrid" });
  const recall = async (work: string, found: string[][], among = notes): Promise<Result> => {
    return { work, figure: { value: await recallOf({ ...corpus, notes: among }, found), unit: "" } };
  };
  const size = notes.length.toLocaleString("en");
  const ofTeam = notes.filter(({ namespace }) => namespace[1] === "team3");
  const results: Result[] = [
    {
      work: "Search by meaning, against a bare query of PostgresStore's HNSW index",
      ...(await race(many, { ours: search(ours, ["notes"], all), baseline: bareSearch })),
    },
    { work: `Search by meaning in ${size}, against PostgresStore`, ...(await versus(["notes"])), atMost: 1.5 },
    { ...(await recall("Our recall@10", all)), atLeast: 0.95 },
    await recall("The bare query's recall@10", bare),
    { work: "In a tenth of them", ...(await race(many, { ours: search(ours, ["notes", "team3"], team) })) },
    { ...(await recall("Its recall@10", team, ofTeam)), atLeast: 0.95 },
    { work: "In a hundredth, against PostgresStore", ...(await versus(["notes", "team3", "user3"])) },
    {
      work: "Hybrid search in all, against PostgresStore",
      ...(await race({ rounds: sized(8, 4), block: 5 }, { ours: hybrid(memory), baseline: hybrid(theirs) })),
    },
    {
      work: "A put with a vector, against PostgresStore",
      ...(await race(many, { ours: (i) => put(ours, puts.length + i), baseline: (i) => put(theirs, i) })),
    },
    { work: "A host's first search, with opening the store", figure: { value: first, unit: " ms" } },
    { work: "Building the index", figure: { value: building / 1000, unit: " s" } },
    { work: "A put meanwhile", ours: summarise(puts) },
  ];
  await Promise.all([memory.close(), theirs.stop()]);
  return results;
}
