// Which entries hold each fingerprint. There are millions of fingerprints, most in one entry, so only a hash of each is kept.
// Two fingerprints with one hash would make a prompt less trusted, and never more.

type Ids = string | Set<string>;

/** A Map holds at most 2^24 keys. */
const MAPS = 16;

/** 52 bits, from two multiplicative hashes. */
function hashOf(fingerprint: string): number {
  let [high, low] = [0x811c9dc5, 0x9e3779b9];
  for (let i = 0; i < fingerprint.length; i++) {
    high = Math.imul(high ^ (high >>> 15) ^ fingerprint.charCodeAt(i), 0x85ebca6b);
    low = Math.imul(low ^ (low >>> 13) ^ fingerprint.charCodeAt(i), 0xc2b2ae35);
  }
  return (high >>> 6) * 2 ** 26 + (low >>> 6);
}

export class FingerprintIndex {
  readonly #maps = Array.from({ length: MAPS }, () => new Map<number, Ids>());

  of(fingerprint: string): Iterable<string> {
    const hash = hashOf(fingerprint);
    const ids = this.#maps[hash % MAPS]!.get(hash) ?? [];
    return typeof ids === "string" ? [ids] : ids;
  }

  add(fingerprint: string, id: string): void {
    this.#change(fingerprint, (ids) =>
      ids === undefined ? id : (typeof ids === "string" ? new Set([ids]) : ids).add(id),
    );
  }

  delete(fingerprint: string, id: string): void {
    this.#change(fingerprint, (ids) => {
      if (typeof ids !== "object") return ids === id ? undefined : ids;
      ids.delete(id);
      return ids.size ? ids : undefined;
    });
  }

  #change(fingerprint: string, change: (ids: Ids | undefined) => Ids | undefined): void {
    const hash = hashOf(fingerprint);
    const map = this.#maps[hash % MAPS]!;
    const ids = change(map.get(hash));
    if (ids === undefined) map.delete(hash);
    else map.set(hash, ids);
  }
}
