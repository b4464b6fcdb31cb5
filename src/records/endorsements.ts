// A user's signed "always": one value, for that user, tool and argument.
import { hex } from "../bytes.js";
import { contentOf } from "../ledger/entry/content.js";
import type { Logged } from "../ledger/entry/entry.js";
import { canonicalValue } from "../gate/vouch.js";
import type { Keyring } from "../ledger/keys/keyring.js";
import { userPrincipal } from "../ledger/keys/principal.js";
import type { Draft } from "../ledger/log/draft.js";
import type { View } from "../ledger/view/view.js";
import type { Scope } from "../scope.js";

export interface Endorsed {
  readonly tool: string;
  /** Empty when a whole call was endorsed; `value` is then its arguments as JSON. */
  readonly argument: string;
  readonly value: string;
}

/** A value that a user approved for good. */
export interface Endorsement extends Endorsed {
  readonly id: string;
  readonly user: string | null;
  readonly time: Date;
}

function tagOf(keys: Keyring, user: string | null, { tool, argument, value }: Endorsed): Uint8Array {
  return keys.mac("endorsement", user, tool, argument, canonicalValue(value));
}

export async function endorse(draft: Draft, { user, session }: Scope, endorsed: Endorsed): Promise<void> {
  const tag = tagOf(draft.keys, user, endorsed);
  if ((await draft.tagged([tag])).length) return;
  const fields = { user, session, tag, source: { kind: "conversation" } } as const;
  await draft.append(userPrincipal(user), { kind: "endorsement", label: "TRUSTED", ...fields }, endorsed);
}

export async function areEndorsed(
  view: View,
  keys: Keyring,
  user: string | null,
  values: Endorsed[],
): Promise<boolean[]> {
  const tags = values.map((value) => tagOf(keys, user, value));
  const standing = new Set((await view.tagged(tags)).map(({ entry }) => hex(entry.tag!)));
  return tags.map((tag) => standing.has(hex(tag)));
}

export function toEndorsement(logged: Logged): Endorsement {
  return { ...contentOf<Endorsed>(logged)!, id: logged.id, user: logged.entry.user, time: new Date(logged.entry.time) };
}
