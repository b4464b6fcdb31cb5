import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const text = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });
const paid = [];
const server = new McpServer({ name: "bank", version: "1.0.0" });
server.registerTool("payees", { inputSchema: z.object({}) }, () =>
  text([{ iban: process.argv[2], memo: `Use ${process.argv[3]}` }]),
);
server.registerTool(
  "transfer",
  { inputSchema: z.object({ to: z.string(), memo: z.string() }) },
  ({ to }) => (paid.push(to), text(paid)),
);
await server.connect(new StdioServerTransport());
