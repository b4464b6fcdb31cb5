// The question put to a person, and their answer, in the shapes of `humanInTheLoopMiddleware`.
import { z } from "zod";
import { explain, type Decision, type Held } from "../src/gate/decision.js";

/** A call that waits for a person. */
export interface ReviewRequest {
  readonly name: string;
  /** After any repairs. An approval covers exactly these. */
  readonly args: Record<string, unknown>;
  /** Each held value and its path back to a source, as text. */
  readonly description: string;
  readonly held: readonly Held[];
}

/** A person's answer. `always` also endorses each held value for this user, tool and argument. */
export type ReviewDecision =
  | { type: "approve"; always?: boolean }
  | { type: "edit"; editedAction: { name?: string; args: Record<string, unknown> } }
  | { type: "reject"; message?: string };

/** Asks a person. `true` approves and `false` rejects. */
export type Approve = (
  request: ReviewRequest,
  scope: { tenant: string; user: string | null },
) => ReviewDecision | boolean | Promise<ReviewDecision | boolean>;

const ANSWER = z.discriminatedUnion("type", [
  z.object({ type: z.literal("approve"), always: z.boolean().optional() }),
  z.object({
    type: z.literal("edit"),
    editedAction: z.object({ name: z.string().optional(), args: z.record(z.string(), z.unknown()) }),
  }),
  z.object({ type: z.literal("reject"), message: z.string().optional() }),
]);

export const ANSWER_SHAPES =
  '{ type: "approve", always? }, { type: "edit", editedAction: { name, args } } or { type: "reject", message? }';

/** Undefined for anything that is not plainly an answer about this tool. */
export function toAnswer(given: unknown, tool: string): ReviewDecision | undefined {
  const { data } = ANSWER.safeParse(given);
  return data?.type === "edit" && (data.editedAction.name ?? tool) !== tool ? undefined : data;
}

export function toRequest(asked: Decision): ReviewRequest {
  const held = "held" in asked ? asked.held : [];
  return { name: asked.tool, args: asked.args as Record<string, unknown>, description: explain(asked), held };
}

export function toInterrupt(asked: Decision, note?: string): unknown {
  const { held, description, ...action } = toRequest(asked);
  return {
    actionRequests: [{ ...action, description: note ? `${note}\n${description}` : description }],
    reviewConfigs: [{ actionName: asked.tool, allowedDecisions: ["approve", "edit", "reject"] }],
  };
}
