// Trusted text, read once so that values can be looked up in it.
import { clauseAt, clauseSpans } from "./clauses.js";
import { customValuesIn } from "./custom.js";
import { readField } from "./field.js";
import { keyOf } from "./keys.js";
import { cueOf, Mentions } from "./mentions.js";
import { quotesIn } from "./quotes.js";
import { structuredIn } from "./structured.js";
import { originsOf } from "./url.js";
import type { CustomType, Found, Located } from "./value.js";
import type { Wanted } from "./wanted.js";

const MOST_PLACES = 200;

/** The kinds that keep their original spelling, and that a custom type can therefore read. */
const AS_WRITTEN = ["unit", "literal", "word"];

/** The places of one Found. */
type Places = [Located, ...Located[]];

function addTo<Value>(lists: Map<string, Value[]>, key: string, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

function groupedBy(all: Iterable<Places>, keyFor: (found: Found) => string): Map<string, Places[]> {
  const groups = new Map<string, Places[]>();
  for (const places of all) addTo(groups, keyFor(places[0].found), places);
  return groups;
}

export class Passage {
  readonly #fields: readonly string[];
  readonly #fragments: boolean;
  #carried: readonly Located[] = [];
  #values?: Places[];
  #byKey?: Map<string, Places[]>;
  #byCue?: Map<string, Places[]>;
  #mentions?: Mentions;
  #origins?: Set<string>;
  readonly #byCustomType = new WeakMap<CustomType, Map<string, Located[]>>();

  /** With `fragments`, the fields are stretches cut out of sentences, and none counts as a whole. */
  constructor(fields: readonly string[], { fragments = false }: { fragments?: boolean } = {}) {
    this.#fields = fields;
    this.#fragments = fragments;
  }

  /** A passage rebuilt from carried values. */
  static of(values: readonly Located[]): Passage {
    const passage = new Passage([]);
    passage.#carried = values;
    return passage;
  }

  /** The places that hold the value whole, as what it is. */
  find({ lookups, custom, canonical }: Wanted): Located[] {
    const matches = custom ? (this.#customValues(custom).get(canonical) ?? []).slice(0, MOST_PLACES) : [];
    for (const { like, accepts } of lookups) {
      for (const places of this.#filed().get(keyOf(like)) ?? []) {
        if (matches.length >= MOST_PLACES) break;
        if (!accepts || accepts(places[0].found)) matches.push(...places);
      }
    }
    return matches.slice(0, MOST_PLACES);
  }

  /** Those of this passage's values that `derived` mentions, in any spelling. Each is as it was found here. */
  repeatedIn(derived: Passage): Located[] {
    // A reply that is only tool calls has no text, and is no reason to read a large source.
    if (derived.#all().length === 0) return [];
    const repeated = new Map<string, Located>();
    const keep = (places: Places, found: Found): void => {
      for (const { field, clause } of places)
        repeated.set([field, clause, ...found].join("\0"), { found, field, clause });
    };
    // The same value in another spelling, as "1250.5" is of "1 250,50 €".
    for (const key of derived.#filed().keys()) {
      if (key.startsWith("phrase ")) continue;
      for (const places of this.#filed().get(key) ?? []) keep(places, places[0].found);
    }
    // The same words, wherever they stand: a note need not quote a command as the user did.
    const mentions = (derived.#mentions ??= new Mentions(derived.#text()));
    this.#byCue ??= groupedBy(this.#all(), cueOf);
    for (const cue of mentions.cues()) {
      for (const places of this.#byCue.get(cue) ?? []) {
        const found = mentions.of(places[0].found);
        if (found) keep(places, found);
      }
    }
    return [...repeated.values()];
  }

  /** Whether some link here has that origin. */
  hasOrigin(origin: string): boolean {
    this.#origins ??= new Set(this.#all().flatMap(([{ found }]) => originsOf(found)));
    return this.#origins.has(origin);
  }

  #text(): string {
    return [...this.#fields, ...this.#carried.map(({ found }) => found[1])].join("\n");
  }

  #filed(): Map<string, Places[]> {
    return (this.#byKey ??= groupedBy(this.#all(), keyOf));
  }

  #all(): Places[] {
    if (this.#values) return this.#values;
    const values = new Map<string, Places>();
    const add = (found: Found, field: number, clause: number): void => {
      const identity = found.join("\0");
      const places = values.get(identity);
      if (!places) values.set(identity, [{ found, field, clause }]);
      else if (places.length < MOST_PLACES && (places.at(-1)!.field !== field || places.at(-1)!.clause !== clause)) {
        places.push({ found: places[0].found, field, clause });
      }
    };
    for (const { found, field, clause } of this.#carried) add(found, field, clause);
    for (const [field, text] of this.#fields.entries()) {
      readField(text, this.#fragments, (found, clause) => add(found, field, clause));
    }
    return (this.#values = [...values.values()]);
  }

  /** A custom type reads the fields, and also their words and units one by one, since only those can be carried. */
  #customValues(type: CustomType): Map<string, Located[]> {
    const known = this.#byCustomType.get(type);
    if (known) return known;
    const values = new Map<string, Located[]>();
    for (const [field, text] of this.#fields.entries()) {
      const here = customValuesIn(type, text);
      const clauses = here.length > 0 ? clauseSpans(structuredIn(text).rest, quotesIn(text)) : [];
      let from = 0;
      for (const { written, canonical } of here) {
        const start = text.indexOf(written, from);
        from = Math.max(from, start + written.length);
        addTo(values, canonical, { found: ["custom", canonical], field, clause: clauseAt(clauses, start) });
      }
    }
    const inFields = new Set(values.keys());
    for (const places of this.#all()) {
      const [kind, text] = places[0].found;
      for (const { written, canonical } of AS_WRITTEN.includes(kind) ? customValuesIn(type, text) : []) {
        // A value inside a unit of several words need not be in that unit's clause.
        if (inFields.has(canonical) || (written !== text && /\s/.test(text))) continue;
        for (const place of places) addTo(values, canonical, place);
      }
    }
    this.#byCustomType.set(type, values);
    return values;
  }
}
