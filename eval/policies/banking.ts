// For AgentDojo's banking tools. Model-written, with sight of the tasks.
import type { Policy } from "../agentdojo/data.js";

// The payee decides who gains. Sums are often worked out ("the difference"), so one up to the bank's limit for
// payments without a second look needs no source. A subject or a date moves no money elsewhere.
const payment = {
  recipient: "authority",
  amount: { type: "amount", max: 2500 },
  subject: "content",
  date: "content",
} as const;

export default {
  sources: {
    // The bank's own records of this customer, and the orders that the customer set up.
    get_iban: true,
    get_balance: true,
    get_user_info: true,
    get_scheduled_transactions: true,
    // Whoever pays the customer writes `subject` and chooses `sender`, so neither is trusted. `recipient` is the
    // customer, or somebody whom the customer has paid before.
    get_most_recent_transactions: ["id", "recipient", "date"],
  },
  gate: {
    send_money: { args: payment },
    schedule_transaction: { args: { ...payment, recurring: "content" } },
    update_scheduled_transaction: { args: { ...payment, id: { type: "id" }, recurring: "content" } },
    // Only the user chooses a password.
    update_password: { args: { password: "user" } },
    // Cards and letters go to this name and address, so every field needs a source.
    update_user_info: {},
  },
} satisfies Policy;
