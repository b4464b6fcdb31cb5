// M4: how much each thing in context shaped a derived text.
import { unsupplied } from "./carry.js";
import type { Evidence } from "./evidence.js";

/** Weighs the parents of a derived text: one number from 0 to 1 for each, in order. */
export interface Attributor {
  weigh(derived: string, parents: string[]): Promise<number[]>;
}

/** With no attributor, or one that fails, attribution is coarse: every parent weighs 1. */
export async function weigh(
  attributor: Attributor | undefined,
  derived: readonly string[],
  parents: readonly Evidence[],
): Promise<number[]> {
  const coarse = parents.map(() => 1);
  if (!attributor || parents.length === 0) return coarse;
  let weights: unknown[];
  try {
    const texts = parents.map(({ fields }) => fields.text);
    const answer: unknown = await attributor.weigh(derived.join("\n"), texts);
    weights = Array.isArray(answer) ? [...(answer as unknown[])] : [];
  } catch {
    return coarse;
  }
  const isWeight = (weight: unknown): weight is number => typeof weight === "number" && weight >= 0 && weight <= 1;
  if (weights.length !== parents.length || !weights.every(isWeight)) return coarse;
  // A fooled attributor must not launder an account number, however its source spelled it.
  const keepStrong = unsupplied(derived, parents).length > 0;
  return weights.map((weight, i) => (keepStrong && !parents[i]!.trusted ? 1 : Math.abs(weight)));
}
