// The options that the middleware and the handler share, and what they do to a run.
import type { StructuredTool, StructuredToolInterface } from "@langchain/core/tools";
import { z } from "zod";
import { isTool } from "../bridge/definitions.js";
import { hasPass, here } from "../bridge/here.js";
import { redirectToolCalls, routeStoreCalls } from "../bridge/insides.js";
import type { Run } from "../bridge/run.js";
import { aMemory } from "../memory/engine/engine.js";
import type { LineageMemory } from "../memory/lineage-memory.js";
import { GATE, ON_UNTRUSTED, type GateOptions } from "../src/gate/options.js";
import type { OnUntrusted } from "../src/gate/policy.js";
import type { ConfirmWith } from "../src/gate/yes.js";
import { aFunction } from "../src/options.js";
import { sharedByForms } from "../src/shared.js";
import { Table, type GateTable } from "../tools/table.js";

type Tools = readonly StructuredToolInterface[];

/** What {@link lineageMiddleware} and {@link LineageCallbackHandler} both take. */
export interface WiringOptions<Known extends Tools = Tools> {
  memory: LineageMemory;
  /** The tools to gate, by name, wherever in the run they are: in the agent, in other middleware or in a sub-agent. */
  gate?: GateTable<NoInfer<Known>>;
  /** Gates each MCP tool that its server does not mark as harmless, unless `gate` names it. */
  destructive?: boolean | Omit<GateOptions, "args" | "together">;
  /** For each tool of `gate` and `destructive` that names none. */
  onUntrusted?: OnUntrusted;
  /**
   * Your tools. The compiler then checks `gate` against them, and a name that matches none warns at once. A graph with
   * no `ToolNode` needs it, to show who wrote their descriptions.
   */
  tools?: Known;
  /**
   * Set to `"client"` when a client sends the conversation back as bare roles and texts. Replies then regain their
   * labels from the log, at the cost of one write each, and the client's system messages earn nothing.
   */
  history?: "client";
  /** Reads the user's reply to a question under `"confirm"`, in place of the list of plain yeses. */
  confirmWith?: ConfirmWith;
  /** How long such a question waits, in milliseconds. 30 minutes by default. */
  confirmWithinMs?: number;
}

export const WIRING = z.strictObject({
  memory: aMemory<LineageMemory>(),
  gate: z.record(z.string(), GATE.optional()).default({}),
  destructive: z.preprocess((given) => (given === true ? {} : given || undefined), GATE.optional()),
  onUntrusted: ON_UNTRUSTED.optional(),
  tools: z.array(z.custom<StructuredToolInterface>((tool) => typeof tool === "object", "expected a tool")).optional(),
  history: z.literal("client").optional(),
  confirmWith: aFunction<ConfirmWith>().optional(),
  confirmWithinMs: z.int().min(1).optional(),
});

/** For `doctor`: the wiring of each handler, and of each middleware by its `wrapToolCall`, which a copy keeps. */
export const wirings = sharedByForms("wirings", () => new WeakMap<object, Wiring>());

export class Wiring {
  readonly table: Table;

  constructor(readonly settings: z.infer<typeof WIRING>) {
    this.table = new Table(settings);
    routeStoreCalls(); // The memory may be of the other module form.
    if (settings.destructive ?? Object.keys(settings.gate).length > 0) redirectToolCalls(gatedHere);
    const tools = settings.tools?.filter(isTool);
    for (const tool of tools ?? []) this.table.wrap(tool);
    if (tools) this.table.reportUnmatched(tools.map(({ name }) => name));
  }

  apply(run: Run): void {
    if (run.gates.has(this.table)) return;
    run.gates.add(this.table);
    const { tools = [], history, confirmWith, confirmWithinMs } = this.settings;
    const { conversation, confirmations } = run.session;
    run.learn(tools);
    conversation.fromClient ||= history === "client";
    confirmations.settings = {
      confirmWith: confirmations.settings.confirmWith ?? confirmWith,
      confirmWithinMs: confirmations.settings.confirmWithinMs ?? confirmWithinMs,
    };
  }
}

export function tablesOf(run: Run): Table[] {
  return [...run.gates] as Table[];
}

/** The tool as the first of these tables that names it gates it. Undefined if none does. */
export function gatedBy(tables: readonly Table[], tool: StructuredToolInterface): StructuredToolInterface | undefined {
  return tables.map((table) => table.wrap(tool)).find((wrapped) => wrapped !== tool);
}

/** For a tool that is about to start anywhere inside a run, with no decision yet. */
function gatedHere(tool: StructuredToolInterface): StructuredTool | undefined {
  const around = here();
  const frame = around.frame?.deref();
  if (!frame || frame.ended || hasPass(around, tool.name)) return undefined;
  return gatedBy(tablesOf(frame.run), tool) as StructuredTool | undefined;
}
