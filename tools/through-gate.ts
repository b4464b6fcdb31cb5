// Hands one call of a LangChain tool to its run's session. `GatedTool` and the `gate` table both come through here.
import type { RunnableConfig } from "@langchain/core/runnables";
import { taskOf } from "../bridge/insides.js";
import { usesAround, type Frame } from "../bridge/run.js";
import type { Engine } from "../memory/engine/engine.js";
import { rehearsal } from "../memory/engine/rehearsal.js";
import { heldIn, runs } from "../src/gate/decision.js";
import { refusalForModel } from "../src/gate/explain.js";
import type { Authorized, GatedCall } from "../src/session/call.js";
import { sharedByForms } from "../src/shared.js";

const NO_CONTEXT =
  "it cannot see the context of this run. Add `middleware: [lineageMiddleware({ memory })]` to the agent, or pass " +
  "`callbacks: [new LineageCallbackHandler({ memory })]` to the outermost invoke, with the same memory.";

/** Calls that share a task are decided in turn, as they share its one pending answer. */
const turns = sharedByForms("turns at the gate", () => new WeakMap<object, Promise<unknown>>());

function inTurn<T>(token: object | undefined, work: () => Promise<T>): Promise<T> {
  if (!token) return work();
  const done = (turns.get(token) ?? Promise.resolve()).then(work, work);
  turns.set(token, done);
  return done;
}

/** Returns leave to run, or else the refusal to tell the model. */
export async function throughGate(
  { tracker, telemetry }: Engine,
  { frame, config }: { frame: Frame | undefined; config: RunnableConfig | undefined },
  call: Omit<GatedCall, "within" | "task">,
): Promise<Authorized | string> {
  const { tool } = call.policy;
  if (rehearsal()) return `${tool} refused: this run is a test, and takes no action.`;
  if (!frame) return `${tool} refused: ${NO_CONTEXT}`;
  const scope = tracker.bind(frame, config ?? {});
  await tracker.show(frame, config);
  const task = config && taskOf(config);
  const authorize = (): Promise<Authorized> =>
    frame.run.session.authorize({ ...call, within: usesAround(frame), task });
  const authorized = await telemetry.span(
    "gate",
    scope,
    call.args.raw,
    () => inTurn(task?.token, authorize),
    ({ decision }) => ({
      tool,
      outcome: decision.outcome,
      held: "held" in decision ? heldIn(decision).map(({ argument }) => argument) : undefined,
    }),
  );
  if (runs(authorized.decision)) return authorized;
  return refusalForModel(authorized.decision) + (authorized.reason ? ` The user said: ${authorized.reason}` : "");
}
