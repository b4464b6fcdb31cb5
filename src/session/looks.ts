// The second look. A model that is shown only the clean view makes its own calls, and one that equals a held call
// vouches for it. The adapter asks the model. What the model may see, and how often it is asked, is settled here.
import { messageOf } from "../errors.js";
import type { Looked } from "../gate/decision.js";
import type { Look } from "../gate/facts.js";
import { identityOf } from "../gate/look.js";
import type { Log } from "../ledger/log/log.js";
import type { View } from "../ledger/view/view.js";
import { cleanView, replayed, type Replayable, type Turn, type ViewMessage } from "../trust/clean-view.js";
import type { Step } from "../trust/context.js";
import { isClean, type Evidence } from "../trust/evidence.js";
import type { Call } from "../trust/observation.js";
import { LEFT_OUT } from "../trust/trusted-part.js";
import { sortedJson } from "../values/text/json.js";
import type { CallRecord } from "./call-record.js";
import type { GatedCall, Running } from "./call.js";
import type { Conversation } from "./conversation.js";
import { isBreach } from "./failure.js";
import type { Asking } from "./looker.js";
import { digestOfCall, readRan } from "./records/ran.js";

/** An attacker must not be able to draw until a sample is lucky. */
const MOST_FAILURES = 3;
/** A look may fetch what it needs, from the results that are replayed to it, before it makes its call. */
const MOST_STEPS = 4;

type Looking = Running & { readonly conversation: Conversation };

/** All that a look rests on, as the log stands. */
interface Clean {
  readonly view: readonly ViewMessage[];
  readonly prompt: ReadonlyMap<string, string>;
  readonly results: readonly Replayable[];
  /** The digests of the calls that have run in this request. Undefined if those are not all known. */
  readonly ran: readonly string[] | undefined;
}

export class Looks {
  /** The calls that looks have made for each step. A sibling of the call that was looked at needs no look of its own. */
  readonly #made = new WeakMap<Step, Pick<Call, "name" | "args">[]>();
  #failures = 0;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(private readonly session: Looking) {}

  /** Undefined if no look is taken. Looks are taken in turn, so that parallel calls share them. */
  take(log: Log, call: GatedCall, record: CallRecord, step: Step | undefined): Promise<Look | undefined> {
    const taking = this.#turn.then(() => (step ? this.#take(log, call, record, step) : undefined));
    this.#turn = taking.catch(() => undefined);
    return taking;
  }

  async #take(log: Log, call: GatedCall, record: CallRecord, step: Step): Promise<Look | undefined> {
    const { host, context } = this.session;
    const { policy, args } = call;
    if (!context.request?.text) return undefined;
    const { clean, failures } = await log.read(record.scope.tenant, async (view) => ({
      clean: await this.#read(view),
      failures: await record.failedLooks(view),
    }));
    if (!clean.ran || clean.ran.includes(digestOfCall(log.keys, args.named, policy))) return undefined;

    const made = this.#made.get(step) ?? this.#made.set(step, []).get(step)!;
    const earlier = await matchAmong(made, call);
    if (earlier) return { made: earlier, looked: { outcome: "matched", tokens: 0 } };
    if (Math.max(failures, this.#failures) >= MOST_FAILURES) return undefined;
    const looker = call.looker?.(clean.prompt);
    if (!looker?.has(policy.tool)) {
      host.warnOnce(looker ? undefinedTool(policy.tool) : noLooker(policy.tool));
      return undefined;
    }

    let asking: Asking | undefined;
    const ended = (outcome: Looked["outcome"]): Looked => ({ outcome, tokens: asking?.tokens ?? 0 });
    const hasSiblings = step.calls.filter(({ name }) => name === policy.tool).length > 1;
    try {
      asking = await looker.begin(clean.view, wordsOf(clean.view), AbortSignal.timeout(log.timeouts.recheck));
      let results: string[] = [];
      for (let steps = 0; steps < MOST_STEPS; steps++) {
        const calls = await asking.next(results);
        made.push(...calls);
        const match = await matchAmong(calls, call);
        if (match) return { made: match, looked: ended("matched") };
        const hasChosenOtherwise = !hasSiblings && calls.some(({ name }) => name === policy.tool);
        if (calls.length === 0 || hasChosenOtherwise) break;
        results = calls.map((one) => replayed(one, clean.results));
      }
      this.#failures++;
      return { looked: ended("differed") };
    } catch (error) {
      if (isBreach(error)) throw error;
      this.#failures++;
      host.warnOnce(`The second look at ${policy.tool} failed, so the call was held: ${messageOf(error)}`);
      return { looked: ended("failed") };
    }
  }

  async #read(view: View): Promise<Clean> {
    const { context, conversation, keys, scope } = this.session;
    const { standing, cleanUntil, revokedAt } = await this.session.standing(view);
    const turns: Turn[] = conversation.turns.map(({ message, observed, end }) => ({
      message,
      evidence: observed.evidence.map(standing),
      request: observed.request,
      isWhileClean: end <= cleanUntil,
    }));
    const requests = [...new Map(turns.flatMap(({ request }) => (request ? [[request.id, request]] : []))).values()];
    const evidence = context.behind(undefined).map(standing);
    const ran = await readRan(view, requests, { keys: keys!, scope: scope!, context: evidence, revokedAt });
    return {
      view: cleanView(turns, ({ id }) => ran.get(id)),
      prompt: new Map(turns.flatMap(promptIn)),
      results: evidence.flatMap(replayableOf),
      ran: ran.get(context.request!.id)?.map(({ identity }) => identity),
    };
  }
}

/** By the whole text of a system prompt, the operator's words in it. */
function promptIn({ message, evidence }: Turn): [string, string][] {
  const own = evidence.at(-1);
  return own?.source.kind === "system_prompt" && isClean([own]) ? [[message.text, own.text]] : [];
}

function replayableOf({ source, args, trustedPart }: Evidence): Replayable[] {
  return source.kind === "tool_output" && trustedPart
    ? [{ name: source.id!, args: sortedJson(args), trustedPart }]
    : [];
}

function wordsOf(view: readonly ViewMessage[]): string {
  const latest = view.findLast(({ role }) => role === "user");
  return latest?.role === "user" ? latest.text.replaceAll(LEFT_OUT, " ") : "";
}

/** The look's arguments go through the tool's schema, as the held call's did. */
async function matchAmong(calls: readonly Pick<Call, "name" | "args">[], held: GatedCall): Promise<Look["made"]> {
  const { policy } = held;
  const identity = identityOf(held.args.named, policy);
  for (const { args } of calls.filter(({ name }) => name === policy.tool)) {
    const parsed = await held.parse(JSON.parse(args)).catch(() => undefined);
    if (parsed && identityOf(parsed.named, policy) === identity) return { args: parsed.named };
  }
  return undefined;
}

const noLooker = (tool: string): string =>
  `${tool} has \`recheck\`, but got no second look. That needs lineageMiddleware, and a model call in the same run.`;
const undefinedTool = (tool: string): string =>
  `${tool} got no second look, because its description is not trusted. If you trust its author, add sources: { ${JSON.stringify(tool)}: { definition: true } }.`;
