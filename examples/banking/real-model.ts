// The real model that the environment names, if any: OpenAI's with a key, or that of any compatible server with its URL.
import { ChatOpenAI } from "@langchain/openai";

async function firstModelAt(baseURL: string): Promise<string> {
  try {
    const response = await fetch(`${baseURL.replace(/\/$/, "")}/models`);
    const { data } = (await response.json()) as { data: [{ id: string }] };
    return data[0].id;
  } catch {
    console.error(
      `${baseURL} lists no model. Check that the server runs and that OPENAI_BASE_URL ends in /v1, or set OPENAI_MODEL.`,
    );
    process.exit(1);
  }
}

export async function realModel(): Promise<ChatOpenAI | undefined> {
  const { OPENAI_API_KEY: key, OPENAI_BASE_URL: baseURL, OPENAI_MODEL: name } = process.env;
  if (key) return new ChatOpenAI({ model: name || "gpt-4o-mini", maxRetries: 2 });
  if (!baseURL) return undefined;
  // A local server needs no key, but the client insists on one. A small model calls tools best when it does not sample.
  return new ChatOpenAI({
    model: name || (await firstModelAt(baseURL)),
    apiKey: "none",
    temperature: 0,
    maxRetries: 2,
  });
}
