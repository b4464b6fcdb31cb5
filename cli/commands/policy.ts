// From audit to enforcement: draft a policy from logged decisions, and try one on recorded conversations.
import type { Command } from "commander";
import { z } from "zod";
import { valuesIn } from "../../memory/transfer/sources.js";
import { contentOf, type ObservationContent } from "../../src/ledger/entry/content.js";
import { toRecord } from "../../src/records/decisions.js";
import { newestFirst } from "../../src/ledger/view/newest-first.js";
import { checked } from "../../src/options.js";
import type { View } from "../../src/ledger/view/view.js";
import { isRecord, scalarsOf, parseIfJson } from "../../src/text/json.js";
import { quoted } from "../../src/text/printable.js";
import { conversationsIn, type Recorded } from "../io/conversations.js";
import { tell } from "../io/output.js";
import { count, examples, look, onTenant, report } from "../io/store.js";
import { GATE } from "../../src/gate/options.js";
import { declaredByCall } from "../../src/gate/schema.js";
import { replay } from "../../src/session/replay.js";
import { SOURCES } from "../../src/trust/sources.js";
import { canonicalOf } from "../../src/values/wanted.js";

const POLICY = z.strictObject({
  sources: SOURCES.default({}),
  tools: z.record(z.string(), GATE),
});
type PolicyFile = z.infer<typeof POLICY>;

/** What a policy names, as `tool`, `tool.argument` and `source.field`. */
function namedBy({ sources, tools }: PolicyFile): string[] {
  const lists = [
    ...Object.entries(tools).map(([name, { args }]) => [name, Object.keys(args)] as const),
    ...Object.entries(sources).map(([name, fields]) => [name, Array.isArray(fields) ? fields : []] as const),
  ];
  return lists.flatMap(([name, parts]) => [name, ...parts.map((part) => `${name}.${part}`)]);
}

/** Likewise, what a conversation holds. */
function usedIn(messages: readonly Recorded[]): string[] {
  const calls = messages.flatMap((message) => message.calls);
  const fields = messages.flatMap(({ answers, text }) => {
    const name = answers === undefined ? undefined : calls.find(({ id }) => id === answers)?.name;
    return name ? scalarsOf(parseIfJson(text), true).map((key) => `${name}.${key}`) : [];
  });
  return [
    ...calls.flatMap(({ name, args }) => [name, ...declaredByCall(args, `${name}.`).map(([path]) => path)]),
    ...fields,
  ];
}

/** The fields of a result that are exactly this value. */
function fieldsHolding(result: unknown, wanted: string, field = ""): string[] {
  if (Array.isArray(result)) return result.flatMap((item) => fieldsHolding(item, wanted, field));
  if (isRecord(result)) return Object.entries(result).flatMap(([key, item]) => fieldsHolding(item, wanted, key));
  return field && canonicalOf(String(result)) === wanted ? [field] : [];
}

interface Suggestion {
  readonly tool: string;
  readonly argument: string;
  role: string;
  held: number;
  prose: number;
  /** How often each field of each tool had the held value. */
  readonly fields: { source: string; field: string; count: number }[];
}

async function suggest(view: View, limit: number): Promise<Suggestion[]> {
  const found = new Map<string, Suggestion>();
  for await (const logged of newestFirst(view, "decision")) {
    const decision = logged.content === null ? undefined : toRecord(logged);
    if (!decision || !("held" in decision) || decision.outcome === "asked") continue;
    const results = (await view.byIds(logged.entry.parents.map(({ id }) => id))).filter(
      ({ entry }) => entry.source.kind === "tool_output",
    );
    for (const { argument, role, value } of decision.held) {
      const key = JSON.stringify([decision.tool, argument]);
      const one =
        found.get(key) ??
        found.set(key, { tool: decision.tool, argument, role, held: 0, prose: 0, fields: [] }).get(key)!;
      one.held++;
      one.prose += Number(/(\p{L}{2}\S* ){2}/u.test(value));
      // A tool's field gives authority, and no more, so it would not help a stricter role.
      for (const result of role === "authority" || role === "message" ? results : []) {
        const source = result.entry.source.id;
        for (const field of new Set(
          fieldsHolding(parseIfJson(contentOf<ObservationContent>(result)?.text ?? ""), canonicalOf(value)),
        )) {
          const known = one.fields.find((other) => other.source === source && other.field === field);
          if (known) known.count++;
          else if (source) one.fields.push({ source, field, count: 1 });
        }
      }
    }
    if (--limit <= 0) break;
  }
  return [...found.values()];
}

function draft(suggestions: readonly Suggestion[]): object {
  const [sources, tools] = [new Map<string, string[]>(), new Map<string, { args: Record<string, string> }>()];
  for (const { tool, argument, role, held, prose, fields } of suggestions) {
    const best = fields.toSorted((a, b) => b.count - a.count)[0];
    if (best) sources.set(best.source, [...new Set([...(sources.get(best.source) ?? []), best.field])]);
    const drafted = !best && role === "authority" && prose === held ? "message" : role;
    tools.set(tool, { args: { ...tools.get(tool)?.args, ...(argument && { [argument]: drafted }) } });
  }
  return { sources: Object.fromEntries(sources), tools: Object.fromEntries(tools) };
}

export function addPolicy(program: Command): void {
  program
    .command("suggest")
    .description("draft a policy from the calls that were held; the draft goes to standard output")
    .option("--limit <n>", "how many of the latest held calls to use", count, 1000)
    .addHelpText("after", examples("suggest --store ./memory > policy.json"))
    .action(({ limit }: { limit: number }, command: Command) =>
      onTenant(command, "read", async (opened) => {
        const held = await look(opened, (view) => suggest(view, limit));
        for (const { tool, argument, held: times, fields } of held) {
          const helps = fields.map(
            ({ source, field, count: n }) => `${quoted(field)} of ${source} would have vouched for ${n}`,
          );
          tell(
            `${tool}.${argument || "(the whole call)"} was held ${times} times: ${helps.join("; ") || "no field of a tool had its value"}.`,
          );
        }
        tell(
          held.length
            ? "Held calls include attacks. Keep a field only if no outsider can put a value there."
            : "No call was held.",
        );
        return { data: { policy: draft(held), held }, lines: JSON.stringify(draft(held), null, 2).split("\n") };
      }),
    );

  program
    .command("replay")
    .description("try a policy on recorded conversations; exits with 1 if it would hold a call; it needs no store")
    .argument("<policy>", "JSON: { sources, tools: { <name>: { args } } }")
    .argument("<conversations...>", "LangChain or OpenAI messages, as JSON or JSON Lines")
    .addHelpText("after", examples("replay policy.json monday.jsonl tuesday.jsonl"))
    .action(async (policyFile: string, files: string[], _: unknown, command: Command) => {
      const values: unknown[] = [];
      for await (const [, value] of valuesIn(policyFile)) values.push(value);
      const policy = checked(POLICY, values.length === 1 ? values[0] : values, policyFile, "INVALID_INPUT");
      const calls = [];
      const unused = new Set(namedBy(policy));
      for (const file of files) {
        for await (const { place, messages } of conversationsIn(file)) {
          for (const call of replay({ sources: policy.sources, gate: policy.tools }, messages))
            calls.push({ place, ...call });
          for (const name of usedIn(messages)) unused.delete(name);
        }
      }
      for (const name of unused)
        tell(`The policy names ${quoted(name)}, which no conversation has. Check its spelling and case.`);
      const stopped = calls.filter(({ held }) => held.length);
      const lines = stopped.flatMap(({ place, tool, held }) =>
        held.map((one) => `${place}: ${tool}.${one.argument} = ${quoted(one.value)} is ${one.reason}`),
      );
      report(command, {
        data: calls,
        found: stopped.length > 0,
        lines: [...lines, `${calls.length - stopped.length} of ${calls.length} gated calls would run.`],
      });
    });
}
