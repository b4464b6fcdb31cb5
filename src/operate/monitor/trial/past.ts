// What the earlier calls of a trial leave to the later ones: what they spent, what they counted, and what is now in doubt.
import { checkedValuesOf } from "../../../gate/always.js";
import type { Facts, Spend, Spent } from "../../../gate/facts.js";
import type { Finding } from "../../../gate/finding.js";
import { windowOf, type Count, type Limit } from "../../../gate/limits.js";
import type { Policy } from "../../../gate/policy.js";
import { limitingIn, limitsOf, type Counted, type Tally } from "../../../session/limiting.js";
import { adding } from "../../../session/records/spent.js";
import { keyOfShown } from "../../../trust/analysis.js";
import type { Remembered } from "../../../trust/context.js";
import { scalarsOf } from "../../../values/text/json.js";
import { numberOf } from "../../../values/wanted.js";
import { cannotTellIf } from "./cannot-tell.js";

/** A call, under the policy that is tried. */
export interface Made extends Counted {
  readonly tool: string;
  readonly args: unknown;
  readonly time: number;
  /** Undefined if that policy does not gate it. */
  readonly policy: Policy | undefined;
}

/** A call of which the log gives only the header, or no policy. It may have run, with any arguments. */
export interface Unread extends Pick<Made, "user" | "time"> {
  /** Undefined if it may have been any. */
  readonly tool: string | undefined;
}

const keyOf = (...parts: unknown[]): string => JSON.stringify(parts);
const threadOf = ({ user, session }: Made): string => keyOf(user, session);
const requestOf = ({ user, session, request }: Made): string => keyOf(user, session, request);
const conversationOf = (call: Made): string => (call.session === null ? requestOf(call) : threadOf(call));
const sumsOf = ({ user, args }: Made): string[] =>
  scalarsOf(args).flatMap((text) => (numberOf(text) === undefined ? [] : keyOf(user, numberOf(text))));

class Counts implements Tally<{ name: string; counts: readonly Count[] }> {
  readonly #counts = new Map<string, readonly Count[]>();
  nameOf = (key: readonly unknown[]): string => keyOf(...key);
  read = async (name: string) => ({ name, counts: this.#counts.get(name) ?? [] });
  write = async ({ name }: { name: string }, counts: readonly Count[]): Promise<void> =>
    void this.#counts.set(name, counts);
}

export class Past {
  /** Of the calls that are known to run, and of all that may. */
  readonly #counts = { least: new Counts(), most: new Counts() };
  readonly #spent = new Map<string, readonly Spent[]>();
  /** Requests and sums of which it is not known what has been spent. */
  readonly #unsure = new Set<string>();
  readonly #unread: Unread[] = [];
  readonly #started = new Set<string>();
  /** The conversations, users and tools with a call that runs where it did not, or the reverse, or that may. */
  readonly #diverged = { conversations: new Set<string>(), users: new Set<unknown>(), tools: new Set<string>() };
  /** The users with a call whose rules differ, and which may therefore spend or hold other values. */
  readonly #reruled = new Set<unknown>();
  /** By thread and by the key of a value, the requests in which that value may have been held. */
  readonly #held = new Map<string, Map<string, Set<unknown>>>();

  /** Whether nothing that came before could make this call go otherwise, under the rules that it had. */
  leavesAlone({ user, tool, policy }: Made): boolean {
    const sharesLimit = [policy, ...(policy?.others ?? [])].some((one) =>
      one?.limits.some(({ per }) => per === "tenant"),
    );
    const mayCountOtherwise = sharesLimit && (this.#diverged.tools.has(tool) || this.#unreadOf(tool).length > 0);
    return !this.#reruled.has(user) && !this.hasDiverged(user) && !mayCountOtherwise;
  }

  /** Whether an earlier call of its request may have run. */
  hasRunIn(call: Made): boolean {
    return this.#started.has(requestOf(call));
  }

  hasDiverged(user: string | null): boolean {
    return this.#diverged.users.has(user);
  }

  /** `hasHistory`: its run was given earlier turns, which with no thread may be any of this user's. */
  checkConversation(call: Made, hasHistory: boolean): void {
    const mayFollow = call.session === null && hasHistory && this.hasDiverged(call.user);
    const why = "an earlier call of its conversation would have gone otherwise, or might have";
    cannotTellIf(mayFollow || this.#diverged.conversations.has(conversationOf(call)), why);
  }

  spentBefore(call: Made): Facts["spent"] {
    const why = "an earlier call of its request waited, failed, or was repaired, or what it spent is not known";
    cannotTellIf(this.#unsure.has(requestOf(call)), why);
    const checked = call.policy ? checkedValuesOf(call.args, call.policy).map(({ value }) => value) : [];
    const hasUnread = this.#unread.some(({ user }) => user === call.user);
    const isUnsure = sumsOf({ ...call, args: checked }).some((sum) => hasUnread || this.#unsure.has(sum));
    cannotTellIf(isUnsure, "it is not known whether an earlier call of this user's spent the same sum");
    return (key) => this.#spent.get(this.#spenderOf(call) + key) ?? [];
  }

  /** The limits that it would pass if the fewest of the earlier calls ran, and if the most did. */
  async exceededBy(call: Made): Promise<Finding[][]> {
    const { policy, args, time } = call;
    if (!policy) return [[]];
    const limits = limitsOf(policy).map((limit) => this.#leftOf(limit, call));
    const limiting = [
      limitingIn(this.#counts.least, time, { policy, args, whom: call }),
      limitingIn(this.#counts.most, time, { policy: { ...policy, limits, others: [] }, args, whom: call }),
    ];
    return (await Promise.all(limiting)).map(({ exceeded }) => exceeded);
  }

  /**
   * The log keeps only keyed digests of what a user was shown. So where anything may have been, these are the extremes:
   * nothing, or every value, with each that may have been held as held long ago or just now.
   */
  memoriesOf(call: Made, wasAnyShown: boolean): (Remembered | undefined)[] {
    const held = this.#held.get(threadOf(call));
    const wasHeld = (key: string): boolean => [...(held?.get(key) ?? [])].some((request) => request !== call.request);
    if (!wasAnyShown && ![...(held?.keys() ?? [])].some(wasHeld)) return [undefined];
    const shown = { wasShown: () => true, wasHeld };
    return [
      undefined,
      { ...shown, wasJustHeld: () => false, followsHold: () => false },
      { ...shown, wasJustHeld: wasHeld, followsHold: () => true },
    ];
  }

  async noteCount(call: Made, isCertain: boolean): Promise<void> {
    const { policy, args, time } = call;
    for (const counts of isCertain ? Object.values(this.#counts) : [this.#counts.most]) {
      if (policy) await (await limitingIn(counts, time, { policy, args, whom: call })).count();
    }
  }

  /** With no `spends`, they are not known. */
  noteSpent(call: Made, spends?: readonly Spend[]): void {
    this.#started.add(requestOf(call));
    if (!spends) for (const key of [requestOf(call), ...sumsOf(call)]) this.#unsure.add(key);
    for (const spend of spends ?? []) {
      const key = this.#spenderOf(call) + spend.key;
      this.#spent.set(key, adding(1)(this.#spent.get(key) ?? [], spend));
    }
  }

  /** What follows a call that waits, or that was repaired, may be held behind it or be refused as a repeat of it. */
  noteEntangled(call: Made): void {
    this.#unsure.add(requestOf(call));
  }

  noteMayBeHeld(call: Made): void {
    const held = this.#held.get(threadOf(call)) ?? new Map<string, Set<unknown>>();
    for (const { canonical } of call.policy ? checkedValuesOf(call.args, call.policy) : []) {
      const key = keyOfShown(["value", canonical]);
      held.set(key, (held.get(key) ?? new Set()).add(call.request));
    }
    this.#held.set(threadOf(call), held);
  }

  noteUnread(call: Unread): void {
    this.#unread.push(call);
    this.#diverged.users.add(call.user);
  }

  noteReruled({ user }: Made): void {
    this.#reruled.add(user);
  }

  noteDiverged(call: Made): void {
    this.#diverged.conversations.add(conversationOf(call));
    this.#diverged.users.add(call.user);
    this.#diverged.tools.add(call.tool);
  }

  #unreadOf(tool: string): Unread[] {
    return this.#unread.filter((one) => (one.tool ?? tool) === tool);
  }

  /** What a limit has left if every unread call that it may count ran, and with any sum. */
  #leftOf(limit: Limit, call: Made): Limit {
    const { length } = this.#unreadOf(call.tool).filter(
      ({ user, time }) => time > call.time - windowOf(limit) && (limit.per === "tenant" || user === call.user),
    );
    if ("calls" in limit) return { ...limit, calls: limit.calls - length };
    return length > 0 ? { ...limit, max: -Infinity } : limit;
  }

  /** With no user, words are spent in their thread. */
  #spenderOf(call: Made): string {
    return call.user === null ? threadOf(call) : keyOf(call.user);
  }
}
