// An MCP server whose one tool answers with the result that it is given.
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const results = JSON.parse(process.argv[2]);
const server = new McpServer({ name: "bank", version: "1.0.0" });
server.registerTool("payees", { inputSchema: z.object({ form: z.string() }) }, ({ form }) => results[form]);
await server.connect(new StdioServerTransport());
