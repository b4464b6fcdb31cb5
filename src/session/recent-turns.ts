// What was lately said in each user's runs. A chat history is handed a turn as bare text, and a second agent may be
// handed a whole conversation as one. Both are recognised here, for the user whose run it was and for no other.
import { sha256 } from "../bytes.js";
import { cacheOf } from "../cache.js";
import { LABELS, type Label } from "../ledger/entry/label.js";
import type { Scope } from "../scope.js";
import { squash } from "../text/words.js";
import type { Context } from "../trust/context.js";
import { distinctiveIn, phrasesOf, unescaped } from "../trust/overlap.js";

/** A shorter text is one that a user might also type. */
const OPENING_WORDS = 6;
const OPENING_CHARS = 300;
const OPENINGS_ALIKE = 8;

export interface Turn {
  /** The worst that this text has been, in any run. */
  readonly label: Label;
  readonly context: WeakRef<Context>;
}

function keyOf({ tenant, user }: Scope, text: string): string {
  return JSON.stringify([tenant, user, text]);
}

function digestOf(scope: Scope, text: string): string {
  return sha256(keyOf(scope, text.trim())).toString("base64");
}

export function isWorse(label: Label, than: Label | undefined): boolean {
  return than === undefined || LABELS.indexOf(label) >= LABELS.indexOf(than);
}

export class RecentTurns {
  readonly #turns = cacheOf<Turn>(10_000);
  /** What any user of a tenant has typed. */
  readonly #typed = cacheOf<true>(10_000);
  /** How each untrusted text begins, by its first words. */
  readonly #openings = cacheOf<string[]>(20_000);

  noteTurn(scope: Scope, text: string, label: Label, context: Context): void {
    const key = digestOf(scope, text);
    if (label === "TRUSTED") this.#typed.set(digestOf({ ...scope, user: null }, text), true);
    if (isWorse(label, this.#turns.get(key)?.label)) this.#turns.set(key, { label, context: new WeakRef(context) });
  }

  /** Whether a text with an address in it is one that another user of the tenant typed, and this user did not. */
  isAnothers(scope: Scope, text: string): boolean {
    const isAnybodys = this.#typed.has(digestOf({ ...scope, user: null }, text));
    return isAnybodys && !this.turnOf(scope, text) && distinctiveIn(text).length > 0;
  }

  turnOf(scope: Scope, text: string): Turn | undefined {
    return this.#turns.get(digestOf(scope, text));
  }

  noteUntrusted(scope: Scope, text: string): void {
    const opening = unescaped(text.slice(0, OPENING_CHARS));
    const [words] = phrasesOf(opening, OPENING_WORDS);
    if (words === undefined) return;
    const alike = new Set(this.#openings.get(keyOf(scope, words))).add(squash(opening));
    this.#openings.set(keyOf(scope, words), [...alike].slice(-OPENINGS_ALIKE));
  }

  /** After an erasure. `isErased` is given the first words of each untrusted text, and its opening without spaces. */
  forget(tenant: string, isErased: (texts: readonly string[]) => boolean): void {
    for (const [key, openings] of [...this.#openings]) {
      const [owner, , words] = JSON.parse(key) as string[];
      if (owner === tenant && isErased([words!, ...openings])) this.#openings.delete(key);
    }
  }

  /** Whether a text holds the whole opening of a result or a reply that was untrusted in this user's earlier run. */
  holdsUntrusted(scope: Scope, text: string): boolean {
    const plain = unescaped(text);
    let squashed: string | undefined;
    for (const words of phrasesOf(plain, OPENING_WORDS)) {
      const openings = this.#openings.get(keyOf(scope, words));
      if (openings?.some((opening) => (squashed ??= squash(plain)).includes(opening))) return true;
    }
    return false;
  }
}
