// A write: attribute, label, sign, append.
import { contentOf, slotOf, type Binds, type MemoryContent } from "../ledger/entry/content.js";
import type { Logged, SourceKind } from "../ledger/entry/entry.js";
import { LineageError } from "../errors.js";
import type { Keyring } from "../ledger/keys/keyring.js";
import { enforce } from "../limits.js";
import { weigh, type Attributor } from "../trust/attribution.js";
import { carry } from "../trust/carry.js";
import type { Evidence } from "../trust/evidence.js";
import { childLabel, type Propagation } from "../trust/label.js";
import { type Label } from "../ledger/entry/label.js";
import { logParents, needsEntry, principalOf, type Edges } from "../records/parents.js";
import type { Draft, Fields } from "../ledger/log/draft.js";
import type { Log } from "../ledger/log/log.js";
import { splitMarks } from "../trust/marks.js";
import type { Scope } from "../scope.js";
import { encodeNamespace } from "../storage/sql.js";
import { scalarsOf } from "../text/json.js";
import { termsOfValue } from "../text/terms.js";
import type { Flag } from "../ledger/entry/content.js";
import { screen, type Screening } from "../operate/screen/screen.js";
import { protectSeed, SEEDS, SIGNED_SEED } from "./protect.js";

export type Origin =
  /** Model output, derived from all that was in context. */
  | { readonly context: readonly Evidence[]; readonly added?: string[] }
  /** What application code says of it. */
  | { readonly kind: SourceKind; readonly id?: string; readonly trusted: boolean };

export interface Address {
  readonly scope: Scope;
  readonly namespace: readonly string[];
  readonly key: string;
}

export interface Write extends Address {
  /** As `asJson` returned it. */
  readonly value: Record<string, unknown>;
  readonly origin: Origin;
  readonly index?: false | string[];
  readonly binds?: Binds;
  readonly confidence?: number;
  readonly created?: number;
  /** By which to find the entry again, if it has no `binds`. */
  readonly tag?: Uint8Array;
}

export type Indexable = Pick<MemoryContent, "value" | "index">;

export interface WriteRules extends Propagation {
  readonly attributor?: Attributor;
  readonly screening?: Screening;
  readonly minConfidence?: number;
  readonly embed?: (values: readonly Indexable[]) => Promise<number[][][]>;
}

export function bindsTag(keys: Keyring, tool: string, owner: { user: string | null } | "everyone"): Uint8Array {
  return keys.mac("binds", tool, owner);
}

export async function writeMemory(log: Log, rules: WriteRules, write: Write): Promise<Logged> {
  const [stage] = await prepare(rules, [write]);
  const { logged, edges } = await log.write(write.scope.tenant, stage!);
  edges.settle();
  return logged;
}

export type Stage = (draft: Draft) => Promise<{ logged: Logged; edges: Edges }>;

/** Does the slow work, attribution and embedding, before any lock is taken. */
export async function prepare(rules: WriteRules, writes: readonly Write[]): Promise<Stage[]> {
  for (const write of writes) admit(write, rules);
  const traced = await Promise.all(writes.map(({ value, origin }) => trace(value, origin, rules)));
  const screened: Screened[] = [];
  for (const write of writes) screened.push(await screenWrite(write, rules));
  const vectors = await rules.embed?.(
    writes.map((write, i) => (screened[i]!.held ? { ...write, index: false } : write)),
  );
  return writes.map(
    (write, i) => (draft) => stage(draft, write, { ...traced[i]!, ...screened[i]! }, vectors?.[i] ?? []),
  );
}

function isSeed(origin: Origin): boolean {
  return "kind" in origin && origin.kind === "system_seed";
}

function admit({ namespace, key, origin, confidence = 1 }: Write, { minConfidence = 0 }: WriteRules): void {
  checkAddress(namespace, key);
  if (!isSeed(origin) && SEEDS.every((label, i) => namespace[i] === label)) {
    throw new LineageError("PROTECTED", "That namespace holds the tenant's seeds. Write to another.");
  }
  if (confidence < minConfidence) {
    throw new LineageError(
      "WRITE_REFUSED",
      `Not stored: its confidence of ${confidence} is below ${minConfidence}. Confirm it first.`,
    );
  }
}

interface Screened {
  readonly flags?: Flag[];
  readonly held?: boolean;
}

async function screenWrite({ key, value, origin }: Write, { screening }: WriteRules): Promise<Screened> {
  const flags = screening && !isSeed(origin) ? await screen(screening, scalarsOf([key, value], true).join("\n")) : [];
  if (flags.length === 0) return {};
  if (screening!.action !== "refuse") return { flags, held: screening!.action === "quarantine" };
  throw new LineageError(
    "WRITE_REFUSED",
    `Not stored: screening flagged it (${flags.join(", ")}). Store plain facts only.`,
  );
}

async function stage(draft: Draft, write: Write, traced: Traced & Screened, vectors: number[][]): ReturnType<Stage> {
  const { scope, namespace, key, value, origin, index, binds } = write;
  const { context, weights, carried, label, source, flags, held } = traced;
  const slot = slotOf(namespace, key);
  const before = await draft.occupant(slot);
  if (source.kind !== "system_seed" || source.id !== SIGNED_SEED) protectSeed(before, source.kind === "system_seed");
  const edges = await logParents(draft, scope, context, weights);
  const created = before?.logged ? createdAt(before.logged) : write.created;
  const added = "context" in origin ? origin.added : undefined;
  const content: MemoryContent = {
    namespace: [...namespace],
    key,
    value,
    created,
    index,
    carried,
    added,
    binds,
    flags,
  };
  const owner = scope.user === null && source.kind !== "conversation" ? "everyone" : { user: scope.user };
  const fields: Fields = {
    kind: held ? "quarantined" : "memory",
    label,
    user: scope.user,
    session: scope.session,
    source,
    confidence: write.confidence,
    parents: edges.parents,
    context: edges.context,
    ...(!held && { slot, supersedes: before?.logged?.id }),
    tag: binds ? bindsTag(draft.keys, binds.tool, owner) : write.tag,
  };
  const logged = await draft.append(principalOf(source, label, scope.user), fields, content);
  if (held) return { logged, edges };
  if (before?.logged) await draft.retire(before.logged);
  addToIndex(draft, logged, content, before?.born, vectors);
  return { logged, edges };
}

export function addToIndex(
  draft: Draft,
  logged: Logged,
  content: MemoryContent,
  born = logged.index,
  vectors: number[][] = [],
): void {
  const [slot, terms] = [logged.entry.slot!, termsOfValue(content.value)];
  draft.index(slot, {
    logged,
    item: { slot, namespace: content.namespace, index: logged.index, born, terms, vectors },
  });
}

export function createdAt(logged: Logged): number {
  return contentOf<MemoryContent>(logged)?.created ?? logged.entry.time;
}

export function checkAddress(namespace: readonly string[], key: string): void {
  if (namespace.length === 0 || namespace[0] === "langgraph") {
    throw new LineageError("INVALID_INPUT", 'A namespace needs at least one label, and cannot start with "langgraph".');
  }
  enforce("namespaceBytes", Buffer.byteLength(encodeNamespace(namespace)), "The namespace's size", "Shorten it.");
  enforce("keyChars", key.length, "The key's length", "Shorten it.");
}

interface Traced {
  readonly context: readonly Evidence[];
  readonly weights?: number[];
  readonly carried?: MemoryContent["carried"];
  readonly label: Label;
  readonly source: Fields["source"];
}

async function trace(value: unknown, origin: Origin, rules: WriteRules): Promise<Traced> {
  const leaves = scalarsOf(value);
  const marked = leaves.some((leaf) => splitMarks(leaf).untrusted.length > 0);
  if (!("context" in origin)) {
    const label = origin.trusted && !marked ? "TRUSTED" : "EXTERNAL";
    return { context: [], label, source: { kind: origin.kind, id: origin.id } };
  }
  const context = origin.context.filter(needsEntry);
  const weights = await weigh(rules.attributor, leaves, context);
  const parents = context.map(({ label }, i) => ({ label, weight: weights[i]! }));
  const label = marked ? "DERIVED_UNTRUSTED" : childLabel(parents, rules);
  return { context, weights, label, carried: carry(leaves, origin.context, "user"), source: { kind: "agent" } };
}
