/** Thrown where the trial of a call would have to guess. Its message says why, for a person. */
export class CannotTell extends Error {}

export function cannotTellIf(condition: unknown, why: string): void {
  if (condition) throw new CannotTell(why);
}
