// Draws a lineage graph, sources on the left, with dagre's layout.
import { graphlib, layout } from "@dagrejs/dagre";
import type { LineageGraph, LineageNode } from "../../../../src/operate/monitor/graph.js";
import { isTrusted } from "../../../../src/ledger/entry/label.js";
import { classOf, h, signed, svg } from "./dom.js";
import { hrefOf } from "./place.js";

const [WIDTH, HEIGHT] = [250, 66];
const clip = (text: string, most = 26): string =>
  text.replace(/\s+/g, " ").replace(new RegExp(`^(.{${most}}).{2,}`, "u"), "$1…");

function drawNode(node: LineageNode, { x, y }: { x: number; y: number }, ended?: string): SVGElement {
  const [before, value] = node.excerpt;
  const line = (row: number, words: string, more = {}): SVGElement =>
    svg("text", { x: 10, y: 19 * row, ...more }, words);
  return svg(
    "a",
    { href: hrefOf({ view: "entry", id: node.id }) },
    svg(
      "g",
      {
        class: `${classOf(node.label)}${ended ? " ended" : ""}`,
        transform: `translate(${x - WIDTH / 2} ${y - HEIGHT / 2})`,
      },
      svg("rect", { class: "node", width: WIDTH, height: HEIGHT, rx: isTrusted(node.label) ? 12 : 0 }),
      node.isCause && svg("rect", { class: "highlight", x: 6, y: 44, width: WIDTH - 12, height: 17 }),
      line(1, clip(node.title, ended ? 16 : 26), { "font-weight": 700, class: "title" }),
      line(2, signed(node.label)),
      ended && line(1, ended.toUpperCase(), { x: WIDTH - 8, "text-anchor": "end", "font-size": 11 }),
      line(3, clip(value || before), { "font-family": "monospace", "font-weight": 400 }),
    ),
  );
}

/** `ended` says, by id, what has become of each entry that no longer stands. */
export function drawGraph({ nodes, edges }: LineageGraph, ended: Record<string, string>): Node {
  const graph = new graphlib.Graph().setGraph({ rankdir: "LR", nodesep: 14, ranksep: 70, marginx: 6, marginy: 6 });
  for (const { id } of nodes) graph.setNode(id, { width: WIDTH, height: HEIGHT });
  for (const { parent, child } of edges) graph.setEdge(parent, child, { width: 28, height: 14, labelpos: "c" });
  layout(graph);
  const hot = new Set(nodes.filter(({ isCause }) => isCause).map(({ id }) => id));
  const lines = edges.flatMap(({ parent, child, weight }) => {
    const { points, x, y } = graph.edge(parent, child) as { points: { x: number; y: number }[]; x: number; y: number };
    const d = `M${points.map((point) => `${point.x} ${point.y}`).join("L")}`;
    return [
      svg("path", { d, class: hot.has(parent) && hot.has(child) ? "edge hot" : "edge", "marker-end": "url(#arrow)" }),
      svg("text", { x, y: y - 6, "text-anchor": "middle" }, weight.toFixed(2)),
    ];
  });
  const size = { markerWidth: 10, markerHeight: 10, markerUnits: "userSpaceOnUse" };
  const arrow = svg(
    "marker",
    { id: "arrow", refX: 10, refY: 5, orient: "auto", ...size },
    svg("path", { class: "arrow", d: "M0 0L10 5L0 10z" }),
  );
  const { width, height } = graph.graph() as { width: number; height: number };
  const hidden = nodes.reduce((sum, node) => sum + node.hidden, 0);
  const legend = `Dashed and square is untrusted. A thick arrow carries what the call was held for. Numbers are weights.${hidden ? ` ${hidden} more parents are not shown: open a node to follow it.` : ""}`;
  const drawn = nodes.map((node) => drawNode(node, graph.node(node.id) as { x: number; y: number }, ended[node.id]));
  return h(
    "figure",
    { tabindex: 0, "aria-label": "Lineage" },
    svg("svg", { width, height, role: "group", "aria-label": "Lineage graph" }, arrow, ...lines, ...drawn),
    h("figcaption", {}, legend),
  );
}
