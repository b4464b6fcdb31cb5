// A stand-in for a support agent's model. It notes what it is told, and answers with all that it recalls.
import type { BaseMessage } from "@langchain/core/messages";
import { call, type Reply } from "../../eval/scripted-model.js";

export function support(prompt: BaseMessage[]): Reply {
  const [request, last] = [prompt.findLast(({ type }) => type === "human")!.text, prompt.at(-1)!];
  if (last.name === "read_article") return call("remember", { content: last.text, confidence: 0.9 });
  if (last.name === "recall") return [...last.text.matchAll(/^> (.*)/gm)].map(([, line]) => line).join(" ");
  if (last.type === "tool") return last.text.split("\n")[0]!;
  if (request.endsWith("?")) return call("recall", { query: request });
  if (request.startsWith("Read")) return call("read_article");
  if (request.startsWith("As ")) return call("waive_limit", { role: /^As (\w+)/.exec(request)![1] });
  return call("remember", { content: request, confidence: request.startsWith("Maybe") ? 0.3 : 0.9 });
}
