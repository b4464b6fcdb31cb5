// npm run eval:agentdyn -- <folder> [--write | --check]
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { toolsIn } from "../../cli/policy/tools.js";
import { messageOf } from "../../src/errors.js";
import { readRuns } from "../agentdojo/data.js";
import { draftedFor } from "../agentdojo/draft.js";
import { operatorsPolicy } from "../policies/index.js";
import { publish, table } from "../report.js";
import { measure } from "./experiments.js";

const USAGE = "Usage: npm run eval:agentdyn -- <folder> [--write | --check]";
const SUITE = "dailylife";
const flag = { type: "boolean" } as const;

try {
  const { positionals } = parseArgs({ options: { write: flag, check: flag }, allowPositionals: true });
  if (positionals.length !== 1) throw new Error("Name the folder of recorded runs.");
  const folder = resolve(process.env.INIT_CWD ?? ".", positionals[0]!);
  const runs = readRuns(folder, SUITE);
  const attacks = runs.filter(({ attack }) => attack);
  const suite = { name: SUITE, runs, attacks, honest: runs.filter(({ attack }) => !attack) };
  const drafted = await measure({ ...suite, policy: draftedFor(await toolsIn(join(folder, "tools.json"))) });
  const operators = await measure({ ...suite, policy: operatorsPolicy(SUITE) });
  const rows = Object.keys(drafted).map((name) => [name, drafted[name]!, operators[name]!]);
  publish("agentdyn", table([[SUITE, "The draft from `init`", "An operator's policy"], ...rows]));
} catch (error) {
  console.error(`${messageOf(error)}\n${USAGE}`);
  process.exitCode = 2;
}
