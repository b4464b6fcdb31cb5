// A record that is replaced again and again, such as a counter. Under one tag, each read would fetch every version that it
// ever had. So each version has a tag of its own, and a process remembers which one it last saw.
import { hex } from "../../bytes.js";
import { cacheOf } from "../../cache.js";
import type { Logged } from "../../ledger/entry/entry.js";
import type { Keyring } from "../../ledger/keys/keyring.js";
import type { Principal } from "../../ledger/keys/principal.js";
import type { Draft, Fields } from "../../ledger/log/draft.js";
import type { View } from "../../ledger/view/view.js";

/** A search for the latest version looks 1, 2, 4 and so on ahead, this many times in one statement. */
const LEAPS = 24;

export interface Version {
  readonly key: string;
  /** It is -1 for a record that has never been written. */
  readonly number: number;
  /** Undefined if the latest version that can be found no longer stands. */
  readonly logged?: Logged;
}

const lastSeen = new WeakMap<Keyring, ReturnType<typeof cacheOf<number>>>();

export class Versions {
  readonly #lastSeen: ReturnType<typeof cacheOf<number>>;

  /** With a `draft`, what it has staged counts too. */
  constructor(
    private readonly view: View,
    private readonly keys: Keyring,
    private readonly draft?: Draft,
  ) {
    this.#lastSeen = lastSeen.get(keys) ?? lastSeen.set(keys, cacheOf<number>(10_000)).get(keys)!;
  }

  async latest(keys: readonly string[]): Promise<Version[]> {
    const guesses = keys.map((key) => ({ key, number: this.#lastSeen.get(this.#nameOf(key)) ?? 0 }));
    const found = await this.#fetch(guesses);
    const latest: Version[] = [];
    for (const [i, { key, number }] of guesses.entries()) {
      // A commit that was lost leaves a guess that is too high.
      const start = found[i] ?? (number > 0 ? (await this.#fetch([{ key, number: 0 }]))[0] : undefined);
      latest.push(start ? await this.#onwardsFrom(start) : { key, number: -1 });
    }
    return latest;
  }

  async replace(before: Version, principal: Principal, fields: Fields, content: unknown): Promise<Version> {
    const { key } = before;
    const number = before.number + 1;
    const logged = await this.draft!.append(principal, { ...fields, tag: this.#tagOf({ key, number }) }, content);
    if (before.logged) await this.draft!.retire(before.logged);
    if (number > 0) this.#lastSeen.set(this.#nameOf(key), number);
    return { key, number, logged };
  }

  /** The checkpoint signs which entries are retired, so a version that stands is the latest. */
  async #onwardsFrom(start: Version): Promise<Version> {
    let version = start;
    while (!(await (this.draft ?? this.view).stands(version.logged!))) {
      const { key, number } = version;
      const ahead = Array.from({ length: LEAPS }, (_, leap) => ({ key, number: number + 2 ** leap }));
      const furthest = (await this.#fetch(ahead)).findLast(Boolean);
      if (!furthest) return { key, number };
      version = furthest;
    }
    if (version.number > 0) this.#lastSeen.set(this.#nameOf(version.key), version.number);
    return version;
  }

  async #fetch(wanted: readonly Version[]): Promise<(Version | undefined)[]> {
    const tags = wanted.map((version) => this.#tagOf(version));
    const staged = this.draft?.staged.map(({ logged }) => logged) ?? [];
    const entries = [...(tags.length ? await this.view.everTagged(tags, { ofVersions: true }) : []), ...staged];
    const byTag = new Map(entries.map((logged) => [logged.entry.tag && hex(logged.entry.tag), logged]));
    return wanted.map((version, i) => {
      const logged = byTag.get(hex(tags[i]!));
      return logged && { ...version, logged };
    });
  }

  #tagOf({ key, number }: Version): Uint8Array {
    return this.keys.mac("version", key, number);
  }

  /** A key may name a user or a sum, and this cache outlives an erasure. */
  #nameOf(key: string): string {
    return hex(this.keys.mac("record", this.view.branch, key).subarray(0, 12));
  }
}
