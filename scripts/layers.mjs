// Holds the layers of docs/contributing.md: imports point down, and there is no circle between files or folders.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path/posix";
import ts from "typescript";

/** Lowest first. A file belongs to the longest of these that its folder starts with. */
const LAYERS = [
  ...["src", "src/values/text", "src/ledger/storage", "src/ledger", "src/values", "src/trust", "src/gate"],
  ...["src/session/records", "src/session/memories", "src/session", "src/operate"],
  ...["memory/runs", "memory", "tools", "callbacks", "extras", "cli"],
];

const files = [...new Set(LAYERS.map((layer) => layer.split("/")[0]))].flatMap((root) =>
  readdirSync(root, { recursive: true })
    .filter((name) => name.endsWith(".ts"))
    .map((name) => join(root, name.replaceAll("\\", "/"))),
);
const longestFirst = LAYERS.toSorted((a, b) => b.length - a.length);
const layerOf = (file) => LAYERS.indexOf(longestFirst.find((layer) => file.startsWith(`${layer}/`)));
const isPlaced = (file) => layerOf(file) > 0 || dirname(file) === "src";

// Imports of types count too.
const imports = files.flatMap((from) =>
  ts
    .preProcessFile(readFileSync(from, "utf8"))
    .importedFiles.filter(({ fileName }) => fileName.startsWith("."))
    .map(({ fileName }) => [from, join(dirname(from), fileName).replace(/\.js$/, ".ts")]),
);

function circleIn(edges) {
  const targets = new Map();
  for (const [from, to] of edges) if (from !== to) targets.set(from, [...(targets.get(from) ?? []), to]);
  const done = new Set();
  const visit = (node, path) => {
    if (path.includes(node)) return [...path.slice(path.indexOf(node)), node];
    if (done.has(node)) return undefined;
    done.add(node);
    return (targets.get(node) ?? []).map((next) => visit(next, [...path, node])).find(Boolean);
  };
  return [...targets.keys()].map((node) => visit(node, [])).find(Boolean);
}

const circles = [circleIn(imports), circleIn(imports.map((edge) => edge.map(dirname)))].filter(Boolean);
const faults = [
  ...files.filter((file) => !isPlaced(file)).map((file) => `${file} is in no layer.`),
  ...imports.filter(([from, to]) => layerOf(to) > layerOf(from)).map(([from, to]) => `${from} imports upwards: ${to}`),
  ...circles.map((circle) => `A circle: ${circle.join(" -> ")}`),
];
console.log(faults.join("\n") || `${files.length} files, ${imports.length} imports: all point down, with no circle.`);
process.exitCode = faults.length ? 1 : 0;
