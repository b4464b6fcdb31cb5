// Random directions: with no clusters, the nearest ten stand out the least, which is the hardest case for an index.
import { Embeddings } from "@langchain/core/embeddings";
import { InMemoryStore, type BaseStore } from "@langchain/langgraph";
import { LineageMemory } from "../index.js";
import { addressOf, gaussian } from "./data.js";
import { newFolder, race, sized, speedUp, timed, type Result, type Work } from "./measure.js";

const DIMS = 384;

/** A text is the seed of its vector. */
class Seeded extends Embeddings {
  async embedQuery(text: string): Promise<number[]> {
    return gaussian(Number(text), DIMS);
  }

  embedDocuments(texts: string[]): Promise<number[][]> {
    return Promise.all(texts.map((text) => this.embedQuery(text)));
  }
}

const index = { dims: DIMS, embeddings: new Seeded({}), fields: ["text"] };

async function fillEmbedded(store: BaseStore, from: number, to: number): Promise<void> {
  for (; from < to; from += 250) {
    const puts = Array.from({ length: 250 }, (_, i) => {
      const [namespace, key] = addressOf(from + i);
      return { namespace, key, value: { text: String(from + i) } };
    });
    await store.batch(puts);
  }
}

export default async function semantic(): Promise<Result[]> {
  const count = sized(100_000, 5000);
  const ours = new LineageMemory({ path: newFolder(), index }).for({ configurable: {} });
  const theirs = new InMemoryStore({ index });
  for (const store of [ours, theirs]) await fillEmbedded(store, 0, count);
  const [found, exact] = [[] as string[][], [] as string[][]];
  const search =
    (store: BaseStore, keys: string[][]): Work =>
    async (i) =>
      (keys[i] = (await store.search(["notes"], { query: String(count + i), limit: 10 })).map(({ key }) => key));
  const early: number[] = [];
  for (let i = 0; i < 10; i++) early.push(await timed(() => search(ours, found)(0)));
  const timings = await race(
    { rounds: sized(20, 4), block: 5 },
    { ours: search(ours, found), baseline: search(theirs, exact) },
  );
  const hits = exact.flatMap((keys, i) => keys.filter((key) => found[i]!.includes(key)));
  const figure = speedUp(timings.ours.median, timings.baseline.median);
  return [
    { work: "Semantic search, 100,000 of 384 dimensions", ...timings, figure, atLeast: 10 },
    { work: "Its recall@10", figure: { value: hits.length / exact.flat().length, unit: "" }, atLeast: 0.95 },
    { work: "Its slowest while a process builds its sketch", figure: { value: Math.max(...early), unit: " ms" } },
  ];
}
