// Searches with a real model, and prints what was found. The runtime does not load inside jest's sandbox.
import { InMemoryStore } from "@langchain/langgraph";
import { LineageMemory } from "memlineage";
import { embeddings } from "./embeddings.js";

const NOTES = {
  pet: "My dog is called Biscuit.",
  home: "The rent is due on the first.",
  food: "I am allergic to peanuts.",
  trip: "We fly to Lisbon in May.",
};
const QUERIES = [
  "What is the name of the puppy?",
  "When must I pay the landlord?",
  "Which snacks are unsafe?",
  "holiday plans",
];
const index = { dims: 384, embeddings, fields: ["text"] };
const memory = new LineageMemory({ ...JSON.parse(process.argv[2]), index });
await memory.for({ configurable: { tenant_id: "other" } }).put(["n"], "decoy", { text: QUERIES[0] });
const found = [];
for (const store of [memory.for({ configurable: { tenant_id: "acme" } }), new InMemoryStore({ index })]) {
  await store.put(["n2"], "decoy", { text: QUERIES[1] });
  for (const [key, text] of Object.entries(NOTES)) await store.put(["n"], key, { text });
  found.push(
    await Promise.all(
      QUERIES.map(async (query) => (await store.search(["n"], { query })).map(({ key, score }) => ({ key, score }))),
    ),
  );
}
console.log(JSON.stringify(found));
await memory.close();
