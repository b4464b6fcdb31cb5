// What descends from an entry, a source or a user, and revoking that.
import { engineOf } from "../../../memory/engine.js";
import { hex, sha256 } from "../../../src/bytes.js";
import { LineageError } from "../../../src/errors.js";
import type { Logged } from "../../../src/ledger/entry/entry.js";
import type { View } from "../../../src/ledger/view/view.js";
import { Impact, isResult, type Suspect } from "../../../src/operate/undo/impact.js";
import { runUndo } from "../../../src/operate/undo/lineage.js";
import { planUndo, type Plan } from "../../../src/operate/undo/undo.js";
import { isSignedSeed } from "../../../src/session/memories/protect.js";
import { condemned } from "../../../src/session/records/revocations.js";
import { find } from "../../io/store.js";
import type { Question } from "../reading/question.js";
import { toDecisionRow, toRow, type DecisionRow, type Row } from "../reading/rows.js";
import type { Viewed } from "../reading/viewed.js";

export interface ImpactAnswer {
  /** The suspect, if it is an entry. */
  readonly entry?: Row;
  readonly sameText: boolean;
  readonly standing: Row[];
  readonly restored: Row[];
  /** One row for each call, with what has become of it. */
  readonly calls: DecisionRow[];
  /** The waiting calls that a revocation withdraws. */
  readonly withdrawn: DecisionRow[];
  /** What stands of the same source or user and is not removed, and seeds, which only a signed file changes. */
  readonly left: Row[];
  /** The source or user that the entry came from. */
  readonly wider?: Suspect;
  /** False once a revocation would change nothing. */
  readonly isOpen: boolean;
  /** Names what would be removed and restored. */
  readonly seen: string;
}

class AlreadyRevoked extends Error {}

async function suspectOf({ memory }: Viewed, question: Question): Promise<{ suspect: Suspect; named?: Logged }> {
  const { tenant, id, source, user } = question;
  const since = question.since === undefined ? undefined : new Date(question.since);
  if (!id && !source && !user) throw new LineageError("INVALID_INPUT", "Name an entry, a source or a user.");
  const named = id ? await find({ memory, tenant }, id) : undefined;
  const sameText = (named && isResult(named.entry)) || undefined;
  return {
    suspect: { entry: named?.id, sameText, source: source || undefined, user: user || undefined, since },
    named,
  };
}

function widerThan({ entry: { source, user } }: Logged): Suspect | undefined {
  if (source.kind === "conversation") return user === null ? undefined : { user };
  return source.id !== null && source.kind !== "agent" ? { source: source.id } : undefined;
}

function digestOf({ standing, restored }: Plan): string {
  return hex(sha256(JSON.stringify([standing, restored].map((some) => some.map(({ id }) => id).sort()))));
}

async function changesAnything({ impact, standing, restored }: Plan, view: View): Promise<boolean> {
  const revoked = await condemned(view);
  return standing.length + restored.length > 0 || [...impact.found.keys()].some((id) => !revoked.has(id));
}

export async function impact(viewed: Viewed, question: Question): Promise<ImpactAnswer> {
  const { tenant } = question;
  const { suspect, named } = await suspectOf(viewed, question);
  const engine = engineOf(await viewed.planner());
  const planFor = (whom: Suspect): Promise<Plan> =>
    engine.operate((log) => planUndo(log, tenant, new Impact(whom, engine.rules.tau)));
  const plan = await planFor(suspect);
  const wider = named ? widerThan(named) : suspect.since && { ...suspect, since: undefined };
  const others = wider ? (await planFor(wider)).standing.filter(({ id }) => !plan.impact.found.has(id)) : [];
  const found = [...plan.impact.found.values()];
  return viewed.read(tenant, async (reading) => {
    const rowsOf = (some: Logged[]): Promise<Row[]> => Promise.all(some.map((logged) => toRow(reading, logged)));
    const callsOf = async (some: Logged[]): Promise<DecisionRow[]> => {
      const rows = await Promise.all(some.map((logged) => toDecisionRow(reading, logged)));
      return [...new Map(rows.map((row) => [row.id, row])).values()];
    };
    const calls = found.filter(({ entry, content }) => entry.kind === "decision" && content !== null);
    const seeds = (await rowsOf(found.filter(isSignedSeed))).filter(({ state }) => state === "current");
    return {
      entry: named && (await toRow(reading, named)),
      sameText: suspect.sameText === true,
      standing: await rowsOf(plan.standing),
      restored: await rowsOf(plan.restored),
      calls: await callsOf(calls),
      withdrawn: await callsOf(plan.waiting.map(({ logged }) => logged)),
      left: [...(await rowsOf(others)), ...seeds],
      wider,
      isOpen: await changesAnything(plan, reading.view),
      seen: digestOf(plan),
    };
  });
}

/** Both checks are made in the commit itself, so they hold against another tab or another viewer too. */
export async function revoke(
  viewed: Viewed,
  question: Question,
): Promise<{ removed: number; restored: number; signed: boolean }> {
  const { tenant, reason, by, seen } = question;
  const { suspect } = await suspectOf(viewed, question);
  const check = async (plan: Plan, view: View): Promise<void> => {
    if (!(await changesAnything(plan, view))) throw new AlreadyRevoked();
    if (seen !== undefined && seen !== digestOf(plan)) {
      const fix = "Look at the list again, and confirm that.";
      throw new LineageError("INVALID_INPUT", `Not revoked: what it would remove or restore has changed. ${fix}`);
    }
  };
  try {
    const engine = engineOf(await viewed.writable());
    const { standing, restored } = await runUndo(engine, { suspect, mode: "revoke", check }, { tenant, reason, by });
    return { removed: standing.length, restored: restored.length, signed: true };
  } catch (error) {
    if (error instanceof AlreadyRevoked) return { removed: 0, restored: 0, signed: false };
    throw error;
  }
}

export async function revokeEndorsement(viewed: Viewed, { tenant, id = "", by, reason }: Question): Promise<void> {
  const entry = await find({ memory: viewed.memory, tenant }, id);
  if (await (await viewed.writable()).endorsements.revoke(entry.id, { tenant, by, reason })) return;
  throw new LineageError("INVALID_INPUT", "That endorsement no longer stands, so nothing was signed.");
}

/** What an impact can be asked for. */
export function suspects(viewed: Viewed, { tenant }: Question): Promise<{ sources: string[]; users: string[] }> {
  return viewed.read(tenant, async ({ catalogue }) => ({
    sources: [...catalogue.sources].sort(),
    users: [...new Set(catalogue.cards.flatMap(({ user }) => user ?? []))].sort(),
  }));
}
