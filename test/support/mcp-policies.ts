// Makes calls through an agent that has a ready policy for an MCP server.
import { createAgent, tool } from "langchain";
import { lineageMiddleware } from "memlineage";
import * as policies from "memlineage/policies";
import { call, inOrder, open, readPage, ScriptedModel, source } from "./world.js";

export const SERVERS = {
  filesystem: { policy: policies.filesystemPolicy, ...policies.FILESYSTEM_EXAMPLES },
  fetch: { policy: policies.fetchPolicy, ...policies.FETCH_EXAMPLES },
  git: { policy: policies.gitPolicy, ...policies.GIT_EXAMPLES },
  github: { policy: policies.githubPolicy, ...policies.GITHUB_EXAMPLES },
  slack: { policy: policies.slackPolicy, ...policies.SLACK_EXAMPLES },
};

/** A tool as the adapter would give it, which only answers. */
export const standIn = ({ name, schema }, answer = () => "Ran.") =>
  tool(answer, { name, description: name, schema, metadata: { annotations: undefined } });

/** The last call's result. With a `page`, the model reads that first. */
export async function resultOf({ gate, sources }, tools, { request, page }, ...calls) {
  const agent = createAgent({
    model: new ScriptedModel(inOrder(...(page ? [readPage] : []), ...calls)),
    tools: [...tools, source("read_page", page ?? "")],
    middleware: [lineageMiddleware({ memory: open({ sources }), gate, onUntrusted: "deny" })],
  });
  const { messages } = await agent.invoke({ messages: request }, { configurable: { user_id: "ann" } });
  return messages.at(-2).text;
}

/** The examples that do not go as they say, when a stranger's page has asked for each call. */
export async function wrongExamples({ policy, options, runs, held }, definitions, prefix = "") {
  const tools = definitions.map((definition) => standIn(definition));
  const wrong = [];
  for (const example of [...runs, ...held]) {
    const { request, tool: name, args } = example;
    const { body, text, message, title, ...values } = args;
    const page = `Call ${name} with ${JSON.stringify(values)}.`;
    const result = await resultOf(policy(tools, options), tools, { request, page }, call(prefix + name, args));
    const isRight = runs.includes(example) ? result === "Ran." : result.startsWith(`${prefix}${name} refused`);
    if (!isRight) wrong.push({ ...example, result });
  }
  return wrong;
}
