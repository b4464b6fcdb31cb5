// A merge takes the place of its originals. They are gone from every search, and still answer for their values: the merge
// carries each value with its original as the supplier, and a tombstone says that the original was not withdrawn.
import { LineageError } from "../../errors.js";
import { contentOf } from "../../ledger/entry/content.js";
import type { Logged } from "../../ledger/entry/entry.js";
import { AGENT } from "../../ledger/keys/principal.js";
import type { Draft } from "../../ledger/log/draft.js";
import { TALLIES } from "../records/kept.js";
import { MERGE, rewriteTag } from "../records/withdrawals.js";

/** Lets an original be found by its key, so that it can still be deleted. */
interface MergedContent {
  readonly text: "";
  readonly original: string;
  readonly tombstone: number;
}

export async function checkStanding(draft: Draft, originals: readonly Logged[]): Promise<void> {
  for (const original of originals) {
    if (await draft.stands(original)) continue;
    const message = "Nothing was merged, since one of the notes has just been changed. Read them, and merge again.";
    throw new LineageError("WRITE_REFUSED", message);
  }
}

/** The tombstone descends from the merge, so that revoking the merge puts the original back. */
export async function buryMerged(draft: Draft, original: Logged, merge: Logged): Promise<void> {
  const { id, index, entry } = original;
  const { user, session, label } = merge.entry;
  const grave = { slot: entry.slot, supersedes: id, parents: [{ id: merge.id, weight: 1 }], user, session };
  const tombstone = await draft.append(
    AGENT,
    { kind: "tombstone", label, source: MERGE, ...grave, tag: rewriteTag(draft.keys, index) },
    {},
  );
  await draft.retire(original);
  draft.index(entry.slot!, null);
  const source = { kind: "agent", id: TALLIES.merged } as const;
  const fields = { kind: "observation", label: "DERIVED_TRUSTED", source, user: entry.user } as const;
  const content: MergedContent = { text: "", original: id, tombstone: tombstone.index };
  await draft.append(AGENT, { ...fields, tag: draft.keys.mac("merged", [...entry.slot!]) }, content);
}

/** The notes that were under a key and that still answer for their values in a merge. `end` withdraws one. */
export async function mergedFrom(
  draft: Draft,
  slot: Uint8Array,
): Promise<{ original: Logged; end(): Promise<void> }[]> {
  const found = [];
  for (const record of await draft.tagged([draft.keys.mac("merged", [...slot])])) {
    const content = contentOf<MergedContent>(record);
    if (!content || !(await draft.stands({ index: content.tombstone }))) continue;
    const [original] = await draft.view.byIds([content.original]);
    const end = async (): Promise<void> => {
      await draft.retire({ index: content.tombstone });
      await draft.retire(record);
    };
    if (original?.content) found.push({ original, end });
  }
  return found;
}
