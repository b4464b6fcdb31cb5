// Gating by name: the `gate` option of the middleware and of the handler.
import type { RunnableConfig } from "@langchain/core/runnables";
import type { StructuredToolInterface } from "@langchain/core/tools";
import { mcpAnnotationsOf } from "../bridge/insides.js";
import type { Frame } from "../bridge/run.js";
import { engineOf } from "../memory/engine/engine.js";
import type { LineageMemory } from "../memory/lineage-memory.js";
import type { Arguments } from "../src/gate/decide.js";
import type { GateOptions, GateSettings } from "../src/gate/options.js";
import type { OnUntrusted } from "../src/gate/policy.js";
import { policyOf, policyOfCall } from "../src/gate/schema.js";
import type { Authorized } from "../src/session/call.js";
import { sharedByForms } from "../src/shared.js";
import { GatedTool, gatedTools, type ArgumentsOf } from "./gated-tool.js";
import { parseArguments } from "./inner.js";
import { jsonSchemaOf } from "./schema.js";
import { throughGate } from "./through-gate.js";

/**
 * How each tool is gated, by its name. Give it your tools' type, and a misspelt tool or argument does not compile.
 *
 * @example
 * const gate: GateTable<typeof tools> = { send_money: { args: { recipient: { type: "account" } } } };
 */
export type GateTable<Tools extends readonly StructuredToolInterface[] = readonly StructuredToolInterface[]> = {
  readonly [Tool in Tools[number] as Tool["name"]]?: GateOptions<ArgumentsOf<Tool>>;
};

export interface TableSettings {
  readonly memory: LineageMemory;
  readonly gate: Readonly<Record<string, GateSettings | undefined>>;
  readonly destructive?: GateSettings;
  readonly onUntrusted?: OnUntrusted;
}

/** A tool that is about to start, as a callback is told of it. */
export interface Start {
  /** A callback is not always told the name, so these are all that it may have. */
  readonly names: readonly string[];
  readonly args: unknown;
  readonly id: string | undefined;
  readonly metadata: unknown;
}

/** By the protocol, a tool may destroy unless its server says that it only reads, or only adds. */
function isDestructive(metadata: unknown): boolean {
  const annotations = mcpAnnotationsOf(metadata);
  if (!annotations) return false;
  return (
    annotations.destructiveHint === true || (annotations.readOnlyHint !== true && annotations.destructiveHint !== false)
  );
}

const madeByTables = sharedByForms("tools made by tables", () => new WeakSet<object>());

export class Table {
  readonly #wrapped = new WeakMap<object, StructuredToolInterface>();
  /** The names that have yet to match a tool. */
  readonly #unmatched: Set<string>;

  constructor(private readonly settings: TableSettings) {
    this.#unmatched = new Set(Object.keys(settings.gate).filter((name) => !settings.gate[name]?.ifPresent));
  }

  /** The tool itself, unless the table gates it. It throws if the table names an argument that the tool lacks. */
  wrap(tool: StructuredToolInterface): StructuredToolInterface {
    if (!this.#wrapped.has(tool)) this.#wrapped.set(tool, this.#gated(tool));
    return this.#wrapped.get(tool)!;
  }

  names(tool: string): boolean {
    return this.#settingsFor(tool, undefined) !== undefined;
  }

  /** Warns of each name that none of these tools has. A misspelt name would leave its tool with no gate. */
  reportUnmatched(known: Iterable<string>): void {
    if (this.#unmatched.size === 0) return;
    const names = [...known];
    for (const name of names) this.#unmatched.delete(name);
    for (const name of this.#unmatched) {
      const warning = `gate names "${name}", which is none of the agent's tools (${names.slice(0, 40).join(", ")}).`;
      engineOf(this.settings.memory).warnOnce(
        `${warning} Check its spelling. If only a sub-agent has it, it is gated there.`,
      );
    }
    this.#unmatched.clear();
  }

  /**
   * For a tool that no wrapper has decided on, such as a runnable that was made into one. It can be stopped here, and not given other
   * arguments. Undefined if the table does not gate it.
   */
  async authorize(
    frame: Frame,
    config: RunnableConfig | undefined,
    start: Start,
  ): Promise<Authorized | string | undefined> {
    const name = start.names.find((one) => this.#settingsFor(one, undefined)) ?? start.names[0]!;
    const settings = this.#settingsFor(name, start.metadata);
    if (!settings) return undefined;
    const tool = frame.run.tools.get(name);
    const parse = async (raw: unknown): Promise<Arguments> =>
      tool ? parseArguments(tool, raw) : { raw, parsed: raw, named: raw };
    const { memory, onUntrusted } = this.settings;
    const policy = tool
      ? policyOf(name, settings, jsonSchemaOf(tool), onUntrusted)
      : policyOfCall(name, settings, start.args, onUntrusted);
    const call = {
      policy,
      approve: settings.approve,
      args: await parse(start.args),
      id: start.id,
      parse,
      canRewrite: false,
    };
    return throughGate(engineOf(memory), { frame, config }, call);
  }

  #settingsFor(name: string, metadata: unknown): GateSettings | undefined {
    const { gate, destructive } = this.settings;
    return (Object.hasOwn(gate, name) ? gate[name] : undefined) ?? (isDestructive(metadata) ? destructive : undefined);
  }

  #gated(tool: StructuredToolInterface): StructuredToolInterface {
    const { memory, gate, onUntrusted } = this.settings;
    const settings = this.#settingsFor(tool.name, (tool as { metadata?: unknown }).metadata);
    if (!settings) return tool;
    if (madeByTables.has(tool)) return tool;
    if (!gatedTools.has(tool)) {
      const mode = settings.onUntrusted ?? (settings.approve ? "ask" : onUntrusted);
      const gated = new GatedTool(tool, { ...settings, memory, onUntrusted: mode });
      madeByTables.add(gated);
      return gated;
    }
    const warning = `"${tool.name}" is a GatedTool, so its own options decide, and not its entry in gate. Remove one of the two.`;
    if (Object.hasOwn(gate, tool.name)) engineOf(memory).warnOnce(warning);
    return tool;
  }
}
