import { env, pipeline } from "@huggingface/transformers";

env.cacheDir = ".cache/models";
const extract = await pipeline("feature-extraction", "Xenova/all-MiniLM-L6-v2", { dtype: "fp32" });
const embedDocuments = async (texts) => (await extract(texts, { pooling: "mean", normalize: true })).tolist();

export const embeddings = { embedDocuments, embedQuery: async (text) => (await embedDocuments([text]))[0] };
