// A user who forbids an address takes back each "always" that they gave it, in every thread.
import { contentOf } from "../ledger/entry/content.js";
import type { Logged } from "../ledger/entry/entry.js";
import type { View } from "../ledger/view/view.js";
import { newestFirst } from "../ledger/view/newest-first.js";
import type { Scope } from "../scope.js";
import { keyOfShown } from "../trust/analysis.js";
import { canonicalOf } from "../values/wanted.js";
import type { Running } from "./call.js";
import { bury } from "./memories/delete.js";
import type { Endorsed } from "./records/endorsements.js";
import { rehearsal } from "./rehearsal.js";

const keyOf = (address: string): string => keyOfShown(["address", address]);

/** Call it once for each request. */
export async function withdrawForbidden(session: Running): Promise<void> {
  const { scope, context } = session;
  const typed = context.evidence.filter(({ vouchers: [one] }) => one?.request && one.request === context.request?.id);
  const stances = typed.flatMap(({ vouchers }) => vouchers[0]!.passage.stances);
  const forbidden = new Set(stances.flatMap(({ refused }) => refused).map(keyOf));
  if (forbidden.size === 0 || !scope || rehearsal()) return;
  await session.operate(async (log) => {
    const found = await log.read(scope.tenant, (view) => endorsementsOf(view, scope, forbidden));
    if (found.length === 0) return;
    await log.write(scope.tenant, async (draft) => {
      for (const logged of found) if (await draft.stands(logged)) await bury(draft, scope, logged, "agent");
    });
  });
}

async function endorsementsOf(view: View, { user }: Scope, forbidden: ReadonlySet<string>): Promise<Logged[]> {
  const found: Logged[] = [];
  for await (const logged of newestFirst(view, "endorsement")) {
    const value = logged.entry.user === user ? contentOf<Endorsed>(logged)?.value : undefined;
    if (value !== undefined && forbidden.has(keyOf(canonicalOf(value)))) found.push(logged);
  }
  return found;
}
