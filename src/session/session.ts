// One run, with no framework in sight: it observes, reads, writes and authorizes. Adapters translate to these four.
import { hex, sha256 } from "../bytes.js";
import { codeOf } from "../errors.js";
import { runs } from "../gate/decision.js";
import { followsLink } from "../gate/unnamed.js";
import type { Logged } from "../ledger/entry/entry.js";
import { isTrusted } from "../ledger/entry/label.js";
import type { Keyring } from "../ledger/keys/keyring.js";
import { problemOf, type Log } from "../ledger/log/log.js";
import type { View } from "../ledger/view/view.js";
import type { Scope } from "../scope.js";
import { Analysis } from "../trust/analysis.js";
import { Context, type Step } from "../trust/context.js";
import { allOf, isClean, type Evidence } from "../trust/evidence.js";
import type { Observation, Observed, Setting, ToolUse } from "../trust/observation.js";
import { addObserved, observe } from "../trust/observe.js";
import { audiencesOf } from "../trust/readers.js";
import {
  afterWithdrawals,
  entriesBehind,
  withoutWithdrawnText,
  withTaintOnRecord,
  type Withdrawals,
} from "../trust/withdrawal.js";
import { scalarsOf } from "../values/text/json.js";
import { authorize } from "./authorize.js";
import type { Authorized, GatedCall, Running, Standing } from "./call.js";
import { Confirmations } from "./confirmations.js";
import { Conversation } from "./conversation.js";
import { isBreach, isTold, withoutPaths } from "./failure.js";
import type { Host } from "./host.js";
import { Looks } from "./looks.js";
import type { Origin, Write } from "./memories/write.js";
import { withLinksFollowed } from "./real-paths.js";
import { questionsTag, toQuestion } from "./records/questions.js";
import { audiencesBeforeRelease, readWithdrawals } from "./records/withdrawals.js";
import { Shown } from "./shown.js";
import { ToolCalls } from "./tool-calls.js";
import { Surroundings } from "./surroundings.js";

const NOTHING_WITHDRAWN: Withdrawals = { sources: [], withdrawn: new Set(), rewritten: new Set() };

/** Who is writing: the tools at work, innermost first, and otherwise the name of the graph's node. */
export interface Writer {
  readonly within: readonly ToolUse[];
  readonly node?: string;
}

export class Session implements Running {
  readonly context = new Context();
  readonly conversation: Conversation = new Conversation(this);
  readonly confirmations: Confirmations = new Confirmations(this);
  readonly surroundings: Surroundings = new Surroundings(this);
  readonly toolCalls: ToolCalls = new ToolCalls(this);
  readonly shown: Shown = new Shown(this);
  readonly looks: Looks = new Looks(this);
  /** How many untrusted memories it has read, the same one twice included. */
  untrustedReads = 0;
  /** Undefined until the run has shown whom it is for. */
  scope: Scope | undefined;
  keys: Keyring | undefined;
  /** The size of the tenant's log when the run began. */
  startedAt = 0;
  /** How many failovers that log had been through. */
  failovers = 0;
  /** Set once the store is found tampered with or rolled back. The run must end. */
  breach: unknown;
  #begun: Promise<void> | undefined;
  #atStart = NOTHING_WITHDRAWN;
  /** The memories that stamps cite, by id. */
  readonly #cited = new Map<string, Evidence>();

  constructor(readonly host: Host) {}

  /** Opens the store and, once the scope is known, reads where its log stands. Call it before observing. */
  async begin(): Promise<void> {
    if (this.breach) throw this.breach;
    this.context.checkSize();
    this.keys = await this.operate(async ({ keys }) => keys);
    if (this.scope) await (this.#begun ??= this.#readStart(this.scope));
  }

  observe(observation: Observation, within: readonly ToolUse[] = []): Observed {
    const observed = this.consider(observation, within);
    const evidence = observed.evidence.map((one) => afterWithdrawals(one, this.#atStart));
    addObserved(this.context, { ...observed, evidence }, within);
    this.#noteUntrusted(observation, evidence);
    return observed;
  }

  /** What an observation would add to the context. */
  consider(observation: Observation, within: readonly ToolUse[] = []): Observed {
    return observe(observation, this.#setting(within));
  }

  /** What a run reads is in its context from then on. `items` is the form in which its caller gets them. */
  read(memories: readonly Logged[], items: unknown, within: readonly ToolUse[]): void {
    for (const logged of memories) {
      if (!isClean(this.observe({ kind: "memory", logged, stands: true }, within).evidence)) this.untrustedReads++;
    }
    for (const part of within[0] ? scalarsOf(JSON.parse(JSON.stringify(items)), true) : []) within[0]!.items.push(part);
  }

  /** A write derives from its caller's context, and from whatever its code added. */
  async originOf(
    write: Omit<Write, "origin">,
    context: readonly Evidence[],
    { within, node }: Writer,
  ): Promise<Origin> {
    const texts = new Set(scalarsOf(write.value));
    const values = [...texts].filter((text) => text !== "true" && text !== "false");
    // No model says bytes, so they are always the code's own addition.
    for (const { base64 } of write.bytes ?? []) values.push(`bytes ${hex(sha256(base64))}`);
    const names = [...write.namespace, write.key, ...scalarsOf(write.value, true).filter((key) => !texts.has(key))];
    const masked = await this.#masked(write);
    const { evidence, added } = this.consider({ kind: "write", values, names, writer: node, masked }, within);
    return { context: [...context, ...evidence], added };
  }

  /** Resolves once the decision is on disk. */
  async authorize(call: GatedCall): Promise<Authorized> {
    const authorized = await this.operate(async (log) => {
      const policy = await withLinksFollowed(call.policy, call.args.named);
      return authorize(this, log, { ...call, policy });
    });
    if (!runs(authorized.decision)) await this.shown.held(authorized.decision);
    return authorized;
  }

  /** Whether a call of a tool that no table names may run with no decision. */
  async passesNet(args: unknown, within: readonly ToolUse[]): Promise<boolean> {
    const { context, scope } = this;
    this.surroundings.settle();
    if (!isTrusted(context.derivedLabel) || context.audiences.length) return followsLink(args, context.evidence);
    // A run that has shown no input is not known to be clean.
    if (context.evidence.length === 0) return false;
    // Only the log knows whether a memory in the context, or behind it, has been withdrawn since.
    if (!context.evidence.some(({ logged, cites }) => logged ?? cites)) return true;
    const current = await this.operate((log) =>
      log.read(scope!.tenant, (view) => this.current(view, undefined, within)),
    );
    return isClean(current) && audiencesOf(current).length === 0;
  }

  /** All that was behind a step and that its tools have gathered since, as the log stands now. */
  async current(view: View, step: Step | undefined, within: readonly ToolUse[]): Promise<readonly Evidence[]> {
    this.context.checkSize();
    this.surroundings.settle();
    const seen = new Set(this.context.behind(step));
    for (const { gathered } of within) for (const evidence of gathered) seen.add(evidence);
    for (const evidence of await this.#citedBy(view, [...seen])) seen.add(evidence);
    const context = [...seen];
    const withdrawals = await this.withdrawalsOf(view, context);
    const standing = context.map((evidence) => afterWithdrawals(evidence, withdrawals));
    return withTaintOnRecord([...standing, ...(await audiencesBeforeRelease(view, context, withdrawals))]);
  }

  async standing(view: View): Promise<Standing> {
    const { evidence, surroundings } = this.context;
    const all = [...surroundings, ...evidence];
    const cited = await this.#citedBy(view, all);
    const withdrawals = await this.withdrawalsOf(view, [...all, ...cited]);
    const standing = withoutWithdrawnText(cited, withdrawals);
    const first = isClean(surroundings.map(standing))
      ? evidence.findIndex((one) => !isTrusted(standing(one).label))
      : 0;
    return { standing, cleanUntil: first < 0 ? evidence.length : first, revokedAt: withdrawals.revokedAt };
  }

  withdrawalsOf(view: View, context: readonly Evidence[]): Promise<Withdrawals> {
    return readWithdrawals(view, this.keys!, entriesBehind(context), this.startedAt, this.host.now());
  }

  /** An error that leaves here may reach a model, so it names no path. */
  async operate<T>(work: (log: Log) => Promise<T>): Promise<T> {
    try {
      return await this.host.operate(work);
    } catch (error) {
      if (isBreach(error) && !isTold(error) && !this.breach) {
        this.breach = withoutPaths(error);
        this.host.report(problemOf(error, this.scope?.tenant ?? ""));
      }
      throw withoutPaths(error);
    }
  }

  /** The text of a write whose secrets will be masked. Taken out of its field, a password would no longer be known. */
  async #masked({ namespace, key, value }: Omit<Write, "origin">): Promise<string | undefined> {
    const { secrets } = this.host.rules;
    const kept = secrets?.action === "mask" ? (await secrets.masker())(value) : value;
    return kept === value ? undefined : scalarsOf([namespace, key, kept], true).join("\n");
  }

  async #readStart(scope: Scope): Promise<void> {
    const read = async (log: Log): Promise<void> => {
      await log.read(scope.tenant, async (view) => {
        const [withdrawals, questions] = await Promise.all([
          readWithdrawals(view, log.keys, [], Infinity, log.now()),
          view.tagged([questionsTag(log.keys, scope)]),
          this.shown.load(view),
        ]);
        this.#atStart = withdrawals;
        this.startedAt = view.head.size;
        this.failovers = view.head.failovers;
        this.confirmations.load(questions.map(toQuestion));
      });
    };
    await this.operate(read).catch((error: unknown) => {
      // A run can talk while its database is down. Its stamps count as the oldest, and no gated call can run.
      if (codeOf(error) === "STORAGE") return;
      this.#begun = undefined;
      throw error;
    });
  }

  /** The memories that shaped messages of earlier runs, verified now. */
  async #citedBy(view: View, context: readonly Evidence[]): Promise<Evidence[]> {
    const ids = allOf(context, "cites");
    const known = (id: string): Evidence | undefined => this.context.memories.get(id) ?? this.#cited.get(id);
    const missing = ids.filter((id) => !known(id));
    for (const logged of missing.length ? await view.byIds(missing) : []) {
      this.#cited.set(
        logged.id,
        this.consider({ kind: "memory", logged, stands: await view.stands(logged) }).evidence[0]!,
      );
    }
    return ids.map((id) => known(id) ?? this.consider({ kind: "unseen", what: "withheld memory" }).evidence[0]!);
  }

  #noteUntrusted(observation: Observation, evidence: readonly Evidence[]): void {
    if (!this.scope || evidence.every(({ label }) => isTrusted(label))) return;
    const text =
      observation.kind === "reply" ? observation.message.text : observation.kind === "result" ? observation.text : "";
    if (this.context.request?.text.includes(text.trim()) !== true)
      this.host.recent.turns.noteUntrusted(this.scope, text, this.context.audiences);
  }

  #setting(within: readonly ToolUse[]): Setting {
    const { scope, context, host } = this;
    const { analyses, reads, turns } = host.recent;
    return {
      context,
      scope,
      within,
      rules: host.trust,
      now: host.now(),
      analyse: (text) => (scope ? analyses.of(`${scope.tenant}\n${scope.user}`, text) : new Analysis(text)),
      recognise: (text, typed) => [
        ...reads.foundIn(text, typed, scope),
        ...(typed && scope ? turns.untrustedIn(scope, text) : []),
      ],
    };
  }
}
