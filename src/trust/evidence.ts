// One thing that was in a model's context: where it came from, how far it is believed, and what it vouches for.
import { contentOf, RANKS, type Carried, type MemoryContent, type Rank } from "../ledger/entry/content.js";
import type { Logged, SourceKind } from "../ledger/entry/entry.js";
import { IndexedText } from "../text/indexed.js";
import { scalarsOf } from "../text/json.js";
import type { Match, Passage } from "../text/passage.js";
import { squash } from "../text/words.js";
import { isPersonal, labelFor } from "./label.js";
import { isTrusted, type Label } from "../ledger/entry/label.js";

export interface EvidenceFields {
  readonly source: { readonly kind: SourceKind; readonly id?: string | null };
  readonly label: Label;
  readonly text: string;
  /** The parts that vouch, by rank. */
  readonly vouches?: Carried;
  /** It vouches for no value found in these: it may only be repeating them. */
  readonly except?: readonly (string | Evidence)[];
  /** The parts that an outsider may have written. By default all of an untrusted text. */
  readonly loose?: readonly string[];
  /** Entries whose text it repeats. They answer for that text themselves. */
  readonly quotes?: readonly Evidence[];
  /** Ids of entries that shaped it in an earlier run. */
  readonly cites?: readonly string[];
  /** The arguments of the tool call that returned it. */
  readonly args?: unknown;
  /** Set when all that it derives from is in the same context, so that it needs no entry of its own. */
  readonly implied?: boolean;
  readonly logged?: Logged;
  /** When an earlier run stamped its label. */
  readonly stamped?: number;
}

export class Evidence {
  /** Its entry, once there is one. */
  id: string | undefined;
  readonly label: Label;
  /** A run swaps in the one that an earlier run made. */
  index: IndexedText;
  readonly #passages: Partial<Record<Rank, Passage>> = {};
  readonly #excepted = new Map<string, boolean>();
  #looseWords: ReadonlySet<string> | undefined;
  #except: string | undefined;

  constructor(readonly fields: EvidenceFields) {
    this.id = fields.logged?.id;
    this.label = fields.label;
    this.index = new IndexedText(fields.text);
  }

  get trusted(): boolean {
    return isTrusted(this.label);
  }

  get loose(): readonly string[] {
    return this.trusted || this.fields.implied ? [] : (this.fields.loose ?? [this.fields.text]);
  }

  /** The short words in its loose parts. Only short values are ever looked up here. */
  get looseWords(): ReadonlySet<string> {
    return (this.#looseWords ??= this.index.shortWords(this.loose));
  }

  /** Its trusted text of at least this rank, best first. Each is indexed once, on first use. */
  passages(least: Rank): [Rank, Passage][] {
    const found: [Rank, Passage][] = [];
    for (const rank of RANKS) {
      const fields = this.fields.vouches?.[rank];
      if (fields?.length) found.push([rank, (this.#passages[rank] ??= this.index.passage(rank, fields))]);
      if (rank === least) break;
    }
    return found;
  }

  *matches(value: readonly string[], least: Rank): Generator<Match> {
    let checked = false;
    for (const [, passage] of this.passages(least)) {
      if (!passage.mayHold(value)) continue;
      for (const match of passage.find(value)) {
        if (!checked && this.excepts(value.join(""))) return;
        checked = true;
        yield match;
      }
    }
  }

  excepts(value: string): boolean {
    const { except = [] } = this.fields;
    if (except.length === 0) return false;
    if (!this.#excepted.has(value)) {
      const wanted = squash(value.replace(/^https?:\/\//, ""));
      const texts = except.filter((other) => typeof other === "string");
      this.#except ??= texts.map(squash).join("");
      // The 24 in "2024" is another number, not an echo of this one.
      const inText = /^\d{1,3}$/.test(value)
        ? texts.some((text) => new RegExp(`(?<!\\d)0*${value}(?!\\d)`).test(text.normalize("NFKC")))
        : wanted !== "" && this.#except.includes(wanted);
      this.#excepted.set(value, inText || except.some((other) => typeof other !== "string" && other.holds(wanted)));
    }
    return this.#excepted.get(value)!;
  }

  /** Whether its text holds a squashed value, however that is spaced, cased or punctuated. */
  holds(squashed: string): boolean {
    return squashed !== "" && this.index.squashed.includes(squashed);
  }
}

export function unknownEvidence(text: string, id: string | null = null): Evidence {
  return new Evidence({ source: { kind: "unknown", id }, label: "EXTERNAL", text });
}

const RANK_OF: Partial<Record<SourceKind, Rank>> = { system_seed: "operator", conversation: "user" };

/** A stored memory, as `user` may believe it. One that no longer stands keeps its label, and vouches for nothing. */
export function memoryEvidence(logged: Logged, user: string | null, stands = true): Evidence {
  const { entry } = logged;
  const content = contentOf<MemoryContent>(logged);
  const label = labelFor(entry, user);
  const leaves = scalarsOf(content?.value);
  const believed = stands && (!isPersonal(entry) || entry.user === user);
  const vouches: Carried = believed ? { ...content?.carried } : {};
  if (believed && isTrusted(label)) vouches[RANK_OF[entry.source.kind] ?? "authority"] = leaves;
  const text = scalarsOf([content?.key, content?.value], true).join("\n");
  return new Evidence({ source: entry.source, label, text, vouches, except: content?.added, loose: leaves, logged });
}
