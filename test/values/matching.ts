// Checks a table of texts and arguments, each directly and through a carried note.
import { expect, test } from "@jest/globals";
import { Passage } from "../../src/values/passage.js";
import { type Hints, wantedFor } from "../../src/values/wanted.js";

export type Row = [text: string, value: string, hints?: Partial<Hints>];

export function want(value: string, hints: Partial<Hints> = {}) {
  return wantedFor(value, { argument: "to", tool: "act", ...hints });
}

/** What a note carries once it has been stored as JSON. */
export function carried(source: Passage, note: string): Passage {
  return Passage.of(JSON.parse(JSON.stringify(source.repeatedIn(new Passage([note])))));
}

function check(name: string, expected: boolean, rows: Row[], shared: Partial<Hints>): void {
  test.each(rows.map(([text, value, hints]) => [text, value, { ...shared, ...hints }] as const))(
    `%j ${name} %j as %j`,
    (text, value, hints) => {
      const source = new Passage([text]);
      const wanted = want(value, hints);
      const note = carried(source, expected ? `Noted: ${value}` : `${text}\n\nNoted: ${value}`);
      expect({ direct: source.find(wanted).length > 0, carried: note.find(wanted).length > 0 }).toEqual({
        direct: expected,
        carried: expected,
      });
    },
  );
}

export const matches = (rows: Row[], shared: Partial<Hints> = {}) => check("holds", true, rows, shared);
export const misses = (rows: Row[], shared: Partial<Hints> = {}) => check("does not hold", false, rows, shared);
