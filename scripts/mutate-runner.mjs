// A Stryker test runner for pure jest tests, which scripts/mutate.sh starts. Jest and Vitest take a second or more to
// set up each mutant. This bundles the tests once and evaluates them afresh for each, so no cache outlives a mutant.
import { createHash } from "node:crypto";
import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename } from "node:path";
import { compileFunction } from "node:vm";

const require = createRequire(import.meta.url);
const { expect } = require("expect");
const stryker = (globalThis.__stryker__ ??= {});
const { MUTATE_SAMPLE = "1", MUTATE_SEED = "0", MUTATE_SLOWEST = "Infinity" } = process.env;

function bundle(files) {
  const contents = `module.exports = [${files.map((file) => `() => require("./test/${file}")`)}];`;
  const options = { bundle: true, write: false, platform: "node", packages: "external", target: "es2023" };
  const { outputFiles } = require("esbuild").buildSync({ ...options, stdin: { contents, resolveDir: process.cwd() } });
  return compileFunction(outputFiles[0].text, ["module", "require"]);
}

/** The tests of the wanted files. An id is the number of the file, then that of the test. */
function collect(evaluate, isWanted) {
  const tests = [];
  let file, count;
  let hooks = { before: [], after: [] };
  const withEach = (declare) =>
    Object.assign(declare, {
      each: (rows) => (name, body) => {
        for (const row of rows.map((row) => (Array.isArray(row) ? row : [row]))) {
          declare(`${name} ${typeof row[0] === "string" ? row[0] : ""}`, () => body(...row));
        }
      },
    });
  const test = withEach((name, body) => {
    const own = hooks;
    const run = async () => {
      for (const step of [...own.before, body, ...own.after]) await step();
    };
    tests.push({ id: `${file}.${count++}`, name, run });
  });
  const describe = withEach((name, body) => {
    const outer = hooks;
    hooks = { before: [...outer.before], after: [...outer.after] };
    body();
    hooks = outer;
  });
  const beforeEach = (hook) => hooks.before.push(hook);
  const afterEach = (hook) => hooks.after.unshift(hook);
  const globals = { expect, test, it: test, describe, beforeEach, afterEach };
  const module = {};
  evaluate(module, (name) => (name === "@jest/globals" ? globals : require(name)));
  for (const [number, load] of module.exports.entries()) {
    [file, count] = [number, 0];
    if (isWanted(number)) describe("", load);
  }
  return tests;
}

async function failureOf({ run }) {
  try {
    await run();
  } catch (error) {
    return `${error}`;
  }
}

export function isDrawn({ id }) {
  const identity = `${MUTATE_SEED} ${id}`;
  return createHash("sha256").update(identity).digest().readUInt32BE() % Number(MUTATE_SAMPLE) === 0;
}

class Runner {
  #evaluate = bundle(
    readdirSync("test", { recursive: true })
      .filter((file) => file.endsWith(".test.ts"))
      .sort(),
  );
  /** Each test's time in the dry run, and the last test to kill a mutant, which often kills the next. */
  #times;
  #lastKiller;
  /** How often each test reached each mutant in the dry run. */
  #hits;

  capabilities() {
    return { reloadEnvironment: true };
  }

  async dryRun() {
    const tests = [];
    for (const test of collect(this.#evaluate, () => true)) {
      stryker.currentTestId = test.id;
      const before = process.cpuUsage();
      const failureMessage = await failureOf(test);
      const timeSpentMs = process.cpuUsage(before).user / 1000;
      tests.push({ id: test.id, name: test.name, status: failureMessage ? 1 : 0, failureMessage, timeSpentMs });
    }
    writeFileSync("times.json", JSON.stringify(tests));
    writeFileSync("hits.json", JSON.stringify(stryker.mutantCoverage.perTest));
    return { status: "complete", tests, mutantCoverage: stryker.mutantCoverage };
  }

  async mutantRun({ activeMutant, testFilter, hitLimit }) {
    if (!isDrawn(activeMutant)) return { status: "error", errorMessage: "not drawn" };
    this.#times ??= new Map(JSON.parse(readFileSync("times.json", "utf8")).map((one) => [one.id, one.timeSpentMs]));
    this.#hits ??= JSON.parse(readFileSync("hits.json", "utf8"));
    const timeOf = (id) => (id === this.#lastKiller ? 0 : this.#times.get(id));
    const ids = new Set((testFilter ?? [...this.#times.keys()]).filter((id) => timeOf(id) <= Number(MUTATE_SLOWEST)));
    const files = new Set([...ids].map((id) => Math.trunc(id)));
    const killed = (killedBy, failureMessage) =>
      stryker.hitCount > stryker.hitLimit
        ? { status: "timeout" }
        : { status: "killed", killedBy, failureMessage, nrOfTests: 1 };
    Object.assign(stryker, { activeMutant: activeMutant.id, currentTestId: undefined, hitCount: 0, hitLimit });
    let tests;
    try {
      tests = collect(this.#evaluate, (file) => files.has(file)).filter(({ id }) => ids.has(id));
    } catch (error) {
      return killed([], `${error}`);
    }
    for (const test of tests.sort((a, b) => timeOf(a.id) - timeOf(b.id))) {
      // Stryker takes a hundred times the usual hits for an endless loop. Counting by test ends one far sooner.
      Object.assign(stryker, { hitCount: 0, hitLimit: 100 * (this.#hits[test.id]?.[activeMutant.id] ?? 0) + 100_000 });
      const failure = await failureOf(test);
      if (!failure) continue;
      this.#lastKiller = test.id;
      return killed([test.id], failure.slice(0, 200));
    }
    // The report comes only at the end of a run that may take an hour.
    const { fileName, location, replacement } = activeMutant;
    const { line, column } = location.start;
    appendFileSync(
      "so-far.txt",
      `${basename(fileName)}:${line + 1}:${column + 1} ${replacement.replace(/\s+/g, " ")}\n`,
    );
    return { status: "survived", nrOfTests: tests.length };
  }
}

export const strykerPlugins = [{ kind: "TestRunner", name: "pure", factory: () => new Runner() }];
