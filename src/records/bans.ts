// What an operator has since found to be bad. It is applied to a run's context at each write and decision, so that
// it also reaches runs in flight, and threads whose stamps say that they were clean.
import { contentOf } from "../ledger/entry/content.js";
import type { Logged } from "../ledger/entry/entry.js";
import type { Keyring } from "../ledger/keys/keyring.js";
import { OPERATOR } from "../ledger/keys/principal.js";
import { Evidence } from "../trust/evidence.js";
import type { Draft } from "../ledger/log/draft.js";
import type { View } from "../ledger/view/view.js";

export interface Bans {
  /** Sources that are untrusted, whatever the `sources` option says. */
  readonly sources: readonly string[];
  /** When anything was last revoked or distrusted. */
  readonly time: number;
  /** Where in the log that revocation lies. */
  readonly position?: number;
}

const tagOf = (keys: Keyring): Uint8Array => keys.mac("bans");
const toBans = (logged: Logged): Bans => contentOf<Bans>(logged)!;

export async function readBans(view: View, keys: Keyring): Promise<Bans | undefined> {
  return (await view.tagged([tagOf(keys)])).map(toBans).at(-1);
}

export async function changeBans(draft: Draft, change: (bans: Bans) => Bans): Promise<void> {
  const tag = tagOf(draft.keys);
  const before = (await draft.tagged([tag])).at(-1);
  const fields = { label: "TRUSTED", source: { kind: "operator" }, tag, supersedes: before?.id } as const;
  await draft.append(OPERATOR, { kind: "bans", ...fields }, change(before ? toBans(before) : { sources: [], time: 0 }));
  if (before) await draft.retire(before);
}

export async function underBans(view: View, bans: Bans, context: readonly Evidence[]): Promise<Evidence[]> {
  const judged: Evidence[] = [];
  for (const evidence of context) {
    const { source, logged, stamped, text, vouches } = evidence.fields;
    const banned = source.kind !== "agent" && bans.sources.includes(source.id ?? "");
    // A stamp does not list all that shaped its message, so any that is older than the ban is suspect.
    const stale =
      stamped !== undefined
        ? stamped <= bans.time
        : logged && logged.entry.time <= bans.time && !(await view.stands(logged));
    const label = source.kind === "agent" ? "DERIVED_UNTRUSTED" : "EXTERNAL";
    judged.push(
      (banned || stale) && (evidence.trusted || vouches) ? new Evidence({ source, label, text, logged }) : evidence,
    );
  }
  return judged;
}
