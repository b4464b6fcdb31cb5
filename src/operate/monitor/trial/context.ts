// Builds the context of a logged call again, from the entries that its decision names as parents, through the same
// `observe()` as a live run.
import { chunks } from "../../../bytes.js";
import { described, holdsCode } from "../../../gate/described.js";
import { audiencesIn, contentOf, type Audience, type ObservationContent } from "../../../ledger/entry/content.js";
import type { Logged } from "../../../ledger/entry/entry.js";
import { isTrusted } from "../../../ledger/entry/label.js";
import type { View } from "../../../ledger/view/view.js";
import type { Grounds } from "../../../session/records/grounds.js";
import { settingFor } from "../../../session/replay.js";
import type { Analyses } from "../../../trust/analysis.js";
import type { Context, Remembered, Step } from "../../../trust/context.js";
import type { Observation, TrustRules } from "../../../trust/observation.js";
import { addObserved, observe } from "../../../trust/observe.js";
import { declaredAudiences, optionsOf, trustsAnything, type Sources } from "../../../trust/sources.js";
import { sortedJson } from "../../../values/text/json.js";
import { quoted } from "../../../values/text/printable.js";
import type { Catalogue } from "../catalogue.js";
import { CannotTell, cannotTellIf } from "./cannot-tell.js";
import { unknownIn } from "./policies.js";

/** What the log has of a call's context. */
export interface Seen {
  readonly decision: Logged;
  readonly grounds: Grounds;
  /** In the order in which the run saw them. */
  readonly parents: readonly Logged[];
  /** The memories among them that had been replaced or removed by then. */
  readonly ended: ReadonlySet<string>;
  /** The sources as they then were. */
  readonly sources: Sources;
}

/** One way in which a run may have gone, of those that the log leaves open. */
export interface Guess {
  /** How many of the results just before a result had been asked for in the same reply. */
  readonly together: number;
  readonly remembered?: Remembered;
  /** Set if a tool's description, which left no entry while it was trusted, was in the context. */
  readonly hadDefinition?: boolean;
}

export const isSame = (a: unknown, b: unknown): boolean => sortedJson(described(a)) === sortedJson(described(b));

/** Code of one source may close over other values, so it is never known to do as it did. */
const mayDiffer = (before: unknown, after: unknown): boolean => holdsCode(after) || !isSame(before, after);

export const isUsersMessage = ({ entry }: Logged): boolean =>
  entry.kind === "observation" && entry.source.kind === "conversation";

/** The name by which `sources` would speak of it. */
const nameOf = ({ entry }: Logged): string => entry.source.id?.replace(/^definition:/, "") ?? "";

function isResult({ entry: { kind, source } }: Logged): boolean {
  return kind === "observation" && source.id !== null && (source.kind === "tool_output" || source.kind === "document");
}

/** The oldest parents of a long thread are logged in groups. */
export async function parentsOf(view: View, { entry }: Logged): Promise<Logged[]> {
  const parents: Logged[] = [];
  const all = entry.parents.map(({ id }) => id);
  for (const ids of chunks(all, 64)) {
    const byId = new Map((await view.byIds(ids)).map((parent) => [parent.id, parent]));
    for (const parent of ids.map((id) => byId.get(id))) {
      if (!parent || parent.content === null) throw new CannotTell("part of its context is erased or withheld");
      const isGroup = parent.entry.kind === "observation" && parent.entry.parents.length > 0;
      parents.push(...(isGroup ? await parentsOf(view, parent) : [parent]));
    }
  }
  return parents;
}

/** How two settings of `sources` may differ. */
export class SourceChanges {
  readonly names: readonly string[];
  /** By the id of an entry, a changed source that is among its ancestors. */
  readonly #behind = new Map<string, string | undefined>();

  constructor(
    private readonly before: Sources,
    private readonly after: Sources,
  ) {
    const settled = (sources: Sources, name: string): unknown => ({ trust: false, ...optionsOf(sources, name) });
    const all = Object.keys({ ...before, ...after });
    this.names = all.filter((name) => mayDiffer(settled(before, name), settled(after, name)));
  }

  /** What was trusted left no entry, unless it was a result. */
  get mayLoseTrust(): boolean {
    return this.names.some(
      (name) => trustsAnything(optionsOf(this.before, name)) || optionsOf(this.before, name).definition,
    );
  }

  /** Whether a result of a changed source is in the context. It throws if a change would have done more than relabel that. */
  async bearOn(view: View, catalogue: Catalogue, { parents, grounds, decision }: Seen): Promise<boolean> {
    if (this.names.length === 0) return false;
    const lastMessage = parents.findLastIndex(isUsersMessage);
    const changesReaders = this.names.filter((name) =>
      mayDiffer(optionsOf(this.before, name).readers, optionsOf(this.after, name).readers),
    );
    for (const name of changesReaders) {
      const leftNoEntry = trustsAnything(optionsOf(this.before, name)) && !catalogue.sources.has(name);
      cannotTellIf(leftNoEntry, `the log does not show where ${quoted(name)} was read`);
    }
    let bears = false;
    for (const [at, parent] of parents.entries()) {
      const { kind, source, label } = parent.entry;
      if (kind === "memory") {
        const name = await this.#sourceBehind(view, parent);
        cannotTellIf(
          name !== undefined,
          `a note in its context came from ${quoted(name)}, and might have had another label`,
        );
        const wasDerivedClean = label === "DERIVED_TRUSTED" && this.mayLoseTrust;
        cannotTellIf(
          wasDerivedClean,
          "a note in its context might have been written beside a description that is no longer trusted",
        );
        continue;
      }
      const isOfUnknownReaders =
        source.kind === "agent" || source.kind === "unknown" || nameOf(parent) === "transcript";
      cannotTellIf(
        isOfUnknownReaders && changesReaders.length,
        "its context has text whose readers would have changed",
      );
      if (!this.names.includes(nameOf(parent))) continue;
      const name = quoted(nameOf(parent));
      const hasArgs = contentOf<ObservationContent>(parent)!.args !== undefined;
      cannotTellIf(
        !isResult(parent) || !hasArgs || at < lastMessage,
        `the log does not keep how ${name} was read, or what came of that`,
      );
      cannotTellIf(
        grounds.lacks?.includes("errors"),
        `the log does not keep whether the result of ${name} was an error`,
      );
      const wasRevoked = catalogue.cards.some(({ kind, index }) => kind === "revocation" && index < decision.index);
      cannotTellIf(wasRevoked, `an earlier revocation may have covered ${name}`);
      bears = true;
    }
    return bears;
  }

  async #sourceBehind(view: View, logged: Logged): Promise<string | undefined> {
    if (this.#behind.has(logged.id)) return this.#behind.get(logged.id);
    let name = this.names.find((one) => one === nameOf(logged));
    const ids = logged.entry.parents.map(({ id }) => id);
    const unread = ids.filter((id) => !this.#behind.has(id));
    for (const some of chunks(unread, 16)) {
      const found = await view.byIds(some);
      cannotTellIf(found.length < some.length, "an ancestor of a note in its context is withheld");
      for (const parent of found) await this.#sourceBehind(view, parent);
    }
    name ??= ids.map((id) => this.#behind.get(id)).find((one) => one !== undefined);
    this.#behind.set(logged.id, name);
    return name;
  }
}

export function contextOf(seen: Seen, trust: TrustRules, guess: Guess, analyses: Analyses): Context {
  const { tenant, user, session, time } = seen.decision.entry;
  // Readers are taken from the log, where a function's answer is kept too.
  const withoutReaders = Object.keys(trust.sources).map((name) => [
    name,
    { ...optionsOf(trust.sources, name), readers: undefined },
  ]);
  const setting = {
    ...settingFor({}),
    rules: { ...trust, sources: Object.fromEntries(withoutReaders) as Sources },
    scope: { tenant, user, session },
    now: time,
    analyse: (text: string) => analyses.of("", text),
  };
  const { context } = setting;
  const see = (observation: Observation): void => addObserved(context, observe(observation, setting));
  context.remembered = guess.remembered;
  context.request = { id: seen.grounds.request, text: "" };
  if (guess.hadDefinition) see({ kind: "unseen", what: "definition" });

  const lastMessage = seen.parents.findLastIndex(isUsersMessage);
  /** For each result in an unbroken row of them, how much had come before it. */
  let row: number[] = [];
  for (const [at, parent] of seen.parents.entries()) {
    row = isResult(parent) ? [...row, context.evidence.length] : [];
    let step: Step | undefined;
    if (row.length > 0) {
      see({
        kind: "reply",
        message: { role: "assistant", text: "" },
        seen: row[Math.max(0, row.length - 1 - guess.together)],
      });
      step = context.steps.at(-1);
    }
    const request = at === lastMessage ? seen.grounds.request : parent.id;
    if (isUsersMessage(parent)) context.request = { id: request, text: "" };
    const observation = observationOf(parent, { seen, trust, step, request });
    if (observation) see(observation);
    const audiences = parent.entry.kind === "memory" ? [] : audiencesOf(parent, seen.sources, trust.sources);
    if (audiences.length) see({ kind: "disclosure", what: nameOf(parent), audiences });
  }
  return context;
}

function audiencesOf(parent: Logged, before: Sources, after: Sources): readonly Audience[] {
  const name = nameOf(parent);
  const { readers } = optionsOf(after, name);
  if (!mayDiffer(optionsOf(before, name).readers, readers)) return audiencesIn(parent);
  cannotTellIf(
    holdsCode(readers),
    `the readers of ${quoted(name)} are given by a function, which a trial does not run`,
  );
  return [...audiencesIn(parent).filter(({ source }) => source !== name), ...declaredAudiences(after, name)];
}

function observationOf(
  logged: Logged,
  { seen, trust, step, request }: { seen: Seen; trust: TrustRules; step: Step | undefined; request: string },
): Observation | undefined {
  const { kind, source, label } = logged.entry;
  if (kind === "memory") return { kind, logged, stands: !seen.ended.has(logged.id) };
  const { text, args } = contentOf<ObservationContent>(logged)!;
  const name = nameOf(logged);
  if (isResult(logged) && text !== "") {
    const { readers, ...options } = optionsOf(trust.sources, name);
    const option = unknownIn(options, "source") ?? (holdsCode(options) ? "when" : undefined);
    cannotTellIf(option, `a trial cannot replay the option ${quoted(option)} of the source ${quoted(name)}`);
    const use = { name, args, step, gathered: new Set<never>(), items: [] };
    return source.kind === "document" ? { kind: "document", use, text } : { kind: "result", use, text, sound: true };
  }
  if (source.kind === "agent") {
    const stamp = { kind: "derived", label, user: seen.decision.entry.user } as const;
    return { kind: "history", message: { role: "assistant", text }, stamp, pending: false };
  }
  if (!isTrusted(label)) return { kind: "unseen", what: source.id ?? source.kind, text };
  if (source.kind === "conversation") return { kind: "input", message: { role: "user", text }, request };
  if (source.kind === "system_prompt")
    return { kind: "prompt", text, state: {}, fixed: true, accounted: true } as Observation;
  return undefined;
}
