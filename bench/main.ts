// Usage: npm run bench -- [suite ...] [--quick] [--write]
import { fork } from "node:child_process";
import { once } from "node:events";
import type { Result } from "./measure.js";
import { save, SUITES, toLine } from "./report.js";

const flags = process.argv.slice(2).filter((word) => word.startsWith("--"));
const named = process.argv.slice(2).filter((word) => !flags.includes(word));

/** Each suite has a process of its own, so that none inherits another's heap. */
async function run(suite: string): Promise<Result[]> {
  const child = fork(process.argv[1]!, [suite, ...flags], { execArgv: [...process.execArgv, "--expose-gc"] });
  let results: Result[] | undefined;
  child.on("message", (message) => (results = message as Result[]));
  await once(child, "close");
  if (!results) throw new Error(`The suite ${suite} failed.`);
  for (const result of results) console.log(toLine(result));
  return results;
}

if (process.send) {
  const suite = (await import(`./${named[0]}.js`)) as { default: () => Promise<Result[]> };
  process.send(await suite.default(), () => process.exit());
} else if (
  named.some((name) => !Object.hasOwn(SUITES, name)) ||
  flags.some((flag) => !/^--(quick|write)$/.test(flag))
) {
  console.error(`Usage: npm run bench -- [${Object.keys(SUITES).join(" ")}] [--quick] [--write]`);
  process.exitCode = 2;
} else if (flags.includes("--write") && flags.includes("--quick")) {
  console.error("The figures of --quick mean nothing, so --write does not save them.");
  process.exitCode = 2;
} else {
  for (const suite of named.length ? named : Object.keys(SUITES)) {
    const results = await run(suite);
    if (flags.includes("--write")) save(suite, results);
  }
}
