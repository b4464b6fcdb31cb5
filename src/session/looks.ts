// The second look. A model that is shown only the clean view makes its own calls, and one that equals a held call
// vouches for it. The adapter asks the model. What the model may see, and how often it is asked, is settled here.
import { messageOf } from "../errors.js";
import type { Looked } from "../gate/decision.js";
import type { Look } from "../gate/facts.js";
import { identityOf } from "../gate/look.js";
import type { Log } from "../ledger/log/log.js";
import { oneAtATime } from "../ledger/storage/turns.js";
import type { View } from "../ledger/view/view.js";
import { cleanView, HAS_RUN, replayed, type Replayable, type Turn, type ViewMessage } from "../trust/clean-view.js";
import type { Step } from "../trust/context.js";
import { isClean, type Evidence } from "../trust/evidence.js";
import type { Call } from "../trust/observation.js";
import { LEFT_OUT } from "../trust/trusted-part.js";
import { sortedJson } from "../values/text/json.js";
import type { GatedCall, Running } from "./call.js";
import type { Conversation } from "./conversation.js";
import { isBreach } from "./failure.js";
import type { Asking } from "./looker.js";
import { digestOfCall, RanRecord, readFailedLooks, readRan } from "./records/ran.js";

/** An attacker must not be able to draw until a sample is lucky. */
const MOST_FAILURES = 3;
/** A look may fetch what it needs, from the results that are replayed to it, before it makes its call. */
const MOST_STEPS = 4;

type Made = Pick<Call, "name" | "args">;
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
  readonly #made = new WeakMap<Step, Made[]>();
  readonly #inTurn = oneAtATime();

  constructor(private readonly session: Looking) {}

  /** Undefined if no look is taken. Looks are taken in turn, so that parallel calls share them. */
  take(log: Log, call: GatedCall, step: Step | undefined): Promise<Look | undefined> {
    return this.#inTurn(async () => (step ? this.#take(log, call, step) : undefined));
  }

  async #take(log: Log, call: GatedCall, step: Step): Promise<Look | undefined> {
    const { host, context } = this.session;
    const { tool } = call.policy;
    const [scope, request] = [this.session.scope!, context.request];
    const { tenant } = scope;
    if (!request?.text) return undefined;
    const identity = digestOfCall(log.keys, call.args.named, call.policy);
    const failed = await log.read(tenant, (view) => readFailedLooks(view, log.keys, scope, request));
    // A call gets one look. After that it may wait for a person, and must not also run by itself.
    if (failed.includes(identity)) return undefined;
    const made = this.#made.get(step) ?? this.#made.set(step, []).get(step)!;
    const earlier = await matchAmong(made, call);
    if (earlier) return { made: earlier, looked: { outcome: "matched", tokens: 0 } };
    if (failed.length >= MOST_FAILURES) return undefined;

    const clean = await log.read(tenant, (view) => this.#read(view));
    if (!clean.ran || clean.ran.includes(identity)) return undefined;
    const looker = call.looker?.(clean.prompt);
    if (!looker?.has(tool)) {
      host.warnOnce(looker ? undefinedTool(tool) : noLooker(tool));
      return undefined;
    }
    let asking: Asking | undefined;
    let outcome: Looked["outcome"] = "failed";
    let match: Look["made"];
    try {
      asking = await looker.begin(clean.view, wordsOf(clean.view), log.timeouts.recheck);
      match = await matchIn(asking, call, step, clean.results, made);
      outcome = match ? "matched" : "differed";
    } catch (error) {
      if (isBreach(error)) throw error;
      host.warnOnce(`The second look at ${tool} failed, so the call was held: ${messageOf(error)}`);
    }
    if (!match)
      await log.write(tenant, async (draft) => (await RanRecord.open(draft, scope, request)).addFailedLook(identity));
    return { made: match, looked: { outcome, tokens: asking?.tokens ?? 0 } };
  }

  async #read(view: View): Promise<Clean> {
    const { context, conversation, keys, scope, host } = this.session;
    const { standing, cleanUntil, revokedAt } = await this.session.standing(view);
    const turns: Turn[] = conversation.turns.map(({ message, observed, end }) => ({
      message,
      evidence: observed.evidence.map(standing),
      request: observed.request,
      isWhileClean: end <= cleanUntil,
    }));
    const requests = [...new Map(turns.flatMap(({ request }) => (request ? [[request.id, request]] : []))).values()];
    const evidence = context.behind(undefined).map(standing);
    const hasOwner = scope!.user !== null || host.trust.singleUser === true;
    const ran = await readRan(view, requests, { keys: keys!, scope: scope!, hasOwner, context: evidence, revokedAt });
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

/** Lets a look take its steps. Each call that it makes is added to `made`. */
async function matchIn(
  asking: Asking,
  held: GatedCall,
  step: Step,
  replayable: readonly Replayable[],
  made: Made[],
): Promise<Look["made"]> {
  const { tool } = held.policy;
  const pending = await Promise.all(step.calls.map(async (one) => (await readAs(one, held))?.identity));
  let results: string[] = [];
  for (let steps = 0; steps < MOST_STEPS; steps++) {
    const calls = await asking.next(results);
    made.push(...calls);
    const match = await matchAmong(calls, held);
    if (match || calls.length === 0) return match;
    // It may make the reply's other calls first. With any other call of this tool it has chosen, and gets no second try.
    for (const one of calls.filter(({ name }) => name === tool)) {
      const at = pending.indexOf((await readAs(one, held))?.identity ?? "");
      if (at < 0) return undefined;
      pending[at] = undefined;
    }
    results = calls.map((one) => (one.name === tool ? HAS_RUN : replayed(one, replayable)));
  }
  return undefined;
}

async function matchAmong(calls: readonly Made[], held: GatedCall): Promise<Look["made"]> {
  const identity = identityOf(held.args.named, held.policy);
  for (const one of calls) {
    const read = await readAs(one, held);
    if (read?.identity === identity) return { args: read.args };
  }
  return undefined;
}

/** Its arguments go through the tool's schema, as the held call's did. Undefined if it is no call of that tool. */
async function readAs({ name, args }: Made, held: GatedCall): Promise<{ args: unknown; identity: string } | undefined> {
  const parsed = name === held.policy.tool ? await held.parse(JSON.parse(args)).catch(() => undefined) : undefined;
  return parsed && { args: parsed.named, identity: identityOf(parsed.named, held.policy) };
}

const noLooker = (tool: string): string =>
  `${tool} has \`recheck\`, but got no second look. That needs lineageMiddleware, and a model call in the same run.`;
const undefinedTool = (tool: string): string =>
  `${tool} got no second look, because its description is not trusted. If you trust its author, add sources: { ${JSON.stringify(tool)}: { definition: true } }.`;
