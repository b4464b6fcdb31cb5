// Which trusted text vouches for a value. Untrusted text is never searched here: it has no vote.
import type { Author } from "../ledger/entry/content.js";
import type { Wanted } from "../values/wanted.js";
import { placeOf } from "./carry.js";
import type { Evidence, Voucher } from "./evidence.js";

/** Whose word is needed. */
export interface Need {
  readonly rank: "authority" | "user" | "operator";
  /** If set, the user's words count only where they were typed in the request with this id. */
  readonly freshIn?: string;
}

const AUTHORS: Record<Need["rank"], readonly Author[]> = {
  authority: ["operator", "user", "source", "agent"],
  user: ["operator", "user"],
  operator: ["operator"],
};

function meetsNeed({ author, carried, request }: Voucher, { rank, freshIn }: Need): boolean {
  // Privilege is not inherited: what has been through a note or an old reply is no longer the operator's own word.
  if (!AUTHORS[rank].includes(author) || (rank === "operator" && carried)) return false;
  // A clean note may be nothing but the user's words of last week.
  return freshIn === undefined || author === "operator" || author === "source" || request === freshIn;
}

export function vouchersFor(need: Need, context: readonly Evidence[]): Voucher[] {
  return context.flatMap(({ vouchers }) => vouchers.filter((voucher) => meetsNeed(voucher, need)));
}

/** Each clause or record that vouches for a value, newest first. Two values that share one were said together. */
export function* placesOf(wanted: Wanted, need: Need, context: readonly Evidence[]): Generator<string> {
  for (let e = context.length - 1; e >= 0; e--) {
    const { vouchers } = context[e]!;
    if (vouchers.length === 0) continue;
    for (const [v, voucher] of vouchers.entries()) {
      if (!meetsNeed(voucher, need)) continue;
      for (const located of voucher.passage.find(wanted)) {
        if (!voucher.repeats?.(located.found)) yield `${e}/${v}/${placeOf(voucher, located)}`;
      }
    }
  }
}

export function isVouched(wanted: Wanted, need: Need, context: readonly Evidence[]): boolean {
  return !placesOf(wanted, need, context).next().done;
}
