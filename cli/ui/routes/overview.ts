// The last day of one tenant, in numbers.
import { wasHeld } from "../../../src/operate/monitor/catalogue.js";
import type { Alert } from "../../../src/operate/monitor/drift.js";
import { pageOf, type Page } from "../reading/paging.js";
import type { Question } from "../reading/question.js";
import { toDecisionRow, type DecisionRow } from "../reading/rows.js";
import type { Viewed } from "../reading/viewed.js";
import { openQuestions } from "./lists.js";
import { inQuarantine } from "./quarantine.js";

const DAY_MS = 24 * 3_600_000;
const LATEST = 5;

export type Tally = [name: string, count: number][];

export interface Overview {
  readonly since: number;
  readonly calls: number;
  readonly held: Page<DecisionRow>;
  readonly byTool: Tally;
  readonly bySource: Tally;
  readonly questions: { readonly asked: number; readonly approved: number; readonly waiting: number };
  readonly quarantined: number;
  readonly actions: number;
  readonly alerts: readonly Alert[];
}

function tally(names: readonly string[]): Tally {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1]);
}

export async function overview(viewed: Viewed, { tenant }: Question): Promise<Overview> {
  const { alerts } = await viewed.memory.drift.report({ tenant });
  return viewed.read(tenant, async (reading) => {
    const since = reading.now - DAY_MS;
    const recent = reading.catalogue.cards.filter(({ time }) => time >= since);
    const calls = recent.flatMap(({ call }) => call ?? []);
    const held = recent.filter(({ call }) => call && wasHeld(call));
    const answered = calls.filter(({ outcome, isAnswer }) => !isAnswer && ["approved", "rejected"].includes(outcome));
    return {
      since,
      calls: calls.filter(({ outcome, isAnswer }) => !isAnswer && outcome !== "failed").length,
      held: await pageOf(reading.view, held, undefined, (logged) => toDecisionRow(reading, logged), LATEST),
      byTool: tally(held.map(({ call }) => call!.tool)),
      bySource: tally(held.flatMap(({ call }) => call!.sources)),
      questions: {
        // An `approve` callback is asked and answers in one step, so only its answer is logged.
        asked: calls.filter(({ outcome }) => outcome === "asked").length + answered.length,
        approved: calls.filter(({ outcome }) => outcome === "approved").length,
        waiting: (await openQuestions(reading)).length,
      },
      quarantined: (await inQuarantine(reading)).length,
      actions: recent.filter(({ isAction }) => isAction).length,
      alerts,
    };
  });
}
