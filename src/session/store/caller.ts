// Whoever is using the store, and how their reads and writes reach their run's session.
import { contentOf, type MemoryContent } from "../../ledger/entry/content.js";
import type { Logged } from "../../ledger/entry/entry.js";
import type { Log } from "../../ledger/log/log.js";
import type { Scope } from "../../scope.js";
import { isClean, type Evidence } from "../../trust/evidence.js";
import { labelFor, ownerOf, type Owner } from "../../trust/label.js";
import { closedTo } from "../../trust/readers.js";
import { addressesIn } from "../../values/addresses.js";
import { sortedJson } from "../../values/text/json.js";
import type { Host } from "../host.js";
import { deleteMemory } from "../memories/delete.js";
import { anotherUsersError, checkOpenTo, isClosedTo, isOurs } from "../memories/namespaces.js";
import { needsWord, trustedMemoryError } from "../memories/protect.js";
import { getMemory, isKeptByAnother, type Found, type Visible } from "../memories/read.js";
import { refresh } from "../memories/ttl.js";
import type { StoredValue } from "../memories/value.js";
import { writeMemory, type Origin, type Write } from "../memories/write.js";
import type { Read } from "../records/read-log.js";
import { rehearsal } from "../rehearsal.js";
import { Session } from "../session.js";
import { isCleared, type InRun } from "../through-gate.js";
import { dictatedOrigin } from "./dictation.js";
import { toItem, type LineageItem } from "./item.js";

export interface Place {
  /** Undefined when the caller's run is unknown. */
  readonly run?: InRun;
  /** The node of a graph that it is in, whether or not we follow that graph's run. */
  readonly node?: string;
  /** Whom the run writes to. With `"request"`, the email addresses and links in the user's latest message. */
  readonly receivers?: "request" | (() => readonly string[]);
  /** Set for the operator's own tools, which reach every user's namespaces. */
  readonly isOperator?: boolean;
}

interface Reading {
  /** Whether the read gives what it finds a new lifetime. */
  readonly refreshes?: boolean;
  /** Chooses the entries that the read log lists. */
  readonly toList?: (entries: readonly Logged[]) => readonly Logged[];
}

const DAY_MS = 24 * 3_600_000;

/** In a graph an error may reach the model, even where we do not follow the run. A session words it for that. */
export function runnerFor(host: Host, session: Session | undefined, node: string | undefined): Pick<Host, "operate"> {
  return session ?? (node === undefined ? host : new Session(host));
}

export class Caller {
  readonly owner: Owner;
  readonly run: InRun | undefined;

  constructor(
    readonly host: Host,
    readonly scope: Scope,
    readonly place: Place = {},
  ) {
    this.owner = ownerOf(scope, host.settings);
    this.run = place.run;
  }

  /** What a search may show: the caller's own namespaces, and only what all of its receivers may read. */
  get visible(): Visible {
    const receivers = this.#receivers();
    const readable: Visible["readable"] = (audiences) =>
      receivers.every((one) => closedTo(one, audiences).length === 0);
    return { owner: this.place.isOperator ? undefined : this.owner, user: this.fencedAs, readable };
  }

  /** The user from whom other users' own memories are kept. Undefined for code that is in no run and names nobody. */
  get fencedAs(): string | null | undefined {
    const { scope, place } = this;
    const isOutside = !place.run && place.node === undefined && scope.user === null && scope.session === null;
    return place.isOperator || isOutside ? undefined : scope.user;
  }

  /** Whether the operator has a rule for the tool at work, by which the gate has let it run. */
  get isCleared(): boolean {
    return this.run !== undefined && isCleared(this.run);
  }

  checkOpen(namespace: readonly string[]): void {
    if (!this.place.isOperator) checkOpenTo(this.owner, namespace);
  }

  operate<T>(work: (log: Log) => Promise<T>): Promise<T> {
    return runnerFor(this.host, this.run?.session, this.place.node).operate(work);
  }

  /** All that was behind the caller's step, as the log stands now. */
  async context(log: Log): Promise<readonly Evidence[]> {
    if (!this.run) return [];
    const { session, within } = this.run;
    await this.run.catchUp();
    return log.read(this.scope.tenant, (view) => session.current(view, within[0]?.step, within));
  }

  /** What a run read is in its context. What an unknown caller read is looked for in later prompts. */
  async read(query: unknown, find: () => Promise<Found[]>, reading: Reading = {}): Promise<LineageItem[]> {
    const { host, scope, owner, run } = this;
    const { refreshes = host.settings.ttl.refreshOnRead, toList = (entries) => entries } = reading;
    const found = await host.telemetry.span("read", scope, query, find, (some) => ({
      entries: some.map(({ logged }) => logged.id),
      labels: some.map(({ logged }) => labelFor(logged.entry, owner)),
    }));
    const items = found.map((one) => toItem(one, owner));
    const entries = found.map(({ logged }) => logged);
    const withoutBytes = items.map((item, i) => ({ ...item, value: found[i]!.content.value }));
    if (run) run.session.read(entries, withoutBytes, run.within);
    else for (const logged of entries) host.recent.reads.note(logged, scope.user);
    for (const logged of entries) rehearsal()?.set(logged.id, logged);
    if (entries.length === 0 || rehearsal()) return items;
    this.#logRead(toList(entries));
    const expiring = refreshes ? found.filter(({ content }) => content.lifetime).map(({ logged }) => logged) : [];
    if (expiring.length && !host.settings.readOnly) await refresh(await host.log(), scope.tenant, expiring);
    return items;
  }

  /**
   * A write derives from its run's context, unless code states its `origin`. With neither it is untrusted.
   * Undefined in a rehearsal.
   */
  async write(log: Log, given: Omit<Write, "scope" | "origin"> & { origin?: Origin }): Promise<Logged | undefined> {
    if (rehearsal()) return undefined;
    const { host, scope, run } = this;
    let isRepeat = false;
    const store = async (): Promise<Logged> => {
      const context = await this.context(log);
      const isFenced = this.fencedAs !== undefined && !isOurs(given.namespace);
      if (isFenced && (await isKeptByAnother(log, { scope, namespace: given.namespace }))) throw anotherUsersError();
      const onReplace = this.#fenced(given.namespace, given.onReplace ?? this.#guard(context, given));
      const write = { ...given, scope, onReplace, onRepeat: () => (isRepeat = true) };
      const origin =
        given.origin ?? (await run?.session.originOf(write, context, { within: run.within, node: this.place.node }));
      const dictated = origin && run && dictatedOrigin(write, origin, run.session.context.request, run.within[0]);
      // It overwrites nothing: under a key that is in use it is a write like any other.
      if (dictated && !write.merges && (write.once || !(await getMemory(log, write)))) {
        return writeMemory(log, host.rules, { ...write, origin: dictated, onReplace: () => "quarantine" });
      }
      return writeMemory(log, host.rules, { ...write, origin: origin ?? { kind: "unknown", trusted: false } });
    };
    const describe = ({ id, entry: { label, kind } }: Logged) => ({ entry: id, label, kind });
    const logged = await host.telemetry.span("write", scope, given.value, store, describe);
    // A repeat stores nothing. It goes into the read log, where the drift report looks for claims that are dripped.
    if (isRepeat) this.#logRead([logged], { repeat: true });
    return logged;
  }

  /** False if there was nothing to delete. */
  async remove(
    log: Log,
    { namespace, key, onReplace }: Pick<Write, "namespace" | "key" | "onReplace">,
  ): Promise<boolean> {
    if (rehearsal()) return true;
    const context = await this.context(log);
    return deleteMemory(
      log,
      { scope: this.scope, namespace, key },
      "agent",
      context,
      this.#fenced(namespace, onReplace ?? this.#guard(context)),
    );
  }

  /** Another user's own memory is neither replaced nor deleted. */
  #fenced(namespace: readonly string[], onReplace: Write["onReplace"]): Write["onReplace"] {
    const user = this.fencedAs;
    return (standing) => {
      if (user !== undefined && isClosedTo(user, standing.entry.user, namespace)) throw anotherUsersError();
      return onReplace?.(standing) ?? "replace";
    };
  }

  /** A tainted run leaves trusted words alone. With nothing `stored`, it is for a deletion. */
  #guard(context: readonly Evidence[], stored?: StoredValue): Write["onReplace"] {
    if (this.isCleared || isClean(context)) return undefined;
    return (standing) => {
      if (!needsWord(standing, this.run!.session, context, stored?.value)) return "replace";
      const { value, bytes } = contentOf<MemoryContent>(standing)!;
      if (stored && sortedJson([value, bytes]) === sortedJson([stored.value, stored.bytes])) return "keep";
      // A tool's error goes to the model, which can tell the user. A node's would end the run.
      if (!stored || this.run!.within.length > 0) throw trustedMemoryError();
      this.host.warnOnce(
        "A node of a run that had read untrusted text wrote over a trusted memory. The trusted one still stands, and " +
          "the new one waits in memory.quarantine. To keep both, write each under a key of its own.",
      );
      return "quarantine";
    };
  }

  #receivers(): readonly string[] {
    const { receivers } = this.place;
    if (receivers !== "request") return receivers?.() ?? [];
    const addresses = addressesIn(this.run?.session.context.request?.text ?? "");
    return addresses.filter(({ type }) => type === "email" || type === "url").map(({ text }) => text);
  }

  #logRead(entries: readonly Logged[], more: Pick<Read, "repeat"> = {}): void {
    const { host, scope } = this;
    const time = host.now();
    const fresh = entries.filter(({ entry }) => time - entry.time < DAY_MS).length;
    const read = { time, session: scope.session, entries: entries.map(({ id }) => id), fresh, ...more };
    host.reads?.add(scope, read);
    host.onRead?.(scope, read);
  }
}
