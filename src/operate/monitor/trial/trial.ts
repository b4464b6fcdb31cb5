// What another policy would have made of the logged calls. It runs no tool, no model and none of the operator's code.
// It takes the model's calls, its notes and people's answers as they were. Where it would have to guess, it says so.
import { setImmediate as nextTurn } from "node:timers/promises";
import { chunks } from "../../../bytes.js";
import { LineageError } from "../../../errors.js";
import { heldIn, runs, type Held } from "../../../gate/decision.js";
import { described } from "../../../gate/described.js";
import { contentOf } from "../../../ledger/entry/content.js";
import type { Logged } from "../../../ledger/entry/entry.js";
import type { View } from "../../../ledger/view/view.js";
import type { DecisionContent } from "../../../session/records/decisions.js";
import { Analyses } from "../../../trust/analysis.js";
import { opensCall, type Card, type Catalogue } from "../catalogue.js";
import { CannotTell, cannotTellIf } from "./cannot-tell.js";
import { Cases, isRuledAsItWas, type Case } from "./case.js";
import { isSame } from "./context.js";
import { OnFile } from "./on-file.js";
import { Past, type Made } from "./past.js";
import type { Candidate } from "./policies.js";
import { replay, type Bench, type Found } from "./replay.js";
import { outcomeOf, type Outcome } from "./verdicts.js";

export type Result = { readonly id: string } & (
  | { readonly is: "same" }
  | { readonly is: "changed"; readonly would: Outcome; readonly held: readonly Held[] }
  | { readonly is: "unknown"; readonly why: string }
);

const runsAsWritten = (outcome: Outcome): boolean => outcome === "allowed" || outcome === "audited";

export class Trial {
  readonly #past = new Past();
  readonly #cases: Cases;
  readonly #bench: Bench;
  /** By the id of its first decision, each call that goes as it did so far. `isCertain`: its limits are as they were. */
  readonly #unchanged = new Map<string, { made: Made; isCertain: boolean }>();

  constructor(
    private readonly view: View,
    private readonly catalogue: Catalogue,
    candidate: Candidate,
  ) {
    this.#cases = new Cases(view, candidate);
    this.#bench = { view, catalogue, past: this.#past, onFile: new OnFile(view, catalogue), analyses: new Analyses() };
  }

  /** Oldest first, as if the policy had been adopted just before the latest `most` calls. */
  async run(most: number): Promise<Result[]> {
    const cards = this.catalogue.cards.filter(({ kind }) => kind === "decision");
    const tried = new Set(cards.filter(isTried).slice(-most));
    const results: Result[] = [];
    for (const some of chunks(cards, 10)) {
      const found = await this.view.byIds(some.map(({ id }) => id));
      for (const card of some) {
        const logged = found.find(({ id }) => id === card.id);
        if (tried.has(card)) results.push(await this.#try(card.id, logged));
        else await this.#takeAsItWent(card, logged);
      }
      await nextTurn();
    }
    return results;
  }

  async #try(id: string, logged: Logged | undefined): Promise<Result> {
    let call: Case | undefined;
    try {
      call = await this.#cases.of(logged);
      const found = await this.#judge(call);
      await this.#note(call, found);
      return found.outcome === outcomeOf(call.decision)
        ? { id, is: "same" }
        : { id, is: "changed", would: found.outcome, held: found.held };
    } catch (error) {
      // A rule that names an argument which the tool lacks is a mistake in the policy, as it would be in a run.
      const isOurs = error instanceof CannotTell || (error instanceof LineageError && error.code === "LIMIT_EXCEEDED");
      if (!isOurs) throw error;
      if (call) await this.#note(call, undefined);
      else await this.#takeAsItWent(this.catalogue.card(id)!, logged);
      return { id, is: "unknown", why: error.message };
    }
  }

  async #judge(call: Case): Promise<Found> {
    const { before, after, now, decision, made } = call;
    if (!now) return { outcome: "allowed", held: [], spends: [] };
    const hasSameTrust = isSame({ ...before.trust, sources: {} }, { ...after.trust, sources: {} });
    cannotTellIf(!hasSameTrust, "a trial cannot replay a change to trustUser or singleUser");
    cannotTellIf(
      JSON.stringify(described(now.policy)).includes("[masked "),
      "a value in its rules is masked in the log",
    );
    if (!isRuledAsItWas(call) || !this.#past.leavesAlone(made)) return replay(this.#bench, call, now.policy);
    // Nothing that bears on it has changed. It is replayed only to learn what it spends.
    const again = await replay(this.#bench, call, now.policy).catch((error: unknown) => {
      if (!(error instanceof CannotTell)) throw error;
    });
    return { outcome: outcomeOf(decision), held: heldIn(decision), spends: again?.spends };
  }

  /** `found` is undefined if it cannot be told what becomes of the call. */
  async #note(call: Case, found: Found | undefined): Promise<void> {
    const { made, was, now, decision, logged } = call;
    const past = this.#past;
    const [before, after] = [outcomeOf(decision), found?.outcome];
    const goesAlike = after !== undefined && (before === after || (runsAsWritten(before) && runsAsWritten(after)));
    if (!isRuledAsItWas(call)) past.noteReruled(made);
    if (goesAlike) this.#unchanged.set(logged.id, { made, isCertain: isSame(was.policy.limits, now?.policy.limits) });
    else past.noteDiverged(made);

    const isRun = after !== undefined && (runsAsWritten(after) || after === "repaired");
    const mayRun = isRun || (!goesAlike && after !== "refused");
    if (mayRun) await past.noteCount(made, isRun);
    if (mayRun) past.noteSpent(made, isRun && after !== "repaired" ? found!.spends : undefined);
    if (after === "asked" && now?.policy.onUntrusted === "confirm") past.noteEntangled(made);
    if (!isRun) past.noteMayBeHeld(made);
  }

  /** For an answer, a failure, and a call that came before those that are tried. */
  async #takeAsItWent(card: Card, logged: Logged | undefined): Promise<void> {
    const { user, time } = card;
    const unread = { tool: logged?.entry.source.id ?? card.call?.tool, user, time };
    if (!logged?.content) return this.#past.noteUnread(unread);
    const { decision } = contentOf<DecisionContent>(logged)!;
    if (card.opening) {
      const { made, isCertain } = this.#unchanged.get(card.opening.id) ?? {};
      if (!card.opening.call?.policy && runs(decision)) return this.#past.noteUnread(unread);
      if (!made || (!runs(decision) && decision.outcome !== "failed")) return;
      const answered = { ...made, args: decision.args, time };
      this.#past.noteSpent(answered);
      if (runs(decision)) await this.#past.noteCount(answered, isCertain === true);
      return;
    }
    const call = await this.#cases.of(logged).catch(() => undefined);
    if (!call) return this.#past.noteUnread(unread);
    const { made } = call;
    // A limit that is new would start from nothing.
    const isCertain = isSame(call.was.policy.limits, call.now?.policy.limits);
    this.#unchanged.set(logged.id, { made, isCertain });
    if (!runs(decision)) return this.#past.noteMayBeHeld(made);
    this.#past.noteSpent(made);
    await this.#past.noteCount(made, isCertain);
  }
}

/** A repeat of a call that has run is refused under any policy. */
export function isTried(card: Card): boolean {
  return opensCall(card) && card.call?.outcome !== "duplicate" && card.call?.outcome !== "failed";
}
