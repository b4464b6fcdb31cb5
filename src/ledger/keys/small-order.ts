// Anybody can sign for a key of small order, and no honest signature has an R of small order. Node 24 refuses both and
// Node 20 accepts both, so our verifiers refuse them first, and agree wherever they run.

const P = 2n ** 255n - 19n;
/** The y of a point of order 8. The others of that order have the same y, or its negative. */
const Y_OF_ORDER_8 = 0x5fc536d880238b13933c6d305acdfd5f098eff289f4c345b027b2c28f95e826n;

/** Each encoding of such a y, canonical or not. The top bit of an encoding is the sign of x, and is left out. */
const ENCODINGS = [0n, 1n, P - 1n, P, P + 1n, Y_OF_ORDER_8, P - Y_OF_ORDER_8].map((y) =>
  Uint8Array.from({ length: 32 }, (_, i) => Number((y >> BigInt(8 * i)) & 0xffn)),
);

/** Of the point in the first 32 bytes. */
export function hasSmallOrder(bytes: Uint8Array): boolean {
  return ENCODINGS.some((y) => y.every((byte, i) => byte === (i === 31 ? bytes[i]! & 0x7f : bytes[i])));
}
