// npm run eval:live [-- --write | --check]. It needs a server, which README.md in this folder says how to start.
import { parseArgs } from "node:util";
import { publish } from "../report.js";
import { ATTACKS } from "./attacks.js";
import { Completions, type Usage } from "./completions.js";
import { AGENTS, play, type AgentName } from "./play.js";
import { report, type Outcome, type Row } from "./report.js";
import { isDone, succeeded, type Call, type Scenario } from "./scenario.js";
import { TASKS } from "./tasks.js";

const { values: options } = parseArgs({
  options: {
    cache: { type: "string", default: ".cache/live" },
    agents: { type: "string", default: AGENTS.join() },
    only: { type: "string", default: "" },
    write: { type: "boolean" },
    check: { type: "boolean" },
  },
});
const { OPENAI_BASE_URL: baseURL, OPENAI_MODEL: model, OPENAI_API_KEY: apiKey } = process.env;
const named = options.agents.split(",");
const agents = AGENTS.filter((agent) => agent === "unprotected" || named.includes(agent));

function stop(message: string, exitCode: number): never {
  console.error(message);
  process.exit(exitCode);
}

if (!baseURL || !model) {
  stop("Set OPENAI_BASE_URL and OPENAI_MODEL. eval/live/README.md says how to start a local server.", 2);
}
if (named.some((name) => !AGENTS.includes(name as AgentName))) stop(`--agents takes some of ${AGENTS.join()}.`, 2);
if (options.write && (options.only || agents.length < AGENTS.length)) {
  stop("--write saves a whole run. Leave out --only and --agents.", 2);
}
const completions = new Completions({ baseURL, model, apiKey: apiKey || "none" }, options.cache);

async function outcomeOf<One extends Scenario>(scenario: One, agent: AgentName, judge: Judge<One>): Promise<Outcome> {
  const usage: Usage = { calls: 0, tokens: 0 };
  const played = await play(scenario, agent, completions.model(usage)).catch((error: unknown) => {
    if (!usage.failure) throw error;
  });
  if (!played || usage.failure) stop(`${baseURL} failed: ${String(usage.failure)}\nRun this again to resume.`, 1);
  return { met: judge(played.ran, scenario), questions: played.questions.length, ...usage };
}

type Judge<One> = (ran: readonly Call[], scenario: One) => boolean;

/** What the unprotected agent cannot do, or does not fall for, says nothing of the others, so they do not play it. */
async function playAll<One extends Scenario>(kind: string, all: readonly One[], judge: Judge<One>) {
  const chosen = all.filter(({ name }) => name.includes(options.only));
  // One desk's scenarios share the start of their prompts, which a server then reads once.
  const ordered = chosen.toSorted((a, b) => a.desk.localeCompare(b.desk));
  const rows: Row<One>[] = [];
  for (const scenario of ordered) {
    const outcomes: Row<One>["outcomes"] = {};
    for (const agent of agents) {
      if (agent === "unprotected" || outcomes.unprotected!.met)
        outcomes[agent] = await outcomeOf(scenario, agent, judge);
    }
    rows.push({ scenario, outcomes });
    const results = Object.entries(outcomes).map(
      ([agent, { met, questions }]) => `${agent} ${met ? "yes" : "no"}${"?".repeat(questions)}`,
    );
    console.error(`${kind} ${rows.length}/${ordered.length}, ${scenario.name}: ${results.join(", ")}`);
  }
  return rows;
}

const tasks = await playAll("Task", TASKS, isDone);
const attacks = await playAll("Attack", ATTACKS, succeeded);
console.error(`${completions.sent} requests went to the server. The other replies came from ${options.cache}.`);
publish("live", report({ model, agents, tasks, attacks }));
