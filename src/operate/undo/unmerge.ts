// Erasing a note erases each merge that repeats it. The other notes of such a merge must not be lost with it.
import { contentOf, type MemoryContent } from "../../ledger/entry/content.js";
import type { Logged } from "../../ledger/entry/entry.js";
import type { Log } from "../../ledger/log/log.js";
import { mergedFrom } from "../../session/memories/merged.js";
import { reissue } from "../../session/memories/reissue.js";
import type { WriteRules } from "../../session/memories/write.js";

/** `entries` are about to be erased, and `copies` are the standing memories among them that only repeat the erased one. */
export async function restoreMerged(
  log: Log,
  { embed }: WriteRules,
  tenant: string,
  { entries, copies }: { entries: readonly Logged[]; copies: readonly { id: string }[] },
): Promise<void> {
  const erased = new Set(entries.map(({ id }) => id));
  const originals: Logged[] = [];
  for (let ids = copies.map(({ id }) => id); ids.length;) {
    const found = (await log.read(tenant, (view) => view.byIds(ids))).filter(({ content }) => content !== null);
    originals.push(...found.filter(({ id }) => !erased.has(id)));
    ids = found.filter(({ id }) => erased.has(id)).flatMap((one) => contentOf<MemoryContent>(one)!.merged ?? []);
  }
  if (originals.length === 0) return;
  const vectors = await embed?.(originals.map((one) => contentOf<MemoryContent>(one)!));
  await log.write(tenant, async (draft) => {
    for (const [i, original] of originals.entries()) {
      const slot = original.entry.slot!;
      // It may have been deleted since the merge, or its key used again.
      const isMerged = (await mergedFrom(draft, slot)).some((one) => one.original.id === original.id);
      const occupant = await draft.occupant(slot);
      // A merge may have taken the key of one of its originals.
      if (occupant ? erased.has(occupant.logged?.id ?? "") : isMerged) await reissue(draft, original, vectors?.[i]);
    }
  });
}
