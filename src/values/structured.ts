// The values that have a form of their own. Each is masked once it is read, so no part of it is read as another value.
import { ibansIn } from "./account.js";
import { datesIn } from "./date.js";
import { MASK, masked } from "./edges.js";
import { emailsIn } from "./email.js";
import { foldDigits } from "./fold.js";
import { rootedPathsIn } from "./path.js";
import { phonesIn } from "./phone.js";
import { bareLinksIn, fullLinksIn } from "./url.js";
import type { Sighting } from "./value.js";

/** A word of more than 8192 characters is encoded data. The bound also keeps every pattern's backtracking small. */
const BLOB =
  /(?<![^\s"\u0e00-\u0eff\u3000-\u9fff])[^\s"\u0e00-\u0eff\u3000-\u9fff]{8193}[^\s"\u0e00-\u0eff\u3000-\u9fff]*/g;
const WINDOW = 4096;

export function withoutBlobs(text: string): string {
  // So long a word fills one of these windows, and a space is far cheaper to look for.
  for (let at = 0; at + WINDOW <= text.length; at += WINDOW) {
    if (!text.slice(at, at + WINDOW).includes(" ")) return text.replace(BLOB, (word) => MASK.repeat(word.length));
  }
  return text;
}

/** `rest` is the text with those values masked and its digits folded. Positions in it are those of the text. */
export function structuredIn(text: string): { sightings: Sighting[]; rest: string } {
  const sightings: Sighting[][] = [];
  let rest = withoutBlobs(text);
  const read = (recognise: (text: string) => Sighting[]): void => {
    sightings.push(recognise(rest));
    rest = masked(rest, sightings.at(-1)!);
  };
  read(fullLinksIn);
  rest = masked(rest, rootedPathsIn(rest));
  read(emailsIn);
  read(bareLinksIn);
  // In an address, a digit of another script is another character. From here on it is the same digit.
  rest = foldDigits(rest);
  if (/\d/.test(rest)) [ibansIn, datesIn, phonesIn].forEach(read);
  return { sightings: sightings.flat().sort((a, b) => a.start - b.start), rest };
}
