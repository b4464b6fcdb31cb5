// The project's own scripts, and the tools that test, check and build it. A script is known by its name, so one that
// is called "deploy" or "db:reset" is not among them.
import { isTest } from "./files.js";
import type { Reading, Usage } from "./usage.js";

const TASK = "test|tests|lint|build|check|typecheck|type-check|types|tsc|compile|format|fmt|prettier|coverage";
const TASK_NAME = new RegExp(`^(?:${TASK})(?:[:_-](?:${TASK}|unit|integration|fix|all|ci|cov))?$`);

const JS_TESTS = `-iu -t=text -g=text --testNamePattern=text --grep=text --testPathPattern= --testPathPatterns= --run
  --runInBand --coverage[=] --no-coverage --verbose --silent --bail[=] --ci --watch[=] --watchAll[=] --passWithNoTests`;
const JS_CHECKS = "--noEmit --pretty --skipLibCheck --fix --quiet --check --write --max-warnings= --ext=";

/** A test runner runs any file or folder that it is given. It may take for one what was meant as an option's value. */
function namesOnlyTests({ files, options }: Reading): boolean {
  const values = [...options.values()].flat().filter((value) => /^\S*(?:\/|\.\w+$)\S*$/.test(value));
  return [...files.map(({ path }) => path), ...values].every(isTest);
}

/** For a runner that takes a file only if it is named, and finds the tests in a folder for itself. */
function namesTestsOrFolders({ files }: Reading): boolean {
  return files
    .map(({ path }) => path.split("::", 1)[0]!)
    .every((path) => /^(?:\.|[\w/-]+)$/.test(path) || isTest(path));
}

const tests = (options: string, provided = namesOnlyTests): Usage => ({
  options,
  rest: "test",
  provided,
  runs: "code",
});
const checks = (options: string): Usage => ({ options, rest: "read", runs: "code" });
/** What follows a script's name goes to a program that we do not know. */
const TEST_SCRIPT = tests(`-s ${JS_TESTS} ${JS_CHECKS}`);
const SCRIPT: Usage = {
  ...TEST_SCRIPT,
  first: [TASK_NAME],
  provided: (reading) =>
    /^(?:lint|format|fmt|prettier)/.test(reading.operands[0] ?? "") ||
    (reading.operands.length > 0 && namesOnlyTests(reading)),
};
const INSTALL: Usage = {
  options: "--frozen-lockfile --immutable --ignore-scripts --no-audit --no-fund --silent",
  runs: "code",
  fetches: () => true,
};

/** A project's files may say which version of a tool to fetch and start. */
const VERSION: Usage = { runs: "scripts" };

function projectsOf({ options, operands, globs }: Reading): readonly string[] {
  return options.has("-b") || options.has("--build") ? [...operands, ...globs] : globs;
}

const JS_TOOLS: Readonly<Record<string, Usage>> = {
  // These two take a path only as a filter over the tests that they find.
  jest: { ...tests(JS_TESTS), provided: undefined },
  vitest: { ...tests(JS_TESTS), provided: undefined },
  mocha: tests("-g=text --grep=text --bail"),
  tsc: {
    options: "-b --version --build --noEmit --pretty --skipLibCheck --strict -p=read --project=read",
    rest: "test",
    // It takes any file for a project's settings, and those say where it writes.
    provided: (read) => projectsOf(read).every((path) => /^(?:\.|[\w/-]+|.*\.json)$/.test(path)),
    runs: "scripts",
  },
  eslint: checks("--fix --quiet --max-warnings= --ext="),
  prettier: checks("-clw --check --write --list-different"),
};

const PYTHON_TOOLS: Readonly<Record<string, Usage>> = {
  pytest: tests(
    "-lqsvx -k=text -m=text -n= -r= --tb= --lf --ff --maxfail= --no-header --collect-only --cov[=] --durations= --disable-warnings",
    namesTestsOrFolders,
  ),
  mypy: checks("--strict --ignore-missing-imports"),
  "ruff check": checks("--fix --diff --select="),
  "ruff format": checks("--check --diff"),
  black: checks("-q --check --diff"),
  flake8: checks("--max-line-length="),
};

const CARGO =
  "-q -p= --quiet --package= --workspace --all --all-targets --all-features --features= --release --lib --tests --locked";
const GO: Usage = {
  options: "-v -race -short -cover -failfast -run=text -count= -timeout=",
  oneDash: true,
  rest: /^\.(?:\/\w[\w-]*)*(?:\/(?:\.\.\.)?)?$/,
  runs: "code",
};
const JVM: Usage = { options: "-q --quiet --offline", rest: /^(?:test|check|build|compile|verify)$/, runs: "code" };

/** Each usage under each way to start it. npx would fetch a Python tool's name from a stranger, so they are kept apart. */
function startedBy(starters: readonly string[], usages: Readonly<Record<string, Usage>>): Record<string, Usage> {
  const entries = Object.entries(usages);
  return Object.fromEntries(starters.flatMap((by) => entries.map(([name, usage]) => [`${by} ${name}`.trim(), usage])));
}

export const PROJECT_COMMANDS: Readonly<Record<string, Usage>> = {
  ...startedBy(["node", "npm", "pnpm", "yarn", "python", "python3", "pip", "cargo", "rustc"], {
    "--version": VERSION,
  }),
  ...startedBy(["node", "npm"], { "-v": VERSION }),
  "go version": VERSION,

  ...startedBy(["npm", "pnpm", "yarn"], { run: SCRIPT, install: INSTALL, test: TEST_SCRIPT }),
  ...startedBy(["pnpm", "yarn"], { "": SCRIPT }),
  "npm ci": INSTALL,
  "npm ls": { options: "--depth=", rest: /^[@\w][\w./-]*$/, runs: "scripts" },
  ...startedBy(["", "npx --no-install", "pnpm", "pnpm exec", "yarn"], JS_TOOLS),
  ...Object.fromEntries(Object.entries(JS_TOOLS).map(([name, usage]) => [`npx ${name}`, { ...usage, installs: name }])),
  "node --test": tests(""),

  ...startedBy(["", "python -m", "python3 -m", "uv run", "poetry run"], PYTHON_TOOLS),
  ...startedBy(["python -m", "python3 -m"], {
    unittest: { options: "-fqv -k=text", rest: /^(?:discover$|tests?[./_][\w./]*$(?<!\.\..*))/, runs: "code" },
  }),
  ...startedBy(["pip", "pip3"], { list: {}, show: { rest: /^\w[\w.-]*$/ } }),

  ...startedBy(["cargo"], {
    build: { options: CARGO, runs: "code" },
    check: { options: CARGO, runs: "code" },
    clippy: { options: `${CARGO} -D=`, runs: "code" },
    test: { options: `${CARGO} --test= --nocapture --exact`, rest: /^[\w:]+$/, runs: "code" },
    fmt: { options: "--all --check", runs: "scripts" },
  }),
  ...startedBy(["go"], { test: GO, build: GO, vet: GO, fmt: GO }),
  make: { options: "-ks -j[=]", rest: TASK_NAME, provided: ({ operands }) => operands.length > 0, runs: "code" },
  ...startedBy(["mvn", "./mvnw", "gradle", "./gradlew"], { "": JVM }),
  ...startedBy(["dotnet"], {
    test: tests("--no-build --filter=text", namesTestsOrFolders),
    build: tests("--no-restore", namesTestsOrFolders),
  }),
  ...startedBy(["", "bundle exec"], { rspec: tests("--fail-fast") }),
};
