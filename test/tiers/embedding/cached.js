// all-MiniLM-L6-v2 with 8-bit weights, for measurements over many texts. Each vector is kept on disk.
import { createHash } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { env, pipeline } from "@huggingface/transformers";

const FILE = ".cache/embeddings.bin";
/** A record is the SHA-256 of a text, and then its vector. */
const [KEY_BYTES, RECORD_BYTES] = [32, 32 + 4 * 384];
const BATCH = 16;

env.cacheDir = ".cache/models";
mkdirSync(".cache", { recursive: true });
const options = { dtype: "q8", session_options: { intraOpNumThreads: 1 } };
const extract = await pipeline("feature-extraction", "Xenova/all-MiniLM-L6-v2", options);
const keyOf = (text) => createHash("sha256").update(text).digest("hex");

const known = new Map();
const saved = existsSync(FILE) ? readFileSync(FILE) : Buffer.alloc(0);
for (let at = 0; at + RECORD_BYTES <= saved.length; at += RECORD_BYTES) {
  const vector = new Float32Array(saved.buffer, saved.byteOffset + at + KEY_BYTES, 384);
  known.set(saved.toString("hex", at, at + KEY_BYTES), vector);
}

/** Makes the vectors that are not on disk yet. A batch is padded to its longest text, so they go by length. */
export async function prepare(texts) {
  const missing = [...new Set(texts)].filter((text) => !known.has(keyOf(text))).sort((a, b) => a.length - b.length);
  for (let from = 0; from < missing.length; from += BATCH) {
    const batch = missing.slice(from, from + BATCH);
    const vectors = (await extract(batch, { pooling: "mean", normalize: true })).tolist();
    batch.forEach((text, i) => {
      const [key, vector] = [keyOf(text), Float32Array.from(vectors[i])];
      known.set(key, vector);
      appendFileSync(FILE, Buffer.concat([Buffer.from(key, "hex"), Buffer.from(vector.buffer)]));
    });
  }
}

async function embedDocuments(texts) {
  await prepare(texts);
  return texts.map((text) => Array.from(known.get(keyOf(text))));
}

export const embeddings = { embedDocuments, embedQuery: async (text) => (await embedDocuments([text]))[0] };
