// The gated calls that have run in each request, for the second look. It must know what is done, whatever history its
// run was given. They are recorded only for a memory that has `recheck`. The values stay in the decisions.
import { isInBounds } from "../../gate/bounds.js";
import { valueAt, wantedOf, type Path, type Value } from "../../gate/arguments.js";
import type { Verdict } from "../../gate/decide.js";
import { heldIn } from "../../gate/decision.js";
import type { Facts } from "../../gate/facts.js";
import { decidingValuesOf, identityOf } from "../../gate/look.js";
import type { Policy } from "../../gate/policy.js";
import { contentOf } from "../../ledger/entry/content.js";
import type { Logged } from "../../ledger/entry/entry.js";
import type { Keyring } from "../../ledger/keys/keyring.js";
import { AGENT } from "../../ledger/keys/principal.js";
import type { Draft } from "../../ledger/log/draft.js";
import type { View } from "../../ledger/view/view.js";
import type { Scope } from "../../scope.js";
import type { RanCall } from "../../trust/clean-view.js";
import type { Request } from "../../trust/context.js";
import type { Evidence } from "../../trust/evidence.js";
import { isVouched } from "../../trust/vouch.js";
import { sortedJson } from "../../values/text/json.js";
import { wantedFor } from "../../values/wanted.js";
import type { DecisionContent } from "./decisions.js";
import { TALLIES } from "./kept.js";
import { Versions, type Version } from "./versions.js";

/** A request with more gated calls than this is left out of the clean view, and gets no look. */
const MOST_CALLS = 64;

interface Ran {
  readonly request: string;
  readonly decision: string;
  /** A keyed digest of its tool and its deciding values. */
  readonly identity: string;
  /** Where the values lie that trusted text vouched for, and those that a person or a look did. */
  readonly vouched: readonly Path[];
  readonly approved: readonly Path[];
}

interface RanContent {
  readonly text: "";
  readonly ran: readonly Ran[];
  /** The calls whose look has failed. */
  readonly failed?: readonly Pick<Ran, "request" | "identity">[];
}

const AUTHORITY = { rank: "authority" } as const;

/** A history that comes back as bare text does not say which request a message was, so a request is known by its words. */
const keyOf = ({ user, session }: Scope, { text }: Request): string => JSON.stringify(["ran", user, session, text]);
const contentIn = ({ logged }: Version): RanContent =>
  (logged && contentOf<RanContent>(logged)) ?? { text: "", ran: [] };
const listIn = (version: Version): readonly Ran[] => contentIn(version).ran;

export function digestOfCall(keys: Keyring, args: unknown, policy: Policy): string {
  return keys.mac("identity", identityOf(args, policy)).subarray(0, 12).toString("base64url");
}

/** The record of one request, inside a commit. */
export class RanRecord {
  private constructor(
    private readonly draft: Draft,
    private readonly scope: Scope,
    private readonly request: Request,
    private readonly versions: Versions,
    private readonly latest: Version,
  ) {}

  static async open(draft: Draft, scope: Scope, request: Request): Promise<RanRecord> {
    const versions = new Versions(draft.view, draft.keys, draft);
    const [latest] = await versions.latest([keyOf(scope, request)]);
    return new RanRecord(draft, scope, request, versions, latest!);
  }

  has(args: unknown, policy: Policy): boolean {
    const identity = digestOfCall(this.draft.keys, args, policy);
    return listIn(this.latest).some((one) => one.request === this.request.id && one.identity === identity);
  }

  add(logged: Logged, { args, decision }: Verdict, policy: Policy, { context, look }: Facts): Promise<void> {
    // A key that the model chose is its own text, and so is what a schema's transform has cut from a value.
    const values = decidingValuesOf(args.named, policy).filter(
      ({ path, argument, absent, value }) =>
        !absent && path !== undefined && nameOf(path) === argument && valueAt(args.raw, path) === value,
    );
    const isText = (at: Value): boolean => isVouched(wantedOf(at, policy.tool), AUTHORITY, context);
    const isApproved = ({ rule, value, text }: Value): boolean =>
      decision.outcome === "approved"
        ? heldIn(decision).some((held) => held.value === text)
        : look?.made !== undefined && !isInBounds(rule, value, text);
    const pathsOf = (some: readonly Value[]): Path[] => [
      ...new Map(some.map(({ path }) => [String(path), path!])).values(),
    ];
    const ran: Ran = {
      request: this.request.id,
      decision: logged.id,
      identity: digestOfCall(this.draft.keys, args.named, policy),
      vouched: pathsOf(values.filter(isText)),
      approved: pathsOf(values.filter((at) => !isText(at) && isApproved(at))),
    };
    return this.#replace({ ran: [...listIn(this.latest), ran].slice(-MOST_CALLS) });
  }

  /** For a call whose tool failed. */
  async remove(args: unknown, policy: Policy): Promise<void> {
    const identity = digestOfCall(this.draft.keys, args, policy);
    const list = listIn(this.latest);
    const at = list.findLastIndex((one) => one.request === this.request.id && one.identity === identity);
    if (at >= 0) await this.#replace({ ran: list.toSpliced(at, 1) });
  }

  addFailedLook(identity: string): Promise<void> {
    const { failed = [] } = contentIn(this.latest);
    return this.#replace({ failed: [...failed, { request: this.request.id, identity }].slice(-MOST_CALLS) });
  }

  async #replace(change: Partial<RanContent>): Promise<void> {
    const { user, session } = this.scope;
    const source = { kind: "agent", id: TALLIES.ran } as const;
    const fields = { kind: "observation", label: "DERIVED_TRUSTED", source, user, session } as const;
    await this.versions.replace(this.latest, AGENT, fields, { ...contentIn(this.latest), ...change });
  }
}

function nameOf(path: Path): string {
  return path.filter((step) => typeof step === "string").join(".");
}

/** The digests of the calls whose look has failed in a request, in this run or before it paused. */
export async function readFailedLooks(view: View, keys: Keyring, scope: Scope, request: Request): Promise<string[]> {
  const [latest] = await new Versions(view, keys).latest([keyOf(scope, request)]);
  return (contentIn(latest!).failed ?? []).filter((one) => one.request === request.id).map(({ identity }) => identity);
}

export interface Reading {
  readonly keys: Keyring;
  readonly scope: Scope;
  /** Whether the run names its user, or the program has only one. */
  readonly hasOwner: boolean;
  /** With all that has been withdrawn taken out. */
  readonly context: readonly Evidence[];
  /** Where the latest revocation lies in the log. */
  readonly revokedAt: number | undefined;
}

/** By the id of each request, the last of which is under way. A request whose calls are not all known has no entry. */
export async function readRan(
  view: View,
  requests: readonly Request[],
  reading: Reading,
): Promise<Map<string, (RanCall & Pick<Ran, "identity">)[]>> {
  const versions = await new Versions(view, reading.keys).latest(requests.map((one) => keyOf(reading.scope, one)));
  const lists = requests.flatMap(({ id }, at) => {
    const all = listIn(versions[at]!);
    const isKnownById = at === requests.length - 1 || all.some(({ request }) => request === id);
    const request = isKnownById ? id : all.findLast((one) => one.request !== requests.at(-1)!.id)?.request;
    const own = all.filter((one) => one.request === request);
    const isLost = versions[at]!.number >= 0 && !versions[at]!.logged;
    // With no thread, the same words may be from another conversation, and with no user from another person's.
    const isGuess = !isKnownById && own.length > 0 && reading.scope.session === null;
    if (isLost || (all.length === MOST_CALLS && all[0] === own[0]) || (isGuess && !reading.hasOwner)) return [];
    return [{ id, own: isGuess ? own.map((one) => ({ ...one, approved: [] })) : own }];
  });
  const ids = lists.flatMap(({ own }) => own.map(({ decision }) => decision));
  const decisions = new Map((ids.length ? await view.byIds(ids) : []).map((logged) => [logged.id, logged]));
  return new Map(
    lists
      .filter(({ own }) => own.every(({ decision }) => decisions.has(decision)))
      .map(({ id, own }) => [id, own.map((ran) => shownOf(ran, decisions.get(ran.decision)!, reading))]),
  );
}

/** A value is shown only while what stood behind it still does. */
function shownOf(ran: Ran, logged: Logged, { context, revokedAt = -1 }: Reading): RanCall & Pick<Ran, "identity"> {
  const tool = logged.entry.source.id!;
  const given = contentOf<DecisionContent>(logged)?.decision.args;
  const isStillVouched = (path: Path): boolean =>
    isVouched(wantedFor(String(valueAt(given, path)), { argument: nameOf(path), tool }), AUTHORITY, context);
  const args = new Map<string, unknown>();
  for (const path of [...ran.vouched.filter(isStillVouched), ...(revokedAt < logged.index ? ran.approved : [])]) {
    const [name, value] = [nameOf(path), valueAt(given, path)];
    const isInList = path.some((step) => typeof step === "number");
    if (value !== undefined) args.set(name, isInList ? [args.get(name) ?? [], value].flat() : value);
  }
  return { name: tool, args: sortedJson(Object.fromEntries(args)), whole: sortedJson(given), identity: ran.identity };
}
