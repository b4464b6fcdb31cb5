// A write: attribute, label, sign, append.
import { contentOf, slotOf, type MemoryContent } from "../../ledger/entry/content.js";
import type { Logged } from "../../ledger/entry/entry.js";
import { LineageError } from "../../errors.js";
import type { Keyring } from "../../ledger/keys/keyring.js";
import { enforce } from "../../limits.js";
import { weigh, type Attributor } from "../../trust/attribution.js";
import { isClean, type Evidence } from "../../trust/evidence.js";
import { childLabel, type Propagation } from "../../trust/label.js";
import { type Label } from "../../ledger/entry/label.js";
import type { Draft, Fields } from "../../ledger/log/draft.js";
import type { Log } from "../../ledger/log/log.js";
import { splitMarks } from "../../trust/marks.js";
import { encodeNamespace } from "../../ledger/storage/sql.js";
import { scalarsOf } from "../../values/text/json.js";
import { squash } from "../../values/text/words.js";
import { termsOfValue } from "../../values/text/terms.js";
import type { Flag } from "../../ledger/entry/content.js";
import { buryMerged, checkStanding } from "./merged.js";
import { placeOnce } from "./repeats.js";
import { withFieldsOf } from "./value.js";
import { SEEDS } from "./namespaces.js";
import { protectSeed, SIGNED_SEED } from "./protect.js";
import { needsEntry, principalOf, writeWithParents, type LogParents, type Mask } from "../records/parents.js";
import { hasExpired, lifetimeOf, noteExpiring, toExpiring } from "../records/expiry.js";
import { rewriteTag } from "../records/withdrawals.js";
import { carry, toSupplied, type Carried } from "../../trust/carry.js";
import { audiencesOf, narrowed } from "../../trust/readers.js";
import type { Address, Origin, Write } from "./write-request.js";

export type { Address, Origin, Write };

export type Indexable = Pick<MemoryContent, "value" | "index">;

/** Says what a text holds. An empty list means nothing. */
export interface Classifier {
  classify(text: string): Promise<Flag[]>;
}

export interface Screening {
  readonly action: "mark" | "quarantine" | "refuse";
  flagsIn(text: string): Promise<Flag[]>;
}

export interface SecretScreening {
  readonly action: "mask-notes" | "mark" | "mask" | "refuse";
  /** Resolves to a function that gives a copy of a value with its secrets masked, or the value itself if it has none. */
  readonly masker: () => Promise<Mask>;
}

export interface WriteRules extends Propagation {
  readonly attributor?: Attributor;
  readonly screening?: Screening;
  readonly secrets?: SecretScreening;
  readonly minConfidence?: number;
  /** In minutes. It does not apply to seeds. */
  readonly defaultTtl?: number;
  readonly embed?: (values: readonly Indexable[]) => Promise<number[][][]>;
}

export function bindsTag(keys: Keyring, tool: string, owner: { user: string | null } | "everyone"): Uint8Array {
  return keys.mac("binds", tool, owner);
}

export async function writeMemory(log: Log, rules: WriteRules, write: Write): Promise<Logged> {
  const [stage] = await prepare(rules, [write]);
  return writeWithParents(log, write.scope.tenant, stage!);
}

/** A write whose origin is a context needs `logParents`. */
export type Stage = (draft: Draft, logParents?: LogParents) => Promise<Logged>;

/** Does the slow work, attribution and embedding, before any lock is taken. */
export async function prepare(rules: WriteRules, given: readonly Write[]): Promise<Stage[]> {
  for (const write of given) admit(write, rules);
  const mask = await rules.secrets?.masker();
  const writes = given.map((write) => (mask ? screenSecrets(write, rules.secrets!.action, mask) : write));
  const derivations = await Promise.all(writes.map((write) => derivationOf(write, rules)));
  if (mask && rules.secrets!.action !== "mark")
    for (const one of derivations) one.carried &&= withoutSecrets(one.carried, mask);
  const screened: Screened[] = [];
  for (const write of writes) screened.push(heldIfRevoked(await screenWrite(write, rules), write.origin));
  const vectors = await rules.embed?.(
    writes.map((write, i) => (screened[i]!.quarantined ? { ...write, index: false } : write)),
  );
  return writes.map(
    (write, i) => (draft, logParents) =>
      stage(
        [draft, logParents],
        write,
        {
          ...derivations[i]!,
          ...screened[i]!,
          lifetime: lifetimeOf(write.ttl, isSeed(write.origin) ? 0 : rules.defaultTtl, draft.now()),
        },
        vectors?.[i] ?? [],
      ),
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
  readonly quarantined?: boolean;
}

/** A revocation would have removed this write, had it come first. It may hold the user's own words, so it is kept. */
function heldIfRevoked(screened: Screened, { context = [] }: Origin): Screened {
  if (!context.some(({ isRevoked }) => isRevoked)) return screened;
  return { flags: [...(screened.flags ?? []), "revoked"], quarantined: true };
}

type Checked = Write & { readonly hadSecret?: boolean };

/** It comes first, so that no attributor, classifier or embedder is sent what is masked. */
function screenSecrets(write: Write, action: SecretScreening["action"], mask: Mask): Checked {
  const value = isSeed(write.origin) ? write.value : mask(write.value);
  if (value === write.value) return write;
  const isMasked = action === "mask" || (action === "mask-notes" && write.isNote);
  if (action !== "refuse") return { ...write, hadSecret: true, ...(isMasked && withFieldsOf(value, write)) };
  throw new LineageError("WRITE_REFUSED", "Not stored: it holds a credential or a card number. Leave that out.");
}

/** A carried value is noted with the words beside it in its source, and one of those may be a secret. */
function withoutSecrets(carried: readonly Carried[], mask: Mask): Carried[] {
  return carried.map((one) => {
    const masked = mask(one.evidence.text);
    if (masked === one.evidence.text) return one;
    const kept = squash(masked);
    return {
      ...one,
      values: one.values.filter(([, , , ...about]) => about.every((word) => kept.includes(squash(word)))),
    };
  });
}

async function screenWrite({ key, value, origin, hadSecret }: Checked, { screening }: WriteRules): Promise<Screened> {
  const flags = screening && !isSeed(origin) ? await screening.flagsIn(scalarsOf([key, value], true).join("\n")) : [];
  const secret: Flag[] = hadSecret ? ["secret"] : [];
  if (flags.length === 0) return hadSecret ? { flags: secret } : {};
  if (screening!.action !== "refuse")
    return { flags: [...flags, ...secret], quarantined: screening!.action === "quarantine" };
  throw new LineageError(
    "WRITE_REFUSED",
    `Not stored: screening flagged it (${flags.join(", ")}). Store plain facts only.`,
  );
}

async function stage(
  [draft, logParents]: Parameters<Stage>,
  write: Write,
  derivation: Derivation & Screened & Pick<MemoryContent, "lifetime">,
  vectors: number[][],
): ReturnType<Stage> {
  const { scope, namespace, value, origin, index, binds, merges = [] } = write;
  const { context, weights, carried, label, source, lifetime } = derivation;
  const { key, first } = write.once ? await placeOnce(draft, write, label) : { key: write.key };
  if (first) {
    write.onRepeat?.();
    return first;
  }
  await checkStanding(draft, merges);
  const slot = slotOf(namespace, key);
  const before = await draft.occupant(slot);
  if (source.kind !== "system_seed" || source.id !== SIGNED_SEED) protectSeed(before, source.kind === "system_seed");
  // What has expired is as good as deleted, so this write does not continue it.
  const isOver = before?.logged && (await hasExpired(draft.view, toExpiring(before.logged), draft.now()));
  const earlier = isOver ? undefined : before?.logged;
  const fate = (earlier && write.onReplace?.(earlier)) ?? "replace";
  if (fate === "keep") {
    write.onRepeat?.();
    return earlier!;
  }
  const quarantined = derivation.quarantined || fate === "quarantine";
  const flags = fate === "quarantine" ? [...(derivation.flags ?? []), "overwrite" as const] : derivation.flags;
  const edges = context.length ? await logParents!(scope, context, weights) : undefined;
  const created = earlier ? createdAt(earlier) : write.created;
  if (lifetime) await noteExpiring(draft);
  const orNone = <T>(list: readonly T[] = []): readonly T[] | undefined => (list.length ? list : undefined);
  const isDerived = !("kind" in origin);
  const isOrder =
    (isDerived && origin.dictated === "order") || merges.some((one) => contentOf<MemoryContent>(one)!.isOrder);
  const content: MemoryContent = {
    namespace: [...namespace],
    key,
    value,
    bytes: write.bytes,
    created,
    updated: write.updated,
    lifetime,
    index,
    supplied: orNone(carried?.map((one) => toSupplied(one, edges?.indexOf(one.evidence)))),
    audiences: orNone(narrowed([...audiencesOf(origin.context ?? []), ...(origin.audiences ?? [])])),
    added: orNone(isDerived ? [...new Set(origin.added)] : []),
    isOrder: isOrder || undefined,
    merged: quarantined ? undefined : orNone(merges.map(({ id }) => id)),
    binds,
    flags,
  };
  const owner = scope.user === null && source.kind !== "conversation" ? "everyone" : { user: scope.user };
  // An agent that updates a note does not thereby withdraw what the note said.
  const rewrites = isDerived && !quarantined && earlier ? rewriteTag(draft.keys, earlier.index) : undefined;
  const fields: Fields = {
    kind: quarantined ? "quarantined" : "memory",
    label,
    user: scope.user,
    session: scope.session,
    source,
    confidence: write.confidence,
    parents: edges?.parents,
    context: edges?.context,
    ...(!quarantined && { slot, supersedes: before?.logged?.id }),
    tag: binds ? bindsTag(draft.keys, binds.tool, owner) : (write.tag ?? rewrites),
  };
  const logged = await draft.append(principalOf(source, label, scope.user), fields, content);
  if (quarantined) return logged;
  if (before?.logged) await draft.retire(before.logged);
  for (const original of merges) if (original.id !== earlier?.id) await buryMerged(draft, original, logged);
  addToIndex(draft, logged, content, before?.born, vectors);
  return logged;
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

interface Derivation {
  readonly context: readonly Evidence[];
  readonly weights?: number[];
  carried?: readonly Carried[];
  readonly label: Label;
  readonly source: Fields["source"];
}

async function derivationOf({ value, origin, merges }: Write, rules: WriteRules): Promise<Derivation> {
  const texts = scalarsOf(value);
  const marked = texts.some((text) => splitMarks(text).untrusted.length > 0);
  if ("kind" in origin) {
    const { context = [] } = origin;
    const label = origin.trusted && !marked && isClean(context) ? "TRUSTED" : "EXTERNAL";
    return { context: context.filter(needsEntry), label, source: { kind: origin.kind, id: origin.id } };
  }
  const context = origin.context.filter(needsEntry);
  // Undoing any of its originals must reach a merge, and a dictation has one parent.
  const weights = await weigh(merges || origin.dictated ? undefined : rules.attributor, texts, context);
  const parents = context.map(({ label }, i) => ({ label, weight: weights[i]! }));
  const label = marked ? "DERIVED_UNTRUSTED" : childLabel(parents, rules);
  return { context, weights, label, carried: carry(texts, origin.context), source: { kind: "agent" } };
}
