// One call's way through the gate: decide, ask if need be, and log, all before the tool runs.
import { hex } from "../src/bytes.js";
import { contentOf } from "../src/ledger/entry/content.js";
import type { Logged } from "../src/ledger/entry/entry.js";
import { LineageError } from "../src/errors.js";
import { check } from "../src/gate/check.js";
import { repairsOf, runs, type Decision } from "../src/gate/decision.js";
import { AGENT } from "../src/ledger/keys/principal.js";
import { bury } from "../src/memories/delete.js";
import { logDecision, repeats, type DecisionContent } from "../src/records/decisions.js";
import { endorse } from "../src/records/endorsements.js";
import { isRecord, sortedJson } from "../src/text/json.js";
import { judge, type Arguments, type Case, type Gate, type Verdict } from "./judge.js";
import { ANSWER_SHAPES, toAnswer, toInterrupt, toRequest, type Approve, type ReviewDecision } from "./review.js";
import type { Task } from "./task.js";

export interface Outcome extends Verdict {
  /** What the person said in rejecting it. */
  readonly reason?: string;
}

type Waiting = DecisionContent & { logged: Logged; stands: boolean };

export class GatedCall {
  readonly #key: { call: string; task: string };
  readonly #requestTag: Uint8Array;
  readonly #stepTag: Uint8Array;

  constructor(
    private readonly gate: Gate,
    private readonly approve: Approve | undefined,
    private readonly at: Case,
    private readonly given: Arguments,
    callId: string | undefined,
    private readonly task: Task | undefined,
  ) {
    const { log, scope, step, request } = at;
    const call = hex(log.keys.mac("call", task?.id, callId, gate.policy.tool, sortedJson(given.raw))).slice(0, 32);
    this.#key = { call, task: task?.id ?? "" };
    this.#requestTag = log.keys.mac(
      "request",
      scope.user,
      scope.session,
      step?.request ?? request?.id ?? task?.step ?? call,
    );
    this.#stepTag = log.keys.mac("step", task?.step);
  }

  /** Resolves once the decision is on disk. Throws an interrupt while a person is being asked. */
  async decide(): Promise<Outcome> {
    const waiting = await this.#waiting();
    const mine = waiting.findLast(({ call }) => call === this.#key.call);
    if (mine) return this.#resume(mine, waiting);
    const verdict = await judge(this.gate, this.given, this.at);
    // A node that runs several tools starts them all over after a pause.
    const restarted = waiting.some(({ task }) => task === this.#key.task);
    if (verdict.decision.outcome !== "asked") return this.#settle(verdict, { restarted });
    if (!this.approve) return this.#ask(verdict.decision);
    const { tenant, user } = this.at.scope;
    const said = await this.approve(structuredClone(toRequest(verdict.decision)), { tenant, user });
    const answer = toAnswer(
      typeof said === "boolean" ? { type: said ? "approve" : "reject" } : said,
      verdict.decision.tool,
    );
    if (!answer) throw new LineageError("INVALID_INPUT", `\`approve\` must return true, false, ${ANSWER_SHAPES}.`);
    return this.#answered(verdict.decision, answer);
  }

  /** The tool itself has interrupted. It will start over, and must not be judged, logged or asked about again. */
  async paused({ decision }: Verdict): Promise<void> {
    if (!this.task) return;
    const { user, session, tenant } = this.at.scope;
    const fields = { kind: "pause", label: "DERIVED_TRUSTED", source: { kind: "agent" }, user, session } as const;
    await this.at.log.write(tenant, (draft) =>
      draft.append(AGENT, { ...fields, tag: this.#stepTag }, { decision, ...this.#key }),
    );
  }

  /** The questions and pauses of this step, answered or not. */
  async #waiting(): Promise<Waiting[]> {
    if (!this.task) return [];
    return this.at.log.read(this.at.scope.tenant, async (view) => {
      const waiting: Waiting[] = [];
      for (const logged of await view.everTagged([this.#stepTag])) {
        const content = contentOf<DecisionContent>(logged);
        if (content) waiting.push({ ...content, logged, stands: await view.stands(logged) });
      }
      return waiting;
    });
  }

  async #resume({ logged, stands, decision }: Waiting, waiting: readonly Waiting[]): Promise<Outcome> {
    const { task, at } = this;
    if (!stands) return this.#settle(this.#duplicate());
    if (logged.entry.user !== at.scope.user) {
      const fix = "Resume with the tenant_id and user_id that the run began with.";
      throw new LineageError("SCOPE_CONFLICT", `This call is waiting for another user. ${fix}`);
    }
    if (logged.entry.kind === "pause") {
      const claimed = await at.log.write(at.scope.tenant, async (draft) => {
        return (await draft.stands(logged)) && (await bury(draft, at.scope, logged, "agent"), true);
      });
      return claimed ? { decision, args: await this.gate.parse(decision.args) } : this.#settle(this.#duplicate());
    }
    const resumed = task!.takeAnswer();
    if (!resumed) return task!.pause(toInterrupt(decision));
    const { decisions = [resumed.value] } = isRecord(resumed.value) ? resumed.value : {};
    const answer =
      Array.isArray(decisions) && decisions.length === 1 ? toAnswer(decisions[0], decision.tool) : undefined;
    if (!resumed.addressed && answer?.type !== "reject" && waiting.some((other) => other.task !== this.#key.task)) {
      const how = "Command({ resume: { [interrupt.id]: { decisions: [decision] } } })";
      return task!.pause(toInterrupt(decision, `Several calls were held, so each answer must name its own: ${how}.`));
    }
    const edit = answer?.type === "edit" ? answer.editedAction.args : undefined;
    const fits = !edit || (await this.gate.parse(edit).then(Boolean, () => false));
    if (answer && fits) return this.#answered(decision, answer, logged);
    const fault = answer
      ? "The edited arguments do not fit the tool's schema."
      : `Resume with { decisions: [one] }, where one is ${ANSWER_SHAPES}.`;
    return task!.pause(toInterrupt(decision, fault));
  }

  /** A task shows one question at a time, so that an answer can only be to that one. */
  async #ask(decision: Decision): Promise<never> {
    const { task, at } = this;
    if (!task) {
      const fix =
        "Pass `checkpointer` to the agent and a thread_id to the run, or give the tool an `approve` callback.";
      throw new LineageError(
        "NO_CHECKPOINTER",
        `${decision.tool} must ask the user, but there is no checkpointer. ${fix}`,
      );
    }
    const shown = await at.log.write(at.scope.tenant, async (draft) => {
      for (const logged of await draft.tagged([this.#stepTag])) {
        const open = contentOf<DecisionContent>(logged);
        if (logged.entry.kind === "decision" && open?.task === this.#key.task) return open.decision;
      }
      await logDecision(draft, at.scope, at.context, this.#stepTag, { decision, ...this.#key });
      return decision;
    });
    return task.pause(toInterrupt(shown));
  }

  async #answered(asked: Decision, answer: ReviewDecision, question?: Logged): Promise<Outcome> {
    const args = await this.gate.parse(answer.type === "edit" ? answer.editedAction.args : asked.args);
    const privileged = check(args.named, this.gate.policy, this.at.context).filter(
      ({ leaf }) => leaf.rule.role === "operator",
    );
    const overreach = answer.type === "edit" ? privileged : [];
    const held = overreach.length
      ? overreach.map(({ leaf, value, reason }) => ({
          argument: leaf.argument,
          role: leaf.rule.role,
          value,
          reason,
          trail: [],
        }))
      : toRequest(asked).held;
    const outcome = answer.type === "reject" ? "rejected" : overreach.length ? "refused" : "approved";
    const repairs = answer.type === "approve" ? repairsOf(asked) : [];
    const decision: Decision = { tool: asked.tool, args: args.raw, outcome, held, repairs };
    const settled = await this.#settle(
      { args, decision },
      { question, always: answer.type === "approve" && answer.always },
    );
    return answer.type === "reject" ? { ...settled, reason: answer.message } : settled;
  }

  /** Under the tenant's lock, so that of two calls, or two processes, that race for one act, one loses. */
  async #settle(
    verdict: Verdict,
    also: { question?: Logged; always?: boolean; restarted?: boolean } = {},
  ): Promise<Verdict> {
    const { log, scope, context } = this.at;
    const { settled, edges } = await log.write(scope.tenant, async (draft) => {
      const open = !also.question || (await draft.stands(also.question));
      const earlier = (await draft.tagged([this.#requestTag])).flatMap(
        (logged) => contentOf<DecisionContent>(logged) ?? [],
      );
      const ranBefore =
        also.restarted && earlier.some(({ call, decision }) => call === this.#key.call && runs(decision));
      const twice =
        runs(verdict.decision) &&
        (ranBefore ||
          repeats(
            verdict.decision,
            earlier.map(({ decision }) => decision),
          ));
      const settled = !open || twice ? this.#duplicate() : verdict;
      const edges = await logDecision(draft, scope, context, this.#requestTag, {
        decision: settled.decision,
        ...this.#key,
      });
      if (also.question && open) await draft.retire(also.question);
      const { tool } = settled.decision;
      for (const { argument, value } of also.always ? toRequest(settled.decision).held : []) {
        await endorse(draft, scope, { tool, argument, value });
      }
      return { settled, edges };
    });
    edges.settle();
    return settled;
  }

  #duplicate(): Verdict {
    return { args: this.given, decision: { tool: this.gate.policy.tool, args: this.given.raw, outcome: "duplicate" } };
  }
}
