// What the log remembers of the values that a thread's user was shown. A run may be given no history, or a trimmed one,
// and the user's next message must still not vouch for them. See `src/trust/shown.ts`.
import { codeOf } from "../errors.js";
import { heldIn, type Decision } from "../gate/decision.js";
import { contentOf } from "../ledger/entry/content.js";
import type { Entry } from "../ledger/entry/entry.js";
import { AGENT } from "../ledger/keys/principal.js";
import type { View } from "../ledger/view/view.js";
import type { Scope } from "../scope.js";
import { keyOfShown } from "../trust/analysis.js";
import { isVouched } from "../trust/vouch.js";
import { addressesIn } from "../values/addresses.js";
import { parseIfJson } from "../values/text/json.js";
import { wantedFor } from "../values/wanted.js";
import type { Running } from "./call.js";
import { TALLIES } from "./records/kept.js";
import { Versions, type Version } from "./records/versions.js";
import { rehearsal } from "./rehearsal.js";

/** The log remembers this many of the latest values that were held, and as many addresses that replies showed. */
const KEPT = 256;

/** Each value is a short keyed digest, so the record gives nothing away. */
interface ShownContent {
  readonly text: "";
  readonly held: readonly string[];
  readonly shown: readonly string[];
  /** What was held in the latest request, and that request's id. */
  readonly justHeld: readonly string[];
  readonly request?: string;
  /** The sources that the run had read. A reply that comes back as bare text does not name them. */
  readonly sources?: readonly string[];
}

/** For an entry that is such a record, the sources of the run that wrote it. */
export function sourcesShownIn({ kind, source }: Entry, content: string | null): readonly string[] {
  if (kind !== "observation" || source.kind !== "agent" || source.id !== TALLIES.shown) return [];
  const { sources } = Object(parseIfJson(content ?? "")) as ShownContent;
  return Array.isArray(sources) ? (sources as readonly string[]) : [];
}

const NOTHING: ShownContent = { text: "", held: [], shown: [], justHeld: [] };

const keyOf = ({ user, session }: Scope): string => JSON.stringify(["shown", user, session]);
const recordIn = ({ logged }: Version): ShownContent => (logged && contentOf<ShownContent>(logged)) ?? NOTHING;

export class Shown {
  #record = NOTHING;

  constructor(private readonly session: Running) {}

  /** Call it as the run begins. */
  async load(view: View): Promise<void> {
    const [latest] = await new Versions(view, this.session.keys!).latest([keyOf(this.session.scope!)]);
    const record = (this.#record = recordIn(latest!));
    const all = new Set([...record.held, ...record.shown]);
    if (all.size === 0) return;
    const { context } = this.session;
    context.remembered = {
      wasShown: (key) => all.has(this.#digestOf(key)),
      wasHeld: (key) => record.held.includes(this.#digestOf(key)),
      wasJustHeld: (key) => record.request !== context.request?.id && record.justHeld.includes(this.#digestOf(key)),
      followsHold: () => record.request !== context.request?.id && record.justHeld.length > 0,
    };
  }

  /** Call it before the user can be told of a held call. */
  held(decision: Decision): Promise<void> {
    const values = heldIn(decision).filter(({ reason }) => ["unvouched", "spent", "differs"].includes(reason));
    const wanted = values.map(({ value, argument }) => wantedFor(value, { argument, tool: decision.tool }));
    // A value that was held only for being stale is still one that the user said first.
    const unsaid = wanted.filter((one) => !isVouched(one, { rank: "user" }, this.session.context.evidence));
    return this.#keep(this.#digestsOf(unsaid), []);
  }

  /** Call it before the user can read a reply. */
  replied(text: string): Promise<void> {
    const { evidence, derivedLabel } = this.session.context;
    const addresses = derivedLabel === "DERIVED_UNTRUSTED" ? addressesIn(text).slice(0, KEPT) : [];
    const wanted = addresses.map((address) => wantedFor(address.text, { argument: "", tool: "" }));
    const unvouched = wanted.filter((one) => !isVouched(one, { rank: "authority" }, evidence));
    return this.#keep([], this.#digestsOf(unvouched)).catch((error: unknown) => {
      // A run can talk while its database is down.
      if (codeOf(error) !== "STORAGE") throw error;
    });
  }

  async #keep(held: readonly string[], shown: readonly string[]): Promise<void> {
    const { scope, context } = this.session;
    const request = context.request?.id;
    const changed = (before: ShownContent): ShownContent | undefined => {
      const stillHeld = before.request === request ? before.justHeld : [];
      const isKnown = shown.every((one) => before.shown.includes(one) || before.held.includes(one));
      if (isKnown && stillHeld === before.justHeld && held.every((one) => stillHeld.includes(one))) return undefined;
      if (isKnown && held.length + before.justHeld.length === 0) return undefined;
      const latest = (old: readonly string[], more: readonly string[]): string[] =>
        [...new Set([...old.filter((one) => !more.includes(one)), ...more])].slice(-KEPT);
      const lists = { held: latest(before.held, held), shown: latest(before.shown, shown) };
      return { text: "", ...lists, justHeld: latest(stillHeld, held), sources: [...context.sources], request };
    };
    if (!scope || rehearsal() || !changed(this.#record)) return;
    this.#record = await this.session.operate((log) =>
      log.write(scope.tenant, async (draft) => {
        const versions = new Versions(draft.view, log.keys, draft);
        const [latest] = await versions.latest([keyOf(scope)]);
        const before = recordIn(latest!);
        const after = changed(before);
        if (!after) return before;
        const fields = {
          kind: "observation",
          label: "DERIVED_TRUSTED",
          source: { kind: "agent", id: TALLIES.shown },
        } as const;
        await versions.replace(latest!, AGENT, { ...fields, user: scope.user, session: scope.session }, after);
        return after;
      }),
    );
  }

  #digestsOf(values: readonly { canonical: string }[]): string[] {
    return values.map(({ canonical }) => this.#digestOf(keyOfShown(["value", canonical])));
  }

  #digestOf(key: string): string {
    return this.session.keys!.mac("shown value", key).subarray(0, 6).toString("base64url");
  }
}
