// Knows which run each callback, tool and store operation belongs to. One tracker serves all handlers of a memory.
import type { RunnableConfig } from "@langchain/core/runnables";
import { cacheOf } from "../src/cache.js";
import { LineageError } from "../src/errors.js";
import { memoryEvidence, unknownEvidence, type Evidence } from "../src/trust/evidence.js";
import type { Sources } from "../src/trust/sources.js";
import { Strays } from "../src/trust/strays.js";
import type { Log } from "../src/ledger/log/log.js";
import { toScope, type Scope } from "../src/scope.js";
import { IndexedTexts } from "../src/text/indexed.js";
import { readBans, underBans } from "../src/records/bans.js";
import { activitiesOf, type Frame, type Run, type Step } from "../callbacks/run.js";
import { scopeOf, statedScope, type ScopedConfig, type ScopeRules } from "./scope.js";
import { Witness } from "../callbacks/witness.js";

export interface TrackerRules extends ScopeRules {
  readonly sources: Sources;
  readonly trustUser: boolean;
}

/** What the tracker reads from a callback manager. */
interface Manager {
  getParentRunId?(): string | undefined;
  handlers?: unknown[];
}

export class Tracker {
  readonly strays = new Strays();
  readonly indexes = new IndexedTexts();
  /** By LangChain's run id. An abandoned stream never ends its runs, hence the bound; a frame that is lost is unknown. */
  readonly frames = cacheOf<Frame>(20_000);
  /** Frames by an object that one run alone has: its store wrapper, or the handler that the middleware made for it. */
  readonly owners = new WeakMap<object, Frame>();
  #witness: Witness | undefined;

  constructor(
    readonly log: () => Promise<Log>,
    readonly rules: TrackerRules,
    /** Ties a graph's store wrapper to a run. */
    private readonly adopt: (wrapper: unknown, frame: Frame) => void,
  ) {}

  async witness(): Promise<Witness> {
    const { keys, now } = await this.log();
    return (this.#witness ??= new Witness(keys, this.rules.sources, this.strays, this.rules.trustUser, now));
  }

  /** The frame that callbacks lead to. */
  observed(config: RunnableConfig | undefined): Frame | undefined {
    const callbacks = config?.callbacks as Manager | unknown[] | undefined;
    if (!callbacks) return undefined;
    const [id, handlers] = Array.isArray(callbacks)
      ? [undefined, callbacks]
      : [callbacks.getParentRunId?.(), callbacks.handlers];
    const owner = handlers?.findLast((handler) => this.owners.has(handler as object));
    return (id === undefined ? undefined : this.frames.get(id)) ?? this.owners.get(owner as object);
  }

  frameOf(config: RunnableConfig | undefined): Frame | undefined {
    return this.observed(config) ?? this.owners.get((config as { store?: object } | undefined)?.store as object);
  }

  /** Learns the run's scope from a config that belongs to it, and scopes the graph's store. */
  bind(frame: Frame, config: ScopedConfig): Scope {
    const { run } = frame;
    if (run.scope) this.#mustAgree(run.scope, config);
    run.scope ??= scopeOf(config, this.rules);
    this.adopt((config as { store?: unknown }).store, { run });
    return run.scope;
  }

  /** All that was in context for a step, and whatever the tools around `frame` have read since. */
  async contextOf(frame: Frame, step: Step | undefined): Promise<Evidence[]> {
    const { run } = frame;
    run.checkSize();
    const own = activitiesOf(frame).flatMap((activity) => [...activity.own]);
    const context = new Set(step ? [...run.evidence.slice(0, step.seen), ...step.reply, ...own] : run.evidence);
    for (const evidence of await this.#cited(run, [...context])) context.add(evidence);
    const untrusted = [...context].filter(({ trusted }) => !trusted);
    // Implied evidence gets no entry, so something that does must stand for its taint.
    if (context.size === 0 || (untrusted.length > 0 && untrusted.every(({ fields }) => fields.implied))) {
      context.add(unknownEvidence("", "context"));
    }
    const log = await this.log();
    return log.read(run.scope!.tenant, async (view) => {
      const bans = await readBans(view, log.keys);
      return bans ? underBans(view, bans, [...context]) : [...context];
    });
  }

  /** The entries that shaped messages of earlier runs, verified now. */
  async #cited(run: Run, context: readonly Evidence[]): Promise<Evidence[]> {
    const ids = [...new Set(context.flatMap(({ fields }) => fields.cites ?? []))];
    const missing = ids.filter((id) => !run.entries.has(id));
    const { tenant, user } = run.scope!;
    if (missing.length) {
      const load = (await this.log()).read(tenant, async (view) => {
        const found: Evidence[] = [];
        for (const logged of await view.byIds(missing))
          found.push(memoryEvidence(logged, user, await view.stands(logged)));
        return found;
      });
      for (const evidence of await load) run.entries.set(evidence.id!, evidence);
    }
    return ids.map((id) => run.entries.get(id) ?? unknownEvidence("", "withheld memory"));
  }

  #mustAgree(scope: Scope, config: ScopedConfig): void {
    const stated = statedScope(config, this.rules);
    const { tenant, user } = toScope({ tenant: stated.tenant ?? scope.tenant, user: stated.user ?? scope.user });
    if (tenant === scope.tenant && user === scope.user) return;
    const fix = "Name the tenant and user in the outermost invoke, and make one such invoke for each user.";
    throw new LineageError("SCOPE_CONFLICT", `Part of this run names another tenant or user than the run. ${fix}`);
  }
}
