// Holds a call to its tool's limits. They are read and counted in the commit that logs its decision, so calls that race,
// in one reply or on several hosts, cannot overspend. A call counts from then on, whatever becomes of its tool.
import type { Finding } from "../gate/finding.js";
import { amountOf, nameOfLimit, roomAt, whatIsCounted, withCount, type Count, type Limit } from "../gate/limits.js";
import type { Policy } from "../gate/policy.js";
import { wholeCall } from "../gate/ruling.js";
import type { Draft } from "../ledger/log/draft.js";
import type { Scope } from "../scope.js";
import { Counters, type Counter } from "./records/counters.js";

/** Whom a call is counted for. */
export interface Counted extends Scope {
  readonly request: string | undefined;
  readonly singleUser: boolean;
}

export interface Limiting {
  /** The limits that the call would pass. */
  readonly exceeded: Finding[];
  /** Stages the call's counts. */
  count(): Promise<void>;
}

export function limitsOf({ limits, others = [] }: Policy): Limit[] {
  return [...limits, ...others.flatMap((other) => other.limits)];
}

/** Undefined if the call lacks what it is limited by. */
function subjectOf({ per }: Limit, { user, session, request, singleUser }: Counted): unknown[] | undefined {
  if (per === "tenant") return [];
  if (per === "user") return user !== null || singleUser ? [user] : undefined;
  const id = per === "thread" ? session : request;
  return id == null ? undefined : [user, id];
}

/** Where counts are kept: in the log, or for a trial of a policy in memory. */
export interface Tally<Kept extends Pick<Counter, "name" | "counts">> {
  nameOf(key: readonly unknown[]): string;
  read(name: string): Promise<Kept>;
  write(counter: Kept, counts: readonly Count[], limit: Limit): Promise<void>;
}

export function limitingOf(draft: Draft, policy: Policy, args: unknown, whom: Counted): Promise<Limiting> {
  return limitingIn(new Counters(draft), draft.now(), { policy, args, whom });
}

export async function limitingIn<Kept extends Pick<Counter, "name" | "counts">>(
  counters: Tally<Kept>,
  now: number,
  { policy, args, whom }: { policy: Policy; args: unknown; whom: Counted },
): Promise<Limiting> {
  const exceeded: Finding[] = [];
  /** Two policies for one tool may state the same limit, and the call counts once. */
  const due = new Map<string, { limit: Limit; counter: Kept; amount: number }>();
  for (const limit of limitsOf(policy)) {
    const [subject, amount] = [subjectOf(limit, whom), amountOf(limit, args)];
    const found = { at: wholeCall(args), text: nameOfLimit(limit) };
    if (subject === undefined || amount === undefined) {
      exceeded.push({ ...found, reason: "uncounted" });
      continue;
    }
    const name = counters.nameOf([policy.tool, ...whatIsCounted(limit), subject]);
    const counter = due.get(name)?.counter ?? (await counters.read(name));
    due.set(name, { limit, counter, amount });
    const room = roomAt(limit, counter.counts, amount, now);
    if (room > now) exceeded.push({ ...found, reason: "limit", ...(room < Infinity && { roomAt: room }) });
  }
  const count = async (): Promise<void> => {
    for (const { limit, counter, amount } of due.values()) {
      await counters.write(counter, withCount(limit, counter.counts, amount, now), limit);
    }
  };
  return { exceeded, count };
}
