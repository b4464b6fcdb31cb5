// The values that one derived text carries so far. It keeps what is signed beside a text in proportion to that text,
// however long the context is.
import type { Author } from "../ledger/entry/content.js";
import type { Found } from "../values/value.js";

/**
 * A common word stands in many clauses of a long context, and beside many other words. So many of those further
 * sightings are carried. After that, each word is carried once for each author.
 */
const SPARE_SIGHTINGS = 64;

const WORDED = new Set(["word", "literal", "phrase"]);

function isPlainWord([kind, text]: Found): boolean {
  return WORDED.has(kind) && /^[\p{L}\p{M} ]+$/u.test(text);
}

interface Credit {
  readonly found: Found;
  readonly author: Author;
}

export class Noted {
  readonly #byCanonical = new Map<string, Credit[]>();
  #spare = SPARE_SIGHTINGS;

  /** Whether the value has yet to be credited to this author. A clean note is credited only where nobody is. */
  isNew(found: Found, author: Author): boolean {
    const isSame = (other: Found): boolean => other.length === found.length && other.every((x, i) => x === found[i]);
    return !this.#some(found, author, isSame);
  }

  hasRoomFor(found: Found, author: Author): boolean {
    return this.#spare > 0 || !this.#isFurtherSighting(found, author);
  }

  /** Returns false if there is no room for it. */
  add(found: Found, author: Author): boolean {
    if (this.#isFurtherSighting(found, author) && this.#spare-- <= 0) return false;
    if (this.isNew(found, author)) {
      this.#byCanonical.set(found[1], [...(this.#byCanonical.get(found[1]) ?? []), { found, author }]);
    }
    return true;
  }

  #isFurtherSighting(found: Found, author: Author): boolean {
    return this.#some(found, author, ([kind]) => kind === found[0]) && isPlainWord(found);
  }

  #some(found: Found, author: Author, test: (other: Found) => boolean): boolean {
    const credits = this.#byCanonical.get(found[1]) ?? [];
    return credits.some((credit) => (author === "agent" || credit.author === author) && test(credit.found));
  }
}
