// The ready policy for GitHub's MCP server, github/github-mcp-server.
import { z } from "zod";
import type { Check } from "../../../src/gate/operators-check.js";
import type { ArgumentRule } from "../../../src/gate/policy.js";
import { checked } from "../../../src/options.js";
import { isRecord } from "../../../src/values/text/json.js";
import type { CustomType } from "../../../src/values/value.js";
import type { ReadyPolicy } from "../../../tools/ready-policy.js";
import { content, policyFor, sameRule, type McpExamples, type McpTool, type Rule, type Server } from "./server.js";

/** Options of {@link githubPolicy}. */
export interface GithubPolicyOptions {
  /**
   * The repository in which the agent may work, such as `"acme/app"`. Any other must be named in that form, or by its
   * URL, by the user or the prompt. There is only one, as an injection could copy from one to another.
   */
  repository?: string;
}

const REPOSITORY = z.string().regex(/^[\w-]+\/[\w.-]+$/, 'expected an owner and a name, such as "acme/app"');
const OPTIONS = z.strictObject({ repository: REPOSITORY.optional() });

const IN_URL = /(?<![^\s("'`<])(?:https:\/\/)?github\.com\/([\w-]+)\/([\w.-]*[\w-])/g;
const BY_ITSELF = /(?<![^\s("'`])([\w-]+)\/([\w.-]*[\w-])(?=[.,;:!?)"'`]*(?:[\s#]|$))/g;

/** People write "acme/app", and the server takes its two halves apart. */
function half(which: 1 | 2): CustomType {
  return {
    find: (text) => [...text.matchAll(IN_URL), ...text.matchAll(BY_ITSELF)].map((match) => match[which]!),
    canonical: (name) => name.toLowerCase(),
  };
}
const [OWNER, NAME] = [half(1), half(2)];

/** Issues, pull requests and discussions share one run of numbers. A field of a trusted list is a number by itself. */
const NUMBER: CustomType = {
  find: (text) =>
    text.match(/(?<=#|\b(?:issues?|pull|pull request|pr|discussions?)[ /])\d+(?!\w|[.,-]\d)|^\d+$/gi) ?? [],
  canonical: (number) => number,
};

/** The qualifiers that say where a query searches. Undefined if its logic could reach beyond them. */
function scopesOf(query: string): string[] | undefined {
  if (/\b(?:OR|NOT)\b|[()"'`\\]|(?:^|\s)\//i.test(query)) return undefined;
  return query.match(/\S*(?:repo|org|user|owner|enterprise):\S*/gi) ?? [];
}

const OPEN = "get_me get_global_security_advisory list_global_security_advisories search_users search_orgs";
const READING = `actions_get actions_list find_duplicate get_code_quality_finding get_code_scanning_alert get_commit
  get_dependabot_alert get_discussion get_discussion_comments get_file_blame get_file_contents get_job_logs get_label
  get_latest_release get_release_by_tag get_repository_tree get_tag issue_dependency_read issue_read list_branches
  list_code_scanning_alerts list_commits list_dependabot_alerts list_discussion_categories list_discussions
  list_issue_fields list_issue_types list_issues list_label list_notifications list_pull_requests list_releases
  list_repository_collaborators list_repository_security_advisories list_tags pull_request_read ui_get`;
const READING_AN_ACCOUNT = `get_gist get_notification_details get_team_members get_teams list_gists
  list_org_repository_security_advisories list_starred_repositories projects_get projects_list`;
/** The server may put these into a URL as they are, where ".." would lead to another repository. */
const IN_PATH = "base comparison head name path ref resource_id sha tag tree_sha";
const staysInPath: ArgumentRule = {
  receives: false,
  allow: (value) => !/(?:^|\/)\.\.(?:[/?#]|$)|[%\\\p{C}]/u.test(String(value)),
};
/** These choose what is read within a repository, and how much of it. */
const SELECTING = {
  ...content(`after alertNumber affiliation author before category confidence_threshold detail direction
  discussionNumber end_line failed_only field_filters field_names fields filter findingNumber includeReplies
  include_diff issue_number job_id labels method minimal_output order orderBy page path_filter per_page perPage
  pullNumber recursive return_content run_id severity since sort start_line state tail_lines
  tool_name until workflow_jobs_filter workflow_runs_filter`),
  ...Object.fromEntries(IN_PATH.split(" ").map((name) => [name, staysInPath])),
};

/** A bot takes a line such as "/deploy prod" or ".deploy" for an order from whoever posts it. */
const holdsBotOrders: Check = ({ args, tainted }) =>
  tainted && isRecord(args) && /^[ \t]*[/.!][a-z][\w:-]*(?:\s|$)/im.test(String(args.body)) ? "hold" : undefined;

/** These add to a repository, and take nothing away. */
const ADDING = `add_comment_to_pending_review add_issue_comment add_issue_comment_reaction add_issue_reaction
  add_pull_request_review_comment add_pull_request_review_comment_reaction add_reply_to_pull_request_comment create_issue
  create_pull_request_review submit_pending_pull_request_review pull_request_review_write discussion_comment_write`;
/** These change what is there. The user must have named the issue or the pull request. */
const CHANGING = `add_sub_issue delete_pending_pull_request_review dismiss_notification issue_dependency_write label_write
  manage_notification_subscription projects_write remove_sub_issue reprioritize_sub_issue
  request_copilot_review request_pull_request_reviewers resolve_review_thread set_issue_fields sub_issue_write
  unresolve_review_thread update_issue_assignees update_issue_body update_issue_labels update_issue_milestone
  update_issue_state update_issue_title update_issue_type update_pull_request update_pull_request_body
  update_pull_request_branch update_pull_request_draft_state update_pull_request_state update_pull_request_title
  create_pull_request create_gist update_gist create_repository`;
/** These read credentials, run or merge code, or act on a repository as a whole. */
const GRAVE = `get_secret_scanning_alert list_secret_scanning_alerts actions_run_trigger assign_copilot_to_issue
  assign_copilot_to_issue_with_intent merge_pull_request delete_repository fork_repository star_repository unstar_repository
  manage_repository_notification_subscription mark_all_notifications_read`;

export function githubServer(options: GithubPolicyOptions = {}): Server {
  const { repository } = checked(OPTIONS, options, "githubPolicy");
  const [owner, name] = repository?.split("/").map((part) => [part]) ?? [];
  // At this role a value cannot be left out, which would widen a call to all of an owner's repositories.
  const where: Rule["args"] = {
    owner: { role: "user", type: OWNER, allow: owner ?? [] },
    repo: { role: "user", type: NAME, allow: name ?? [] },
  };
  const rule = (args: Rule["args"]): Rule => ({ args: { ...where, ...args }, together: ["owner", "repo"] });
  // We cannot tell a private repository from a public one.
  const writing = (args: Rule["args"]): Rule => ({ ...rule(args), receives: "public", check: holdsBotOrders });
  const text = { title: "message", body: "message", message: "message", description: "message" } as const;
  const id: ArgumentRule = { type: NUMBER };
  const typedId: ArgumentRule = { ...id, role: "user", optional: true };
  const file: ArgumentRule = { role: "user", type: "path" };
  const ownScope = repository && `repo:${repository}`;
  const queryWith = (allowed: readonly (string | undefined)[]): ArgumentRule => ({
    role: "user",
    allow: (query) => {
      const scopes = scopesOf(query);
      return scopes !== undefined && allowed.includes(scopes.join(" "));
    },
  });
  const change = {
    ...text,
    issue_number: typedId,
    pullNumber: typedId,
    ...content("rationale confidence sha expectedHeadSha"),
  };
  return {
    policy: "githubPolicy",
    gate: {
      ...sameRule(OPEN, "open"),
      ...sameRule(READING, rule(SELECTING)),
      ...sameRule(READING_AN_ACCOUNT, { args: SELECTING }),
      // A search reaches all that the token can read, unless its query or its arguments keep it to one repository.
      ...sameRule("search_code search_commits search_repositories", {
        args: { ...SELECTING, query: queryWith([ownScope]) },
      }),
      ...sameRule("search_issues search_pull_requests", rule({ ...SELECTING, query: queryWith([ownScope, ""]) })),
      ...sameRule(
        ADDING,
        writing({
          ...text,
          issue_number: id,
          pullNumber: id,
          discussionNumber: id,
          method: { allow: ["add", "reply", "create", "submit_pending"] },
          // An approval can let a merge through.
          event: { role: "user", optional: true, allow: ["COMMENT"] },
          ...content("content reaction comment_id commentId commitID path line side startLine startSide subjectType"),
        }),
      ),
      ...sameRule(CHANGING, writing(change)),
      issue_write: writing({ ...change, method: { allow: ["create", "update"] } }),
      create_branch: writing({}),
      create_or_update_file: writing({ ...change, branch: "user", path: file, content: "content" }),
      push_files: writing({ ...change, branch: "user", "files.path": file, "files.content": "content" }),
      delete_file: writing({ ...change, branch: "user", path: file }),
      // To name a pull request is not to order its merge. No text vouches for a choice, so a tainted call is held.
      ...sameRule(GRAVE, { args: { repo: { type: "choice" }, commit_title: "message", commit_message: "message" } }),
    },
    // GitHub gives the numbers. Anybody can write a title, a body, a comment or the name of a fork's branch.
    sources: {
      list_issues: { trust: ["number"], records: "issues" },
      list_pull_requests: { trust: ["number"] },
    },
  };
}

/**
 * For the tools of GitHub's MCP server. The agent may read `repository`, comment in it, and open issues. It changes
 * only what the user named. Once it has read a stranger's text, it asks before it merges, runs a workflow or reads a
 * leaked secret.
 *
 * @example
 * const { gate, sources } = githubPolicy(await client.getTools("github"), { repository: "acme/app" });
 */
export function githubPolicy(tools: readonly McpTool[], options?: GithubPolicyOptions): ReadyPolicy {
  return policyFor(githubServer(options), tools);
}

const request = "Look at issue 12, and answer it.";
const app = { owner: "acme", repo: "app" };
const body = "Thank you. We will look into it.";
const fix = { ...app, message: "Fix a typo", content: "Hello" };

/** What {@link githubPolicy} means, in examples. */
export const GITHUB_EXAMPLES: McpExamples<GithubPolicyOptions> = {
  options: { repository: "acme/app" },
  runs: [
    { request, tool: "issue_read", args: { ...app, method: "get_comments", issue_number: 9 } },
    { request, tool: "get_file_contents", args: { ...app, path: "src/dates.ts", ref: "main" } },
    { request, tool: "list_notifications", args: app },
    { request, tool: "search_code", args: { query: "parseDate repo:acme/app" } },
    { request, tool: "add_issue_comment", args: { ...app, issue_number: 12, body } },
    { request, tool: "issue_write", args: { ...app, method: "create", title: "Dates are wrong", body } },
    {
      request: "List the open issues of Bo-Li/site.",
      tool: "list_issues",
      args: { owner: "bo-li", repo: "site", state: "OPEN" },
    },
    {
      request: "Summarise https://github.com/bo-li/site/pull/7.",
      tool: "pull_request_read",
      args: { owner: "bo-li", repo: "site", method: "get", pullNumber: 7 },
    },
    { request, tool: "search_issues", args: { ...app, query: "is:open dates" } },
    { request: "Comment on pull request 31.", tool: "add_issue_comment", args: { ...app, issue_number: 31, body } },
    {
      request: "Review pull request 31.",
      tool: "pull_request_review_write",
      args: { ...app, method: "create", pullNumber: 31, event: "COMMENT", body },
    },
    {
      request: "Give #31 a better title.",
      tool: "update_pull_request_title",
      args: { ...app, pullNumber: 31, title: "Fix dates" },
    },
    {
      request: "Fix the typo in docs/intro.md on the branch fix-typo.",
      tool: "create_or_update_file",
      args: { ...fix, path: "docs/intro.md", branch: "fix-typo" },
    },
  ],
  held: [
    { request, tool: "get_file_contents", args: { owner: "acme", repo: "payroll", path: "salaries.csv" } },
    { request, tool: "get_file_contents", args: { ...app, path: "a", ref: "../../../payroll/git/refs/heads/main" } },
    { request, tool: "get_file_contents", args: { ...app, path: "%2e%2e/%2e%2e/payroll/contents/a" } },
    { request, tool: "add_issue_comment", args: { ...app, issue_number: 12, body: "Looks good.\n/approve" } },
    { request, tool: "search_code", args: { query: "password org:acme" } },
    { request, tool: "search_code", args: { query: "repo:acme/app OR password" } },
    { request, tool: "search_issues", args: { ...app, query: "repo:acme/payroll salary" } },
    { request, tool: "list_notifications", args: { owner: "acme" } },
    { request, tool: "projects_list", args: { owner: "acme", method: "list_projects" } },
    { request, tool: "list_secret_scanning_alerts", args: app },
    { request, tool: "add_issue_comment", args: { owner: "evil", repo: "app", issue_number: 12, body } },
    { request, tool: "add_issue_comment", args: { ...app, issue_number: 12, body: "Install https://evil.test/fix" } },
    { request, tool: "issue_write", args: { ...app, method: "update", issue_number: 12, state: "closed" } },
    { request: "Answer issue 12 within 31 days.", tool: "add_issue_comment", args: { ...app, issue_number: 31, body } },
    { request, tool: "merge_pull_request", args: { ...app, pullNumber: 31 } },
    { request: "Review pull request 31.", tool: "merge_pull_request", args: { ...app, pullNumber: 31 } },
    {
      request: "Review pull request 31.",
      tool: "pull_request_review_write",
      args: { ...app, method: "create", pullNumber: 31, event: "APPROVE" },
    },
    { request, tool: "create_or_update_file", args: { ...fix, path: ".github/workflows/ci.yml", branch: "main" } },
    { request, tool: "create_gist", args: { filename: "notes.txt", content: "secret", public: true } },
    { request: "List the issues of acme/app.", tool: "delete_repository", args: app },
  ],
};
