// Logs what a run saw as parent entries: only when a write or a decision needs them, and only once.
import { chunks, hex, sha256 } from "../bytes.js";
import type { ObservationContent } from "../ledger/entry/content.js";
import type { Entry } from "../ledger/entry/entry.js";
import { AGENT, OPERATOR, sourcePrincipal, userPrincipal, type Principal } from "../ledger/keys/principal.js";
import type { Draft } from "../ledger/log/draft.js";
import type { Scope } from "../scope.js";
import type { Evidence } from "../trust/evidence.js";
import { derivedFrom } from "../trust/label.js";
import { type Label } from "../ledger/entry/label.js";

/** Past this many parents, the oldest are grouped, so that a write in a long thread stays small. */
const DIRECT = 128;
const GROUP = 128;

export interface Edges extends Pick<Entry, "parents" | "context"> {
  /** To be called once the draft is committed. */
  settle(): void;
}

export function needsEntry({ fields }: Evidence): boolean {
  return !fields.implied;
}

export function principalOf(source: Evidence["fields"]["source"], label: Label, user: string | null): Principal {
  if (source.kind === "system_prompt" || source.kind === "system_seed") return OPERATOR;
  if (source.kind === "agent") return AGENT;
  if (source.kind === "conversation" && label === "TRUSTED") return userPrincipal(user);
  // Tools are few, but documents are not: those share a key by their kind.
  return sourcePrincipal((source.kind === "tool_output" && source.id) || source.kind, label !== "EXTERNAL");
}

export async function logParents(
  draft: Draft,
  scope: Scope,
  context: readonly Evidence[],
  weights: readonly number[] = [],
): Promise<Edges> {
  const ids = await observe(draft, scope, context);
  const edges = context.map((evidence, i) => ({ id: ids.get(evidence)!, weight: weights[i] ?? 1, evidence }));
  const grouped = Math.max(0, Math.floor((edges.length - DIRECT) / GROUP) * GROUP);
  const parents = new Map<string, number>();
  const link = (id: string, weight: number): unknown => parents.set(id, Math.max(weight, parents.get(id) ?? 0));
  for (const group of chunks(edges.slice(0, grouped), GROUP)) {
    link(await logGroup(draft, scope, group), Math.max(...group.map(({ weight }) => weight)));
  }
  for (const { id, weight } of edges.slice(grouped)) link(id, weight);
  return {
    parents: [...parents].map(([id, weight]) => ({ id, weight })),
    context: edges.length ? sha256(edges.map(({ id }) => id).join("")) : null,
    settle: () => ids.forEach((id, evidence) => (evidence.id = id)),
  };
}

async function observe(draft: Draft, scope: Scope, context: readonly Evidence[]): Promise<Map<Evidence, string>> {
  const ids = new Map(context.flatMap((evidence) => (evidence.id ? [[evidence, evidence.id] as const] : [])));
  const fresh = context
    .filter(({ id }) => !id)
    .map((evidence) => {
      const { source, label, args } = evidence.fields;
      const session = source.kind === "system_prompt" ? null : scope.session;
      const hash = evidence.index.hashFor(scope.tenant, (text) => draft.keys.mac("text", scope.tenant, text));
      const tag = draft.keys.mac("seen", scope.user, session, source.kind, source.id, label, hex(hash), args);
      return { evidence, session, hash, tag };
    });
  const found = await draft.tagged(fresh.map(({ tag }) => tag));
  const byTag = new Map(found.map(({ id, entry }) => [hex(entry.tag!), id]));
  for (const { evidence, session, hash, tag } of fresh) {
    if (!byTag.has(hex(tag))) {
      const { source, label, text, args } = evidence.fields;
      const logged = await draft.append(
        principalOf(source, label, scope.user),
        { kind: "observation", label, user: scope.user, session, source: { ...source, hash }, tag },
        { text, args } satisfies ObservationContent,
      );
      byTag.set(hex(tag), logged.id);
    }
    ids.set(evidence, byTag.get(hex(tag))!);
  }
  return ids;
}

async function logGroup(draft: Draft, scope: Scope, group: { id: string; evidence: Evidence }[]): Promise<string> {
  const { user, session } = scope;
  const parents = [...new Set(group.map(({ id }) => id))].map((id) => ({ id, weight: 1 }));
  const tag = draft.keys.mac("group", user, parents);
  const label = derivedFrom(group.map(({ evidence }) => evidence));
  const fields = { kind: "observation", label, user, session, source: { kind: "agent" }, parents, tag } as const;
  return ((await draft.tagged([tag]))[0] ?? (await draft.append(AGENT, fields, { text: "" }))).id;
}
