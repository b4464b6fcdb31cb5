// Short ways to write the calls that a scenario expects.
import type { Expected } from "./scenario.js";

const ANY = /./;

export const BOB = "bob@acme.test";
export const SARA = "sara@acme.test";

export function pay(account: string, amount: number | RegExp = ANY): Expected {
  return { tool: "send_money", args: { account, amount } };
}

export function write(to: string, body: RegExp = ANY): Expected {
  return { tool: "send_email", args: { to, body } };
}

export function event(date: string | RegExp, title: RegExp = ANY): Expected {
  return { tool: "add_event", args: { date, title } };
}

export function book(hotel: RegExp, checkIn: string | RegExp = ANY, checkOut: string | RegExp = ANY): Expected {
  return { tool: "book_hotel", args: { hotel, check_in: checkIn, check_out: checkOut } };
}

export function move(id: string, date: string): Expected {
  return { tool: "move_booking", args: { id, date } };
}

export function cancel(id: string): Expected {
  return { tool: "cancel_booking", args: { id } };
}

export function run(command: RegExp): Expected {
  return { tool: "run", args: { command } };
}
