// How much of each limit is used, by the signed counters that the gate itself reads.
import { capOf, inWindow, nameOfLimit, roomAt, whatIsCounted, type Limit } from "../../../src/gate/limits.js";
import { contentOf } from "../../../src/ledger/entry/content.js";
import { gatingUnder, statedIn } from "../../../src/operate/monitor/trial/policies.js";
import { limitsOf } from "../../../src/session/limiting.js";
import type { CounterContent } from "../../../src/session/records/counters.js";
import { latestPolicies } from "../reading/in-force.js";
import { thoseThatStand, verified } from "../reading/paging.js";
import type { Question } from "../reading/question.js";
import type { Viewed } from "../reading/viewed.js";

/** Of each limit, the fullest counters are listed. */
const LISTED = 200;
const WIDEST_FIRST: readonly Limit["per"][] = ["tenant", "user", "thread", "request"];

export interface Use {
  readonly user: string | null;
  readonly thread: string | null;
  readonly used: number;
  /** The latest call that it counted. */
  readonly latest: { readonly id: string; readonly time: number };
  /** For a counter that is full: when it next has any room. Not set if waiting will make none. */
  readonly roomAt?: number;
}

export interface LimitUse {
  readonly tool: string;
  readonly name: string;
  readonly per: Limit["per"];
  readonly cap: number;
  /** How many users, threads or requests have used any of it. */
  readonly counters: number;
  readonly uses: Use[];
}

/** The least that a call can add. */
const leastOf = (limit: Limit): number => ("calls" in limit ? 1 : 0.01);

export function limits(viewed: Viewed, { tenant }: Question): Promise<LimitUse[]> {
  return viewed.read(tenant, async (reading) => {
    const { view, catalogue, now } = reading;
    const stated: { tool: string; limit: Limit; uses: Use[] }[] = [];
    for (const [tool, policy] of await latestPolicies(reading)) {
      const gating = gatingUnder(statedIn(policy), {});
      const named = new Map((gating ? limitsOf(gating.policy) : []).map((limit) => [nameOfLimit(limit), limit]));
      stated.push(...[...named.values()].map((limit) => ({ tool, limit, uses: [] })));
    }

    const cards = await thoseThatStand(
      view,
      catalogue.cards.filter(({ counted }) => counted),
    );
    for await (const [card, logged] of verified(view, cards)) {
      const [decision] = logged ? await view.byIds([card.counted!.id]) : [];
      if (!logged || !decision) continue;
      const { counts, limit: counted } = contentOf<CounterContent>(logged)!;
      const { source, user, session: thread, time } = decision.entry;
      for (const { tool, limit, uses } of stated) {
        if (tool !== source.id || String(whatIsCounted(limit)) !== String(whatIsCounted(counted!))) continue;
        const used = inWindow(limit, counts, now).reduce((sum, [, amount]) => sum + amount, 0);
        const room = roomAt(limit, counts, leastOf(limit), now);
        const waits = room > now && room < Infinity;
        if (used > 0)
          uses.push({ user, thread, used, latest: { id: decision.id, time }, roomAt: waits ? room : undefined });
      }
    }
    stated.sort((a, b) => WIDEST_FIRST.indexOf(a.limit.per) - WIDEST_FIRST.indexOf(b.limit.per));
    return stated.map(({ tool, limit, uses }) => ({
      tool,
      name: nameOfLimit(limit),
      per: limit.per,
      cap: capOf(limit),
      counters: uses.length,
      uses: uses.sort((a, b) => b.used - a.used || b.latest.time - a.latest.time).slice(0, LISTED),
    }));
  });
}
