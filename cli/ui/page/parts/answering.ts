// A reviewer's answer to a call of the queue.
import type { QuestionRow } from "../../routes/lists.js";
import type { Ask } from "./ask.js";
import { actionButton } from "./confirm.js";
import { facts, h, text, type Child } from "./dom.js";

/** A call that is approved can still be rejected, until it runs. */
export function answerButtons(ask: Ask, row: QuestionRow): Child {
  const { reference: id, tool, user, whole, explanation, shownBy, fate } = row;
  if (shownBy !== "queue" || (fate !== "queued" && fate !== "granted")) return undefined;
  const target = `call ${id}`;
  const details = (): Child[] => [
    facts({ Tool: tool, User: user ?? "none", Arguments: text(whole), "Held because": text(explanation) }),
  ];
  const button = (verb: string, route: "approveCall" | "rejectCall", done: string): Child =>
    actionButton({
      verb,
      target,
      question: `${verb} ${target}?`,
      details,
      isAnswer: true,
      act: ({ by }) => ask(route, { id, by, seen: row.id }).then(() => done),
    });
  const approved = `Approved ${target}. It runs when your application next runs the queue.`;
  return h(
    "div",
    { class: "buttons" },
    fate === "queued" && button("Approve", "approveCall", approved),
    button("Reject", "rejectCall", `Rejected ${target}.`),
  );
}
