// Reads a user's text file, whole or line by line.
import { createReadStream, readFileSync } from "node:fs";
import { LineageError, messageOf } from "../errors.js";
import { decodeText, linesOf, type Line } from "./split-lines.js";

export { decodeText, parseLine, type Line } from "./split-lines.js";

export function readText(file: string): string {
  try {
    return decodeText(readFileSync(file));
  } catch (cause) {
    throw new LineageError("INVALID_INPUT", `${file} cannot be read as text (${messageOf(cause)}). Check the path.`, {
      cause,
    });
  }
}

export function readLines(file: string): AsyncGenerator<Line> {
  async function* chunks(): AsyncGenerator<Uint8Array> {
    yield* createReadStream(file);
  }
  return linesOf(chunks(), file);
}
