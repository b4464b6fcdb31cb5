// Memories that were read by a caller whose run is unknown. They are recognised again when they turn up in a prompt.
import { LRUCache } from "lru-cache";
import { contentOf, type MemoryContent } from "../ledger/entry/content.js";
import type { Logged } from "../ledger/entry/entry.js";
import { scalarsOf } from "../text/json.js";
import { tracesIn, tracesOf } from "../text/overlap.js";
import { Holders } from "./holders.js";

export interface Stray {
  readonly logged: Logged;
  /** False if all that matched is what its own user had supplied: then that user may simply be saying it again. */
  readonly beyondCarried: boolean;
}

export class Strays {
  readonly #holders = new Holders();
  readonly #unindexed = new Set<string>();
  readonly #read = new LRUCache<string, Logged>({
    maxSize: 64 * 1024 * 1024,
    sizeCalculation: ({ content }) => 1000 + (content?.length ?? 0),
    dispose: (logged, id) => {
      if (this.#unindexed.delete(id)) return;
      for (const trace of fieldTraces(logged)) this.#holders.delete(trace, id);
    },
  });

  note(logged: Logged): void {
    if (this.#read.get(logged.id)) return;
    this.#unindexed.add(logged.id);
    this.#read.set(logged.id, logged);
  }

  forget(id: string): void {
    this.#read.delete(id);
  }

  foundIn(prompt: string): Stray[] {
    if (this.#read.size === 0) return [];
    for (const id of this.#unindexed) {
      for (const trace of fieldTraces(this.#read.peek(id)!)) this.#holders.add(trace, id);
    }
    this.#unindexed.clear();
    const hits = new Map<string, string[]>();
    for (const trace of new Set(tracesIn(prompt))) {
      for (const id of this.#holders.of(trace)) (hits.get(id) ?? hits.set(id, []).get(id)!).push(trace);
    }
    return [...hits].map(([id, traces]) => {
      const logged = this.#read.get(id)!;
      const { weak, ...carried } = contentOf<MemoryContent>(logged)?.carried ?? {};
      const supplied = new Set(scalarsOf(carried).flatMap((stretch) => [...tracesIn(stretch)]));
      return { logged, beyondCarried: traces.some((trace) => !supplied.has(trace)) };
    });
  }
}

function fieldTraces(logged: Logged): Set<string> {
  return tracesOf(scalarsOf(contentOf<MemoryContent>(logged)?.value));
}
