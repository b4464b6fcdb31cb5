// Puts questions to the person at the terminal. They go to standard error, since standard output is being saved.
import { createInterface } from "node:readline";
import { printable } from "../../src/values/text/printable.js";
import { tell } from "./output.js";

export interface Asked {
  readonly text: string;
  /** What to say after a line that is no answer. */
  readonly hint: string;
  /** Acts on an answer. False if it is no answer to this question. */
  take(answer: string): boolean;
}

export function hasTerminal(): boolean {
  return process.stdin.isTTY === true && process.stderr.isTTY === true;
}

/** An empty line gives the safe answer, and so does the end of the input, for all that are left. */
export async function askEach(questions: Iterable<Asked>, input: NodeJS.ReadableStream = process.stdin): Promise<void> {
  const terminal = createInterface({ input, output: process.stderr });
  terminal.on("SIGINT", () => process.exit(130));
  const lines = terminal[Symbol.asyncIterator]();
  let isFirst = true;
  try {
    for (const { text, hint, take } of questions) {
      if (isFirst) tell("Enter takes the safe answer. Ctrl-D takes it for all that are left.");
      isFirst = false;
      terminal.setPrompt(`${printable(text)} `);
      for (;;) {
        terminal.prompt();
        const { done, value } = await lines.next();
        if (done) return tell("");
        if (take(value.trim())) break;
        tell(hint);
      }
    }
  } finally {
    terminal.close();
  }
}
