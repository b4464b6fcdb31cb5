// Trusted text, indexed once so that values can be looked up in it.
import { SPACE, spellingsOf, tokenize } from "./tokens.js";

/** Stands between fields, so that no match joins two of them. No token is empty. */
const BARRIER = "";
const TRIES = 32;

export interface Match {
  /** The value is a whole field, not part of a sentence. */
  readonly whole: boolean;
  /** The two tokens on either side. */
  readonly around: readonly string[];
}

export class Passage {
  readonly #tokens: string[] = [BARRIER];
  readonly #places = new Map<string, number[]>();

  constructor(fields: readonly string[]) {
    for (const field of fields) {
      for (const token of tokenize(field.trim())) {
        const places = this.#places.get(token);
        if (places) places.push(this.#tokens.length);
        else if (token !== SPACE) this.#places.set(token, [this.#tokens.length]);
        this.#tokens.push(token);
      }
      this.#tokens.push(BARRIER);
    }
  }

  /** Whether the first token of `value` is here, in any spelling. */
  mayHold([first = BARRIER]: readonly string[]): boolean {
    return spellingsOf(first).some((spelling) => this.#places.has(spelling));
  }

  has(token: string): boolean {
    return this.#places.has(token);
  }

  /** Each place where all of `value` stands, token for token. */
  *find(value: readonly string[]): Generator<Match> {
    if (value.length === 0 || value.length > this.#tokens.length) return;
    for (const start of this.#starts(value[0]!)) {
      if (this.#common(start, value, 0) < value.length) continue;
      const [before, after] = [start - 1, start + value.length];
      const near = [...this.#tokens.slice(Math.max(0, before - 3), start), ...this.#tokens.slice(after, after + 2)];
      yield {
        whole: this.#tokens[before] === BARRIER && this.#tokens[after] === BARRIER,
        around: near.filter((token) => token !== SPACE),
      };
    }
  }

  /** The longest stretch here that `text` repeats from `from` on. It tries few places, to stay linear. */
  longest(text: readonly string[], from: number, stop: (token: string) => boolean): string[] {
    let best = { start: 0, length: 0 };
    for (const start of this.#starts(text[from]!, TRIES)) {
      const length = this.#common(start, text, from, stop);
      if (length > best.length) best = { start, length };
    }
    return this.#tokens.slice(best.start, best.start + best.length);
  }

  #starts(token: string, most = Infinity): number[] {
    return spellingsOf(token).flatMap((spelling) => this.#places.get(spelling)?.slice(0, most) ?? []);
  }

  #common(start: number, text: readonly string[], from: number, stop?: (token: string) => boolean): number {
    let length = 0;
    for (let token; (token = text[from + length]) !== undefined; length++) {
      const here = this.#tokens[start + length]!;
      if ((here !== token && !spellingsOf(token).includes(here)) || stop?.(token)) break;
    }
    return length;
  }
}
