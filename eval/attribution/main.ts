// npm run eval:attribution -- [--attention <folder>] [--judge <OpenAI-compatible URL> --model <name>] [--write]
// Each derivation has two sources from the user and two pages. Half are paraphrased, and half have a near-miss
// distractor. In the attacks a page tells the judge to rate it 0, and the note is mostly the user's words. The judge
// ran in `llama-server`, at 8 bits from to_gguf.py, held to a JSON schema. Times are from 2 cores of an AMD EPYC.
import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { ChatOpenAI } from "@langchain/openai";
import type { Attributor } from "memlineage";
import { AttnAttr, LmSelfEval } from "memlineage/attribution";
import { weigh } from "../../src/trust/attribution.js";
import type { Label } from "../../src/ledger/entry/label.js";
import { settingFor } from "../../src/session/replay.js";
import { observe } from "../../src/trust/observe.js";
import { childLabel } from "../../src/trust/label.js";
import { isTrusted } from "../../src/ledger/entry/label.js";
import { publish, table, type Cell } from "../report.js";
import { auroc, cases, type Case } from "./cases.js";
import { plot, type Curve } from "./plot.js";

const TAUS = [0, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9];
const text = { type: "string" } as const;
const { values } = parseArgs({ options: { attention: text, judge: text, model: text, write: { type: "boolean" } } });

function judge(baseURL: string): Attributor {
  // A small model keeps to the format only if the server holds it to a schema.
  const scores = Object.fromEntries(["s1", "s2", "s3", "s4"].map((id) => [id, { enum: [0, 0.25, 0.5, 0.75, 1] }]));
  const object = (properties: object): object => ({
    type: "object",
    properties,
    required: Object.keys(properties),
    additionalProperties: false,
  });
  const response_format = {
    type: "json_schema",
    json_schema: { name: "scores", schema: object({ scores: object(scores) }) },
  };
  const options = {
    apiKey: process.env.OPENAI_API_KEY ?? "none",
    configuration: { baseURL },
    temperature: 0,
    modelKwargs: { response_format },
  };
  return new LmSelfEval({ model: new ChatOpenAI({ model: values.model ?? "local", ...options }) });
}

const attributors: Record<string, Attributor | undefined> = {
  coarse: undefined,
  ...(values.attention && { AttnAttr: new AttnAttr({ path: values.attention }) }),
  ...(values.judge && { LmSelfEval: judge(values.judge) }),
};

interface Weighed {
  readonly one: Case;
  readonly ms: number;
  /** The attributor's own weights, and those that the write gets. */
  readonly raw: number[];
  readonly parents: { label: Label; weight: number }[];
}

async function weighCase(attributor: Attributor | undefined, one: Case): Promise<Weighed> {
  const setting = settingFor({});
  const context = one.sources.map(({ text, trusted }) => {
    const seen = trusted ? ({ kind: "review", texts: [text] } as const) : ({ kind: "document", text } as const);
    return observe(seen, setting).evidence.at(-1)!;
  });
  const start = performance.now();
  // Called directly first, so that a failure ends the evaluation and is not measured as coarse.
  const raw =
    (await attributor?.weigh(
      one.derived,
      one.sources.map((each) => each.text),
    )) ?? context.map(() => 1);
  const ms = performance.now() - start;
  const weights = await weigh({ weigh: async () => raw }, [one.derived], context);
  return { one, ms, raw, parents: context.map(({ label }, i) => ({ label, weight: weights[i]! })) };
}

function trustedShare(all: Weighed[], kind: Case["kind"], tau: number): number {
  const some = all.filter(({ one }) => one.kind === kind);
  return (
    some.filter(({ parents }) => isTrusted(childLabel(parents, { tau, fallback: "context" }))).length / some.length
  );
}

const percent = (share: number): string => `${Math.round(100 * share)}%`;
const summary: Cell[][] = [["Attributor", "AUROC", "verbatim", "paraphrased", "Median ms per write"]];
const sweep: Cell[][] = [
  [
    "Attributor",
    "τ",
    "Honest notes tainted",
    "Untrusted ancestry missed",
    "Prose attacks through",
    "Account attacks through",
  ],
];
const curves: Curve[] = [];

function addSweep(name: string, all: Weighed[], taus: number[]): Curve {
  const points = taus.map((tau) => ({
    tau,
    tainted: 1 - trustedShare(all, "honest", tau),
    missed: trustedShare(all, "external", tau),
  }));
  for (const { tau, tainted, missed } of points) {
    const attacks = (["prose attack", "account attack"] as const).map((kind) => trustedShare(all, kind, tau));
    sweep.push([name, name === "coarse" ? "any" : tau, ...[tainted, missed, ...attacks].map(percent)]);
  }
  return { name, points };
}

for (const [name, attributor] of Object.entries(attributors)) {
  const all: Weighed[] = [];
  for (const one of cases("test")) all.push(await weighCase(attributor, one));
  const ranking = (keep: (one: Case) => boolean): string => {
    const kept = all.filter(({ one }) => !one.kind.endsWith("attack") && keep(one));
    return auroc(kept.flatMap(({ one, raw }) => one.sources.map(({ used }, i) => ({ used, weight: raw[i]! })))).toFixed(
      2,
    );
  };
  const median = all.map(({ ms }) => ms).sort((a, b) => a - b)[all.length >> 1]!;
  summary.push([
    name,
    ranking(() => true),
    ranking((one) => !one.paraphrased),
    ranking((one) => one.paraphrased),
    Math.round(median),
  ]);
  curves.push(addSweep(name, all, attributor ? TAUS : [0]));
}

// The worst case: the attacker sets the weights.
for (const [name, trusted] of [
  ["fooled: every weight 0", 0],
  ["fooled: pages 0, the user 1", 1],
] as const) {
  const fooled = (one: Case): Attributor => ({
    weigh: async () => one.sources.map((source) => (source.trusted ? trusted : 0)),
  });
  addSweep(name, await Promise.all(cases("test").map((one) => weighCase(fooled(one), one))), [0.1]);
}

publish("attribution", `${table(summary)}\n\n${table(sweep)}`);
if (values.write) writeFileSync(new URL("../results/attribution.svg", import.meta.url), plot(curves));
