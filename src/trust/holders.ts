// Which entries hold each trace. There are millions of traces, most with one holder, so only a hash of each is kept.
// Two traces with one hash would make a prompt less trusted, and never more.

type Held = string | Set<string>;

/** A Map holds at most 2^24 keys. */
const MAPS = 16;

/** 52 bits, from two multiplicative hashes. */
function hashOf(trace: string): number {
  let [high, low] = [0x811c9dc5, 0x9e3779b9];
  for (let i = 0; i < trace.length; i++) {
    high = Math.imul(high ^ (high >>> 15) ^ trace.charCodeAt(i), 0x85ebca6b);
    low = Math.imul(low ^ (low >>> 13) ^ trace.charCodeAt(i), 0xc2b2ae35);
  }
  return (high >>> 6) * 2 ** 26 + (low >>> 6);
}

export class Holders {
  readonly #maps = Array.from({ length: MAPS }, () => new Map<number, Held>());

  of(trace: string): Iterable<string> {
    const hash = hashOf(trace);
    const held = this.#maps[hash % MAPS]!.get(hash) ?? [];
    return typeof held === "string" ? [held] : held;
  }

  add(trace: string, id: string): void {
    this.#change(trace, (held) =>
      held === undefined ? id : (typeof held === "string" ? new Set([held]) : held).add(id),
    );
  }

  delete(trace: string, id: string): void {
    this.#change(trace, (held) => {
      if (typeof held !== "object") return held === id ? undefined : held;
      held.delete(id);
      return held.size ? held : undefined;
    });
  }

  #change(trace: string, change: (held: Held | undefined) => Held | undefined): void {
    const hash = hashOf(trace);
    const map = this.#maps[hash % MAPS]!;
    const held = change(map.get(hash));
    if (held === undefined) map.delete(hash);
    else map.set(hash, held);
  }
}
