// `memory.audit` and `memory.endorsements`: reading the log.
import { z } from "zod";
import { contentOf } from "../src/entry/content.js";
import type { EntryKind, Logged, Parent, SourceKind } from "../src/entry/entry.js";
import type { Label } from "../src/lineage/label.js";
import { proveConsistency, proveInclusion, type ConsistencyProof, type InclusionProof } from "../src/log/prove.js";
import { bury } from "../src/memories/write.js";
import { newestFirst, toRecord, type DecisionRecord } from "../src/monitor/decisions.js";
import { toEndorsement, type Endorsement } from "../src/monitor/endorsements.js";
import { checked } from "../src/options.js";
import type { Engine } from "./engine.js";

/** Narrows a listing of one tenant's log. */
export interface LogQuery {
  tenant?: string;
  user?: string;
  session?: string;
  /** 100 by default. */
  limit?: number;
}

/** A verified entry of the log. */
export interface EntryRecord {
  readonly id: string;
  readonly index: number;
  readonly kind: EntryKind;
  /** As signed. A trusted label on a user's words holds for that user alone. */
  readonly label: Label;
  readonly user: string | null;
  readonly session: string | null;
  readonly source: SourceKind;
  readonly sourceId: string | null;
  readonly time: Date;
  readonly confidence: number;
  readonly parents: readonly Parent[];
  readonly supersedes: string | null;
  /** Its shape depends on `kind`: see `docs/format.md`. */
  readonly content: unknown;
}

const name = z.string().optional();
const QUERY = z.strictObject({ tenant: name, user: name, session: name, limit: z.int().min(1).default(100) });
export const TENANT = z.strictObject({ tenant: name });

export function toEntryRecord(logged: Logged): EntryRecord {
  const { kind, label, user, session, source, time, confidence, parents, supersedes } = logged.entry;
  const origin = { user, session, source: source.kind, sourceId: source.id, time: new Date(time), confidence };
  return {
    id: logged.id,
    index: logged.index,
    kind,
    label,
    ...origin,
    parents,
    supersedes,
    content: contentOf(logged),
  };
}

async function list(engine: Engine, kind: EntryKind | undefined, query: LogQuery, standing = false): Promise<Logged[]> {
  const { user, session, limit, tenant } = checked(QUERY, query, "The query");
  const scope = engine.statedScope({ tenant });
  return engine.operate((log) =>
    log.read(scope.tenant, async (view) => {
      const found: Logged[] = [];
      for await (const logged of newestFirst(view, kind)) {
        const { entry } = logged;
        if ((user !== undefined && entry.user !== user) || (session !== undefined && entry.session !== session))
          continue;
        if ((!standing || (await view.stands(logged))) && found.push(logged) === limit) break;
      }
      return found;
    }),
  );
}

/** The log, verified, newest first. */
export class Audit {
  readonly #engine: Engine;

  /** @internal */
  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** What the gate decided, each held value with its path back to a source. */
  async decisions(query: LogQuery = {}): Promise<DecisionRecord[]> {
    return (await list(this.#engine, "decision", query)).map(toRecord);
  }

  /** Entries of every kind, or of one. */
  async entries({ kind, ...query }: LogQuery & { kind?: EntryKind } = {}): Promise<EntryRecord[]> {
    return (await list(this.#engine, kind, query)).map(toEntryRecord);
  }

  /** One entry, even a superseded or deleted one. Follow `parents` to walk its lineage. */
  async entry(id: string, options: { tenant?: string } = {}): Promise<EntryRecord | undefined> {
    const { tenant } = this.#engine.statedScope(checked(TENANT, options, "audit.entry"));
    const [logged] = await this.#engine.operate((log) => log.read(tenant, (view) => view.byIds([String(id)])));
    return logged && toEntryRecord(logged);
  }

  /** An RFC 6962 proof that an entry is in the log, with the signed checkpoint that it leads to. */
  async prove(id: string, options: { tenant?: string } = {}): Promise<InclusionProof | undefined> {
    const { tenant } = this.#engine.statedScope(checked(TENANT, options, "audit.prove"));
    return this.#engine.operate((log) => proveInclusion(log, tenant, String(id)));
  }

  /** The signed checkpoint of the log, and a proof that it extends an earlier one. Undefined for an empty log. */
  async checkpoint(options: { tenant?: string; since?: string } = {}): Promise<ConsistencyProof | undefined> {
    const { since, tenant: named } = checked(TENANT.extend({ since: name }), options, "audit.checkpoint");
    const { tenant } = this.#engine.statedScope({ tenant: named });
    return this.#engine.operate((log) => proveConsistency(log, tenant, since));
  }
}

/** The values that users approved with "always". */
export class Endorsements {
  readonly #engine: Engine;

  /** @internal */
  constructor(engine: Engine) {
    this.#engine = engine;
  }

  async list(query: LogQuery = {}): Promise<Endorsement[]> {
    return (await list(this.#engine, "endorsement", query, true)).map(toEndorsement);
  }

  /** Returns false if no such endorsement stands. */
  async revoke(id: string, options: { tenant?: string } = {}): Promise<boolean> {
    const scope = this.#engine.statedScope(checked(TENANT, options, "endorsements.revoke"));
    return this.#engine.operate((log) =>
      log.write(scope.tenant, async (draft) => {
        const [logged] = await draft.view.byIds([String(id)]);
        if (logged?.entry.kind !== "endorsement" || !(await draft.view.stands(logged))) return false;
        await bury(draft, { ...scope, user: logged.entry.user }, logged, "operator");
        return true;
      }),
    );
  }
}
