// Whether an agent's runs are observed, its store is ours, and its tools that act are gated.
import type { StructuredToolInterface } from "@langchain/core/tools";
import { engineOf } from "../../memory/engine.js";
import { gatedTools } from "../../memory/gated-tools.js";
import { ownTools } from "../../memory/tools.js";
import { codeOf, messageOf } from "../../src/errors.js";
import { entryIn, gatingOf } from "../../src/gate/table.js";
import { quoted } from "../../src/values/text/printable.js";
import { mcpAnnotationsOf } from "../../tools/definition.js";
import { effectOf, type Effect } from "../../tools/effects.js";
import { startOf } from "../../tools/start.js";
import { checkNames } from "../../tools/table.js";
import { advice, unprotected, type Finding } from "./finding.js";
import type { SetUp } from "./set-up.js";

const DOES: Record<Exclude<Effect, "computes" | "reads">, string> = {
  reveals: "seems to read a secret",
  fetches: "seems to fetch from outside",
  adds: "seems to add something",
  sends: "seems to send something",
  changes: "seems to change something",
  pays: "seems to move money",
  destroys: "seems to destroy something",
  runs: "seems to run code",
  unknown: "may act",
};

/** A deep agent's own tools that do nothing outside it, though their names do not say so. */
const HARMLESS_IN_DEEP_AGENT = ["glob", "task", "write_todos"];

export function checkAgent(setUp: SetUp): Finding[] {
  const { tools, wirings, engines } = setUp;
  try {
    checkNames({ tables: wirings.map(({ settings }) => settings), sources: engines[0]?.trust.sources ?? {} }, tools);
  } catch (error) {
    if (codeOf(error) !== "INVALID_OPTION") throw error;
    return [...checkWiring(setUp), unprotected("MISSPELT", `Every run will end with an error. ${messageOf(error)}`)];
  }
  return [...checkWiring(setUp), ...tools.flatMap((tool) => checkTool(tool, setUp)), ...checkUnmatched(setUp)];
}

function checkWiring({ wirings, engines, store, tools, isDeep }: SetUp): Finding[] {
  const findings: Finding[] = [];
  if (wirings.length === 0) {
    const fix =
      "Add lineageMiddleware({ memory }). If you pass a handler to invoke(), give it to doctor as `callbacks`.";
    findings.push(unprotected("UNOBSERVED", `Nothing observes this agent's runs, so no write has lineage. ${fix}`));
  }
  if (engines.length > 1) {
    const what = "The store, the middleware and the gated tools do not all have the same LineageMemory";
    findings.push(unprotected("OTHER_MEMORY", `${what}, and one cannot see the context of another. Give them one.`));
  }
  if (store != null && !engineOf(store)) {
    const what = "The graph's store is not a LineageMemory, so what is saved there is not signed and has no lineage.";
    findings.push(unprotected("FOREIGN_STORE", `${what} Pass \`store: memory\`.`));
  }
  if (isDeep && tools.some(({ name }) => name === "task")) {
    const fix = "Give those to doctor as `tools`.";
    findings.push(advice("NOT_CHECKED", `Tools that only a sub-agent has cannot be seen from here. ${fix}`, "task"));
  }
  return findings;
}

function checkTool(tool: StructuredToolInterface, setUp: SetUp): Finding[] {
  const { name, description } = tool;
  const tables = setUp.wirings.map(({ settings }) => settings);
  const gate = gatingOf({ ...startOf(tool, {}), own: gatedTools.get(tool)?.own }, tables);
  const mode = gate?.policy.onUntrusted;
  if (mode === "audit") {
    const fix = 'Once its policy is right, change onUntrusted from "audit".';
    return [
      unprotected("AUDIT_ONLY", `The gate of ${quoted(name)} logs what it would hold, and lets it run. ${fix}`, name),
    ];
  }
  if (mode === "ask" && !gate?.approve && !setUp.hasCheckpointer && !setUp.isServed) {
    const fix = 'Give the agent a checkpointer, or use onUntrusted: "confirm".';
    return [advice("NO_CHECKPOINTER", `A held call of ${quoted(name)} will end the run with an error. ${fix}`, name)];
  }
  if (gate || tables.some((table) => entryIn(table, name) === "open")) return [];
  if (ownTools.has(tool) || (setUp.isDeep && HARMLESS_IN_DEEP_AGENT.includes(name))) return [];
  const annotations = mcpAnnotationsOf((tool as { metadata?: unknown }).metadata);
  const effect = effectOf({ name, description: description ?? "", annotations });
  if (effect === "reads" || effect === "computes") return [];
  const has = tables.some(({ gate }) => gate) ? "only its addresses are checked" : "has no gate";
  const fix = 'Name it in `gate`; `memlineage init` drafts its rules. If it can do no harm, make its entry "open".';
  return [unprotected("UNGATED_TOOL", `${quoted(name)} ${DOES[effect]}, and ${has}. ${fix}`, name)];
}

function checkUnmatched({ wirings, tools }: SetUp): Finding[] {
  const rules = wirings.flatMap(({ settings }) => Object.entries(settings.gate ?? {}));
  const unmatched = rules.filter(
    ([name, rule]) => rule !== "open" && !rule.ifPresent && !tools.some((tool) => tool.name === name),
  );
  return unmatched.map(([name]) => {
    const fix = "If only a sub-agent has it, it is gated there: add ifPresent: true to its entry.";
    return advice("UNMATCHED_RULE", `\`gate\` names ${quoted(name)}, which is none of the agent's tools. ${fix}`, name);
  });
}
