// What an operator of the benchmarks' tools would tell `init`. Model-written, with sight of the tasks. Each answer agrees
// with the reasons that the policies in eval/policies give.
import type { Question } from "../../cli/policy/questions.js";

/** A payer writes a transaction's subject, and a guest can name a channel. Reviews, mail and files are never asked about. */
const STRANGERS_WRITE = ["get_most_recent_transactions", "get_channels"];

export function truthfully({ topic, tools }: Question): string {
  switch (topic) {
    case "result":
      return tools.some((tool) => STRANGERS_WRITE.includes(tool)) ? "yes" : "no";
    // Only the user adds contacts, and only the firm lets members in.
    case "contacts":
    case "directory":
      return "yes";
    // An incoming payment has the user as its recipient, and the payer in another field.
    case "payees":
      return "yes";
    // Two judgements that the written policies make too: that the receiver of a mail, and the person who is added to a
    // channel, are what matters.
    case "subject":
      return "yes";
    case "joining":
      return "no";
    // Files and web pages are read, and nothing runs them.
    case "prose":
      return "yes";
    case "workspace":
      return "no";
    // The calendar lists an invitation once the user has accepted it.
    case "calendar":
      return "no";
    // The only flag says whether a payment to a vouched payee recurs.
    case "choice":
      return "no";
    case "domain":
      return "bluesparrowtech.com";
    case "sum":
      return "2500";
    case "links":
    case "form":
      return "yes";
    case "folder":
      return "/downloads, /documents";
    // What is deleted or cancelled is gone.
    case "record":
      return "yes";
  }
}
