import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** Runs a TypeScript file of this repository in a process of its own, and returns what it printed. */
export async function runScript(file, args = [], env = {}) {
  const options = { env: { ...process.env, OPENAI_API_KEY: "", OPENAI_BASE_URL: "", ...env }, maxBuffer: 1e8 };
  return (await promisify(execFile)(process.execPath, ["--import", "tsx", file, ...args], options)).stdout;
}
