// All that descends from an entry, a source, a user or a key. Parents precede children, so one pass finds it.
import { setImmediate as nextTurn } from "node:timers/promises";
import { sameBytes } from "../../bytes.js";
import { contentOf } from "../../ledger/entry/content.js";
import { peekEntry, type Entry, type Logged } from "../../ledger/entry/entry.js";
import { isTrusted } from "../../ledger/entry/label.js";
import type { Log } from "../../ledger/log/log.js";
import type { View } from "../../ledger/view/view.js";
import { sourcesShownIn } from "../../session/shown.js";
import { OpenQuestions } from "../../session/records/answers.js";
import type { DecisionContent } from "../../session/records/decisions.js";
import { isTally, runIn } from "../../session/records/kept.js";

/** Where an attack came in. Every field that is given must match. */
export interface Suspect {
  /** An entry's id. */
  entry?: string;
  /** With an `entry` that a tool or a retriever returned: also each other time that it returned that very text. */
  sameText?: boolean;
  /** A tool's or retriever's name, or a `sourceId`. */
  source?: string;
  user?: string;
  /** The id of a key, from `memory.keys.list()`. */
  key?: string;
  since?: Date;
}

const TRACED: ReadonlySet<Entry["kind"]> = new Set([
  "memory",
  "quarantined",
  "observation",
  "tombstone",
  "decision",
  "endorsement",
]);

/** A result is logged anew for each user and thread that gets it. The keyed hash of its text stays the same. */
export function isResult({ kind, source }: Entry): boolean {
  return kind === "observation" && (source.kind === "tool_output" || source.kind === "document") && !!source.hash;
}

const threadOf = ({ user, session }: Entry): string => JSON.stringify([user, session]);

export class Impact {
  /** Without their content, except for memories and decisions. */
  readonly found = new Map<string, Logged>();
  /** How much of the log has been read. */
  scanned = 0;
  /** Under `sameText`, where the suspect entry came from. */
  #result: Entry["source"] | undefined;

  /** The threads in which the suspect source was read. */
  readonly #threads = new Set<string>();
  /** The run that takes an answer may have none of the context in which the call was made. */
  readonly #questions = new OpenQuestions();

  constructor(
    private readonly suspect: Suspect,
    private readonly tau: number,
  ) {}

  /** Reads on to the head of the view. Returns whether it found more. */
  async scan(view: View, limit = Infinity): Promise<boolean> {
    const [before, end] = [this.found.size, Math.min(view.head.size, this.scanned + limit)];
    while (this.scanned < end) {
      const rows = await view.reader.entries(view.tenant, { from: this.scanned, limit: 128 });
      const reached = Math.floor(rows.at(-1)?.index ?? NaN) + 1;
      const to = reached > this.scanned ? Math.min(end, reached) : end;
      for (const row of rows.filter(({ index }) => index < to)) {
        const claimed = peekEntry(row.bytes);
        if (claimed && this.#showedSource(claimed, row.content)) {
          for (const { entry } of await view.verify([row])) this.#threads.add(threadOf(entry));
        }
        const concerns = !claimed || this.#concerns(row.id, claimed);
        if (!concerns && !this.#questions.mayBeAnsweredBy(claimed)) continue;
        for (const logged of await view.verify([row])) {
          if (!this.#answersOneFound(logged, concerns) && !concerns) continue;
          const isSource = this.suspect.source !== undefined && this.matches(logged.id, logged.entry);
          if (isSource && logged.entry.session !== null) this.#threads.add(threadOf(logged.entry));
          this.found.set(logged.id, logged.entry.kind === "observation" ? { ...logged, content: null } : logged);
        }
      }
      this.scanned = to;
    }
    return this.found.size > before;
  }

  async scanAll(log: Log, tenant: string): Promise<this> {
    const size = await log.read(tenant, async ({ head }) => head.size);
    const { entry, sameText } = this.suspect;
    if (entry && this.scanned === 0) {
      const [named] = await log.read(tenant, (view) => view.byIds([entry]));
      if (sameText && named && isResult(named.entry)) this.#result = named.entry.source;
      else this.scanned = named?.index ?? size;
    }
    while (this.scanned < size) {
      await log.read(tenant, (view) => this.scan(view, 256));
      await nextTurn(); // SQLite answers at once, so a long scan would otherwise hold the event loop.
    }
    return this;
  }

  #concerns(id: string, entry: Entry): boolean {
    if (isTally(entry) || runIn(entry)) return false;
    const descends = entry.parents.some((parent) => parent.weight > this.tau && this.found.has(parent.id));
    return TRACED.has(entry.kind) && (descends || this.matches(id, entry) || this.#mayRepeat(entry));
  }

  /** It also notes each question that is found. */
  #answersOneFound(logged: Logged, isFound: boolean): boolean {
    const content = logged.entry.kind === "decision" ? contentOf<DecisionContent>(logged) : undefined;
    if (!content) return false;
    if (isFound && content.decision.outcome === "asked") this.#questions.add(logged.entry, logged.index, content);
    return this.#questions.take(logged.entry, content) !== undefined;
  }

  /** Whether a run that had read the suspect source showed its user a value, though it may have logged no result. */
  #showedSource(entry: Entry, content: string | null): boolean {
    const { source, user = entry.user, since = 0, entry: one, key } = this.suspect;
    if (source === undefined || (one ?? key) !== undefined || entry.session === null) return false;
    return user === entry.user && entry.time >= Number(since) && sourcesShownIn(entry, content).includes(source);
  }

  /** An earlier reply that came back as bare text does not say what shaped it. Its thread's sources may have. */
  #mayRepeat(entry: Entry): boolean {
    const { kind, source, label, parents } = entry;
    const isBareReply = kind === "observation" && source.kind === "agent" && !source.id && parents.length === 0;
    return isBareReply && !isTrusted(label) && this.#threads.has(threadOf(entry));
  }

  /** Whether the suspect names this very entry. */
  matches(id: string, entry: Entry): boolean {
    const { entry: wanted = id, source, user = entry.user, key = entry.writer, since } = this.suspect;
    // A decision names its tool as its source, and the operator's own prompt is nobody's doing.
    const named = source === undefined || (entry.source.id === source && entry.kind !== "decision");
    const own =
      this.suspect.user === undefined || !["system_prompt", "system_seed", "operator"].includes(entry.source.kind);
    const isIt = id === wanted || this.#isSameText(entry);
    return isIt && named && own && user === entry.user && key === entry.writer && entry.time >= Number(since ?? 0);
  }

  #isSameText(entry: Entry): boolean {
    if (!this.#result || !isResult(entry)) return false;
    return entry.source.id === this.#result.id && sameBytes(entry.source.hash!, this.#result.hash!);
  }
}
