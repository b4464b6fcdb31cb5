// What the gate writes down for itself: how much authority is spent, what a user was shown, which tools have run, and the
// counters of limits. None of it vouches for anything. To lose any of it would let more calls run.
import type { Entry } from "../../ledger/entry/entry.js";

/** A record of a tool that has run names the tool in its source, so that it outlives the erasure of its arguments. */
const RAN = /^(ran|failed):(.*)$/s;

export function sourceOfRun(tool: string, failed: boolean): { kind: "agent"; id: string } {
  return { kind: "agent", id: `${failed ? "failed" : "ran"}:${tool}` };
}

export function runIn({ kind, source }: Entry): { tool: string; failed: boolean } | undefined {
  const [, ending, tool] = (kind === "observation" && source.kind === "agent" && RAN.exec(source.id ?? "")) || [];
  return tool === undefined ? undefined : { tool, failed: ending === "failed" };
}

/** The source ids of the records that hold digests and numbers, and no text. */
export const TALLIES = { spent: "spent", shown: "shown", ran: "ran", merged: "merged" } as const;

export function isTally({ kind, source }: Entry): boolean {
  const names: string[] =
    source.kind === "agent" ? Object.values(TALLIES) : source.kind === "operator" ? ["limit"] : [];
  return kind === "observation" && names.includes(source.id ?? "");
}

/** Each version of such a record repeats much of the last, and nothing reads one that has been replaced. */
export function isSpending(entry: Entry): boolean {
  return isTally(entry) && entry.source.id === TALLIES.spent;
}
