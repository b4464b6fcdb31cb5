// The options that the middleware and the handler share, and what they do to a run.
import type { StructuredToolInterface } from "@langchain/core/tools";
import { z } from "zod";
import { aMemory, engineOf, type Engine } from "../memory/engine.js";
import { isTool } from "../memory/inner-tool.js";
import type { LineageMemory } from "../memory/lineage-memory.js";
import { routeStoreCalls } from "../memory/runs/batched-store.js";
import type { Frame } from "../memory/runs/run.js";
import { GATE, ON_UNTRUSTED, type GateOptions } from "../src/gate/options.js";
import type { OnUntrusted } from "../src/gate/policy.js";
import { ENTRIES, type Table } from "../src/gate/table.js";
import type { ConfirmWith } from "../src/gate/yes.js";
import { aFunction } from "../src/options.js";
import { sharedByForms } from "../src/shared.js";
import { checkNames, learn, type GateTable } from "../tools/table.js";

/** The tools of an agent. */
export type Tools = readonly StructuredToolInterface[];

/** What {@link lineageMiddleware} and {@link LineageCallbackHandler} both take. */
export interface WiringOptions<Known extends Tools = Tools> {
  memory: LineageMemory;
  /**
   * The tools to gate, by name, wherever in the run they are: in the agent, in other middleware or in a sub-agent. A
   * tool that it leaves out is held only for an account, an address or a URL that nothing vouches for.
   */
  gate?: NoInfer<GateTable<Known>>;
  /** Gates each MCP tool that its server does not mark as harmless, unless `gate` names it. */
  destructive?: boolean | Omit<GateOptions, "args" | "together">;
  /** For each tool whose entry in `gate` names none. It also holds for a `GatedTool` whose own is laxer. */
  onUntrusted?: OnUntrusted;
  /**
   * Your tools. The compiler then checks `gate` against them, and a misspelt name throws at once. A graph with
   * no `ToolNode` needs it, to show who wrote their descriptions.
   */
  tools?: Known;
  /**
   * Set to `"client"` when a client sends the conversation back as bare roles and texts. Replies then regain their
   * labels from the log, at the cost of one write each.
   */
  history?: "client";
  /** Reads the user's reply to a question under `"confirm"`, in place of the list of plain yeses. */
  confirmWith?: ConfirmWith;
  /** How long such a question waits, in milliseconds. 30 minutes by default. */
  confirmWithinMs?: number;
}

export const WIRING = z.strictObject({
  memory: aMemory<LineageMemory>(),
  gate: ENTRIES.exactOptional(),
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
  readonly engine: Engine;
  /** The names in `gate` that have yet to match a tool. */
  #unmatched: string[];

  constructor(readonly settings: z.infer<typeof WIRING> & Pick<Table, "recheck">) {
    this.engine = engineOf(settings.memory);
    routeStoreCalls(); // The memory may be of the other module form.
    const entries = Object.entries(settings.gate ?? {});
    for (const [name] of entries) this.engine.tracker.tables.set(name, settings);
    const rules = [settings.destructive, ...entries.map(([, entry]) => entry)];
    this.engine.hasChecks ||= rules.some((one) => typeof one === "object" && one.check !== undefined);
    this.engine.hasLooks ||= [settings, ...rules].some((one) => typeof one === "object" && one.recheck);
    this.#unmatched = entries.filter(([, entry]) => entry !== "open" && !entry.ifPresent).map(([name]) => name);
    if (!settings.tools) return;
    const tools = settings.tools.filter(isTool);
    checkNames({ tables: [settings], sources: this.engine.trust.sources }, tools);
    this.reportUnmatched(tools.map(({ name }) => name));
  }

  /** Whether it gates any tool by itself. */
  get hasTable(): boolean {
    return Boolean(this.settings.gate ?? this.settings.destructive);
  }

  apply(frame: Frame): void {
    if (frame.tables.includes(this.settings)) return;
    frame.tables = [this.settings, ...frame.tables];
    const { tools = [], history, confirmWith, confirmWithinMs } = this.settings;
    const { conversation, confirmations } = frame.run;
    learn(frame.run, tools);
    conversation.fromClient ||= history === "client";
    confirmations.settings = {
      confirmWith: confirmations.settings.confirmWith ?? confirmWith,
      confirmWithinMs: confirmations.settings.confirmWithinMs ?? confirmWithinMs,
    };
  }

  /** A name that is like none of these tools' is no error, as a sub-agent may have that tool. */
  reportUnmatched(known: Iterable<string>): void {
    if (this.#unmatched.length === 0) return;
    const names = [...known];
    for (const name of this.#unmatched.filter((one) => !names.includes(one))) {
      const what = `gate names "${name}", which is none of the agent's tools (${names.slice(0, 40).join(", ")}).`;
      this.engine.warnOnce(`${what} If only a sub-agent has it, it is gated there: add ifPresent: true to its entry.`);
    }
    this.#unmatched = [];
  }
}
