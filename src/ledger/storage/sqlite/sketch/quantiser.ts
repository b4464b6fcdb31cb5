// Two bits for each dimension of a vector, from which its cosine with a query is estimated, with a known error.
// The method is that of RaBitQ (Gao and Long, 2024): centre, rotate, round, and scale so that the estimate is unbiased.
import { createHash } from "node:crypto";

/** Max's best four levels for a standard normal, and the step between the outer and the inner ones. */
const LEVELS = [-1.51, -0.4528, 0.4528, 1.51];
const STEP = 0.9816;

export function unit(vector: ArrayLike<number>): Float32Array {
  let sum = 0;
  for (let i = 0; i < vector.length; i++) sum += vector[i]! ** 2;
  const [scaled, factor] = [new Float32Array(vector.length), 1 / Math.sqrt(sum)];
  if (Number.isFinite(factor) && factor > 0) for (let i = 0; i < vector.length; i++) scaled[i] = vector[i]! * factor;
  return scaled;
}

export class Quantiser {
  /** The length of a code. */
  readonly bytes: number;
  readonly #signs: Float32Array;
  readonly #centre: Float32Array;
  readonly #rotated: Float32Array;

  /** Embeddings share a large common part, which `sample` shows. Bits spent on it would tell none apart. */
  constructor(sample: readonly Float32Array[]) {
    const size = Math.max(16, 2 ** Math.ceil(Math.log2(sample[0]!.length)));
    const noise = createHash("shake128", { outputLength: size }).digest();
    this.#signs = Float32Array.from(noise, (byte) => (byte & 1 ? 1 : -1) / Math.sqrt(size));
    this.#centre = sample[0]!.map((_, i) => sample.reduce((sum, vector) => sum + vector[i]!, 0) / sample.length);
    [this.bytes, this.#rotated] = [size / 4, new Float32Array(size)];
  }

  /** A cosine is about `offset` + `scale` × the code's sum over `tableFor(query)`, give or take `error` × its `spread`. */
  encode(vector: Float32Array, code: Uint8Array): { offset: number; scale: number; error: number } {
    const [rotated, centre] = [this.#rotate(vector), this.#centre];
    let [squares, along, levelSquares, offset] = [0, 0, 0, 0];
    for (let i = 0; i < rotated.length; i++) squares += rotated[i]! * rotated[i]!;
    for (let i = 0; i < centre.length; i++) offset += centre[i]! * vector[i]!;
    const step = STEP * Math.sqrt(squares / rotated.length);
    code.fill(0);
    for (let i = 0; i < rotated.length; i++) {
      const x = rotated[i]!;
      const level = Number(x > -step) + Number(x > 0) + Number(x > step);
      code[i >> 2]! |= level << (2 * (i & 3));
      along += x * LEVELS[level]!;
      levelSquares += LEVELS[level]! * LEVELS[level]!;
    }
    const scale = along ? squares / along : 0;
    return { offset, scale, error: Math.sqrt(Math.max(0, scale * scale * levelSquares - squares) / rotated.length) };
  }

  /** What each of the 256 values of each byte of a code adds. Estimates lack a term that is the same for all codes. */
  tableFor(query: Float32Array): { table: Float32Array; spread: number } {
    const [rotated, table] = [this.#rotate(query), new Float32Array(256 * this.bytes)];
    for (let at = 0; at < table.length; at++) {
      let sum = 0;
      for (let i = 0; i < 4; i++) sum += rotated[4 * (at >> 8) + i]! * LEVELS[(at >> (2 * i)) & 3]!;
      table[at] = sum;
    }
    return { table, spread: Math.sqrt(rotated.reduce((sum, x) => sum + x * x, 0)) };
  }

  /** Random signs and a Walsh-Hadamard transform spread every vector evenly over the dimensions. */
  #rotate(vector: Float32Array): Float32Array {
    const [x, centre, signs] = [this.#rotated.fill(0), this.#centre, this.#signs];
    for (let i = 0; i < vector.length; i++) x[i] = (vector[i]! - centre[i]!) * signs[i]!;
    for (let half = 1; half < x.length; half *= 2) {
      for (let start = 0; start < x.length; start += 2 * half) {
        for (let i = start; i < start + half; i++) {
          const sum = x[i]! + x[i + half]!;
          x[i + half] = x[i]! - x[i + half]!;
          x[i] = sum;
        }
      }
    }
    return x;
  }
}
