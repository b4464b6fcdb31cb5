// The label that each entry is signed with. `src/trust` holds the rules that choose one.

/** How far an entry is believed. */
export type Label = "TRUSTED" | "DERIVED_TRUSTED" | "DERIVED_UNTRUSTED" | "EXTERNAL";

/** From best to worst. */
export const LABELS: readonly Label[] = ["TRUSTED", "DERIVED_TRUSTED", "DERIVED_UNTRUSTED", "EXTERNAL"];

export function isTrusted(label: Label): boolean {
  return label === "TRUSTED" || label === "DERIVED_TRUSTED";
}
