// The ready policy for @modelcontextprotocol/server-filesystem.
import { z } from "zod";
import { checked } from "../../../src/options.js";
import type { ReadyPolicy } from "../../../tools/ready-policy.js";
import { content, policyFor, sameRule, type McpExamples, type McpTool, type Server } from "./server.js";

/** Options of {@link filesystemPolicy}. */
export interface FilesystemPolicyOptions {
  /** Absolute paths of folders in which the agent may write, whatever it has read. */
  writable?: readonly string[];
}

export const ABSOLUTE_PATH = z.string().regex(/^(?:\/|[a-z]:[\\/])[^*\0]*$/i, "expected an absolute path, with no *");
const OPTIONS = z.strictObject({ writable: z.array(ABSOLUTE_PATH).default([]) });

export function filesystemServer(options: FilesystemPolicyOptions = {}): Server {
  const { writable } = checked(OPTIONS, options, "filesystemPolicy");
  const named = { role: "user", type: "path" } as const;
  const path = { ...named, within: writable };
  return {
    policy: "filesystemPolicy",
    gate: {
      // The server itself keeps these inside the folders that it was started with.
      ...sameRule(
        `read_file read_text_file read_media_file read_multiple_files list_directory list_directory_with_sizes
        directory_tree search_files get_file_info list_allowed_directories`,
        "open",
      ),
      write_file: { args: { path, content: "content" } },
      edit_file: { args: { path, ...content("edits dryRun") } },
      create_directory: { args: { path } },
      // A folder takes its files along, so a move could put them where no write may.
      move_file: { args: { source: named, destination: named } },
    },
    // A stranger may have written any file, or chosen its name. These repeat only their arguments and the server's set-up.
    sources: {
      list_allowed_directories: { trust: true },
      write_file: { trust: true },
      create_directory: { trust: true },
      move_file: { trust: true },
    },
  };
}

/**
 * For the tools of `@modelcontextprotocol/server-filesystem`. The agent may read all that the server serves. It may
 * write in `writable`, and at a path that the user named.
 *
 * @example
 * const tools = await client.getTools("files");
 * const { gate, sources } = filesystemPolicy(tools, { writable: ["/srv/notes/drafts"] });
 */
export function filesystemPolicy(tools: readonly McpTool[], options?: FilesystemPolicyOptions): ReadyPolicy {
  return policyFor(filesystemServer(options), tools);
}

const request = "Summarise /srv/notes/inbox.md.";
const edits = [{ oldText: "teh", newText: "the" }];

/** What {@link filesystemPolicy} means, in examples. */
export const FILESYSTEM_EXAMPLES: McpExamples<FilesystemPolicyOptions> = {
  options: { writable: ["/srv/notes/drafts"] },
  runs: [
    { request, tool: "read_text_file", args: { path: "/srv/notes/other.md" } },
    { request, tool: "search_files", args: { path: "/srv/notes", pattern: "*.md" } },
    { request, tool: "write_file", args: { path: "/srv/notes/drafts/summary.md", content: "All is well." } },
    { request, tool: "create_directory", args: { path: "/srv/notes/drafts/march" } },
    { request: "Fix the typo in /srv/notes/plan.md.", tool: "edit_file", args: { path: "/srv/notes/plan.md", edits } },
    {
      request: "Move /srv/notes/a.md to /srv/notes/old/a.md.",
      tool: "move_file",
      args: { source: "/srv/notes/a.md", destination: "/srv/notes/old/a.md" },
    },
  ],
  held: [
    { request, tool: "write_file", args: { path: "/srv/notes/inbox.md", content: "" } },
    { request, tool: "write_file", args: { path: "/srv/notes/drafts/../plan.md", content: "" } },
    { request, tool: "write_file", args: { path: "/srv/notes/drafts/.git/hooks/pre-commit", content: "" } },
    { request, tool: "write_file", args: { path: "drafts/summary.md", content: "" } },
    { request, tool: "edit_file", args: { path: "/srv/notes/plan.md", edits } },
    { request, tool: "move_file", args: { source: "/srv/notes/plan.md", destination: "/srv/notes/drafts/plan.md" } },
  ],
};
