// Finds the servers that have a ready policy in a list of tools, for `memlineage init`.
import type { ReadyPolicy } from "../../../tools/ready-policy.js";
import { fetchServer } from "./fetch.js";
import { filesystemServer } from "./filesystem.js";
import { gitServer } from "./git.js";
import { githubServer } from "./github.js";
import { policyFor, toolsOf, type McpTool } from "./server.js";
import { slackServer } from "./slack.js";

export interface RecognisedServer<Tool> extends ReadyPolicy {
  /** The export of `memlineage/policies` that gives this `gate` and these `sources` for `tools`. */
  readonly policy: string;
  /** What the adapter has put before each tool's name, such as "github_". */
  readonly prefix: string;
  readonly tools: readonly Tool[];
}

/** It goes by names alone, so pass only tools that came from an MCP server. */
export function mcpServersIn<Tool extends McpTool>(tools: readonly Tool[]): RecognisedServer<Tool>[] {
  const servers = [filesystemServer(), fetchServer(), gitServer(), githubServer(), slackServer()];
  return servers.flatMap((server) =>
    [...toolsOf(server, tools)].map(([prefix, own]) => ({
      policy: server.policy,
      prefix,
      tools: own,
      ...policyFor(server, own),
    })),
  );
}
