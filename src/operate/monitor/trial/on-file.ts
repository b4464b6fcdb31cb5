// The `binds` entries and the endorsements that stood when a past call was decided.
import { chunks } from "../../../bytes.js";
import { checkedValuesOf, covers } from "../../../gate/always.js";
import type { Bound, Endorsable } from "../../../gate/facts.js";
import type { Policy } from "../../../gate/policy.js";
import { contentOf, type MemoryContent } from "../../../ledger/entry/content.js";
import type { Logged } from "../../../ledger/entry/entry.js";
import { isTrusted } from "../../../ledger/entry/label.js";
import type { View } from "../../../ledger/view/view.js";
import type { EndorsementContent } from "../../../session/records/endorsements.js";
import { hasExpired } from "../../../session/records/expiry.js";
import { isOwnedBy, labelFor, type Owner } from "../../../trust/label.js";
import type { Card, Catalogue } from "../catalogue.js";
import { cannotTellIf } from "./cannot-tell.js";

export function stoodAt({ index, next, revocation, erasure }: Card, at: number): boolean {
  return index < at && [next, revocation, erasure].every((end) => !end || end.index > at);
}

export class OnFile {
  readonly #cards: readonly Card[];
  readonly #read = new Map<string, Logged>();

  constructor(
    private readonly view: View,
    catalogue: Catalogue,
  ) {
    this.#cards = catalogue.cards.filter(({ kind, binds }) => kind === "endorsement" || (kind === "memory" && binds));
  }

  async bound(decision: Logged, owner: Owner): Promise<Bound[]> {
    const bound: Bound[] = [];
    for (const logged of await this.#standing(decision, "memory")) {
      const { id, entry } = logged;
      const { binds, lifetime } = contentOf<MemoryContent>(logged)!;
      if (binds?.tool !== decision.entry.source.id || !isTrusted(labelFor(entry, owner))) continue;
      if (await hasExpired(this.view, { id, lifetime }, decision.entry.time)) continue;
      bound.push({ id, binds, seed: entry.source.kind === "system_seed" });
    }
    return bound;
  }

  /** Gives a function from the values that nothing else lets through to those of them that were endorsed. */
  async endorsed(
    decision: Logged,
    owner: Owner,
  ): Promise<(args: unknown, policy: Policy, held: readonly Endorsable[]) => Endorsable[]> {
    const own = (await this.#standing(decision, "endorsement"))
      .filter(({ entry }) => isOwnedBy(entry, owner))
      .map((logged) => contentOf<EndorsementContent>(logged)!)
      .filter(({ tool }) => tool === decision.entry.source.id);
    return (args, policy, held) =>
      held.filter((value) =>
        own.some(
          (one) =>
            one.argument === value.argument &&
            one.canonical === value.canonical &&
            covers(one, checkedValuesOf(args, policy), held),
        ),
      );
  }

  async #standing({ index, entry }: Logged, kind: Card["kind"]): Promise<Logged[]> {
    const cards = this.#cards.filter(
      (card) => card.kind === kind && (card.user === entry.user || card.user === null) && stoodAt(card, index),
    );
    const unread = cards.map(({ id }) => id).filter((id) => !this.#read.has(id));
    for (const ids of chunks(unread, 16))
      for (const logged of await this.view.byIds(ids)) this.#read.set(logged.id, logged);
    const found = cards.map(({ id }) => this.#read.get(id));
    cannotTellIf(
      found.some((logged) => !logged?.content),
      "a record on file that it could rest on is erased or withheld",
    );
    return found as Logged[];
  }
}
