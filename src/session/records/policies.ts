// The policy in force, as signed entries. One holds `sources` and the `gate` tables. One for each tool names that entry,
// and adds the tool's schema and its wrappers' options. A decision names its tool's. Each is written once for a tenant.
import { sha256 } from "../../bytes.js";
import { cacheOf } from "../../cache.js";
import { described } from "../../gate/described.js";
import type { Subject, Table } from "../../gate/table.js";
import type { Entry } from "../../ledger/entry/entry.js";
import type { Keyring } from "../../ledger/keys/keyring.js";
import { OPERATOR } from "../../ledger/keys/principal.js";
import type { Draft } from "../../ledger/log/draft.js";
import type { TrustRules } from "../../trust/observation.js";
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

/** Rules are kept as `described` gives them. */
export interface PolicyContent {
  readonly trust: unknown;
  /** Innermost first. */
  readonly tables: readonly unknown[];
}

export interface ToolPolicyContent extends Arrival {
  /** The id of the entry with the `PolicyContent`. */
  readonly policy: string;
  readonly own: readonly unknown[];
  readonly schema?: unknown;
}

export function isPolicy({ kind, source }: Entry): boolean {
  return kind === "observation" && source.kind === SOURCE.kind && source.id === SOURCE.id;
}

/** Every field is named, so that the compiler asks for a new one here too. */
function ofTable({ gate, destructive, onUntrusted, recheck }: Table): unknown {
  return described({ gate, destructive, onUntrusted, recheck } satisfies Record<keyof Table, unknown>);
}

function ofTrust({ sources, trustUser, singleUser }: TrustRules): unknown {
  return described({ sources, trustUser, singleUser } satisfies Record<keyof TrustRules, unknown>);
}

/** The gate reads no description, and a server's may be long or hostile. */
function ofSchema(schema: unknown): unknown {
  const isProse = (key: string, value: unknown): boolean => key === "description" && typeof value === "string";
  return JSON.parse(JSON.stringify(schema ?? null, (key, value: unknown) => (isProse(key, value) ? undefined : value)));
}

const digests = new WeakMap<object, string>();

/** Options are copied when they are checked, and never change, so each is described once. */
function digestOf<Part>(part: Part, describe: (part: Part) => unknown): string {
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
  const shared = [digestOf(trust, ofTrust), ...tables.map((table) => digestOf(table, ofTable))];
  const ofTool = [shared, arrival, own.map((one) => digestOf(one, described)), digestOf(schema, ofSchema)];
  return logOnce(draft, JSON.stringify(ofTool), async (): Promise<ToolPolicyContent> => {
    const content = async (): Promise<PolicyContent> => ({ trust: ofTrust(trust), tables: tables.map(ofTable) });
    const policy = await logOnce(draft, JSON.stringify(shared), content);
    return { policy, ...arrival, own: own.map(described), schema: schema ? ofSchema(schema) : undefined };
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
