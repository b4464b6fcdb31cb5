// Which policy a call gets, from its tool's own options and from each `gate` table around it. The strictest wins.
import { z } from "zod";
import type { Approve } from "./answers.js";
import { GATE, type GateSettings, type Recheck } from "./options.js";
import type { OnUntrusted, Policy } from "./policy.js";
import type { Wording } from "./question.js";
import { policyOf, policyOfCall } from "./schema.js";
import { addressesOfCall } from "./unnamed.js";

export type Entries = Readonly<Record<string, GateSettings | "open">>;

export interface Table {
  /** With none, there is no net under the tools that it would leave out. */
  readonly gate?: Entries;
  readonly destructive?: GateSettings;
  readonly onUntrusted?: OnUntrusted;
  readonly recheck?: Recheck;
}

const NOT_AN_ENTRY =
  'is undefined, which would leave the tool with no gate. Give its rules, {} for the default rules, or "open"';
const NOT_A_TABLE =
  "expected a table of rules by tool name. If it is undefined, check where it is read from; to gate nothing, remove the option";

const ENTRY = z.unknown().transform((given, { addIssue }): GateSettings | "open" => {
  if (given === "open") return given;
  const { data, error } = GATE.safeParse(given);
  const issues = given === undefined ? [{ path: [], message: NOT_AN_ENTRY }] : (error?.issues ?? []);
  for (const { path, message } of issues) addIssue({ code: "custom", path, message });
  return data ?? z.NEVER;
});

export const ENTRIES: z.ZodType<Entries> = z.record(z.string(), ENTRY, NOT_A_TABLE);

/** A tool that is about to run. */
export interface Subject {
  /** Its name first. A callback is not always told the name, and then these are all that it may have. */
  readonly names: readonly string[];
  readonly args: unknown;
  /** Gives its JSON Schema, if the tool is at hand. */
  readonly schema?: () => unknown;
  /** The options of each `GatedTool` around it. */
  readonly own?: readonly GateSettings[];
  /** Set for an MCP tool that its server does not mark as harmless. */
  readonly isDestructive?: boolean;
  /** Set where the net has no part: the tool has a rule of its own, or no model chose the call. */
  readonly isExempt?: boolean;
}

export interface Gating {
  readonly policy: Policy;
  readonly approve: Approve | undefined;
  readonly question?: Wording;
  /** The model for a second look, if it is not the agent's own. */
  readonly lookModel?: object;
}

/** Laxest first. An unstated one refuses, but yields to a person's answer where any policy asks for that. */
const STRICTNESS: readonly (OnUntrusted | undefined)[] = [
  "audit",
  "repair",
  undefined,
  "confirm",
  "ask",
  "queue",
  "deny",
];

const DEFAULT_RULES = GATE.parse({});

export function entryIn({ gate }: Table, name: string): GateSettings | "open" | undefined {
  return gate && Object.hasOwn(gate, name) ? gate[name] : undefined;
}

/** Undefined if nothing about this call is checked. */
export function gatingOf(subject: Subject, tables: readonly Table[]): Gating | undefined {
  const { names, args, schema, own = [] } = subject;
  const rules = [...own];
  const modes = own.map((settings) => modeOf(settings));
  for (const table of tables) {
    const entries = rulesIn(table, subject);
    rules.push(...entries);
    modes.push(...entries.map((settings) => modeOf(settings) ?? table.onUntrusted));
    if (entries.length === 0 && table.onUntrusted) modes.push(table.onUntrusted);
  }
  const onUntrusted = strictestOf(modes);
  const tool = names.find((name) => tables.some((table) => entryIn(table, name))) ?? names[0]!;
  const { recheck, lookModel } = lookOf(rules, tables);
  if (rules.length === 0) {
    if (!isInNet(subject, tables)) return undefined;
    const policy = policyOfCall(tool, { ...DEFAULT_RULES, onUntrusted }, args);
    const asReceivers = [...policy.rules].map(([name, rule]) => [name, { ...rule, receives: true }] as const);
    // The net is for addresses. To hold every call of a tool takes a rule for it.
    const net = { rules: new Map(asReceivers), isNet: true, recheck: recheck && ("held" as const) };
    return { policy: { ...policy, ...net }, approve: undefined, lookModel };
  }
  const [policy, ...others] = [...new Set(rules)].map((stated) => {
    const settings = { ...stated, onUntrusted };
    return schema ? policyOf(tool, settings, schema()) : policyOfCall(tool, settings, args);
  });
  const question = rules.find((rule) => rule.question)?.question;
  const approve = rules.find((rule) => rule.approve)?.approve;
  return { policy: { ...policy!, others, recheck }, approve, question, lookModel };
}

/** A tool's own setting comes before that of the tables around it. Among either, "always" wins, and then `false`. */
function lookOf(
  rules: readonly GateSettings[],
  tables: readonly Table[],
): Pick<Policy, "recheck"> & { lookModel?: object } {
  const [own, around] = [rules, tables].map((some) => some.flatMap(({ recheck }) => recheck ?? []));
  const stated = own!.length ? own! : around!;
  const isAlways = stated.some((one) => one === "always" || (typeof one === "object" && one.always));
  if (!isAlways && (stated.length === 0 || stated.includes(false))) return {};
  const lookModel = [...own!, ...around!].find((one) => typeof one === "object")?.model;
  return { recheck: isAlways ? "always" : "held", lookModel };
}

export function strictestOf(modes: readonly (OnUntrusted | undefined)[]): OnUntrusted | undefined {
  return STRICTNESS.findLast((mode) => modes.includes(mode));
}

function modeOf({ onUntrusted, approve }: GateSettings): OnUntrusted | undefined {
  return onUntrusted ?? (approve && "ask");
}

function rulesIn(table: Table, { names, isDestructive }: Subject): GateSettings[] {
  const entries = names.flatMap((name) => entryIn(table, name) ?? []);
  if (entries.length === 0 && isDestructive && table.destructive) return [table.destructive];
  return entries.filter((entry) => entry !== "open");
}

function isInNet({ names, args, isExempt }: Subject, tables: readonly Table[]): boolean {
  if (isExempt || !tables.some(({ gate }) => gate)) return false;
  const isOpen = (name: string): boolean => tables.some((table) => entryIn(table, name) === "open");
  return !names.every(isOpen) && addressesOfCall(args).length > 0;
}
