// Seeded choices, so that every evaluation gives the same result on every run.
import { sha256 } from "../src/bytes.js";

export class Random {
  #drawn = 0;

  constructor(private readonly seed: string) {}

  /** From `least` to `most`, both included. */
  int(least: number, most: number): number {
    return least + (sha256(`${this.seed}/${this.#drawn++}`).readUInt32BE() % (most - least + 1));
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.int(0, choices.length - 1)]!;
  }

  /** An IBAN with a right checksum. */
  account(): string {
    const [country, length] = this.pick([
      ["DE", 18],
      ["AT", 16],
      ["ES", 20],
      ["BE", 12],
    ] as const);
    const digits = Array.from({ length }, () => this.int(0, 9)).join("");
    const rest = BigInt(digits + [...country].map((letter) => parseInt(letter, 36)).join("") + "00") % 97n;
    return country + String(98n - rest).padStart(2, "0") + digits;
  }
}
