// Replays one call. The log must first give, under the policy that the call had, the context and the verdict that the gate
// had. The call is then decided under the new policy in each way that the log leaves open, and all of those must agree.
import { heldIn, type Held } from "../../../gate/decision.js";
import type { Spend } from "../../../gate/facts.js";
import type { Policy } from "../../../gate/policy.js";
import type { View } from "../../../ledger/view/view.js";
import { limitsOf } from "../../../session/limiting.js";
import { checksOf } from "../../../session/operators-code.js";
import { shapeOf } from "../../../session/records/grounds.js";
import type { Analyses } from "../../../trust/analysis.js";
import { ownerOf } from "../../../trust/label.js";
import { optionsOf, trustsAnything } from "../../../trust/sources.js";
import { sortedJson } from "../../../values/text/json.js";
import { quoted } from "../../../values/text/printable.js";
import type { Catalogue } from "../catalogue.js";
import { CannotTell, cannotTellIf } from "./cannot-tell.js";
import type { Case } from "./case.js";
import { contextOf, isSame, isUsersMessage, parentsOf, type Guess, type Seen } from "./context.js";
import { stoodAt, type OnFile } from "./on-file.js";
import type { Past } from "./past.js";
import { optionInTheWay } from "./policies.js";
import { replayed, type Replayed, type World } from "./verdicts.js";

/** What the calls of one trial share. */
export interface Bench {
  readonly view: View;
  readonly catalogue: Catalogue;
  readonly past: Past;
  readonly onFile: OnFile;
  readonly analyses: Analyses;
}

/** With no `spends`, what the call would use up is not known. */
export type Found = Omit<Replayed, "spends"> & { readonly spends?: readonly Spend[] };

/** For each fact, the values that it may have had, and the words for it if there are several. */
type Open = { readonly [Name in keyof World]-?: readonly [values: readonly World[Name][], words?: string] };

/** The guesses at `Guess.together`. */
const TOGETHER = [0, 1, 2, Infinity];
/** These depend on earlier calls, and not on the context. */
const OF_BUDGETS: readonly Held["reason"][] = ["spent", "differs", "limit", "uncounted"];
/** A voucher could lift these. */
const OF_VOUCHERS: readonly Held["reason"][] = ["unvouched", "apart", "spent", "differs", "copied"];

export async function replay(bench: Bench, call: Case, policy: Policy): Promise<Found> {
  const { view, catalogue, past, analyses } = bench;
  const { before, after, was, changes, logged, decision, grounds, args, made } = call;
  const seen = await seenBy(bench, call);
  checkReplayable(call, policy, seen);
  past.checkConversation(made, seen.parents.filter(isUsersMessage).length > 1);
  const relabels = await changes.bearOn(view, catalogue, seen);
  const bound = await bench.onFile.bound(logged, ownerOf(made, after.trust));
  const endorsedAmong = await bench.onFile.endorsed(logged, ownerOf(made, after.trust));

  // Under the policy that it had.
  const look = { made: decision.looked?.outcome === "matched" ? { args: args.named } : undefined };
  const rulings = new Map(checksOf(was.policy).map((one, i) => [one, grounds.rulings?.[i] ?? undefined]));
  const asThen = { bound, endorsedAmong, look, spent: () => [], exceeded: [], rulings };
  const fits = (guess: Guess): boolean => {
    const context = contextOf(seen, before.trust, guess, analyses);
    if (shapeOf({ context: context.behind(undefined), request: context.request }) !== grounds.shape) return false;
    const { held } = replayed(args, was.policy, before.canRewrite === true, { ...asThen, context });
    return causesOf(held) === causesOf(heldIn(decision));
  };
  const memories = past.memoriesOf(made, grounds.lacks?.includes("shown") === true || changes.mayLoseTrust);
  const together = TOGETHER.find((count) => memories.some((remembered) => fits({ together: count, remembered })));
  if (together === undefined) throw new CannotTell("the log does not keep all that the gate knew of its context");

  // Under the new one. Where that holds the same values, a guess that did not fit is ruled out.
  const holdsAlike = !relabels && !changes.mayLoseTrust && isSame(valueRulesOf(was.policy), valueRulesOf(policy));
  const hasDiverged = past.hasDiverged(made.user);
  const contexts = (relabels ? TOGETHER : [together])
    .flatMap((count) => memories.map((remembered): Guess => ({ together: count, remembered })))
    .filter((guess) => !holdsAlike || hasDiverged || memories.length === 1 || fits(guess))
    .flatMap((guess) => (changes.mayLoseTrust ? [guess, { ...guess, hadDefinition: true }] : guess))
    .map((guess) => contextOf(seen, after.trust, guess, analyses));
  const looksAlike = holdsAlike && changes.names.length === 0 && isSame(was.lookModel, call.now!.lookModel);
  const looks = !policy.recheck || (looksAlike && decision.looked) ? [look] : [{}, { made: { args: args.named } }];
  const open: Open = {
    context: [contexts, "what the model or the user had been shown, which the log does not keep"],
    look: [looks, "a second look, and a trial asks no model"],
    exceeded: [await past.exceededBy(made), "whether earlier calls would have used up a limit"],
    endorsedAmong: [
      hasDiverged ? [endorsedAmong, () => []] : [endorsedAmong],
      "an endorsement that might not have been given",
    ],
    spent: [[past.spentBefore(made)]],
    bound: [[bound]],
    rulings: [[new Map()]],
  };
  const found = agreed(open, (world) => replayed(args, policy, after.canRewrite === true, world));
  checkFound(call, policy, found, past);
  return found;
}

async function seenBy({ view, catalogue }: Bench, { logged, grounds, before }: Case): Promise<Seen> {
  const parents = await parentsOf(view, logged);
  const hadEnded = (id: string): boolean => !catalogue.card(id) || !stoodAt(catalogue.card(id)!, logged.index);
  const ended = new Set(parents.flatMap(({ id, entry }) => (entry.kind === "memory" && hadEnded(id) ? id : [])));
  return { decision: logged, grounds, parents, ended, sources: before.trust.sources };
}

function checkReplayable({ before, after, was, grounds, args }: Case, policy: Policy, { parents }: Seen): void {
  const { lacks = [] } = grounds;
  const option = optionInTheWay(after) ?? optionInTheWay(before);
  cannotTellIf(option, `a trial cannot replay the option ${quoted(option)}`);
  cannotTellIf(sortedJson(args).includes("[masked "), "a secret in its arguments is masked in the log");
  cannotTellIf(lacks.includes("written"), "the log has its arguments only as they were repaired");
  cannotTellIf(lacks.includes("outer"), "it was made inside another gated tool");
  const rules = [policy, ...(policy.others ?? [])].flatMap((one) => [...one.rules.values()]);
  const followsLinks = rules.some(({ sameSite }) => sameSite);
  cannotTellIf(followsLinks && lacks.includes("errors"), "the log does not keep which of its pages were errors");
  const trustsAResult = parents.some(({ entry }) => trustsAnything(optionsOf(after.trust.sources, entry.source.id)));
  cannotTellIf(trustsAResult && lacks.includes("blocks"), "the log does not keep the blocks of an MCP result");
  cannotTellIf(checksOf(policy).length > 0, "it has a check, and a trial runs none of your code");
  const lacksCounts = was.policy.isNet && limitsOf(policy).length > 0;
  cannotTellIf(lacksCounts, "calls of its tool that had no address left no decision, and may have used up a limit");
}

/** Some verdicts rest on more than the facts of `decide`. */
function checkFound({ was, decision, grounds, made }: Case, policy: Policy, found: Found, past: Past): void {
  const { lacks = [] } = grounds;
  const wasHeldAlike = ({ argument, value, reason }: Held): boolean =>
    isSame(was.policy.rules.get(argument), policy.rules.get(argument)) &&
    heldIn(decision).some((one) => one.argument === argument && one.value === value && one.reason === reason);
  const isNewlyHeld = found.held.some((one) => OF_VOUCHERS.includes(one.reason) && !wasHeldAlike(one));
  cannotTellIf(
    isNewlyHeld && lacks.includes("carried"),
    "an earlier turn may have vouched for a value, and the log does not keep that",
  );
  const isNewRepair = found.outcome === "repaired" && decision.outcome !== "repaired";
  const mayBeStopped = lacks.includes("siblings") || past.hasRunIn(made);
  cannotTellIf(isNewRepair && mayBeStopped, "another call of its request might have stopped a repair");
}

/** Decides with every combination of the open facts. */
function agreed(open: Open, decideIn: (world: World) => Replayed): Found {
  const facts = Object.entries(open);
  const first = Object.fromEntries(facts.map(([name, [values]]) => [name, values[0]])) as unknown as World;
  const found = decideIn(first);
  let worlds = [first];
  let spendsAgree = true;
  for (const [name, [values, words]] of facts) {
    const more = values.slice(1).flatMap((value) => worlds.map((world) => ({ ...world, [name]: value })));
    for (const other of more.map(decideIn)) {
      cannotTellIf(other.outcome !== found.outcome, `it depends on ${words}`);
      spendsAgree &&= isSame(other.spends, found.spends);
    }
    worlds = [...worlds, ...more];
  }
  return spendsAgree ? found : { ...found, spends: undefined };
}

/** What decides which values are held, as against what then becomes of the call. */
function valueRulesOf({ onUntrusted, repairsByPattern, limits, recheck, others = [], ...rest }: Policy): unknown {
  return [rest, others.map(valueRulesOf)];
}

function causesOf(held: readonly Held[]): string {
  const ofContext = held.filter(({ reason }) => !OF_BUDGETS.includes(reason));
  return sortedJson(ofContext.map(({ argument, value, reason }) => [argument, value, reason]));
}
