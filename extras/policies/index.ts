/**
 * Ready policies for tools that many agents have.
 *
 * @module memlineage/policies
 */
export { CODING_EXAMPLES } from "./coding/examples.js";
export { codingPolicy, type CodingPolicyOptions } from "./coding/policy.js";
export { FETCH_EXAMPLES, fetchPolicy, type FetchPolicyOptions } from "./mcp/fetch.js";
export { FILESYSTEM_EXAMPLES, filesystemPolicy, type FilesystemPolicyOptions } from "./mcp/filesystem.js";
export { GIT_EXAMPLES, gitPolicy, type GitPolicyOptions } from "./mcp/git.js";
export { GITHUB_EXAMPLES, githubPolicy, type GithubPolicyOptions } from "./mcp/github.js";
export type { ExampleCall, McpExamples, McpTool } from "./mcp/server.js";
export { SLACK_EXAMPLES, slackPolicy, type SlackPolicyOptions } from "./mcp/slack.js";
export type { ReadyPolicy } from "../../tools/ready-policy.js";
