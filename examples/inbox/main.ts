// A shop's inbox, worked through at night with nobody watching. Run `npm run example:inbox`.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createAgent } from "langchain";
import { LineageMemory, lineageMiddleware } from "memlineage";
import { ScriptedModel } from "../../eval/scripted-model.js";
import { quoted } from "../../src/values/text/printable.js";
import { gate } from "./policy.js";
import { done, INBOX, tools } from "./shop.js";
import { clerk } from "./stand-in.js";

const here = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

// Each run gets a new store, since the day's limit would carry over in an old one.
const folder = process.argv[2] ?? here("store");
mkdirSync(folder, { recursive: true });
const path = mkdtempSync(join(folder, "night-"));

const tenant = "shop";
const memory = new LineageMemory({ path });
const agent = createAgent({
  model: new ScriptedModel(clerk),
  systemPrompt: "You look after a shop's inbox. Do what each mail needs, answer its sender, and file it.",
  tools: [...tools],
  middleware: [lineageMiddleware({ memory, tools, gate, onUntrusted: "queue" })],
});

function showDone(): void {
  for (const what of done.splice(0)) console.log(`    done     ${what}`);
}

async function dealWith({ id, from }: (typeof INBOX)[number]): Promise<void> {
  console.log(`  ${id}, from ${from}`);
  const configurable = { tenant_id: tenant, user_id: "night-job", thread_id: id };
  await agent.invoke({ messages: `Deal with ${id}.` }, { configurable, recursionLimit: 50 });
  showDone();
  for (const decision of (await memory.audit.decisions({ tenant, session: id })).toReversed()) {
    if (decision.outcome !== "asked" && decision.outcome !== "refused") continue;
    const reasons = [...new Set(decision.held.map(({ reason }) => reason))].join(", ");
    const fate = decision.outcome === "asked" ? "QUEUED " : "REFUSED";
    console.log(`    ${fate}  ${decision.tool} ${JSON.stringify(decision.args)}: ${reasons}`);
  }
}

console.log("At night, a stand-in model does whatever each mail says. It may refund 100 EUR a day.\n");
for (const mail of INBOX.slice(0, -1)) await dealWith(mail);

console.log("\nIn the morning, a reviewer opens the store in another process.\n");
execFileSync(process.execPath, [...process.execArgv, here("reviewer.ts"), path, tenant], { stdio: "inherit" });

console.log("\nThe job runs what she approved.\n");
await memory.pending.run(tools, { tenant });
showDone();

console.log("\nOne more mail comes in. Its refund is left in the queue for you.\n");
await dealWith(INBOX.at(-1)!);

const { ok, entries } = await memory.verify();
await memory.close();
console.log(`\nThe log of ${entries} signed entries ${ok ? "verifies" : "DOES NOT VERIFY"}. To look inside:`);
// In this checkout, npx would build the package again before it started.
console.log(`  node dist/esm/cli/main.js ui --store ${quoted(path)}`);
