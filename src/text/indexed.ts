// What is worked out from a text, kept so that each run of a thread need not index its messages again.
import { LRUCache } from "lru-cache";
import { Passage } from "./passage.js";
import { squash, wordsOf } from "./words.js";

/** About 40 MB when full. */
const KEPT_CHARS = 2_000_000;

/** It holds nothing about trust: that is decided anew in each run. */
export class IndexedText {
  #squashed: string | undefined;
  #words: Set<string> | undefined;
  readonly #ofParts = new Map<string, { parts: readonly string[]; value: unknown }>();

  constructor(private readonly text: string) {}

  get squashed(): string {
    return (this.#squashed ??= squash(this.text));
  }

  get words(): ReadonlySet<string> {
    return (this.#words ??= new Set(wordsOf(this.text)));
  }

  passage(name: string, parts: readonly string[]): Passage {
    return this.#of(name, parts, () => new Passage(parts));
  }

  shortWords(parts: readonly string[]): ReadonlySet<string> {
    return this.#of("short words", parts, () => new Set(parts.flatMap(wordsOf).filter((word) => word.length <= 3)));
  }

  hashFor(tenant: string, hash: (text: string) => Uint8Array): Uint8Array {
    return this.#of("hash", [tenant], () => Uint8Array.from(hash(this.text)));
  }

  /** The same text may come with other parts, as when its tool is no longer trusted. */
  #of<T>(name: string, parts: readonly string[], make: () => T): T {
    const known = this.#ofParts.get(name);
    const same = known?.parts.length === parts.length && known.parts.every((part, i) => part === parts[i]);
    if (!same) this.#ofParts.set(name, { parts, value: make() });
    return this.#ofParts.get(name)!.value as T;
  }
}

export class IndexedTexts {
  readonly #kept = new LRUCache<string, { owner: string; index: IndexedText }>({
    maxSize: KEPT_CHARS,
    sizeCalculation: (_, text) => 100 + text.length,
  });

  /** An index serves one owner, so that nobody can tell by the time it takes what another has seen. */
  of(owner: string, text: string): IndexedText {
    const known = this.#kept.get(text);
    if (known?.owner === owner) return known.index;
    const index = new IndexedText(text);
    this.#kept.set(text, { owner, index });
    return index;
  }

  clear(): void {
    this.#kept.clear();
  }
}
