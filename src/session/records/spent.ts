// What each user's calls have spent. There is one standing entry for each key, and it is read and replaced in the commit
// that logs a decision, so two calls that race cannot both spend one order.
import { valuesOf } from "../../gate/arguments.js";
import { check } from "../../gate/check.js";
import type { Verdict } from "../../gate/decide.js";
import type { Facts, Spend, Spent } from "../../gate/facts.js";
import type { Policy } from "../../gate/policy.js";
import { spendingOf } from "../../gate/spending.js";
import { contentOf } from "../../ledger/entry/content.js";
import { AGENT } from "../../ledger/keys/principal.js";
import type { Draft } from "../../ledger/log/draft.js";
import type { Scope } from "../../scope.js";
import { TALLIES } from "./kept.js";
import { Versions, type Version } from "./versions.js";

/** Of what earlier requests spent under one key, so many items are kept. */
const EARLIER = 32;

export interface SpentContent {
  readonly text: "";
  readonly spent: readonly Spent[];
  /** The index of the version before, which retention may have passed while it stood. */
  readonly after?: number;
}

class Spendings {
  readonly #entries = new Map<string, Version>();
  readonly #versions: Versions;

  constructor(
    draft: Draft,
    private readonly scope: Scope,
  ) {
    this.#versions = new Versions(draft.view, draft.keys, draft);
  }

  /** Runs a pure function of what is spent, until it has asked for no key that is yet to be read. */
  async consult<T>(work: (spent: Facts["spent"]) => T): Promise<T> {
    for (;;) {
      const unread = new Set<string>();
      const result = work((key) => {
        if (!this.#entries.has(key)) unread.add(key);
        return this.spentUnder(key);
      });
      await this.#read([...unread]);
      // A key with no entry has just been taken for empty, which was right.
      if ([...unread].every((key) => !this.#entries.get(key)!.logged)) return result;
    }
  }

  readonly spentUnder: Facts["spent"] = (key) => {
    const logged = this.#entries.get(key)?.logged;
    return (logged && contentOf<SpentContent>(logged)?.spent) ?? [];
  };

  /** With `sign` -1 it gives back what a call that failed had spent. */
  async add(spends: readonly Spend[], sign: 1 | -1 = 1): Promise<void> {
    const keys = [...new Set(spends.map(({ key }) => key))];
    await this.#read(keys.filter((key) => !this.#entries.has(key)));
    for (const key of keys) {
      const spent = spends.filter((spend) => spend.key === key).reduce(adding(sign), this.spentUnder(key));
      const { user, session } = this.scope;
      const fields = {
        kind: "observation",
        label: "DERIVED_TRUSTED",
        source: { kind: "agent", id: TALLIES.spent },
      } as const;
      const before = this.#entries.get(key)!;
      const content: SpentContent = { text: "", spent, ...(before.logged && { after: before.logged.index }) };
      this.#entries.set(key, await this.#versions.replace(before, AGENT, { ...fields, user, session }, content));
    }
  }

  /** With no user, words vouch only in their thread, and that is where they are spent. */
  async #read(keys: readonly string[]): Promise<void> {
    const { user, session } = this.scope;
    const named = keys.map((key) => JSON.stringify(["spent", user, user === null ? session : null, key]));
    for (const [i, version] of (await this.#versions.latest(named)).entries()) this.#entries.set(keys[i]!, version);
  }
}

export const adding =
  (sign: number) =>
  (spent: readonly Spent[], { request, name, amount }: Spend): readonly Spent[] => {
    const own = spent.filter((one) => one.request === request);
    const total = (own.find((one) => one.name === name)?.amount ?? 0) + sign * amount;
    return [
      ...spent.filter((one) => one.request !== request).slice(-EARLIER),
      ...own.filter((one) => one.name !== name),
      ...(total > 0 ? [{ request, name, amount: total }] : []),
    ];
  };

/** Thrown inside a commit, before anything is staged: the call was decided without these facts, and they hold it. */
export class Outdated extends Error {
  constructor(readonly facts: Partial<Facts>) {
    super("Earlier calls have used up what allowed this one.");
  }
}

/** Counts what a call that is about to run uses up. A person's approval needs no authority, and still uses it up. */
export async function spend(
  draft: Draft,
  scope: Scope,
  { args, decision }: Verdict,
  policy: Policy,
  facts: Facts,
): Promise<readonly Spend[]> {
  const spendings = new Spendings(draft, scope);
  const values = valuesOf(args.named, policy);
  const { findings, spends } = await spendings.consult((spent) =>
    spendingOf(args.named, values, policy, { ...facts, spent }),
  );
  const isUnasked = decision.outcome === "allowed" || decision.outcome === "repaired";
  if (isUnasked && findings.length && check(args.named, policy, { ...facts, spent: spendings.spentUnder }).length) {
    throw new Outdated({ spent: spendings.spentUnder });
  }
  await spendings.add(spends);
  return spends;
}

/** For a call whose tool failed. Another try is judged afresh. */
export function giveBack(draft: Draft, scope: Scope, spends: readonly Spend[]): Promise<void> {
  return new Spendings(draft, scope).add(spends, -1);
}
