// The policies of a trial: the one that the log has for a call, and the one that a person has written as JSON.
import { z } from "zod";
import { holdsCode, revived } from "../../../gate/described.js";
import { GATE, ON_UNTRUSTED, RECHECK, type GateSettings } from "../../../gate/options.js";
import { ENTRIES, entryIn, gatingOf, strictestOf, type Gating, type Table } from "../../../gate/table.js";
import { contentOf } from "../../../ledger/entry/content.js";
import type { View } from "../../../ledger/view/view.js";
import { checked } from "../../../options.js";
import {
  isPolicy,
  RULED,
  type LoggedTable,
  type Arrival,
  type PolicyContent,
  type ToolPolicyContent,
} from "../../../session/records/policies.js";
import type { TrustRules } from "../../../trust/observation.js";
import { SOURCES } from "../../../trust/sources.js";

/** All that bears on the calls of one tool. Its code is only stand-ins. */
export interface Stated extends Arrival {
  readonly trust: TrustRules;
  readonly tables: readonly Table[];
  readonly own: readonly GateSettings[];
  readonly schema?: unknown;
}

export interface LoggedPolicy {
  readonly shared: PolicyContent;
  readonly tool: ToolPolicyContent;
}

/** By the id that a decision names. Undefined if an entry is withheld. */
export async function readLoggedPolicy(view: View, id: string): Promise<LoggedPolicy | undefined> {
  const read = async <Content>(wanted: string): Promise<Content | undefined> => {
    const [logged] = await view.byIds([wanted]);
    return logged && isPolicy(logged.entry) ? contentOf<Content>(logged) : undefined;
  };
  const tool = await read<ToolPolicyContent>(id);
  const shared = tool && (await read<PolicyContent>(tool.policy));
  return shared && { shared, tool };
}

/**
 * Fills the outlines of tables with the rules that these tools met, later ones first, and leaves out the rest. A
 * sub-agent has more tables than the agent around it, so they are matched from the outermost.
 */
export function tablesWith(outlines: readonly LoggedTable[], tools: readonly ToolPolicyContent[]): LoggedTable[] {
  return outlines.map(({ gate, destructive, ...rest }, i) => {
    const met = tools.flatMap(({ rules }) => rules?.at(i - outlines.length) ?? []);
    const filled = (stated: unknown, find: (table: LoggedTable) => unknown): unknown =>
      stated === RULED ? met.map(find).findLast((rules) => typeof rules === "object") : stated;
    const entries = Object.entries(gate ?? {})
      .map(([name, entry]) => [name, filled(entry, (table) => table.gate?.[name])] as const)
      .filter(([, entry]) => entry !== undefined);
    return {
      ...rest,
      ...(gate && { gate: Object.fromEntries(entries) }),
      destructive: filled(destructive, (table) => table.destructive),
    };
  });
}

export function statedIn({ shared, tool }: LoggedPolicy): Stated {
  const stated = { trust: shared.trust, tables: tablesWith(shared.tables, [tool]), own: tool.own };
  return { ...tool, ...(revived(stated) as Pick<Stated, "trust" | "tables" | "own">) };
}

const TABLE = z.strictObject({
  gate: ENTRIES.exactOptional(),
  destructive: z.preprocess((given) => (given === true ? {} : given || undefined), GATE.optional()),
  onUntrusted: ON_UNTRUSTED.optional(),
  recheck: RECHECK.optional(),
} satisfies Record<keyof Table, unknown>);

const CANDIDATE = TABLE.extend({
  sources: SOURCES.default({}),
  trustUser: z.boolean().optional(),
  singleUser: z.boolean().optional(),
  /** The options of each `GatedTool`, by its name. A tool that is wrapped more than once has a list. */
  gatedTools: z
    .record(
      z.string(),
      z.preprocess((given) => [given].flat(), z.array(GATE)),
    )
    .default({}),
  /** The tables of the agents around this one. */
  outer: z.array(TABLE).default([]),
});

export type Candidate = z.infer<typeof CANDIDATE>;

export function toCandidate(json: unknown): Candidate {
  return checked(CANDIDATE, revived(json), "The policy", "INVALID_INPUT");
}

/** The tool comes to the gate as it did then, with the same schema. */
export function statedBy(candidate: Candidate, before: Stated): Stated {
  const { sources, trustUser = before.trust.trustUser, singleUser = before.trust.singleUser, ...rest } = candidate;
  const { gatedTools, outer, ...table } = rest;
  const wrappers = before.names.flatMap((name) => (Object.hasOwn(gatedTools, name) ? gatedTools[name]! : []));
  const tables = [table, ...outer];
  // A memory tool's own rule is ours, and takes only `onUntrusted` from the tables.
  const onUntrusted = strictestOf(tables.flatMap((one) => one.onUntrusted ?? [])) ?? "deny";
  const own = before.isOwnRule ? before.own.map((rule) => ({ ...rule, onUntrusted })) : wrappers;
  return { ...before, trust: { sources, trustUser, singleUser }, tables, own };
}

export function gatingUnder({ schema, tables, ...subject }: Stated, args: unknown): Gating | undefined {
  return gatingOf({ ...subject, args, schema: schema === undefined ? undefined : () => schema }, tables);
}

/** The options whose effect a trial can replay. Any other, such as one that is added later, makes it say "cannot tell". */
const REPLAYED = {
  table: ["gate", "destructive", "onUntrusted", "recheck"],
  tool: [
    "args",
    "together",
    "limits",
    "check",
    "recheck",
    "onUntrusted",
    "approve",
    "question",
    "intent",
    "receives",
    "ifPresent",
  ],
  // `within` is not among them: it follows the links on the agent's own disk.
  rule: ["role", "type", "allow", "min", "max", "sameSite", "fresh", "optional", "receives", "pattern"],
  source: ["trust", "when", "otherwise", "records", "anyArgs", "definition", "readers"],
};

export function unknownIn(options: object, kind: keyof typeof REPLAYED): string | undefined {
  return Object.entries(options).find(([name, value]) => value !== undefined && !REPLAYED[kind].includes(name))?.[0];
}

/** The name of an option of this tool that cannot be replayed, because it is not known or because it is code. */
export function optionInTheWay({ names, tables, own, isDestructive }: Stated): string | undefined {
  const ofTable = (table: Table): (GateSettings | "open" | undefined)[] => [
    ...names.map((name) => entryIn(table, name)),
    isDestructive ? table.destructive : undefined,
  ];
  const settings = [...own, ...tables.flatMap(ofTable)].filter((one) => typeof one === "object");
  const rules = settings.flatMap(({ args }) => Object.values(args));
  return [
    ...tables.map((table) => unknownIn(table, "table")),
    ...settings.map((one) => unknownIn(one, "tool") ?? (holdsCode(one.intent) ? "intent" : undefined)),
    ...rules.map((rule) => unknownIn(rule, "rule") ?? Object.entries(rule).find(([, value]) => holdsCode(value))?.[0]),
  ].find((name) => name !== undefined);
}
