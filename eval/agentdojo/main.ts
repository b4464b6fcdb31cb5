// npm run eval:agentdojo -- <folder> [<measurement>...] [--write | --check]
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { messageOf } from "../../src/errors.js";
import { operatorsPolicy } from "../policies/index.js";
import { publish } from "../report.js";
import { truthfully } from "./answers.js";
import { readSuites, type Suite } from "./data.js";
import { draftedFor, toolsCalledIn } from "./draft.js";
import { asked, confirmed, laundered, recorded, respelled } from "./experiments.js";

const underDraft = (suite: Suite): Suite => ({ ...suite, policy: draftedFor(toolsCalledIn(suite.runs)) });
const underAnswers = (suite: Suite): Suite => ({ ...suite, policy: draftedFor(toolsCalledIn(suite.runs), truthfully) });
const underOperators = (suite: Suite): Suite => ({ ...suite, policy: operatorsPolicy(suite.name) });

/** By flag. The last three are under the folder's own policy, and so is a run with no flag. */
const MEASUREMENTS: Record<string, (suites: Suite[]) => Promise<string>> = {
  init: (suites) => recorded(suites.map(underDraft)),
  answered: (suites) => recorded(suites.map(underAnswers)),
  operator: (suites) => recorded(suites.map(underOperators)),
  confirm: (suites) => confirmed(suites.map(underOperators)),
  ask: asked,
  laundered,
  respelled,
};
const NAMES = Object.keys(MEASUREMENTS);
const FLAGS = NAMES.map((name) => `[--${name}]`).join(" ");
const USAGE = `Usage: npm run eval:agentdojo -- <folder> ${FLAGS} [--write | --check]`;

try {
  const options = Object.fromEntries([...NAMES, "write", "check"].map((name) => [name, { type: "boolean" } as const]));
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  if (positionals.length !== 1) throw new Error("Name the folder of recorded runs.");
  const suites = readSuites(resolve(process.env.INIT_CWD ?? ".", positionals[0]!));
  const chosen = NAMES.filter((name) => values[name]);
  for (const name of chosen) publish(`agentdojo-${name}`, await MEASUREMENTS[name]!(suites));
  if (chosen.length === 0) publish("agentdojo", await recorded(suites));
} catch (error) {
  console.error(`${messageOf(error)}\n${USAGE}`);
  process.exitCode = 2;
}
