// The one way into the gate. Each call comes here once: from its wrapper, from the handler if it has no wrapper, or
// from a memory tool that is about to change a trusted note.
import type { Arguments } from "../gate/decide.js";
import { heldIn, runs } from "../gate/decision.js";
import { refusalForModel } from "../gate/explain.js";
import { entryIn, gatingOf, type Subject, type Table } from "../gate/table.js";
import { asJson } from "../ledger/entry/content.js";
import type { ToolUse } from "../trust/observation.js";
import type { Authorized, GatedCall, Task } from "./call.js";
import type { Looker } from "./looker.js";
import type { Arrival } from "./records/policies.js";
import { rehearsal } from "./rehearsal.js";
import type { Session } from "./session.js";

/** Where in its run a caller is. */
export interface InRun {
  readonly session: Session;
  /** The tools at work, innermost first. */
  readonly within: readonly ToolUse[];
  /** The `gate` tables that hold there. */
  readonly tables: readonly Table[];
  task(): Task | undefined;
  /** For a second look at a call that is made there. `model` is one to ask in place of the agent's own. */
  looker?(prompts: ReadonlyMap<string, string>, model: object | undefined): Looker | undefined;
  /** Shows the session what has come into the run's state since it last looked. */
  catchUp(): Promise<void>;
}

/** A call that is about to start. With no `parse`, its tool's schema is not at hand. */
export type Start = Subject & Arrival & Partial<Pick<GatedCall, "id" | "parse">>;

export interface Refused extends Partial<Pick<Authorized, "decision" | "waitsAs">> {
  /** What the model is told. */
  readonly refusal: string;
}

/** Returns leave to run, or a refusal. Undefined if the gate has no part in this call. */
export async function throughGate(run: InRun, start: Start): Promise<Authorized | Refused | undefined> {
  const gating = gatingOf(start, run.tables);
  if (!gating) return undefined;
  const { session, within } = run;
  const { tool, isNet } = gating.policy;
  if (!isNet && !start.isOwnRule) ruled.set(session, (ruled.get(session) ?? new Set<string>()).add(tool));

  // The net looks at what the model wrote, and leaves the schema to the tool.
  const parse = (!isNet && start.parse) || asWritten;
  const args = await parse(start.args === undefined ? undefined : asJson(start.args, `The arguments of ${tool}`));
  await run.catchUp();
  if (isNet && (await session.passesNet(args.raw, within))) return undefined;
  if (rehearsal()) return { refusal: `${tool} refused: this run is a test, and takes no action.` };

  const { id, canRewrite = false } = start;
  const looker: GatedCall["looker"] = (prompts) => run.looker?.(prompts, gating.lookModel);
  const inForce = { trust: session.host.trust, tables: run.tables, subject: start };
  const madeIn = session.context.steps.findLast(({ calls }) => calls.some(({ name }) => name === tool));
  const hasSiblings = (madeIn?.calls.length ?? 0) > 1;
  const call = { ...gating, inForce, hasSiblings, args, id, parse, canRewrite, within, task: run.task(), looker };
  const authorize = (): Promise<Authorized> => inTurn(call.task, () => session.authorize(call));
  const authorized = await session.host.telemetry.span("gate", session.scope!, args.raw, authorize, ({ decision }) => ({
    tool,
    outcome: decision.outcome,
    held: "held" in decision ? heldIn(decision).map(({ argument }) => argument) : undefined,
  }));
  const { decision, reason, waitsAs } = authorized;
  if (runs(decision)) return authorized;
  return { refusal: refusalForModel(decision) + (reason ? ` The user said: ${reason}` : ""), decision, waitsAs };
}

/** The tools of each session, by name, that the gate has decided on under a rule of the operator's. */
const ruled = new WeakMap<Session, Set<string>>();

/** Whether the operator has a rule for the tool at work, by which the gate has let it run, or has called it "open". */
export function isCleared({ session, within: [use], tables }: InRun): boolean {
  if (!use) return false;
  return ruled.get(session)?.has(use.name) === true || tables.some((table) => entryIn(table, use.name) === "open");
}

async function asWritten(raw: unknown): Promise<Arguments> {
  return { raw, parsed: raw, named: raw };
}

const turns = new WeakMap<object, Promise<unknown>>();

/** Calls that share a task are decided in turn, as they share its one pending answer. */
function inTurn<T>(task: Task | undefined, work: () => Promise<T>): Promise<T> {
  if (!task) return work();
  const done = (turns.get(task.token) ?? Promise.resolve()).then(work, work);
  turns.set(task.token, done);
  return done;
}
