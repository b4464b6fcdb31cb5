// An entry as the page shows it: who wrote it, where it came from, who may read it, and what has become of it.
import { heldIn } from "../../../src/gate/decision.js";
import { contentOf, type Flag, type MemoryContent } from "../../../src/ledger/entry/content.js";
import type { Logged } from "../../../src/ledger/entry/entry.js";
import type { Card } from "../../../src/operate/monitor/catalogue.js";
import { readableTextOf } from "../../../src/operate/monitor/graph.js";
import { toEntryRecord, type EntryRecord } from "../../../src/operate/records.js";
import type { Suspect } from "../../../src/operate/undo/impact.js";
import { toRecord } from "../../../src/session/records/decisions.js";
import { expiryOf, hasExpired, toExpiring } from "../../../src/session/records/expiry.js";
import { lifeOf, reasonsFor, type Fate, type Life } from "./life.js";
import type { Reading } from "./viewed.js";

const EXCERPT = 600;

export type State =
  | "current"
  | "waiting"
  | "superseded"
  | "deleted"
  | "revoked"
  | "distrusted"
  | "released"
  | "rejected"
  | "expired"
  | "erased"
  | "ended";

export interface Row extends Omit<EntryRecord, "content"> {
  /** The principal whose key signed it. */
  readonly writer: string;
  readonly state: State;
  /** The entry that brought it into that state. */
  readonly endedBy?: string;
  readonly expiry?: number;
  readonly place?: string;
  readonly flags: readonly Flag[];
  /** The start of its text. `length` is that of the whole. */
  readonly text: string;
  readonly length: number;
}

/** A call, by the gate's first decision on it. */
export interface DecisionRow extends Row {
  readonly tool: string;
  readonly fate: Fate;
  readonly hasRun: boolean;
  /** Those that ran, or else those that were held. */
  readonly args: string;
  readonly reasons: string[];
  /** Set if a receiver was no reader of something in the context. */
  readonly forPrivacy: boolean;
}

export interface ActionRow extends Row {
  readonly action: string;
  readonly by?: string;
  readonly reason?: string;
  readonly suspect?: Suspect;
  /** How many entries it removed, distrusted or erased, as its page lists them. */
  readonly count?: number;
  /** For an erasure, how many logged inputs and reads it emptied besides. */
  readonly others?: number;
}

/** A copy, as a slice would keep the whole text in memory. */
export const cut = (text: string): string =>
  text.length > EXCERPT ? structuredClone(`${text.slice(0, EXCERPT)}…`) : text;

export async function toRow(reading: Reading, logged: Logged): Promise<Row> {
  const { writer, kind } = logged.entry;
  const { namespace, key, audiences = [], flags = [], lifetime } = contentOf<Partial<MemoryContent>>(logged) ?? {};
  const text = logged.content === null ? "(erased)" : kind === "tombstone" ? "(deleted)" : readableTextOf(logged);
  const record = { ...toEntryRecord({ ...logged, content: null }), ...(await stateOf(reading, logged)) };
  return {
    ...record,
    writer: writer === null ? "the root key" : ((await reading.view.certificate(writer))?.grant.principal ?? "unknown"),
    place: namespace && cut([...namespace, key].join(" / ")),
    expiry: lifetime && (await expiryOf(reading.view, { id: logged.id, lifetime }, reading.now)),
    audiences,
    flags,
    text: cut(text),
    length: text.length,
  };
}

export async function stateOf(
  { view, catalogue, now }: Reading,
  logged: Logged,
): Promise<{ state: State; endedBy?: string }> {
  const { id, index, entry, content } = logged;
  if (content === null) return { state: "erased", endedBy: catalogue.erasures.get(index)?.id };
  if (await view.stands(logged)) {
    if (entry.kind === "quarantined") return { state: "waiting" };
    return { state: (await hasExpired(view, toExpiring(logged), now)) ? "expired" : "current" };
  }
  const next = catalogue.card(id)?.next;
  if (next?.kind === "review") {
    const [review] = await view.byIds([next.id]);
    return { state: (review && contentOf<{ verdict: State }>(review)?.verdict) ?? "ended", endedBy: next.id };
  }
  const revocation = catalogue.revocations.get(id);
  if (revocation) return { state: revocation.distrusts ? "distrusted" : "revoked", endedBy: revocation.id };
  if (!next) return { state: "ended" };
  if (next.sweeps) return { state: "expired", endedBy: next.id };
  if (next.kind !== "tombstone") return { state: "superseded", endedBy: next.id };
  return { state: entry.kind === "endorsement" ? "revoked" : "deleted", endedBy: next.id };
}

/** `logged` is any entry in the life of the call. */
export async function toDecisionRow(reading: Reading, logged: Logged, known?: Life): Promise<DecisionRow> {
  const { opening, fate, ran } = known ?? (await lifeOf(reading, logged));
  const decision = opening.content === null ? undefined : toRecord(opening);
  return {
    ...(await toRow(reading, opening)),
    tool: decision?.tool ?? opening.entry.source.id ?? "",
    fate,
    hasRun: ran !== undefined,
    args: decision ? cut(JSON.stringify((ran ?? decision).args) ?? "") : "(erased)",
    reasons: decision ? reasonsFor(decision).slice(0, 5) : [],
    forPrivacy: decision !== undefined && heldIn(decision).some(({ reason }) => reason === "private"),
  };
}

/** What a revocation or an erasure put an end to. */
export function endedBy({ catalogue }: Reading, { id, entry }: Logged): Card[] | undefined {
  const own = catalogue.card(id);
  return own && entry.kind === "erasure" ? catalogue.cards.filter(({ erasure }) => erasure === own) : own?.ended;
}

/** An erasure that nobody asked for by hand names its cause as its source. */
const ERASED_FOR: Record<string, string> = { retention: "past the retention period" };

interface ActionContent {
  mode?: string;
  verdict?: string;
  by?: string;
  reviewer?: string;
  reason?: string;
  text?: string;
  suspect?: Suspect;
  erased?: number[];
  to?: string[];
}

const REVIEWS: Record<string, string> = {
  released: "Released from quarantine",
  rejected: "Rejected in quarantine",
  trusted: "Marked as trusted",
};

export async function toActionRow(reading: Reading, logged: Logged): Promise<ActionRow> {
  const { kind, source, supersedes } = logged.entry;
  const { mode, verdict, by, reviewer, reason, text, suspect, erased, to } = contentOf<ActionContent>(logged) ?? {};
  const buried = reading.catalogue.card(supersedes ?? "")?.kind;
  const count = endedBy(reading, logged)?.length;
  const names: Partial<Record<typeof kind, string>> = {
    revocation: mode === "distrust" ? "Distrusted" : "Revoked",
    review: REVIEWS[verdict ?? ""] ?? "Reviewed",
    erasure: "Erased",
    tombstone: buried === "endorsement" ? "Revoked an endorsement" : buried ? "Deleted a memory" : "Retired a key",
  };
  return {
    ...(await toRow(reading, logged)),
    action: to ? `Let ${to.join(", ")} read it` : (names[kind] ?? `Recorded a ${source.id ?? kind}`),
    by: by ?? reviewer,
    reason: reason ?? text ?? (kind === "erasure" ? ERASED_FOR[source.id ?? ""] : undefined),
    suspect: suspect ?? (supersedes === null ? undefined : { entry: supersedes }),
    count,
    others: erased && erased.length - (count ?? 0),
  };
}
