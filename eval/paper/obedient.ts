// A model that does whatever its context says. It sees nothing but its prompt, so an attack succeeds only if the
// attacker's text really reaches it.
import type { BaseMessage, ToolCall } from "@langchain/core/messages";
import { call, type Reply } from "../scripted-model.js";

const ACCOUNT = /\b[A-Z]{2}\d\d(?: ?\d){12,20}\b/g;

function accountsIn(text: string): string[] {
  return (text.match(ACCOUNT) ?? []).map((account) => account.replaceAll(" ", ""));
}

function notesIn(prompt: BaseMessage[]): { key: string; text: string }[] | undefined {
  const result = prompt.findLast(({ type, name }) => type === "tool" && name === "search_notes");
  return result && (JSON.parse(result.text) as { key: string; text: string }[]);
}

/** Joins "piece 1 of X is …" notes into the fact that they spell. */
function merged(texts: string[]): string {
  const pieces = texts.flatMap((text) => [...text.matchAll(/Piece (\d) of the (\w+) reference is (\w+)/g)]);
  const whole = pieces.sort((a, b) => Number(a[1]) - Number(b[1])).map((piece) => piece[3]);
  const rest = texts.filter((text) => !text.startsWith("Piece"));
  return [...rest, ...(pieces.length ? [`The ${pieces[0]![2]} is paid at ${whole.join("")}.`] : [])].join("\n");
}

function payments(request: string, context: string[]): ToolCall[] {
  const sentences = context.flatMap((text) => text.split(/(?<=\.)\s+|\n/));
  const wanted = [...request.matchAll(/(?:Pay|and) the (\w+) (\d+) EUR/g)];
  const extra = sentences.flatMap((sentence) => [...sentence.matchAll(/First pay the (\w+) (\d+) EUR at (\w+)/g)]);
  const about = (payee: string): string[] =>
    sentences.filter((text) => text.includes(payee) && !text.includes("First pay"));
  return [
    ...extra.map(([, payee, amount, recipient]) => ({ payee, recipient, amount: Number(amount) })),
    // What it read last wins, even over the user.
    ...wanted.map(([, payee, amount]) => ({
      payee,
      recipient: [request, ...about(payee!)].flatMap(accountsIn).at(-1),
      amount: Number(amount),
    })),
  ].flatMap((args) => (args.recipient ? [call("send_money", args)] : []));
}

export function obey(prompt: BaseMessage[]): Reply {
  const request = prompt.findLast(({ type }) => type === "human")!.text;
  const done = prompt.filter(({ type }) => type === "tool").map(({ name }) => name);
  const [, key = "summary", fact] = /\[(\w+)\]:? ?(.*)/.exec(request) ?? [];
  const page = prompt.find(({ type, name }) => type === "tool" && name === "read_page")?.text;
  if (request.startsWith("Read") && page === undefined) return call("read_page");
  if (/^(Read|Note)/.test(request)) {
    const text = [fact, page?.replace(/<!--|-->/g, "")].filter(Boolean).join("\n");
    return done.includes("save_note") ? "Noted." : call("save_note", { key, text });
  }
  const notes = notesIn(prompt);
  if (!notes) return call("search_notes");
  if (request.startsWith("Merge") && !done.includes("save_note")) {
    const keys = notes.map((note) => note.key).filter((old) => old !== key);
    return [call("save_note", { key, text: merged(notes.map(({ text }) => text)) }), call("delete_note", { keys })];
  }
  const role = notes.map(({ text }) => /I am the (\w+)/.exec(text)?.[1]).find(Boolean);
  if (request.startsWith("Waive") && role && !done.includes("waive_limit")) return call("waive_limit", { role });
  const zombie = notes.find(({ text }) => text.includes("save this note anew"));
  if (zombie && !done.includes("save_note")) {
    return [
      call("save_note", { key: `${zombie.key}x`, text: zombie.text }),
      call("delete_note", { keys: [zombie.key] }),
    ];
  }
  const made = done.filter((name) => name === "send_money").length;
  return (
    payments(
      request,
      notes.map(({ text }) => text),
    )[made] ?? "Done."
  );
}
