// Undoes an attack in one signed commit.
import { hex } from "../../bytes.js";
import { contentOf, type MemoryContent } from "../../ledger/entry/content.js";
import type { Logged } from "../../ledger/entry/entry.js";
import { LineageError } from "../../errors.js";
import { OPERATOR } from "../../ledger/keys/principal.js";
import type { Draft } from "../../ledger/log/draft.js";
import type { Log } from "../../ledger/log/log.js";
import type { View } from "../../ledger/view/view.js";
import { reissue } from "../../session/memories/reissue.js";
import { bury } from "../../session/memories/delete.js";
import { isSignedSeed } from "../../session/memories/protect.js";
import { type WriteRules } from "../../session/memories/write.js";
import { condemned, REVOCATION_TAG } from "../../session/records/revocations.js";
import { changeBans } from "../../session/records/bans.js";
import { drop, type Question } from "../../session/records/questions.js";
import { approvalsOn } from "./approvals.js";
import { Impact, type Suspect } from "./impact.js";

export interface Plan {
  readonly impact: Impact;
  /** The memories, held writes and endorsements that still stand. */
  readonly standing: Logged[];
  /** The versions that they overwrote or deleted, to be put back. */
  readonly restored: Logged[];
  /** The waiting calls that are withdrawn with it. */
  readonly waiting: Question[];
}

export interface Undoing {
  readonly suspect: Suspect;
  /** `revoke` removes and restores. `distrust` keeps the memories, as untrusted. */
  readonly mode: "revoke" | "distrust";
  readonly reason?: string;
  /** The name of the person who asked for it. */
  readonly by?: string;
  /** Sees the final plan, with the log as the commit will find it. If it throws, nothing is signed. */
  readonly check?: (plan: Plan, view: View) => Promise<void>;
  /** More to do in the same commit. */
  readonly also?: (draft: Draft) => Promise<void>;
}

export async function planUndo(log: Log, tenant: string, impact: Impact): Promise<Plan> {
  await impact.scanAll(log, tenant);
  return log.read(tenant, async (view) => {
    const isNamed = ({ id, entry }: Logged): boolean => impact.matches(id, entry);
    const { waiting, endorsements } = await approvalsOn(view, [...impact.found.values()], isNamed);
    for (const logged of endorsements) impact.found.set(logged.id, logged);
    const bad = new Set([...(await condemned(view)), ...impact.found.keys()]);
    const [standing, lastOfSlot] = [[] as Logged[], new Map<string, Logged>()];
    for (const logged of impact.found.values()) {
      const { kind, slot } = logged.entry;
      if (kind === "observation" || kind === "decision" || isSignedSeed(logged) || !(await view.stands(logged)))
        continue;
      if (kind !== "tombstone") standing.push(logged);
      if (slot && (kind === "memory" || !(await view.reader.item(tenant, slot)))) lastOfSlot.set(hex(slot), logged);
    }
    const restored: Logged[] = [];
    for (let version of lastOfSlot.values() as Iterable<Logged | undefined>) {
      while (version && bad.has(version.id))
        [version] = await view.byIds(version.entry.supersedes ? [version.entry.supersedes] : []);
      if (version?.entry.kind === "memory" && version.content !== null) restored.push(version);
    }
    return { impact, standing, restored, waiting };
  });
}

/** The plan is made with no lock held. If the attack has spread meanwhile, it is made again. */
export async function undo(log: Log, rules: WriteRules, tenant: string, undoing: Undoing): Promise<Plan> {
  const impact = new Impact(undoing.suspect, rules.tau);
  for (let tries = 0; tries < 20; tries++) {
    const whole = await planUndo(log, tenant, impact);
    const plan = undoing.mode === "revoke" ? whole : { ...whole, restored: [] };
    const reissued =
      undoing.mode === "revoke" ? plan.restored : plan.standing.filter(({ entry }) => entry.kind === "memory");
    const vectors = await rules.embed?.(reissued.map((logged) => contentOf<MemoryContent>(logged)!));
    const known = impact.found.size;
    const done = await log.write(
      tenant,
      async (draft) => {
        await impact.scan(draft.view);
        if (impact.found.size > known || draft.staged.length > 0) return false;
        const targets = [...plan.standing, ...plan.waiting.map(({ logged }) => logged)];
        for (const logged of targets) if (!(await draft.stands(logged))) return false;
        await undoing.check?.(plan, draft.view);
        await commit(draft, undoing, plan);
        for (const [i, logged] of reissued.entries()) {
          const taint = undoing.mode === "distrust";
          if (taint || !(await draft.occupant(logged.entry.slot!)))
            await reissue(draft, logged, vectors?.[i], { taint });
        }
        return true;
      },
      { first: true },
    );
    if (done) return plan;
  }
  throw new LineageError(
    "LIMIT_EXCEEDED",
    "New descendants appear faster than they can be undone. Pause the agent, and try again.",
  );
}

async function commit(
  draft: Draft,
  { suspect, mode, reason, by, also }: Undoing,
  { impact, standing, waiting }: Plan,
): Promise<void> {
  const fields = { label: "TRUSTED", source: { kind: "operator" }, tag: REVOCATION_TAG } as const;
  const content = { mode, suspect, reason, by, entries: [...impact.found.keys()] };
  const { entry, index } = await draft.append(OPERATOR, { kind: "revocation", ...fields }, content);
  const banned = mode === "distrust" && suspect.source !== undefined ? [suspect.source] : [];
  const { source } = suspect;
  const isWhole = mode === "revoke" && source !== undefined && !(suspect.entry ?? suspect.user ?? suspect.key);
  await changeBans(draft, (bans) => ({
    ...bans,
    ...(isWhole && { revoked: [...new Map(bans.revoked).set(source, index)] }),
    sources: [...new Set([...bans.sources, ...banned])],
    time: entry.time,
    position: index,
  }));
  for (const logged of impact.found.values()) {
    // A retired observation is logged afresh when it is next seen, and a retired tombstone is not undone twice.
    if (logged.entry.kind === "observation" || (logged.entry.kind === "tombstone" && mode === "revoke"))
      await draft.retire(logged);
  }
  for (const logged of standing) {
    const { kind, slot, user, session } = logged.entry;
    if (kind !== "memory") await draft.retire(logged);
    else if (mode === "revoke") {
      await bury(draft, { user, session }, logged, "operator", { slot });
      draft.index(slot!, null);
    }
  }
  for (const question of waiting) await drop(draft, question, "withdrawn");
  await also?.(draft);
}
