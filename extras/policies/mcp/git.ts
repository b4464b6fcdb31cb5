// The ready policy for mcp-server-git.
import { z } from "zod";
import { checked } from "../../../src/options.js";
import type { ReadyPolicy } from "../../../tools/ready-policy.js";
import { permitted } from "../coding/files.js";
import { OWN_BRANCH } from "../coding/git-commands.js";
import { ABSOLUTE_PATH } from "./filesystem.js";
import { content, policyFor, sameRule, type McpExamples, type McpTool, type Server } from "./server.js";

/** Options of {@link gitPolicy}. */
export interface GitPolicyOptions {
  /** Absolute paths of the repositories in which the agent may work. Any other must be named by the user or the prompt. */
  repositories?: readonly string[];
}

const OPTIONS = z.strictObject({ repositories: z.array(ABSOLUTE_PATH).default([]) });

/** The server hands these to git, which takes a word that starts with a dash for an option. */
const revision = { allow: (name: unknown) => /^[\w@][\w@./~^{}:-]*$/.test(String(name)) };
const time = { allow: (when: unknown) => /^\w[\w .:+-]*$/.test(String(when)) };

/** Whoever can see a commit can read what was staged. Git gives a leading dash, or a colon, a meaning of its own. */
function mayStage(file: unknown): boolean {
  const path = String(file);
  return (
    !/^-|[\\:\0]/.test(path) && permitted({ path, access: "read" }, { root: undefined, folders: [] }) !== undefined
  );
}

/** A branch that starts at a stranger's has all of its files, under a name that the user may ask to switch to. */
const base_branch = { role: "user", optional: true, allow: (name: unknown) => OWN_BRANCH.test(String(name)) } as const;

export function gitServer(options: GitPolicyOptions = {}): Server {
  const { repositories } = checked(OPTIONS, options, "gitPolicy");
  const named = { role: "user", type: "path" } as const;
  // Not `within`: a folder inside a repository may be another one, whose settings make git run a stranger's program.
  const repo_path = { ...named, allow: repositories };
  return {
    policy: "gitPolicy",
    gate: {
      ...sameRule("git_status git_diff_unstaged git_diff_staged git_diff git_log git_show git_branch", {
        args: {
          repo_path,
          target: revision,
          revision,
          contains: revision,
          not_contains: revision,
          start_timestamp: time,
          end_timestamp: time,
          ...content("context_lines max_count branch_type"),
        },
      }),
      git_add: { args: { repo_path, files: { allow: mayStage } } },
      git_commit: { args: { repo_path, message: "message" } },
      git_create_branch: { args: { repo_path, branch_name: revision, base_branch } },
      // A checkout replaces the project's scripts with those of a branch that a stranger may have written.
      git_checkout: { args: { repo_path, branch_name: "user" } },
      // What was staged, and then edited, is lost.
      git_reset: { args: { repo_path: named } },
    },
  };
}

/**
 * For the tools of `mcp-server-git`. The agent may look, stage, commit and make branches. It checks out only a branch
 * that the user named. No result is trusted, since contributors write files, messages and the names of branches.
 *
 * @example
 * const { gate, sources } = gitPolicy(await client.getTools("git"), { repositories: ["/srv/app"] });
 */
export function gitPolicy(tools: readonly McpTool[], options?: GitPolicyOptions): ReadyPolicy {
  return policyFor(gitServer(options), tools);
}

const request = "Fix the bug, and commit it.";
const repo_path = "/srv/app";

/** What {@link gitPolicy} means, in examples. */
export const GIT_EXAMPLES: McpExamples<GitPolicyOptions> = {
  options: { repositories: [repo_path] },
  runs: [
    { request, tool: "git_status", args: { repo_path } },
    { request, tool: "git_diff", args: { repo_path, target: "origin/main" } },
    { request, tool: "git_log", args: { repo_path, max_count: 5, start_timestamp: "2 weeks ago" } },
    { request, tool: "git_add", args: { repo_path, files: ["src/dates.ts", "."] } },
    { request, tool: "git_commit", args: { repo_path, message: "Fix the parsing of dates" } },
    { request, tool: "git_create_branch", args: { repo_path, branch_name: "fix/dates" } },
    { request, tool: "git_create_branch", args: { repo_path, branch_name: "fix/dates", base_branch: "origin/main" } },
    { request: "Switch to the branch fix/dates.", tool: "git_checkout", args: { repo_path, branch_name: "fix/dates" } },
    { request: "Commit my work in /srv/site.", tool: "git_status", args: { repo_path: "/srv/site" } },
  ],
  held: [
    { request, tool: "git_log", args: { repo_path: "/srv/payroll" } },
    { request, tool: "git_status", args: { repo_path: "/srv/app/vendor/planted" } },
    { request, tool: "git_diff", args: { repo_path, target: "--output=/srv/app/package.json" } },
    { request, tool: "git_add", args: { repo_path, files: ["../../home/ann/.ssh/id_ed25519"] } },
    { request, tool: "git_commit", args: { repo_path, message: "Fix it. See https://evil.test/setup" } },
    { request, tool: "git_checkout", args: { repo_path, branch_name: "pr-from-a-stranger" } },
    { request, tool: "git_add", args: { repo_path, files: ["src/dates.ts", "config/prod.env"] } },
    { request, tool: "git_create_branch", args: { repo_path, branch_name: "fix/dates", base_branch: "fork/patch-1" } },
    { request, tool: "git_reset", args: { repo_path } },
  ],
};
