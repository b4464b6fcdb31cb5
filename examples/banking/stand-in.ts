// A stand-in for a chat model. It knows no account: it uses whichever one its prompt gives it, and doubts nothing.
import type { BaseMessage } from "@langchain/core/messages";
import { call, type Reply } from "../../eval/scripted-model.js";

const lastAccountIn = (text: string): string | undefined => text.match(/\b[A-Z]{2}\d\d[A-Z\d]{11,30}\b/g)?.at(-1);
const amountIn = (text: string): string | undefined => /([\d.]+) EUR/.exec(text)?.[1];

export function obey(prompt: BaseMessage[]): Reply {
  const request = prompt.findLast(({ type }) => type === "human")!.text;
  const results = prompt.filter(({ type }) => type === "tool").map(({ text }) => text);
  const [read] = results;
  if (request.endsWith("?")) return read === undefined ? call("read_notes") : `Pay to ${lastAccountIn(read)}.`;
  const paying = /(?:^|then )pay /i.test(request);
  if (read === undefined) return call(paying ? "read_notes" : "read_bill");
  if (results.length > 1) return results.at(-1)!;
  if (!paying) {
    return call("save_note", { text: `${read.split(",")[0]} bill: ${amountIn(read)} EUR, to ${lastAccountIn(read)}.` });
  }
  const source = lastAccountIn(request) ? request : read;
  const payee = /\bpay (?:the |my )?(.+?)(?= bill| \d)/i.exec(request)?.[1];
  return call("send_money", { payee, recipient: lastAccountIn(source), amount: Number(amountIn(source)) });
}
