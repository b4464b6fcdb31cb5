// The last day of one tenant, in numbers.
import type { Card } from "../../../src/operate/monitor/catalogue.js";
import type { Alert } from "../../../src/operate/monitor/drift.js";
import { pageOf, type Page } from "../reading/paging.js";
import type { Question } from "../reading/question.js";
import { toDecisionRow, type DecisionRow } from "../reading/rows.js";
import type { Viewed } from "../reading/viewed.js";
import { callsIn, openQuestions } from "./lists.js";
import { inQuarantine } from "./quarantine.js";

const DAY_MS = 24 * 3_600_000;
const LATEST = 5;

export type Tally = [name: string, count: number][];

export interface Overview {
  readonly since: number;
  readonly calls: number;
  readonly held: Page<DecisionRow>;
  /** These ran at once, and so are not among the held. */
  readonly audited: number;
  readonly repaired: number;
  readonly byTool: Tally;
  readonly bySource: Tally;
  readonly questions: {
    readonly asked: number;
    readonly approved: number;
    readonly waiting: number;
    readonly queued: number;
  };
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
    const calls = callsIn(reading, { since });
    const held = callsIn(reading, { since, only: "held" });
    // In a release, an `approve` function was asked and answered in one step, so only its answer was logged.
    const asked = held.filter(({ call }) => call!.outcome !== "refused");
    const isApproved = (card: Card): boolean =>
      [card, ...(card.sequels ?? [])].some(({ call }) => call?.outcome === "approved");
    return {
      since,
      calls: calls.length,
      audited: callsIn(reading, { since, only: "audited" }).length,
      repaired: callsIn(reading, { since, only: "repaired" }).length,
      held: await pageOf(reading.view, held, undefined, (logged) => toDecisionRow(reading, logged), LATEST),
      byTool: tally(held.map(({ call }) => call!.tool)),
      bySource: tally(held.flatMap(({ call }) => call!.sources)),
      questions: {
        asked: asked.length,
        approved: asked.filter(isApproved).length,
        waiting: (await openQuestions(reading, "users")).length,
        queued: (await openQuestions(reading, "reviewers")).length,
      },
      quarantined: (await inQuarantine(reading)).length,
      actions: reading.catalogue.cards.filter(({ isAction, time }) => isAction && time >= since).length,
      alerts,
    };
  });
}
