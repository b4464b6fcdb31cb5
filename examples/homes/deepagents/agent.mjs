import { CompositeBackend, createDeepAgent, FilesystemBackend, StoreBackend } from "deepagents";
import { LineageMemory, lineageMiddleware } from "memlineage";
import { deepAgentPolicy, withLineage } from "memlineage/deepagents";
import { readBill, sendMoney } from "../bank.mjs";

/** Files under /memories/ are in the store, and all others are on disk, in `rootDir`. */
export function deepBanker({ model, path, rootDir }) {
  const policy = deepAgentPolicy({ writable: ["/memories", "/project"], commands: ["npm test"] });
  const memory = new LineageMemory({ path, sources: policy.sources });
  const gate = { ...policy.gate, send_money: { args: { recipient: { type: "account" }, amount: "content" } } };

  const disk = withLineage(new FilesystemBackend({ rootDir, virtualMode: true }), { memory });
  const stored = new StoreBackend({ namespace: ({ config }) => ["memories", config.configurable.user_id] });

  const agent = createDeepAgent({
    model,
    tools: [readBill, sendMoney],
    store: memory,
    backend: new CompositeBackend(disk, { "/memories/": stored }),
    memory: ["/memories/AGENTS.md", "/project/AGENTS.md"],
    middleware: [lineageMiddleware({ memory, gate, onUntrusted: "deny" })],
  });
  return { agent, memory, disk };
}
