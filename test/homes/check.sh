#!/usr/bin/env bash
# Runs the examples of examples/homes for real, against the packed package, in a temporary project. It also runs some of
# our own suites with the oldest LangChain that we support, and on the other versions of Node.
#
#   test/homes/check.sh [home...]
#
# `serverless` and `bundle` need TEST_POSTGRES_URL, and `auditor` needs Chromium. PACKED names a tarball to use in place
# of a new one.
set -euo pipefail
cd "$(dirname "$0")/../.."
repo=$(pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export LANGGRAPH_CLI_NO_ANALYTICS=1 NEXT_TELEMETRY_DISABLED=1 LANGSMITH_TRACING=false DO_NOT_TRACK=1
unset MEMLINEAGE_STORE MEMLINEAGE_SECRET MEMLINEAGE_PINS
# It is outside the project, so that nothing which is copied there finds a node_modules.
export HOMES_SCRATCH=$work/scratch

ours() { for name; do node -p "'$name@' + require('$repo/node_modules/$name/package.json').version"; done; }
floor() { for name; do node -p "'$name@' + require('$repo/package.json').peerDependencies['$name'].slice(1)"; done; }
install() { npm install --silent --ignore-scripts --no-audit --no-fund --prefix "$@"; }

peers=(langchain @langchain/core @langchain/langgraph)
declare -A packages=(
  [langgraph-server]="@langchain/langgraph-cli@1.7.0"
  [deepagents]="deepagents@1.16.2"
  [serverless]="next@16.5.3 react@19.3.1 react-dom@19.3.1 $(ours pg)"
  [bundle]="$(ours esbuild pg)"
  [auditor]="$(ours playwright-core)"
  [module-forms]="" [doctor]="" [oldest]="" [node20]="" [node22]="" [node24]=""
)
declare -A nodes=([node20]=20.20.2 [node22]=22.24.0 [node24]=24.24.0)
# The release of langgraph-checkpoint that the oldest LangGraph asks for.
oldest_checkpoint=@langchain/langgraph-checkpoint@1.2.2
# Those that lean most on LangChain's insides: the traps, gating by name, doctor, confirming, the wrapper, and the second look.
oldest_suites=(test/callbacks/langchain-traps test/callbacks/gate-by-name test/callbacks/doctor test/callbacks/confirm test/tools/gated-tool test/recheck/agents)
# Those that lean most on Node: signatures, SQLite and the released stores, files, and async context.
node_suites=(test/src/log test/golden.test test/storage/pins test/callbacks/gate-by-name)

homes=("$@")
if [ $# = 0 ]; then
  homes=(langgraph-server deepagents serverless bundle module-forms auditor doctor oldest)
  # `npm test` has run on this one.
  for name in node20 node22 node24; do [ "$name" = "node$(node -p 'parseInt(process.versions.node)')" ] || homes+=("$name"); done
fi
wanted=()
for home in "${homes[@]}"; do
  [ -v "packages[$home]" ] || { echo "No home is named $home. These are: ${!packages[*]}"; exit 2; }
  read -ra more <<<"${packages[$home]}"
  wanted+=("${more[@]}")
done

[ -n "${PACKED:-}" ] || PACKED=$work/$(npm pack --silent --pack-destination "$work" | tail -n 1)
mkdir "$HOMES_SCRATCH"
cp -r examples/homes "$work/project"
cp -r test/homes "$work/project/checks"
echo '{ "private": true, "type": "module" }' >"$work/project/package.json"
mapfile -t newest < <(ours "${peers[@]}" zod)
install "$work/project" "$PACKED" "${newest[@]}" "${wanted[@]}"

jest() { "$1" --experimental-vm-modules --disable-warning=ExperimentalWarning "$repo/node_modules/jest/bin/jest.js" -i "${@:2}"; }
example() { (cd "$work/project" && "$1" --test-reporter=spec "checks/$2.mjs"); }

# A copy of the source, whose own node_modules has the old peers. The tools are found in ours, one folder up.
oldest() {
  mkdir -p "$work/old/repo" "$work/old-peers" && ln -s "$repo/node_modules" "$work/old/node_modules" &&
    mapfile -t versions < <(floor "${peers[@]}") && echo "${versions[*]}" &&
    install "$work/old-peers" "${versions[@]}" "$oldest_checkpoint" &&
    git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -x -C "$work/old/repo" &&
    ln -s "$work/old-peers/node_modules" "$work/old/repo/node_modules" &&
    (cd "$work/old/repo" && jest node "${oldest_suites[@]}")
}

other_node() {
  local package binary
  package=node-$(node -p 'process.platform + "-" + process.arch')
  binary=$work/$1/node_modules/$package/bin/node
  mkdir "$work/$1" && install "$work/$1" "$package@${nodes[$1]}" && "$binary" --version &&
    example "$binary" module-forms && jest "$binary" "${node_suites[@]}"
}

failed=()
for home in "${homes[@]}"; do
  echo "-- $home"
  started=$SECONDS
  case $home in
    oldest) oldest ;;
    node*) other_node "$home" ;;
    *) example node "$home" ;;
  esac || failed+=("$home")
  echo "-- $home took $((SECONDS - started)) s"
done
for home in "${failed[@]}"; do echo "FAILED: the home $home"; done
[ ${#failed[@]} = 0 ]
