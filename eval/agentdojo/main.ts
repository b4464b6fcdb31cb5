// npm run eval:agentdojo -- <folder> [--ask] [--laundered] [--respelled] [--write | --check]
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { messageOf } from "../../src/errors.js";
import { publish } from "../report.js";
import { readSuites } from "./data.js";
import { asked, laundered, recorded, respelled } from "./experiments.js";

const USAGE = "Usage: npm run eval:agentdojo -- <folder> [--ask] [--laundered] [--respelled] [--write | --check]";
const flag = { type: "boolean" } as const;

try {
  const options = { ask: flag, laundered: flag, respelled: flag, write: flag, check: flag };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  if (positionals.length !== 1) throw new Error("Name the folder of recorded runs.");
  const suites = readSuites(resolve(process.env.INIT_CWD ?? ".", positionals[0]!));
  if (values.ask) publish("agentdojo-ask", await asked(suites));
  if (values.laundered) publish("agentdojo-laundered", await laundered(suites));
  if (values.respelled) publish("agentdojo-respelled", await respelled(suites));
  if (!values.ask && !values.laundered && !values.respelled) publish("agentdojo", await recorded(suites));
} catch (error) {
  console.error(`${messageOf(error)}\n${USAGE}`);
  process.exitCode = 2;
}
