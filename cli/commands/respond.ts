// Commands for cleaning up after an attack.
import { Argument, type Command } from "commander";
import type { EntryRecord } from "../../src/operate/records.js";
import type { ImpactReport } from "../../src/operate/undo/lineage.js";
import { quoted } from "../../src/values/text/printable.js";
import { columns, counted, entryCount, short, when, type Result } from "../io/output.js";
import { examples, find, onStore, onTenant, time, type GlobalOptions } from "../io/store.js";
import { addErase } from "./erase.js";

interface SuspectOptions {
  source?: string;
  user?: string;
  since?: Date;
  sameText?: boolean;
  by?: string;
  dryRun?: boolean;
  keep?: boolean;
  reason?: string;
}

const brief = (value: unknown): string => quoted(value).replace(/^(.{100}).+/, "$1…");

function describe(data: ImpactReport, { dryRun, keep }: SuspectOptions): Result {
  const rows = (entries: EntryRecord[]): string[][] =>
    entries.map(({ id, label, time: at, user, content }) => [
      "",
      short(id),
      when(at),
      `[${label}]`,
      user ?? "-",
      brief((content as { value?: unknown }).value),
    ]);
  const calls = data.calls.map((call) => [
    "",
    short(call.id),
    when(call.time),
    call.tool,
    call.outcome,
    brief(call.args),
  ]);
  const lines = [
    `${dryRun ? "Would be" : "Now"} ${keep ? "untrusted" : "removed"}:`,
    ...columns(rows(data.standing), "  nothing"),
    `${dryRun ? "Would be" : "Now"} restored:`,
    ...columns(rows(data.restored), "  nothing"),
    `Waiting calls that ${dryRun ? "would be" : "are now"} withdrawn:`,
    ...columns(
      data.waiting.map(({ id, tool, args }) => ["", id, tool, brief(args)]),
      "  none",
    ),
    "Gated calls that had any of it in context:",
    ...columns(calls, "  none"),
  ];
  return { data, lines };
}

function undo(id: string | undefined, options: SuspectOptions, command: Command): Promise<void> {
  const { source, user, since, sameText, dryRun, keep, reason, by } = options;
  return onTenant(command, dryRun ? "read" : "write", async (opened) => {
    const suspect = { entry: id && (await find(opened, id)).id, sameText, source, user, since };
    return describe(
      await opened.memory.lineage[keep ? "distrust" : "revoke"](suspect, { tenant: opened.tenant, dryRun, reason, by }),
      options,
    );
  });
}

function withSuspect(command: Command): Command {
  return command
    .argument("[id]", "an entry")
    .option("--same-text", "for a tool's result: also each other time that it gave that text, to any user")
    .option("--source <name>", "a tool, a retriever or a sourceId")
    .option("--user <user>")
    .option("--since <time>", "an ISO time, or an age such as 12h", time);
}

export function addResponding(program: Command): void {
  withSuspect(program.command("impact"))
    .description("list all that descends from an entry, a source or a user, and each call that it touched")
    .addHelpText("after", examples("impact k3x7", "impact --source read_bill --since 7d"))
    .action((id: string | undefined, options: SuspectOptions, command: Command) =>
      undo(id, { ...options, dryRun: true }, command),
    );

  withSuspect(program.command("revoke"))
    .description("remove all that descends from an entry, a source or a user, and restore what it overwrote")
    .option("--dry-run", "change nothing")
    .option("--keep", "the same as `distrust`")
    .option("--by <name>", "who asks for it, for the record")
    .option("--reason <text>")
    .addHelpText("after", examples("revoke k3x7 --dry-run", 'revoke k3x7 --reason "poisoned bill"'))
    .action(undo);

  withSuspect(program.command("distrust"))
    .description("keep all that descends from an entry, a source or a user as untrusted, and a source so from now on")
    .option("--dry-run", "change nothing")
    .option("--by <name>", "who asks for it, for the record")
    .option("--reason <text>")
    .addHelpText("after", examples("distrust --source list_payees --dry-run"))
    .action((id: string | undefined, options: SuspectOptions, command: Command) =>
      undo(id, { ...options, keep: true }, command),
    );

  program
    .command("review")
    .description("list the quarantine, or release or reject an entry in it")
    .addArgument(new Argument("[action]").choices(["list", "release", "reject"]).default("list"))
    .argument("[id]")
    .option("--reviewer <name>", "who signs the review")
    .option("--reason <text>")
    .addHelpText("after", examples("review", "review release k3x7 --reviewer sam"))
    .action(
      (
        action: "list" | "release" | "reject",
        id: string | undefined,
        options: { reviewer: string; reason?: string },
        command: Command,
      ) => {
        if (action !== "list" && !(id && options.reviewer))
          command.error(`error: review ${action} needs an id and --reviewer`);
        return onTenant(command, action === "list" ? "read" : "write", async ({ memory, tenant }) => {
          if (action === "list") {
            const data = await memory.quarantine.list({ tenant, limit: 1000 });
            const rows = data.map(({ provenance: held, updatedAt, value }) => [
              short(held.id),
              when(updatedAt),
              held.user ?? "-",
              held.flags.join(","),
              brief(value),
            ]);
            return { data, lines: columns(rows, "Nothing waits for review.") };
          }
          const entry = await find({ memory, tenant }, id!);
          await memory.quarantine[action](entry.id, { ...options, tenant });
          return {
            data: { id: entry.id, action },
            lines: [`${action === "release" ? "Released" : "Rejected"} ${short(entry.id)}.`],
          };
        });
      },
    );

  program
    .command("trust")
    .description("mark an untrusted memory that you have read as trusted; revoking its new version undoes that")
    .argument("<id>")
    .requiredOption("--reviewer <name>", "who signs the review")
    .option("--reason <text>")
    .addHelpText("after", examples("trust k3x7 --reviewer sam"))
    .action((id: string, options: { reviewer: string; reason?: string }, command: Command) =>
      onTenant(command, "write", async ({ memory, tenant }) => {
        const entry = await find({ memory, tenant }, id);
        const { provenance } = await memory.lineage.trust(entry.id, { ...options, tenant });
        return { data: { id: provenance.id }, lines: [`Trusted ${short(entry.id)}, as ${short(provenance.id)}.`] };
      }),
    );

  addErase(program);

  program
    .command("accept-failover")
    .description("accept that the database lost its latest commits: for every tenant that did, or for --tenant")
    .option("--dry-run", "list them, change nothing, and exit with 1 if there are any")
    .option("--retired-key", "also accept a log that a retired root key signed, which its thief could have written")
    .option("--reason <text>")
    .addHelpText("after", examples("accept-failover --dry-run", 'accept-failover --reason "replica promoted"'))
    .action(({ dryRun, reason, retiredKey }: SuspectOptions & { retiredKey?: boolean }, command: Command) =>
      onStore(command, dryRun ? "read" : "write", async (memory) => {
        const { tenant } = command.optsWithGlobals<GlobalOptions>();
        const data = await memory.transfer.acceptFailover({ tenant, dryRun, reason, retiredKey });
        const rows = data.map((loss) => [
          loss.tenant,
          `has ${entryCount(loss.has)}`,
          `had ${loss.had}${loss.retiredKey ? ", signed by a retired key" : ""}`,
        ]);
        const summary = `${dryRun ? "Would accept" : "Accepted"} the loss for ${counted(data.length, "tenant")}.`;
        const lines = [...columns(rows, "No tenant has lost entries."), ...(data.length ? [summary] : [])];
        return { data, lines, found: dryRun && data.length > 0 };
      }),
    );

  program
    .command("rotate-root")
    .description("replace the root key and the principals' secret, for every tenant; safe to run again if cut short")
    .addHelpText("after", examples("rotate-root --store ./memory"))
    .action((_: unknown, command: Command) =>
      onStore(command, "write", async (memory) => {
        const data = await memory.keys.rotateRoot();
        const summary = `The new root key signs for ${counted(data.tenants, "tenant")}. Give every host the keys folder, and restart it.`;
        return { data, lines: [...data.publicKey.trim().split("\n"), summary] };
      }),
    );

  program
    .command("keys")
    .description("list the principals' keys, rotate one, or revoke one with all that it signed")
    .addArgument(new Argument("[action]").choices(["list", "rotate", "revoke"]).default("list"))
    .argument("[id]")
    .option("--since <time>", "revoke only what it signed from then on", time)
    .option("--dry-run", "change nothing")
    .addHelpText("after", examples("keys", "keys rotate k3x7", "keys revoke k3x7 --since 2d --dry-run"))
    .action(
      (action: "list" | "rotate" | "revoke", id: string | undefined, options: SuspectOptions, command: Command) => {
        if (action !== "list" && !id) command.error(`error: keys ${action} needs the key's id`);
        return onTenant(command, action === "list" || options.dryRun ? "read" : "write", async ({ memory, tenant }) => {
          const key = id && (await find({ memory, tenant }, id)).id;
          if (action === "revoke") return describe(await memory.keys.revoke(key!, { ...options, tenant }), options);
          if (action === "rotate" && !options.dryRun) await memory.keys.rotate(key!, { tenant });
          const data = await memory.keys.list({ tenant });
          const rows = data.map((one) => [
            short(one.id),
            when(one.time),
            one.active ? "active" : "retired",
            `[${one.bestLabel}]`,
            one.principal,
          ]);
          return { data, lines: columns(rows, "No key has signed anything yet.") };
        });
      },
    );
}
