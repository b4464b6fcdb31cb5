// From tools to enforcement: draft a policy, extend it from logged decisions, and try it on recorded conversations.
import type { Command } from "commander";
import { checkSpelling } from "../../src/gate/near-miss.js";
import { optionsOf, trustsAnything } from "../../src/trust/sources.js";
import { quoted } from "../../src/values/text/printable.js";
import { askEach, hasTerminal } from "../io/ask.js";
import { counted, tell } from "../io/output.js";
import { count, examples, look, onTenant, report, type GlobalOptions } from "../io/store.js";
import { moduleOfDraft } from "../policy/draft-module.js";
import { draftOf, policyOfDraft } from "../policy/draft.js";
import { additionsTo, extendedData, extendedModule, NO_POLICY } from "../policy/extend.js";
import { readPolicy } from "../policy/file.js";
import { holdsIn, type Holds } from "../policy/held.js";
import { isModule } from "../policy/modules.js";
import { questionsAbout } from "../policy/questions.js";
import { ifPlain } from "../policy/ready.js";
import { replayFile } from "../policy/replay-file.js";
import { toolsIn } from "../policy/tools.js";
import { namedBy } from "../policy/unused.js";

async function init(file: string, { questions }: { questions: boolean }, command: Command): Promise<void> {
  const draft = draftOf(await toolsIn(file));
  const isAsked = questions && hasTerminal();
  if (isAsked) await askEach(questionsAbout(draft));
  const policy = policyOfDraft(draft);
  const gated = Object.values(policy.gate).filter((entry) => entry !== "open").length;
  const trusted = Object.values(policy.sources).filter((source) => trustsAnything(optionsOf({ source }, "source")));
  tell(
    `${gated} of ${draft.length} tools are gated, and ${counted(trusted.length, "result is", "results are")} trusted, whole or in part.`,
  );
  if (!isAsked && !questionsAbout(draft).next().done) {
    tell("On a terminal, init asks what only you can know, and then holds less. Here it took each safe answer.");
  }
  if (
    command.optsWithGlobals<GlobalOptions>().json &&
    draft.some(({ asCoding, server }) => asCoding ?? (server && !ifPlain(server.gate)))
  ) {
    tell("The ready policy for some of these tools has functions, which JSON cannot hold. Leave out --json to use it.");
  }
  report(command, { data: policy, lines: moduleOfDraft(draft) });
}

function explain({ suggestions, incurable, private: closed }: Holds): void {
  for (const { tool, argument, held, fields } of suggestions) {
    const helps = fields.map((one) => `${quoted(one.field)} of ${one.source} would have vouched for ${one.count}`);
    const cure = helps.join("; ") || "no field of a tool had its value";
    tell(`${tool}.${argument || "(the whole call)"} was held ${counted(held, "time")}: ${cure}.`);
  }
  for (const [tool, times] of incurable) {
    tell(
      `${tool} was held ${counted(times, "time")} for a reason that no trusted field would cure. \`memlineage why\` gives it.`,
    );
  }
  for (const { tool, source, receiver, held } of closed) {
    const who = receiver ? quoted(receiver) : "the public";
    tell(
      `${tool} was held ${counted(held, "time")}, as ${who} may not read ${quoted(source)}. The draft adds no reader: that is for you to decide.`,
    );
  }
  if (suggestions.length) tell("Held calls include attacks. Keep a field only if no outsider can put a value there.");
  else if (incurable.size + closed.length === 0) tell("No call was held.");
}

async function suggest(file: string | undefined, { limit }: { limit: number }, command: Command): Promise<void> {
  const base = file === undefined ? NO_POLICY : await readPolicy(file);
  await onTenant(command, "read", async (opened) => {
    const holds = await look(opened, (view) => holdsIn(view, limit));
    const additions = additionsTo(base, holds);
    explain(holds);
    if (isModule(base.file) && !command.optsWithGlobals<GlobalOptions>().json) {
      return { data: undefined, lines: extendedModule(base, additions) };
    }
    const policy = extendedData(base, additions);
    return {
      data: { policy, held: holds.suggestions, ...(holds.private.length > 0 && { private: holds.private }) },
      lines: JSON.stringify(policy, null, 2).split("\n"),
    };
  });
}

async function tryPolicy(policyFile: string, files: string[], _: unknown, command: Command): Promise<void> {
  const policy = await readPolicy(policyFile);
  const calls = [];
  const used = new Set<string>();
  for (const file of files) {
    for (const call of await replayFile(policy, file, (name) => used.add(name))) calls.push(call);
  }
  checkSpelling("gate", Object.keys(policy.entries), used);
  checkSpelling("sources", Object.keys(policy.sources), used);
  for (const name of new Set(namedBy(policy).filter((one) => !used.has(one)))) {
    tell(`The policy names ${quoted(name)}, which no conversation has. Check its spelling and case.`);
  }
  const stopped = calls.filter(({ held }) => held.length);
  if (policy.recheck && stopped.length > 0) {
    tell("The policy sets recheck, and replay asks no model. In an agent, a second look may let some of these run.");
  }
  const lines = stopped.flatMap(({ place, tool, held }) =>
    held.map(
      (one) =>
        `${place}: ${tool}.${one.argument} = ${quoted(one.value)} is ${one.reason === "private" ? `no reader of ${quoted(one.source)}` : one.reason}`,
    ),
  );
  report(command, {
    data: calls,
    found: stopped.length > 0,
    lines: [...lines, `${calls.length - stopped.length} of ${calls.length} gated calls would run.`],
  });
}

export function addPolicy(program: Command): void {
  program
    .command("init")
    .description("draft a commented policy for your tools; the draft goes to standard output; it needs no store")
    .argument("<tools>", "a module that exports them, which is run, or their names and JSON Schemas as JSON")
    .option("--no-questions", "take each safe answer, even on a terminal")
    .addHelpText("after", examples("init tools.js > policy.mjs", "init tools.json --json > policy.json"))
    .action(init);

  program
    .command("suggest")
    .description("draft a policy from the calls that were held; the draft goes to standard output")
    .argument("[policy]", "a policy to extend; the draft is a module if this is one, and otherwise JSON")
    .option("--limit <n>", "how many of the latest held calls to use", count, 1000)
    .addHelpText(
      "after",
      examples("suggest --store ./memory > policy.json", "suggest policy.mjs --store ./memory > draft.mjs"),
    )
    .action(suggest);

  program
    .command("replay")
    .description("try a policy on recorded conversations; exits with 1 if it would hold a call; it needs no store")
    .argument("<policy>", "{ sources, gate, recheck }, as a module's default export or as JSON")
    .argument(
      "<conversations...>",
      "LangChain's, OpenAI's or Anthropic's messages, or LangSmith's runs, as JSON or JSON Lines",
    )
    .addHelpText("after", examples("replay policy.mjs monday.jsonl tuesday.jsonl"))
    .action(tryPolicy);
}
