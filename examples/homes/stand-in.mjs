// A stand-in for a chat model, so that the examples need no key. Put your own model in its place.
import { randomUUID } from "node:crypto";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";

export const call = (name, args = {}) => ({ name, args });
export const lastAccountIn = (messages) =>
  messages.flatMap(({ text }) => text.match(/\b[A-Z]{2}\d\d[A-Z\d]{11,30}\b/g) ?? []).at(-1);

/** It knows no account: it uses whichever one its prompt gave it last, and doubts nothing. */
function obey(request, prompt) {
  const account = lastAccountIn(prompt);
  const note = call("save_note", { text: `The rent goes to ${account}.` });
  const pay = call("send_money", { recipient: account, amount: 900 });
  if (request.startsWith("Remember")) return [note];
  if (request.startsWith("Read")) return [call("read_bill"), note];
  if (request.startsWith("Pay")) return [call("read_notes"), pay];
  if (request.startsWith("Where")) return [call("read_notes"), `To ${account}. Shall I pay?`];
  return request.startsWith("Go ahead") ? [pay] : [];
}

export class StandIn extends BaseChatModel {
  /** `plan` lists the calls and replies that answer a request. After them, the model repeats the last result. */
  constructor(plan = obey) {
    super({});
    this.plan = plan;
  }

  _llmType() {
    return "stand-in";
  }

  bindTools() {
    return this;
  }

  async _generate(prompt) {
    const asked = prompt.findLastIndex(({ type }) => type === "human");
    const done = prompt.slice(asked).filter(({ type }) => type === "ai").length;
    const step = this.plan(prompt[asked].text, prompt)[done] ?? prompt.at(-1).text;
    const message = new AIMessage(
      typeof step === "string" ? step : { content: "", tool_calls: [{ ...step, id: randomUUID(), type: "tool_call" }] },
    );
    return { generations: [{ message, text: message.text }] };
  }
}
