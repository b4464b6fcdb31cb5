// The key that a value is filed under. Values with one key may be spellings of one value; a Lookup decides.
import { foldText } from "./fold.js";
import { canonicalId } from "./id.js";
import { withoutTrailingZeros } from "./numeral.js";
import type { Found } from "./value.js";

export function keyOf([kind, text]: Found): string {
  switch (kind) {
    case "unit":
    case "name":
    case "word":
      return `${kind} ${foldText(canonicalId(text))}`;
    case "phrase":
      return `${kind} ${foldText(text.split(" ").slice(-2).join(" "))}`;
    case "number":
      return `${kind} ${withoutTrailingZeros(text)}`;
    default:
      return `${kind} ${text}`;
  }
}
