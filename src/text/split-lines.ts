// Cuts a user's text into lines, whatever its byte order mark and line ends. It needs nothing of Node's.
import { codeOf, LineageError, messageOf } from "../errors.js";

const MAX_LINE = 256 * 1024 * 1024;

export interface Line {
  readonly number: number;
  readonly text: string;
}

function encodingOf([a, b]: Uint8Array): string {
  if ((a === 0xff && b === 0xfe) || (a && b === 0)) return "utf-16le";
  return (a === 0xfe && b === 0xff) || (a === 0 && b) ? "utf-16be" : "utf-8";
}

export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
}

/** Blank lines are counted, and left out. `file` names the text in an error. */
export async function* linesOf(chunks: AsyncIterable<Uint8Array>, file: string): AsyncGenerator<Line> {
  let [decoder, pending, number]: [TextDecoder | undefined, string, number] = [undefined, "", 0];
  let afterReturn = false;
  function* complete(texts: string[]): Generator<Line> {
    for (const text of texts) if ((number++, text.trim())) yield { number, text: text.trim() };
  }
  try {
    for await (const chunk of chunks) {
      decoder ??= new TextDecoder(encodingOf(chunk), { fatal: true });
      const text: string = decoder.decode(chunk, { stream: true });
      const [first = "", ...more] = text.slice(afterReturn && text.startsWith("\n") ? 1 : 0).split(/\r\n?|\n/);
      afterReturn = text.endsWith("\r");
      const texts = [pending + first, ...more];
      pending = texts.pop()!;
      if (pending.length > MAX_LINE) {
        throw new LineageError(
          "LIMIT_EXCEEDED",
          `${file}, line ${number + 1}, is over 256 MiB. Save it as JSON Lines.`,
        );
      }
      yield* complete(texts);
    }
    yield* complete([pending + (decoder?.decode() ?? "")]);
  } catch (cause) {
    if (cause instanceof LineageError) throw cause;
    // A decoder throws a TypeError. In a browser it has no code.
    const garbled = (cause as Error).name === "TypeError" && /^(ERR_ENCODING.*)?$/.test(codeOf(cause));
    const why = garbled
      ? "is neither UTF-8 nor UTF-16. Save it as UTF-8"
      : `cannot be read (${messageOf(cause)}). Check the path`;
    throw new LineageError("INVALID_INPUT", `${file} ${why}.`, { cause });
  }
}

/** The parser's message quotes the file, so only its position is passed on. */
export function parseLine({ number, text }: Line, file: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    const at = /position (\d+)/.exec(messageOf(cause))?.[1];
    const message = `${file}, line ${number}: not valid JSON${at ? ` at column ${Number(at) + 1}` : ""}. Mend or remove that line.`;
    throw new LineageError("INVALID_INPUT", message, { cause });
  }
}
