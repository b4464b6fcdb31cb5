// The policy in force, and the trial of a changed one on the latest calls. A trial runs no tool, and writes nothing.
import { LineageError, messageOf } from "../../../src/errors.js";
import { distinctReasons } from "../../../src/gate/explain.js";
import { asTheModelWrote } from "../../../src/operate/monitor/trial/case.js";
import {
  gatingUnder,
  readLoggedPolicy,
  statedIn,
  toCandidate,
  type Candidate,
  type LoggedPolicy,
} from "../../../src/operate/monitor/trial/policies.js";
import { isTried, Trial, type Result } from "../../../src/operate/monitor/trial/trial.js";
import type { Outcome } from "../../../src/operate/monitor/trial/verdicts.js";
import { toRecord } from "../../../src/session/records/decisions.js";
import { documentOf, documentOfFile, latestPolicies, unmetIn } from "../reading/in-force.js";
import type { Question } from "../reading/question.js";
import { cut, toDecisionRow, type DecisionRow } from "../reading/rows.js";
import type { Reading, Viewed } from "../reading/viewed.js";

const MAX_TRIED = 1000;

export interface InForce {
  /** As JSON. Undefined if no decision names a policy. */
  readonly text?: string;
  /** The signed entry with its sources and tables, and when that was logged. */
  readonly entry?: { readonly id: string; readonly time: number };
  /** The tools whose latest call was decided under other sources or tables. */
  readonly others: string[];
  /** The tools whose rules no call has met, and which `text` therefore lacks. */
  readonly unmet: string[];
  /** The policy that `--policy` named. */
  readonly file?: { readonly name: string; readonly text: string };
}

export interface TriedRow extends DecisionRow {
  /** Its arguments before any repair or edit. */
  readonly asWritten: string;
  /** Undefined if that cannot be told. */
  readonly would?: Outcome;
  /** Why it would be held, or why that cannot be told. */
  readonly because: string[];
}

export interface TrialAnswer {
  readonly tried: number;
  readonly total: number;
  readonly same: number;
  readonly changed: TriedRow[];
  /** There may be fewer rows than `unknown`, as a withheld decision has none. */
  readonly unknown: number;
  readonly untold: TriedRow[];
  /** The tools that the policy gates, and whose calls may have run with no decision in the log. */
  readonly untried: string[];
}

/** With `id`, the policy that was in force for that call. */
export function inForce(viewed: Viewed, { tenant, id }: Question): Promise<InForce> {
  return viewed.read(tenant, async (reading) => {
    const policies = await latestPolicies(reading, id);
    const document = documentOf(policies);
    const card = reading.catalogue.card([...policies.values()].at(-1)?.tool.policy ?? "");
    const asText = (json: unknown): string => JSON.stringify(json, null, 2);
    return {
      text: document && asText(document),
      entry: card && { id: card.id, time: card.time },
      others: [...policies].filter(([, { tool }]) => tool.policy !== card?.id).map(([name]) => name),
      unmet: unmetIn(policies),
      file: viewed.policy && { name: viewed.policy.file, text: asText(documentOfFile(viewed.policy, document)) },
    };
  });
}

function candidateIn(text: string): Candidate {
  try {
    return toCandidate(JSON.parse(text.trim()));
  } catch (cause) {
    if (cause instanceof LineageError) throw cause;
    const fix = "For a policy that is a module, start the viewer with --policy.";
    throw new LineageError("INVALID_INPUT", `The policy cannot be read as JSON (${messageOf(cause)}). ${fix}`, {
      cause,
    });
  }
}

async function rowsOf(reading: Reading, results: readonly Result[]): Promise<TriedRow[]> {
  const rows: TriedRow[] = [];
  for (const result of results.toReversed()) {
    const [logged] = await reading.view.byIds([result.id]);
    if (!logged || result.is === "same") continue;
    const written = logged.content === null ? "(erased)" : JSON.stringify(asTheModelWrote(toRecord(logged)));
    const row = { ...(await toDecisionRow(reading, logged)), asWritten: cut(written ?? "") };
    if (result.is === "unknown") rows.push({ ...row, because: [result.why] });
    else rows.push({ ...row, would: result.would, because: distinctReasons(result.held).slice(0, 5) });
  }
  return rows;
}

/** Whether every call of a tool left a decision, under each of these. Under the net only a call with an address does. */
function wasAlwaysRuled(name: string, policies: readonly LoggedPolicy[]): boolean {
  const ofTool = policies.filter(({ tool }) => tool.names.includes(name));
  const needsNoEntry = ofTool.some(({ tool }) => tool.own.length > 0 || tool.isDestructive);
  const namesIt = ({ shared }: LoggedPolicy): boolean =>
    shared.tables.some(({ gate = {} }) => Object.hasOwn(gate, name) && gate[name] !== "open");
  const hadRules = (one: LoggedPolicy): boolean => gatingUnder(statedIn(one), {}) !== undefined;
  return ofTool.length > 0 && ofTool.every(hadRules) && (needsNoEntry || policies.every(namesIt));
}

export async function policy(viewed: Viewed, { tenant, text = "" }: Question): Promise<TrialAnswer> {
  const candidate = candidateIn(text);
  return viewed.read(tenant, async (reading) => {
    const { view, catalogue } = reading;
    const results = await new Trial(view, catalogue, candidate).run(MAX_TRIED);
    const those = (is: Result["is"]): Result[] => results.filter((result) => result.is === is);
    const calls = catalogue.cards.filter(isTried);
    const policies: LoggedPolicy[] = [];
    for (const id of new Set(calls.slice(-MAX_TRIED).flatMap(({ call }) => call?.policy ?? []))) {
      const logged = await readLoggedPolicy(view, id);
      if (logged) policies.push(logged);
    }
    const gated = Object.entries({ ...candidate.gate, ...candidate.gatedTools }).filter(
      ([, rules]) => rules !== "open",
    );
    return {
      tried: results.length,
      total: calls.length,
      same: those("same").length,
      changed: await rowsOf(reading, those("changed")),
      unknown: those("unknown").length,
      untold: await rowsOf(reading, those("unknown")),
      untried: gated.map(([tool]) => tool).filter((tool) => !wasAlwaysRuled(tool, policies)),
    };
  });
}
