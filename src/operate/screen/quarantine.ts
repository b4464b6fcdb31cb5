// The writes that wait for a reviewer, and that reviewer's signed word on one.
import { z } from "zod";
import { LineageError } from "../../errors.js";
import { contentOf, slotOf, type MemoryContent } from "../../ledger/entry/content.js";
import { reviewerPrincipal } from "../../ledger/keys/principal.js";
import type { Log } from "../../ledger/log/log.js";
import { newestFirst } from "../../ledger/view/newest-first.js";
import type { View } from "../../ledger/view/view.js";
import type { Host } from "../../session/host.js";
import { reissue } from "../../session/memories/reissue.js";
import type { WriteRules } from "../../session/memories/write.js";
import { hasExpired } from "../../session/records/expiry.js";
import { toOwnersItem, type LineageItem } from "../../session/store/item.js";
import { quoted } from "../../values/text/printable.js";
import { PERSON, REASON, list, type LogQuery } from "../records.js";
import { TENANT, forTenant } from "../tenant.js";

export interface Review {
  readonly verdict: "released" | "rejected" | "trusted";
  readonly reviewer: string;
  readonly reason?: string;
  /** Set when it was a private memory that was released: its new readers. */
  readonly to?: readonly string[];
}

async function reviewedAlready(view: View, id: string): Promise<LineageError | undefined> {
  for await (const logged of newestFirst(view, "review")) {
    const said = logged.entry.supersedes === id ? contentOf<Review>(logged) : undefined;
    if (!said) continue;
    const what = `${quoted(said.reviewer)} ${said.verdict} it at ${new Date(logged.entry.time).toISOString()}`;
    return new LineageError("INVALID_INPUT", `That entry no longer waits: ${what}. An entry is reviewed once.`);
  }
  return undefined;
}

/** A release makes the memory recallable, with the label that it had. */
async function review(
  log: Log,
  { embed }: WriteRules,
  tenant: string,
  id: string,
  said: Review,
  replaces?: string | null,
): Promise<void> {
  const unknown = new LineageError(
    "INVALID_INPUT",
    "No entry with that id waits in this tenant's quarantine. It may have been revoked or erased. List the quarantine again.",
  );
  const [held] = await log.read(tenant, (view) => view.byIds([id]));
  if (held?.entry.kind !== "quarantined" || held.content === null) throw unknown;
  const vectors = said.verdict === "released" ? await embed?.([contentOf<MemoryContent>(held)!]) : undefined;
  await log.write(tenant, async (draft) => {
    if (!(await draft.stands(held))) throw (await reviewedAlready(draft.view, id)) ?? unknown;
    const { lifetime } = contentOf<MemoryContent>(held)!;
    if (said.verdict === "released" && (await hasExpired(draft.view, { id, lifetime }, draft.now()))) {
      const why = "its time to live has run out, so it would remove the memory under its key and leave nothing";
      throw new LineageError("INVALID_INPUT", `Not released: ${why}. Reject it, and write it again if it is wanted.`);
    }
    if (said.verdict === "released" && replaces !== undefined) {
      const { namespace, key } = contentOf<MemoryContent>(held)!;
      if (((await draft.occupant(slotOf(namespace, key)))?.logged?.id ?? null) !== replaces) {
        const fix = "Look at what is there now, and review it again.";
        throw new LineageError("INVALID_INPUT", `Not released: the memory under that key has changed. ${fix}`);
      }
    }
    const fields = { user: held.entry.user, source: { kind: "operator" }, supersedes: id } as const;
    await draft.append(reviewerPrincipal(said.reviewer), { kind: "review", label: "TRUSTED", ...fields }, said);
    await draft.retire(held);
    if (said.verdict === "released") await reissue(draft, held, vectors?.[0]);
  });
}

/** Who reviewed an entry. Each reviewer has a key; telling that it is really them is your application's job. */
export interface ReviewOptions {
  reviewer: string;
  reason?: string;
  tenant?: string;
}

export const REVIEW = TENANT.extend({ reviewer: PERSON, reason: REASON });
const OPTIONS = REVIEW.extend({ replaces: z.string().nullish() });

/** Flagged writes that wait for a reviewer. Until then they are not recalled, and replace nothing. */
export class Quarantine {
  readonly #host: Host;

  /** @internal */
  constructor(host: Host) {
    this.#host = host;
  }

  /** Release or reject each by its `provenance.id`. */
  async list(query: LogQuery = {}): Promise<LineageItem[]> {
    const held = await list(this.#host, "quarantined", query, "standing");
    return held.map(toOwnersItem);
  }

  /**
   * Makes the entry recallable, in place of whatever is under its key. Its label stays as it was.
   *
   * @param options - `replaces` is the id of the memory that the reviewer saw under that key, or null if there was
   * none. The release then fails if that has changed.
   */
  release(id: string, options: ReviewOptions & { replaces?: string | null }): Promise<void> {
    return this.#review(id, "released", options);
  }

  reject(id: string, options: ReviewOptions): Promise<void> {
    return this.#review(id, "rejected", options);
  }

  #review(id: string, verdict: Review["verdict"], options: ReviewOptions): Promise<void> {
    return forTenant(this.#host, [OPTIONS, options, "The review"], (log, tenant, { reviewer, reason, replaces }) =>
      review(log, this.#host.rules, tenant, String(id), { verdict, reviewer, reason }, replaces),
    );
  }
}
