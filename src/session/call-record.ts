// What the log holds about one call. Each change is made under the tenant's lock, so that of two calls, or two
// processes, that race for one act, one loses.
import { hex } from "../bytes.js";
import { checkedValuesOf } from "../gate/always.js";
import { toHeld, type Arguments, type Verdict } from "../gate/decide.js";
import type { Finding } from "../gate/finding.js";
import type { Check, Ruling } from "../gate/operators-check.js";
import { withRuling } from "../gate/ruling.js";
import { limitingOf, type Limiting } from "./limiting.js";
import { factsOf, type Facts, type Spend } from "../gate/facts.js";
import { heldIn, repairsOf, runs, type Decision } from "../gate/decision.js";
import { isCallOf, shownOf } from "../gate/shown.js";
import { contentOf } from "../ledger/entry/content.js";
import type { Logged } from "../ledger/entry/entry.js";
import { AGENT } from "../ledger/keys/principal.js";
import type { Draft } from "../ledger/log/draft.js";
import type { Log } from "../ledger/log/log.js";
import type { View } from "../ledger/view/view.js";
import { bury } from "./memories/delete.js";
import { logDecision, repeats, thoseThatRan, type DecisionContent } from "./records/decisions.js";
import { endorse } from "./records/endorsements.js";
import { groundsOf } from "./records/grounds.js";
import { originsOf } from "./records/origins.js";
import { writeWithParents } from "./records/parents.js";
import { logPolicy } from "./records/policies.js";
import { RanRecord } from "./records/ran.js";
import { giveBack, Outdated, spend } from "./records/spent.js";
import {
  appendStage,
  askedAtOf,
  dismiss,
  drop,
  isLate,
  isQuestion,
  lapseOf,
  latestOf,
  newReference,
} from "./records/questions.js";
import { questionsTag, settling, toQuestion, type Question, type QuestionContent } from "./records/questions.js";
import type { Scope } from "../scope.js";
import { sortedJson } from "../values/text/json.js";
import { audiencesOf } from "../trust/readers.js";
import type { Request } from "../trust/context.js";
import type { Evidence } from "../trust/evidence.js";
import type { GatedCall } from "./call.js";

/** A stage of a waiting call, or a tool's own pause, of this model step. It may no longer stand. */
export type Waiting = DecisionContent & { readonly logged: Logged; readonly stands: boolean };

export interface Settling {
  /** The waiting call that this settles. */
  readonly question?: Question;
  /** Set to endorse its held values. */
  readonly always?: boolean;
  /** Set when the task has started over after a pause, so that the call may have run already. */
  readonly restarted?: boolean;
  /** More to log in the same commit, if the verdict stands. */
  readonly also?: (draft: Draft) => Promise<unknown>;
}

/** How a held call is to wait. */
export type Holding = Pick<QuestionContent, "shownBy"> & Partial<QuestionContent>;

/** What a record needs, to hold a call to the operator's rules. */
export interface OperatorsRules {
  readonly singleUser: boolean;
  /** The request under way, if the calls that run in it are to be recorded for a second look. */
  readonly recordedIn?: Request;
  /** What the operator's checks say of these arguments. `heldIn` is the request in which the call began to wait. */
  rulingsOn(args: Arguments, heldIn?: string): Promise<ReadonlyMap<Check, Ruling>>;
}

export class CallRecord {
  readonly key: { readonly call: string; readonly task: string };
  /** Set once the facts are gathered. */
  facts: Facts = factsOf([], undefined);
  /** What the call has used up, once it is settled. */
  spends: readonly Spend[] = [];
  /** The request's decisions. Repairs and failures have a tag of their own, since every call must look at those. */
  readonly #tags: { readonly plain: Uint8Array; readonly notable: Uint8Array; readonly step: Uint8Array };

  constructor(
    readonly log: Log,
    readonly scope: Scope,
    private readonly call: GatedCall,
    private readonly request: string | undefined,
    readonly rules: OperatorsRules,
  ) {
    const { task, id, policy, args } = call;
    const key = hex(log.keys.mac("call", task?.id, id, policy.tool, sortedJson(args.raw))).slice(0, 32);
    const within = [scope.user, scope.session, request ?? task?.step ?? key];
    this.key = { call: key, task: task?.id ?? "" };
    this.#tags = {
      plain: log.keys.mac("request", ...within),
      notable: log.keys.mac("repairs", ...within),
      step: log.keys.mac("step", task?.step),
    };
  }

  get context(): readonly Evidence[] {
    return this.facts.context;
  }

  /** The step's questions and pauses, and this call's `own`, unless its tool has run on that and failed. */
  async waiting(view: View): Promise<{ waiting: Waiting[]; own?: Waiting }> {
    const waiting: Waiting[] = [];
    for (const logged of this.call.task ? await view.everTagged([this.#tags.step]) : []) {
      const content = contentOf<DecisionContent>(logged);
      if (content) waiting.push({ ...content, logged, stands: await view.stands(logged) });
    }
    const own = waiting.findLast(({ call }) => call === this.key.call);
    return { waiting, own: own && !own.stands && (await this.#hasFailedSince(view, own.logged)) ? undefined : own };
  }

  async #hasFailedSince(view: View, { index }: Logged): Promise<boolean> {
    return (await view.tagged([this.#tags.notable])).some((logged) => {
      const { call, decision } = contentOf<DecisionContent>(logged)!;
      return logged.index > index && call === this.key.call && decision.outcome === "failed";
    });
  }

  /** Logs the verdict, or else that it would do a second time what is done, or that its approval has lapsed. */
  async settle(verdict: Verdict, { question, always, restarted, also }: Settling = {}): Promise<Verdict> {
    const denied = await this.#deniedNow(verdict, question);
    const { plain, notable } = this.#tags;
    const isRepair = repairsOf(verdict.decision).length > 0;
    return writeWithParents(this.log, this.scope.tenant, async (draft, logParents) => {
      const dropped = question && (await this.#dropped(draft, question, runs(verdict.decision)));
      if (dropped) return dropped;
      const isOpen = !question || (await draft.stands(question.logged));
      const ran = thoseThatRan(await draft.tagged(isRepair || restarted ? [plain, notable] : [notable]));
      const ranBefore = restarted && ran.some(({ call }) => call === this.key.call);
      const decisions = ran.map(({ decision }) => decision);
      const isTwice = runs(verdict.decision) && (ranBefore || repeats(verdict.decision, decisions));
      let settled = isOpen && !isTwice ? verdict : this.duplicate();
      const record = runs(settled.decision) ? await this.#ranRecord(draft) : undefined;
      const { look } = this.facts;
      // One look covers one call, and a call of the same reply may have got here first.
      if (look?.made && !question && record?.has(verdict.args.named, this.call.policy))
        throw new Outdated({ look: { looked: look.looked } });
      if (runs(settled.decision))
        settled = denied.length ? refusal(settled, denied) : await this.#counted(draft, settled, question);
      const basis = await this.#basis(draft, question, isRepair && !runs(settled.decision));
      const content = { decision: settled.decision, ...this.key, ...basis };
      const logged = await logDecision([draft, logParents], this, isRepair ? notable : plain, content);
      if (runs(settled.decision)) await record?.add(logged, settled, this.call.policy, this.facts);
      if (!isOpen) return settled;
      if (question) await draft.retire(question.logged);
      if (question && always && runs(settled.decision)) await endorseHeld(draft, this.scope, question);
      await also?.(draft);
      return settled;
    });
  }

  /** What a decision rests on: the policy, and either its own facts or the question that it answers. */
  async #basis(
    draft: Draft,
    question?: Question,
    isRewritten = false,
  ): Promise<Pick<DecisionContent, "policy" | "grounds" | "askedAt">> {
    const policy = await logPolicy(draft, this.call.inForce);
    if (question) return { policy, askedAt: askedAtOf(question) };
    return {
      policy,
      grounds: groundsOf(this.facts, this.call.args, { siblings: this.call.hasSiblings, written: isRewritten }),
    };
  }

  #ranRecord(draft: Draft): Promise<RanRecord> | undefined {
    const { recordedIn } = this.rules;
    return recordedIn && RanRecord.open(draft, this.scope, recordedIn);
  }

  /** An approval may come days after the check, and a repair or an edit gives arguments that it has not seen. */
  async #deniedNow({ decision, args }: Verdict, question: Question | undefined): Promise<Finding[]> {
    if (decision.outcome !== "approved" && decision.outcome !== "repaired") return [];
    const rulings = [...(await this.rules.rulingsOn(args, question?.request)).values()];
    const stops = rulings.find((ruling) => ruling === "deny" || (ruling === "hold" && !question));
    return withRuling([], stops, args.named, this.facts);
  }

  /** Counts a call that is about to run against its limits and its authority, or else refuses it. */
  async #counted(draft: Draft, verdict: Verdict, question: Question | undefined): Promise<Verdict> {
    const { exceeded, count } = await this.#limiting(draft, verdict.args, question);
    // A reviewer lifts the limits that they were shown, and no other.
    const lifted = question?.shownBy === "queue" ? heldIn(question.decision) : [];
    const left = exceeded.filter(
      ({ text }) => !lifted.some(({ reason, value }) => reason === "limit" && value === text),
    );
    if (left.length && (question || verdict.decision.outcome === "repaired")) return refusal(verdict, left);
    if (left.length) throw new Outdated({ exceeded });
    this.spends = await spend(draft, this.scope, verdict, this.call.policy, this.facts);
    await count();
    return verdict;
  }

  /** The limits that a call would pass now. Nobody is asked about a call without knowing that. */
  async exceededBy(args: Arguments): Promise<Finding[]> {
    return (await this.log.write(this.scope.tenant, (draft) => this.#limiting(draft, args))).exceeded;
  }

  #limiting(draft: Draft, { named }: Arguments, question?: Question): Promise<Limiting> {
    // A yes is a request of its own, and must not make room for the call that it answers.
    const request = question?.request ?? this.request;
    return limitingOf(draft, this.call.policy, named, { ...this.scope, request, singleUser: this.rules.singleUser });
  }

  /** The verdict on a waiting call that somebody else has dropped, or that may no longer run. */
  async #dropped(draft: Draft, question: Question, isApproved: boolean): Promise<Verdict | undefined> {
    const latest = await latestOf(draft, question);
    if (!latest) return undefined;
    const ending = latest.ending ?? (isApproved ? await lapseOf(draft, latest) : undefined);
    if (ending === undefined || ending === "ran" || ending === "failed") return undefined;
    const isTold = latest.shownBy !== "queue";
    if (latest.stage !== "ended") await drop(draft, latest, ending, { isTold });
    else if (isTold) await dismiss(draft, latest);
    return { args: this.call.args, decision: settling(latest, ending) };
  }

  /** Logs that the call is asked about, and returns its record. One that already waits is returned in its place. */
  hold({ decision, args, endorsable }: Verdict, holding: Holding): Promise<Question> {
    const { shownBy } = holding;
    const reference = newReference(shownBy);
    const { tag, isSame } = this.#placeOf(decision, holding, reference);
    return writeWithParents(this.log, this.scope.tenant, async (draft, logParents) => {
      const standing = (await draft.tagged([tag])).filter(isQuestion).map(toQuestion);
      const same = standing.find((one) => one.shownBy === shownBy && one.stage !== "ended" && isSame(one));
      if (same) return same;
      // The decision and the record need the same edges, and a context is logged once.
      const edges = await logParents(this.scope, this.context);
      const named = { ...this.key, decision, reference };
      const asked = await logDecision([draft, async () => edges], this, this.#tags.plain, {
        ...named,
        ...(await this.#basis(draft)),
      });
      const held = heldIn(decision);
      const audiences = audiencesOf(this.context);
      const values = checkedValuesOf(args.named, this.call.policy);
      const vouched = values.map(({ value }) => value).filter((value) => !held.some((one) => one.value === value));
      const content: QuestionContent = {
        ...named,
        endorsable: endorsable?.map((one) => ({ ...one, origins: originsOf({ held: [one] }, this.context, edges) })),
        beside: values.map(({ argument, canonical }) => ({ argument, canonical })),
        origins: originsOf({ held, vouched }, this.context, edges),
        shown: shownOf(args),
        ...(audiences.length > 0 && { audiences }),
        stage: "held",
        ...holding,
      };
      return appendStage(draft, asked, content, tag);
    });
  }

  /** A waiting call is tagged where its answer will look for it. */
  #placeOf(
    decision: Decision,
    { shownBy, request }: Holding,
    reference: string,
  ): { tag: Uint8Array; isSame: (other: Question) => boolean } {
    const { keys } = this.log;
    const isSameCall = (other: Question): boolean =>
      isCallOf(other.decision, decision.tool, decision.args) && !isLate(other, this.log.now());
    switch (shownBy) {
      case "ask":
        // A task shows one question at a time, so that an answer can only be to that one.
        return { tag: this.#tags.step, isSame: ({ task }) => task === this.key.task };
      case "approve":
        return { tag: keys.mac("approve", reference), isSame: () => false };
      case "confirm": {
        const isSame = (other: Question): boolean =>
          isSameCall(other) && other.request === request && other.stage !== "granted";
        return { tag: questionsTag(keys, this.scope), isSame };
      }
      case "queue": {
        // With no thread there is no chat to tell, and each of the user's runs would read all that they had ever queued.
        // Each request is then a conversation of its own: January's bill and February's may make the same call.
        const alone = keys.mac("queued", this.scope.user, this.request, decision.tool, sortedJson(decision.args));
        return { tag: this.scope.session === null ? alone : questionsTag(keys, this.scope), isSame: isSameCall };
      }
    }
  }

  duplicate(): Verdict {
    const { args, policy } = this.call;
    return { args, decision: { tool: policy.tool, args: args.raw, outcome: "duplicate" } };
  }

  async paused(decision: Decision): Promise<void> {
    if (!this.call.task) return;
    const { user, session, tenant } = this.scope;
    const fields = { kind: "pause", label: "DERIVED_TRUSTED", source: { kind: "agent" }, user, session } as const;
    await this.log.write(tenant, (draft) =>
      draft.append(AGENT, { ...fields, tag: this.#tags.step }, { decision, ...this.key }),
    );
  }

  /** False if another process has already taken up the pause. */
  takeUp(pause: Logged): Promise<boolean> {
    return this.log.write(this.scope.tenant, async (draft) => {
      if (!(await draft.stands(pause))) return false;
      await bury(draft, this.scope, pause, "agent");
      return true;
    });
  }

  async failed({ args: { named }, decision: { tool, args } }: Verdict): Promise<void> {
    const content = { decision: { tool, args, outcome: "failed" }, ...this.key } as const;
    await writeWithParents(this.log, this.scope.tenant, async (...writer) => {
      await giveBack(writer[0], this.scope, this.spends);
      await (await this.#ranRecord(writer[0]))?.remove(named, this.call.policy);
      await logDecision(writer, this, this.#tags.notable, content);
    });
  }
}

async function endorseHeld(draft: Draft, scope: Scope, { decision, endorsable = [], beside }: Question): Promise<void> {
  for (const value of endorsable) await endorse(draft, scope, { tool: decision.tool, ...value, beside });
}

function refusal({ args, decision: { tool } }: Verdict, findings: readonly Finding[]): Verdict {
  const held = findings.map((finding) => toHeld(finding));
  return { args, decision: { tool, args: args.raw, outcome: "refused", held, repairs: [] } };
}
