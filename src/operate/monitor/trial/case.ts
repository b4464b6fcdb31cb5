// A logged call as the gate first met it, with the policy that it had and the one that is tried.
import type { Arguments } from "../../../gate/decide.js";
import { heldIn, repairsOf, type Decision } from "../../../gate/decision.js";
import { holdsCode } from "../../../gate/described.js";
import type { Gating } from "../../../gate/table.js";
import { contentOf } from "../../../ledger/entry/content.js";
import type { Logged } from "../../../ledger/entry/entry.js";
import type { View } from "../../../ledger/view/view.js";
import type { DecisionContent } from "../../../session/records/decisions.js";
import type { Grounds } from "../../../session/records/grounds.js";
import { isRecord } from "../../../values/text/json.js";
import { CannotTell } from "./cannot-tell.js";
import { isSame, SourceChanges } from "./context.js";
import type { Made } from "./past.js";
import { gatingUnder, readLoggedPolicy, statedBy, statedIn, type Candidate, type Stated } from "./policies.js";

interface Pair {
  readonly before: Stated;
  readonly after: Stated;
  readonly changes: SourceChanges;
}

export interface Case extends Pair {
  readonly logged: Logged;
  readonly decision: Decision;
  readonly grounds: Grounds;
  readonly args: Arguments;
  readonly was: Gating;
  /** Undefined if the policy that is tried does not gate it. */
  readonly now: Gating | undefined;
  readonly made: Made;
}

export class Cases {
  /** By the id of the logged policy. */
  readonly #pairs = new Map<string, Pair | undefined>();

  constructor(
    private readonly view: View,
    private readonly candidate: Candidate,
  ) {}

  async of(logged: Logged | undefined): Promise<Case> {
    if (!logged?.content) throw new CannotTell("its decision is erased or withheld");
    const { decision, policy, grounds } = contentOf<DecisionContent>(logged)!;
    if (!policy || !grounds) throw new CannotTell("it was decided before policies were logged");
    if (!this.#pairs.has(policy)) this.#pairs.set(policy, await this.#pairOf(policy));
    const pair = this.#pairs.get(policy);
    const raw = asTheModelWrote(decision);
    const was = pair && gatingUnder(pair.before, raw);
    if (!pair || !was) throw new CannotTell("the policy that it was decided under is withheld");
    const named = grounds.named ?? raw;
    const now = gatingUnder(pair.after, raw);
    const { tenant, user, session, time } = logged.entry;
    const whom = { tenant, user, session, request: grounds.request, singleUser: pair.after.trust.singleUser === true };
    const made = { ...whom, tool: decision.tool, args: named, time, policy: now?.policy };
    return { ...pair, logged, decision, grounds, args: { raw, parsed: named, named }, was, now, made };
  }

  async #pairOf(id: string): Promise<Pair | undefined> {
    const logged = await readLoggedPolicy(this.view, id);
    if (!logged) return undefined;
    const before = statedIn(logged);
    const after = statedBy(this.candidate, before);
    return { before, after, changes: new SourceChanges(before.trust.sources, after.trust.sources) };
  }
}

/** Whether its rules and its sources are known to be those that it had. Those with code in them never are. */
export function isRuledAsItWas({ was, now, changes }: Case): boolean {
  return isSame(was, now) && !holdsCode(was.policy) && changes.names.length === 0;
}

/** A repaired call is logged with the values that ran. */
export function asTheModelWrote(decision: Decision): unknown {
  const args = structuredClone(decision.args);
  for (const { argument, value } of repairsOf(decision)) {
    const held = heldIn(decision).find((one) => one.argument === argument);
    const steps = argument.split(".");
    const holder = steps.slice(0, -1).reduce((at, step) => (isRecord(at) ? at[step] : undefined), args);
    if (held && isRecord(holder)) holder[steps.at(-1)!] = typeof value === "number" ? Number(held.value) : held.value;
  }
  return args;
}
