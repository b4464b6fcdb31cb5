// An index of one tenant's log, kept in memory, by which entries are counted, paged and followed forwards in time.
// It checks hashes and no signatures, so it only says which entries to fetch: whoever shows one must verify it.
import { setImmediate as nextTurn } from "node:timers/promises";
import { hex } from "../../bytes.js";
import { heldIn, runs, type Decision } from "../../gate/decision.js";
import { slotOf, type Lifetime, type MemoryContent } from "../../ledger/entry/content.js";
import { entryId, peekEntry, type Entry, type EntryKind } from "../../ledger/entry/entry.js";
import type { Log } from "../../ledger/log/log.js";
import { toProblem, type Erasure } from "../../ledger/view/check-entry.js";
import type { View } from "../../ledger/view/view.js";
import { isSignedSeed } from "../../session/memories/protect.js";
import { OpenQuestions } from "../../session/records/answers.js";
import type { CounterContent } from "../../session/records/counters.js";
import type { DecisionContent } from "../../session/records/decisions.js";
import { isTally } from "../../session/records/kept.js";
import { isPolicy } from "../../session/records/policies.js";
import type { QuestionContent, ShownBy } from "../../session/records/questions.js";
import type { EntryRow } from "../../ledger/storage/port.js";

const PAGE = 256;
const REMOVABLE: readonly EntryKind[] = ["memory", "quarantined", "endorsement"];

/** What the catalogue keeps of one entry. It holds none of a user's text. */
export interface Card {
  readonly id: string;
  readonly index: number;
  readonly kind: EntryKind;
  readonly time: number;
  readonly user: string | null;
  /** Names the namespace and key that it is for. */
  slot?: string;
  /** The entry that replaced, deleted or reviewed it. */
  next?: Card;
  /** The first revocation that named it. */
  revocation?: Card;
  /** For a revocation: set if it kept the memories, as untrusted. */
  distrusts?: boolean;
  /** For a revocation: what still stood of all that it named, and so was removed or distrusted. */
  ended?: Card[];
  isSignedSeed?: boolean;
  erasure?: Card;
  /** Set for what an operator did, as against what a run did. */
  isAction?: boolean;
  /** Set for a memory that ties values to a tool's arguments. */
  binds?: boolean;
  call?: Call;
  /** For a stage of a question, an answer or a failure: the gate's first decision on that call. */
  opening?: Card;
  /** For such a first decision, all of those, oldest first. */
  sequels?: Card[];
  /** Set for each stage of a question at which its call may yet run. */
  shownBy?: ShownBy;
  /** For the counter of a limit: the decision that it counted, which names the tool, the user and the thread. */
  counted?: Card;
  /** When a question runs out. */
  expires?: number;
  lifetime?: Lifetime;
  /** Set for the tombstone of a memory that had expired. */
  sweeps?: boolean;
}

export interface Call {
  readonly tool: string;
  readonly outcome: Decision["outcome"];
  /** Where its held values came from. */
  readonly sources: readonly string[];
  /** The entry with the policy under which it was decided. */
  readonly policy?: string;
}

type Content = Partial<
  MemoryContent & QuestionContent & CounterContent & Erasure & { entries: string[]; mode: string }
>;
type Checked = readonly [row: EntryRow, entry: Entry];

export class Catalogue {
  /** Oldest first. What runs only saw or read, and certificates, have no card. */
  readonly cards: Card[] = [];
  /** The names of the tools, retrievers and documents that the log has text from. */
  readonly sources = new Set<string>();
  /** The revocation of each entry that has one, whether or not the entry has a card. */
  readonly revocations = new Map<string, Card>();
  readonly erasures = new Map<number, Card>();
  readonly #byId = new Map<string, Card>();
  readonly #byIndex = new Map<number, Card>();
  readonly #questions = new OpenQuestions();
  /** The latest call that ran under each key, which a failure names. */
  readonly #started = new Map<string, Card>();
  /** The counters whose decision comes next. */
  readonly #counters: Card[] = [];
  #read = 0;
  #reading: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly log: Log,
    private readonly tenant: string,
  ) {}

  card(id: string): Card | undefined {
    return this.#byId.get(id);
  }

  /** Reads what has been appended since the last call. */
  update(): Promise<void> {
    const reading = this.#reading.then(async () => {
      const size = await this.log.read(this.tenant, async ({ head }) => head.size);
      while (this.#read < size) {
        const { checked, end } = await this.log.read(this.tenant, (view) => checkedPage(view, this.#read, size));
        for (const [row, entry] of checked) this.#add(row, entry);
        this.#read = end;
        await nextTurn();
      }
    });
    this.#reading = reading.catch(() => undefined);
    return reading;
  }

  #add({ id, index, content: json }: EntryRow, entry: Entry): void {
    const { kind, time, user, source, supersedes } = entry;
    if (source.id !== null && ["tool_output", "document", "import"].includes(source.kind)) this.sources.add(source.id);
    const before = supersedes === null ? undefined : this.#byId.get(supersedes);
    const byOperator = source.kind === "operator" && source.id !== "ttl";
    if (["reads", "certificate", "bans"].includes(kind) || (kind === "observation" && !byOperator)) return;

    const content = JSON.parse(json ?? "{}") as Content;
    const card: Card = { id, index, kind, time, user, slot: entry.slot ? hex(entry.slot) : before?.slot };
    // A revocation buries each memory that it removes, and those tombstones are no actions of their own.
    card.isAction =
      byOperator &&
      !isTally(entry) &&
      !isPolicy(entry) &&
      kind !== "memory" &&
      !(kind === "tombstone" && before?.revocation);
    if (before) before.next = card;
    if (content.lifetime) card.lifetime = content.lifetime;
    if (kind === "tombstone" && source.id === "ttl") card.sweeps = true;
    if (content.binds) card.binds = true;
    if (content.expires !== undefined) card.expires = content.expires;
    if (kind === "quarantined" && content.namespace) card.slot = hex(slotOf(content.namespace, content.key!));
    if (isSignedSeed({ id, index, entry, content: json })) card.isSignedSeed = true;
    if (kind === "decision" && content.decision) this.#noteDecision(card, entry, content as DecisionContent);
    if (kind === "pause" && content.stage && before) {
      follow(before.opening ?? before, card);
      if (content.stage !== "ended") card.shownBy = content.shownBy ?? "confirm";
    }
    if (isTally(entry) && content.limit) this.#counters.push(card);
    if (kind === "decision") for (const counter of this.#counters.splice(0)) counter.counted = card;
    if (kind === "revocation") this.#noteRevocation(card, content);
    if (kind === "erasure") this.#noteErasure(card, content);
    this.cards.push(card);
    this.#byId.set(id, card);
    this.#byIndex.set(index, card);
  }

  #noteRevocation(card: Card, { entries = [], mode }: Content): void {
    card.distrusts = mode === "distrust";
    card.ended = [];
    for (const id of entries) {
      const earlier = this.revocations.get(id);
      if (earlier && !earlier.distrusts) continue;
      this.revocations.set(id, card);
      const revoked = this.#byId.get(id);
      if (!revoked) continue;
      const stood = !revoked.next && !revoked.erasure && !(earlier && revoked.kind !== "memory");
      if (stood && REMOVABLE.includes(revoked.kind) && !revoked.isSignedSeed) card.ended.push(revoked);
      revoked.revocation = card;
    }
  }

  #noteErasure(card: Card, { erased = [] }: Content): void {
    for (const index of erased) {
      this.erasures.set(index, card);
      const emptied = this.#byIndex.get(index);
      if (emptied) Object.assign(emptied, { erasure: card, call: undefined, shownBy: undefined });
    }
  }

  #noteDecision(card: Card, entry: Entry, content: DecisionContent): void {
    const { decision, call: key = "" } = content;
    const { tool, outcome } = decision;
    const sources = heldIn(decision).flatMap(({ source, trail }) => source ?? trail.at(-1)?.sourceId ?? []);
    card.call = { tool, outcome, sources: [...new Set(sources)], policy: content.policy };
    const opening =
      outcome === "failed" ? this.#started.get(key) : this.#byIndex.get(this.#questions.take(entry, content) ?? -1);
    if (opening) follow(opening, card);
    if (runs(decision)) this.#started.set(key, opening ?? card);
    if (outcome !== "asked") return;
    this.#questions.add(entry, card.index, content);
    // In a release, the decision itself stood while its graph was paused.
    card.shownBy = "ask";
  }
}

function follow(opening: Card, sequel: Card): void {
  sequel.opening = opening;
  (opening.sequels ??= []).push(sequel);
}

/** Whether it is the first decision on a call. Each call has one, so these are what is counted and listed. */
export function opensCall({ kind, opening }: Card): boolean {
  return kind === "decision" && !opening;
}

/** Whether the gate stopped a call, for good or until a person answered. One that was repaired or audited ran at once. */
export function wasHeld(card: Card): boolean {
  return (
    opensCall(card) &&
    card.call !== undefined &&
    !["allowed", "repaired", "audited", "duplicate", "failed"].includes(card.call.outcome)
  );
}

/** The rows from one place on whose hashes are right. Each that is gone or altered is reported. */
async function checkedPage(view: View, from: number, size: number): Promise<{ checked: Checked[]; end: number }> {
  const rows = await view.reader.entries(view.tenant, { from, limit: PAGE });
  const reached = Math.floor(rows.at(-1)?.index ?? NaN) + 1;
  const end = Math.min(size, from + PAGE, reached > from ? reached : Infinity);
  const byIndex = new Map(rows.map((row) => [row.index, row]));
  const checked: Checked[] = [];
  for (let index = from; index < end; index++) {
    const row = byIndex.get(index);
    const entry = row && entryId(row.bytes) === row.id ? peekEntry(row.bytes) : undefined;
    const fault = entry
      ? await view.contentFault(entry, row!)
      : row
        ? (["ALTERED", "does not match its id"] as const)
        : (["MISSING", "is gone"] as const);
    if (fault) view.report(toProblem(view.tenant, row ?? { index }, fault));
    else checked.push([row!, entry!]);
  }
  return { checked, end };
}
