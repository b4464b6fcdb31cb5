// Commands for a reviewer: what waits, and the answer to it.
import type { Command } from "commander";
import type { LineageMemory } from "../../memory/lineage-memory.js";
import { LineageError } from "../../src/errors.js";
import type { PendingCall, PendingScope } from "../../src/operate/waiting/pending.js";
import { isRecord } from "../../src/values/text/json.js";
import { quoted } from "../../src/values/text/printable.js";
import { when } from "../io/output.js";
import { examples, onTenant } from "../io/store.js";

const WAITS_FOR: Record<PendingCall["shownBy"], string> = {
  queue: "a reviewer",
  confirm: "a yes in the chat",
  ask: "its paused graph to be resumed",
  approve: "an `approve` function",
};

/** Those that wait for an answer, and then those that are approved and have yet to run. */
async function callsOf(memory: LineageMemory, scope: PendingScope): Promise<PendingCall[]> {
  return [...(await memory.pending.list(scope)), ...(await memory.pending.list({ ...scope, approved: true }))];
}

function whenItRuns(call: PendingCall | undefined): string {
  return call?.shownBy === "queue" ? "at the next `memory.pending.run()`" : "when its thread next runs";
}

function stageOf(call: PendingCall): string {
  const { approved, shownBy } = call;
  if (!approved) return `waits for ${WAITS_FOR[shownBy]}`;
  const who = approved.reviewer === undefined ? "its user" : quoted(approved.reviewer);
  return `was approved by ${who} at ${when(approved.time)}, and will run ${whenItRuns(call)}`;
}

/** An answer takes the whole id, so that it cannot reach another call that has come to start in the same way. */
function whyUnanswered(given: string, calls: readonly PendingCall[]): string {
  const named = calls.find(({ id }) => id === given);
  if (named?.approved) return `That call ${stageOf(named)}.`;
  const part = given.trim().toLowerCase();
  const alike = calls.flatMap(({ id }) => (part && !named && id.includes(part) ? id : []));
  if (alike.length)
    return `${quoted(given)} is not a whole id. Give it as it is listed: ${alike.slice(0, 5).join(" or ")}.`;
  const fix = "It may have been answered, or have expired or been withdrawn. `memlineage pending` lists those that do.";
  return `No call with the id ${quoted(given)} waits. ${fix}`;
}

/** Nothing is cut short: a reviewer approves all of it. */
function linesOf(call: PendingCall): string[] {
  const { id, tool, args, user, thread, expires, explanation } = call;
  const fields = isRecord(args) ? Object.entries(args) : [["input", args] as const];
  return [
    `${id}  ${tool}  user ${quoted(user)}  thread ${quoted(thread)}`,
    `  ${stageOf(call)}, until ${when(expires)}`,
    ...fields.map(([name, value]) => `  ${quoted(name)}: ${quoted(value)}`),
    "  held because:",
    ...explanation
      .split("\n")
      .slice(1)
      .map((line) => `    ${line}`),
  ];
}

function addAnswer(program: Command, answer: "approve" | "reject", description: string): void {
  program
    .command(answer)
    .description(description)
    .argument("<id>", "the whole id, as `memlineage pending` lists it")
    .requiredOption("--reviewer <name>", "who signs the answer")
    .addHelpText("after", examples(`${answer} 5f2c9a1e07b3d846 --reviewer maria`))
    .action((id: string, { reviewer }: { reviewer: string }, command: Command) =>
      onTenant(command, "write", async ({ memory, tenant }) => {
        const calls = await callsOf(memory, { tenant });
        const call = calls.find((one) => one.id === id);
        if (!(await memory.pending[answer](id, { tenant, reviewer }))) {
          throw new LineageError("INVALID_INPUT", whyUnanswered(id, calls));
        }
        const done = answer === "approve" ? `Approved. It will run ${whenItRuns(call)}.` : "Rejected.";
        return { data: { id, answer, reviewer, call }, lines: [...(call ? linesOf(call) : []), done] };
      }),
    );
}

export function addPending(program: Command): void {
  program
    .command("pending")
    .description(
      "list the calls that wait for a person or are approved and have yet to run, in full, with the source of each held value",
    )
    .option("--user <user>")
    .addHelpText("after", examples("pending", "pending --user ann"))
    .action((options: { user?: string }, command: Command) =>
      onTenant(command, "read", async ({ memory, tenant }) => {
        const data = await callsOf(memory, { ...options, tenant });
        return { data, lines: data.length ? data.flatMap((call) => [...linesOf(call), ""]) : ["No call waits."] };
      }),
    );
  addAnswer(program, "approve", "let a waiting call run once");
  addAnswer(program, "reject", "drop a waiting call");
}
