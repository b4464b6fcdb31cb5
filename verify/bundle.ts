import { LineageError } from "../src/errors.js";
import { checkBundle, type BundleVerification } from "../src/operate/transfer/read-bundle.js";
import { linesOf } from "../src/text/split-lines.js";
import { rawKeyOf } from "./public-key.js";

/** A bundle's text, its bytes, or a `File` or `Blob`, which is read piece by piece and so may be of any size. */
export type BundleData = string | Uint8Array | Blob;

/** Not every browser can iterate over a stream. */
async function* piecesOf(blob: Blob): AsyncGenerator<Uint8Array> {
  const size = 2 ** 20;
  for (let at = 0; at < blob.size; at += size) yield new Uint8Array(await blob.slice(at, at + size).arrayBuffer());
}

/**
 * Checks a bundle from `memory.transfer.export()`. You must have the key, in PEM, from a source that you trust.
 * `complete` is false for one user's bundle: nothing proves that it is all.
 *
 * @example
 * const { ok, problems } = await verifyBundle(input.files[0], publicKey);
 */
export async function verifyBundle(bundle: BundleData, publicKey: string): Promise<BundleVerification> {
  const key = rawKeyOf(publicKey);
  const isText = typeof bundle === "string" && bundle.includes("{");
  if (!isText && !ArrayBuffer.isView(bundle) && typeof (bundle as Blob | undefined)?.arrayBuffer !== "function") {
    throw new LineageError("INVALID_INPUT", "Pass the bundle's text, its bytes or a Blob, and not its path.");
  }
  const blob = new Blob([bundle as BlobPart]);
  const name = "the given file";
  return checkBundle({ name, lines: () => linesOf(piecesOf(blob), name) }, key);
}
