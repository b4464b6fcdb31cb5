// M6: a decision, and its three views: the audit record, the message for the model, the explanation for a person.
import type { TrailStep } from "../records/trail.js";
import type { HoldReason } from "./check.js";
import type { Role } from "./policy.js";
import type { Repair } from "./repair.js";
import { quoted } from "../text/printable.js";

/** A value that the gate did not accept, with its path back to a source. */
export interface Held {
  /** Empty when the call as a whole was held. */
  readonly argument: string;
  readonly role: Role;
  readonly value: string;
  readonly reason: HoldReason;
  readonly trail: readonly TrailStep[];
}

/** What the gate decided about one call. `args` are what ran, or would have. */
export type Decision = { readonly tool: string; readonly args: unknown } & (
  | { readonly outcome: "allowed"; readonly clean: boolean }
  | {
      /** `audited` ran as it was, and would have been held. `approved` ran on a person's word. */
      readonly outcome: "repaired" | "audited" | "refused" | "asked" | "approved" | "rejected";
      readonly held: readonly Held[];
      readonly repairs: readonly Repair[];
    }
  | {
      /** It would have done, a second time, what a repaired or approved call had done. */
      readonly outcome: "duplicate";
    }
);

export function runs({ outcome }: Decision): boolean {
  return ["allowed", "repaired", "audited", "approved"].includes(outcome);
}

export function repairsOf(decision: Decision): readonly Repair[] {
  return "repairs" in decision ? decision.repairs : [];
}

const NEEDS: Record<Role, string> = {
  content: "",
  message: "a trusted source",
  authority: "a trusted source",
  user: "the user's own words",
  operator: "the system prompt or a seed",
};

function nameOf({ source, sourceId, label }: TrailStep): string {
  if (source === "tool_output") return /^[\w.-]{1,64}$/.test(sourceId ?? "") ? sourceId! : "a tool result";
  if (source === "conversation") return label === "EXTERNAL" ? "another user" : "the conversation";
  if (source === "agent") return "earlier model output";
  return source === "unknown" ? "text of unknown origin" : source === "import" ? "an import" : "a document";
}

/** Names tools and dates, and never quotes untrusted text: the model would read it. */
function whyHeld({ argument, role, reason, trail }: Held): string {
  const name = argument ? `"${argument}"` : "an argument";
  const origin = trail.length ? `${nameOf(trail.at(-1)!)} (untrusted)` : "";
  const note = trail.find(({ kind }) => kind === "memory");
  const day =
    note && new Date(note.time!).toLocaleDateString("en-GB", { day: "numeric", month: "long", timeZone: "UTC" });
  const from = origin + (day ? `, through a note saved on ${day}` : "");
  const what = role === "message" && reason !== "copied" ? `a link or address in ${name}` : name;
  if (reason === "unchecked") return `it has no argument that can be checked, and the context holds text from ${from}`;
  if (reason === "copied") return `${name} is copied whole from ${from}`;
  if (reason === "weak") return `${name} is too short to be sure of, and is also named by ${from}`;
  if (trail[0]?.holdsValue && role !== "user" && role !== "operator") return `${what} comes only from ${from}`;
  return `${what} is not in ${NEEDS[role]}${from && `, and the context holds text from ${from}`}`;
}

export function refusalForModel(decision: Decision): string {
  const refused = `${decision.tool} refused:`;
  if (decision.outcome === "rejected") return `${refused} the user rejected this call. Do not try it again.`;
  if (!("held" in decision)) return `${refused} this was already done for this request. Do not repeat it.`;
  const reasons = [...new Set(decision.held.map(whyHeld))].slice(0, 5).join("; ");
  const operator = decision.held.some(({ role }) => role === "operator");
  return `${refused} ${reasons}. ${operator ? "Only the operator can supply it." : "Ask the user to confirm it."}`;
}

export function repairNotice(repairs: readonly Repair[]): string {
  const changes = repairs.map(({ argument, value }) => `"${argument}" was set to ${JSON.stringify(value)}`).join(", ");
  return `Note: this call was repaired before it ran. ${changes}, from a trusted record, in place of an untrusted value. Tell the user, and do not repeat the call.`;
}

export function explain(decision: Decision): string {
  const lines = [`${decision.tool}: ${decision.outcome}`];
  for (const held of "held" in decision ? decision.held : []) {
    const value = held.value.length > 200 ? `${held.value.slice(0, 200)}…` : held.value;
    lines.push(`${held.argument || "call"} = ${quoted(value)}: ${whyHeld(held)}`);
    for (const step of held.trail) {
      const what = step.kind === "memory" ? "note" : nameOf(step);
      const when = step.time === undefined ? "in this run" : new Date(step.time).toISOString();
      lines.push(`  <- ${what} [${step.label}] ${when}`);
    }
  }
  for (const { argument, value, basis } of repairsOf(decision)) {
    lines.push(`${argument} repaired to ${quoted(value)} (${basis})`);
  }
  return lines.join("\n");
}
