// The policy in force, as signed entries. One holds `sources` and an outline of the `gate` tables. One for each tool names
// that entry, and adds the tool's rules and its schema. A decision names its tool's. Each is written once for a tenant,
// so a tenant's log has the rules of those tools alone that its own calls met.
import { hex, sha256 } from "../../bytes.js";
import { cacheOf } from "../../cache.js";
import { described } from "../../gate/described.js";
import { entryIn, type Subject, type Table } from "../../gate/table.js";
import type { Entry } from "../../ledger/entry/entry.js";
import type { Keyring } from "../../ledger/keys/keyring.js";
import { OPERATOR } from "../../ledger/keys/principal.js";
import type { Draft } from "../../ledger/log/draft.js";
import type { TrustRules } from "../../trust/observation.js";
import { isRecord } from "../../values/text/json.js";
import { maskFor } from "./parents.js";

const SOURCE = { kind: "operator", id: "gate policy" } as const;

/** How a tool comes to the gate. */
export interface Arrival extends Pick<Subject, "names" | "isDestructive" | "isExempt"> {
  readonly canRewrite?: boolean;
  /** Set when a memory tool asks about itself, by a rule that is ours and not the operator's. */
  readonly isOwnRule?: boolean;
}

/** All that the operator has stated, and that bears on one call. */
export interface InForce {
  readonly trust: TrustRules;
  readonly tables: readonly Table[];
  readonly subject: Subject & Arrival;
}

/** In an outline, this stands where a table has rules. */
export const RULED = "ruled";

export interface LoggedTable {
  readonly gate?: Readonly<Record<string, unknown>>;
  readonly destructive?: unknown;
}

/** Rules are kept as `described` gives them. */
export interface PolicyContent {
  readonly trust: unknown;
  /** Their outlines, innermost first. */
  readonly tables: readonly LoggedTable[];
}

export interface ToolPolicyContent extends Arrival {
  /** The id of the entry with the `PolicyContent`. */
  readonly policy: string;
  /** What each of those tables has for this tool. */
  readonly rules?: readonly LoggedTable[];
  readonly own: readonly unknown[];
  readonly schema?: unknown;
}

export function isPolicy({ kind, source }: Entry): boolean {
  return kind === "observation" && source.kind === SOURCE.kind && source.id === SOURCE.id;
}

/** Every field is named, so that the compiler asks for a new one here too. */
function outlineOf({ gate, destructive, onUntrusted, recheck }: Table): Record<keyof Table, unknown> {
  const entries = Object.entries(gate ?? {}).map(([name, entry]) => [name, entry === "open" ? entry : RULED]);
  return { gate: gate && Object.fromEntries(entries), destructive: destructive && RULED, onUntrusted, recheck };
}

function rulesOf(table: Table, { names, isDestructive }: Subject): LoggedTable {
  const gate = Object.fromEntries(names.map((name) => [name, entryIn(table, name)]));
  return { gate, destructive: isDestructive ? table.destructive : undefined };
}

function statedOf({ sources, trustUser, singleUser }: TrustRules): Record<keyof TrustRules, unknown> {
  return { sources, trustUser, singleUser };
}

const PROSE = ["description", "title", "examples", "example", "$comment"];
/** Under these keywords, a key is a name and no keyword. */
const BY_NAME = ["properties", "patternProperties", "$defs", "definitions"];

/** The gate reads no prose, and a server's may be long or hostile. A default may be a secret, or new for each request. */
function ofSchema(node: unknown, isByName = false): unknown {
  if (Array.isArray(node)) return node.map((item) => ofSchema(item));
  if (!isRecord(node)) return node;
  const isChoice = "enum" in node || "const" in node || typeof node.default === "boolean";
  const entries = Object.entries(node).flatMap(([key, value]) => {
    if (isByName) return [[key, ofSchema(value)]];
    if (key === "default" && !isChoice) return [[key, "[masked default]"]];
    return PROSE.includes(key) ? [] : [[key, ofSchema(value, BY_NAME.includes(key))]];
  });
  return Object.fromEntries(entries);
}

const digests = new WeakMap<object, string>();

/** Options are copied when they are checked, and never change, so each is described once. */
function digestOf(part: unknown, describe: (part: unknown) => unknown = (one) => described(one, String)): string {
  if (typeof part !== "object" || part === null) return "";
  if (!digests.has(part)) digests.set(part, sha256(JSON.stringify(describe(part))).toString("base64"));
  return digests.get(part)!;
}

/** The ids of entries that are known to be committed. */
const logged = new WeakMap<Keyring, ReturnType<typeof cacheOf<string>>>();

/** Returns the id for a decision to name. Once a process has seen that entry in the log, it reads and writes nothing. */
export async function logPolicy(draft: Draft, { trust, tables, subject }: InForce): Promise<string> {
  const { names, isDestructive, isExempt, canRewrite, isOwnRule, own = [] } = subject;
  const arrival: Arrival = { names, isDestructive, isExempt, canRewrite, isOwnRule };
  const schema = subject.schema?.();
  const shared = [
    digestOf(trust, () => described(statedOf(trust), String)),
    ...tables.map((table) =>
      digestOf(table, () => described([outlineOf(table), table.gate, table.destructive], String)),
    ),
  ];
  const ofTool = [shared, arrival, own.map((one) => digestOf(one)), digestOf(schema, ofSchema)];
  return logOnce(draft, JSON.stringify(ofTool), async () => {
    // A function's source may hold a secret, so its digest is keyed.
    const asLogged = (part: object) => described(part, (source) => hex(draft.keys.mac("code", source)).slice(0, 16));
    const content = async () => asLogged({ trust: statedOf(trust), tables: tables.map(outlineOf) }) as PolicyContent;
    const policy = await logOnce(draft, JSON.stringify(shared), content);
    const rules = tables.map((table) => rulesOf(table, subject));
    return { ...(asLogged({ policy, ...arrival, rules, own }) as ToolPolicyContent), schema: ofSchema(schema) };
  });
}

async function logOnce(draft: Draft, name: string, contentOf: () => Promise<object>): Promise<string> {
  const { keys, view } = draft;
  const known = logged.get(keys) ?? logged.set(keys, cacheOf<string>(4096)).get(keys)!;
  const key = `${name} ${view.branch}`;
  if (known.has(key)) return known.get(key)!;
  const tag = keys.mac("policy", name);
  const [found] = await draft.tagged([tag]);
  // One that is only staged may be lost with its commit.
  if (found && found.index < view.head.size) known.set(key, found.id);
  if (found) return found.id;
  const content = (await maskFor(draft))(await contentOf());
  const fields = { kind: "observation", label: "TRUSTED", source: SOURCE, tag } as const;
  return (await draft.append(OPERATOR, fields, { text: "", ...content })).id;
}
