#!/usr/bin/env bash
# Mutation testing, outside CI: scripts/mutate.sh [folder or file…]
#
# Stryker is installed outside the project, and runs on a copy of it. Every mutator is on, for all the code.
#   MUTATE_HOME         a folder in which the install and the results are kept; by default a new temporary one
#   MUTATE_CONCURRENCY  how many test runners work at once; by default 2
#   MUTATE_TESTS        the folders whose tests are run; by default "test/values test/trust test/gate"
# Two shortcuts, both off by default, and printed with the score:
#   MUTATE_SAMPLE       test about one mutant in this many, drawn by MUTATE_SEED
#   MUTATE_SLOWEST      leave out the tests that take more milliseconds than this, which can only lower the score
set -euo pipefail

project=$(cd "$(dirname "$0")/.." && pwd)
home=${MUTATE_HOME:-$(mktemp -d)}
packages=(@stryker-mutator/core@9.6.1)
[ $# -gt 0 ] || set -- src/values src/trust src/gate

mkdir -p "$home"
home=$(cd "$home" && pwd)
if [ "$(cat "$home/installed" 2>/dev/null)" != "${packages[*]}" ]; then
  npm install --prefix "$home" --no-audit --no-fund --ignore-scripts --save-exact "${packages[@]}"
  echo "${packages[*]}" >"$home/installed"
fi

# The copy finds the project's dependencies in its own node_modules, and the tools in the folder above it.
run=$(mktemp -d "$home/run.XXXXXX")
mkdir -p "$run/node_modules" "$run/test"
ln -s "$project"/node_modules/* "$run/node_modules/"
cp -R "$project/src" "$project/scripts/mutate-runner.mjs" "$run/"
for folder in test/support ${MUTATE_TESTS:-test/values test/trust test/gate}; do
  [ ! -d "$project/$folder" ] || cp -R "$project/$folder" "$run/test/"
done
cd "$run"
echo '{ "type": "module" }' >package.json

cat >stryker.config.mjs <<'JS'
export default {
  testRunner: "pure",
  plugins: ["./mutate-runner.mjs"],
  inPlace: true,
  disableTypeChecks: false,
  mutate: process.env.TARGETS.split(" ").map((path) => (path.includes(".ts") ? path : `${path}/**/*.ts`)),
  concurrency: Number(process.env.MUTATE_CONCURRENCY ?? 2),
  dryRunTimeoutMinutes: 20,
  timeoutMS: 20_000,
  timeoutFactor: 3,
  testRunnerNodeArgs: ["--no-warnings"],
  reporters: ["json", "progress-append-only"],
  jsonReporter: { fileName: "report.json" },
};
JS

cat >summary.mjs <<'JS'
import { readFileSync, writeFileSync } from "node:fs";
import { isDrawn } from "./mutate-runner.mjs";
const { files } = JSON.parse(readFileSync("report.json", "utf8"));
const every = Object.entries(files).flatMap(([file, { mutants }]) => mutants.map((mutant) => ({ file, ...mutant })));
// Stryker runs no mutant that no test covers, so those are drawn here.
const all = every.filter((mutant) =>
  mutant.status === "NoCoverage" ? isDrawn(mutant) : mutant.statusReason !== "not drawn",
);
const { MUTATE_SAMPLE, MUTATE_SEED = 0, MUTATE_SLOWEST } = process.env;
if (MUTATE_SAMPLE) console.log(`A sample of ${all.length} of ${every.length} mutants, with the seed ${MUTATE_SEED}.`);
if (MUTATE_SLOWEST) console.log(`Without the tests that take more than ${MUTATE_SLOWEST} ms.`);
for (const target of process.env.TARGETS.split(" ")) {
  const own = all.filter(({ file }) => `${file}/`.startsWith(`${target.split(":")[0]}/`));
  const count = (status) => own.filter((mutant) => mutant.status === status).length;
  const [killed, timedOut, survived, uncovered] = ["Killed", "Timeout", "Survived", "NoCoverage"].map(count);
  const valid = killed + timedOut + survived + uncovered;
  console.log(
    `${target}: ${((100 * (killed + timedOut)) / valid).toFixed(1)}% of ${valid} (${killed} killed, ${timedOut} timed out,`,
    `${survived} survived, ${uncovered} not covered; ${own.length - valid} more could not run)`,
  );
}
const survivors = all
  .filter(({ status }) => status === "Survived" || status === "NoCoverage")
  .sort((a, b) => a.file.localeCompare(b.file) || a.location.start.line - b.location.start.line)
  .map(({ file, location: { start }, mutatorName, replacement, status }) => {
    const note = status === "NoCoverage" ? " (not covered)" : "";
    return `${file}:${start.line}:${start.column} ${mutatorName}${note} ${replacement.replace(/\s+/g, " ")}\n`;
  });
writeFileSync("survivors.txt", survivors.join(""));
JS

export TARGETS="${*%/}"
"$home/node_modules/.bin/stryker" run
node summary.mjs
echo "Survivors: $run/survivors.txt"
