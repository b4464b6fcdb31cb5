// The policy in force, as one document that a person can read and edit.
import { described } from "../../../src/gate/described.js";
import { opensCall, type Card } from "../../../src/operate/monitor/catalogue.js";
import { readLoggedPolicy, tablesWith, type LoggedPolicy } from "../../../src/operate/monitor/trial/policies.js";
import { isRecord } from "../../../src/values/text/json.js";
import type { PolicyFile } from "../../policy/file.js";
import type { Reading } from "./viewed.js";

type Json = Record<string, unknown>;

/** The policy that each tool's latest call was decided under, the latest call last. With `id`, up to that call. */
export async function latestPolicies({ view, catalogue }: Reading, id?: string): Promise<Map<string, LoggedPolicy>> {
  const until = catalogue.card(id ?? "")?.index ?? Infinity;
  const latest = new Map<string, Card>();
  for (const card of catalogue.cards) {
    if (!opensCall(card) || !card.call?.policy || card.index > until) continue;
    latest.delete(card.call.tool);
    latest.set(card.call.tool, card);
  }
  const policies = new Map<string, LoggedPolicy>();
  for (const [tool, { call }] of latest) {
    const policy = await readLoggedPolicy(view, call!.policy!);
    if (policy) policies.set(tool, policy);
  }
  return policies;
}

const mapValues = (record: unknown, change: (value: unknown) => unknown): Json =>
  Object.fromEntries(Object.entries(record ?? {}).map(([name, value]) => [name, change(value)]));

/** Without the defaults that the check of the options filled in. */
function asWritten(settings: unknown): unknown {
  if (!isRecord(settings)) return settings;
  const { args, together, ...rest } = settings;
  const rules = mapValues(args, (rule) => {
    const { role, ...more } = rule as Json;
    return Object.keys(more).length === 0 ? role : role === "authority" ? more : rule;
  });
  const groups = together as unknown[];
  return { ...(Object.keys(rules).length > 0 && { args: rules }), ...(groups.length > 0 && { together }), ...rest };
}

function tableAsWritten(table: unknown): Json {
  const { gate, destructive, ...rest } = (table ?? {}) as Json;
  return { ...rest, gate: gate && mapValues(gate, asWritten), destructive: asWritten(destructive) };
}

/** The tools that the latest tables have rules for, which no call has met. Those rules are not in the log. */
export function unmetIn(policies: ReadonlyMap<string, LoggedPolicy>): string[] {
  const all = [...policies.values()];
  const outlines = all.at(-1)?.shared.tables ?? [];
  const filled = tablesWith(
    outlines,
    all.map(({ tool }) => tool),
  );
  return outlines.flatMap(({ gate = {} }, i) =>
    Object.keys(gate).filter((name) => !Object.hasOwn(filled[i]!.gate!, name)),
  );
}

/** Undefined if no decision names a policy. */
export function documentOf(policies: ReadonlyMap<string, LoggedPolicy>): Json | undefined {
  const shared = [...policies.values()].at(-1)?.shared;
  if (!shared) return undefined;
  const { sources, trustUser, singleUser } = shared.trust as Json;
  const [table, ...outer] = tablesWith(
    shared.tables,
    [...policies.values()].map(({ tool }) => tool),
  );
  const wrapped = [...policies]
    .filter(([, { tool }]) => tool.own.length > 0 && !tool.isOwnRule)
    .map(([name, { tool }]) => [name, tool.own.length === 1 ? asWritten(tool.own[0]) : tool.own.map(asWritten)]);
  return {
    sources,
    ...(trustUser === false && { trustUser }),
    ...(singleUser === true && { singleUser }),
    ...tableAsWritten(table),
    ...(wrapped.length > 0 && { gatedTools: Object.fromEntries(wrapped) as Json }),
    ...(outer.length > 0 && { outer: outer.map(tableAsWritten) }),
  };
}

/** A file has only `sources`, `gate` and `recheck`, so the rest stays as it is. Its code is marked, as it may not be the code that ran. */
export function documentOfFile(
  { file, sources, written, recheck }: PolicyFile,
  { gatedTools = {}, ...inForce }: Json = {},
): Json {
  const marked = (_: string, value: unknown): unknown =>
    isRecord(value) && ("$function" in value || "$object" in value) ? { ...value, in: file } : value;
  const stated = JSON.parse(
    JSON.stringify(described({ sources, gate: written, ...(recheck !== undefined && { recheck }) }), marked),
  ) as Json;
  const unnamed = Object.entries(gatedTools as Json).filter(([name]) => !Object.hasOwn(written, name));
  return { ...inForce, ...stated, ...(unnamed.length > 0 && { gatedTools: Object.fromEntries(unnamed) }) };
}
