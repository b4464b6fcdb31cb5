// Withdrawn is withdrawn. What was forgotten, revoked or distrusted is taken out of a context at each write and each
// decision, so it also reaches runs in flight, copies in other notes, and threads whose stamps say that they were clean.
import { isTrusted } from "../ledger/entry/label.js";
import { lowered, makeUnknown, isClean, type Evidence, type Voucher } from "./evidence.js";

/** What the log says. Every number is an index in it: order never comes from a clock. */
export interface Withdrawals {
  /** Sources that are untrusted, whatever the `sources` option says. */
  readonly sources: readonly string[];
  /** Where the latest revocation lies. */
  readonly revokedAt?: number;
  /** Whether a source was revoked after a run read it. `readAt` is where that run began, if it is not this one. */
  readonly wasRevoked?: (source: string, readAt?: number) => boolean;
  /** Entries that were forgotten, replaced by the application, revoked or erased, or that have expired. */
  readonly withdrawn: ReadonlySet<number>;
  /** Entries that the agent itself rewrote or merged away. The values that came through them live on. */
  readonly rewritten: ReadonlySet<number>;
}

/** The entries whose standing bears on a context. */
export function entriesBehind(context: readonly Evidence[]): Set<number> {
  const indexes = new Set<number>();
  for (const { logged, vouchers } of context) {
    if (logged) indexes.add(logged.index);
    for (const { suppliers = [] } of vouchers) for (const index of suppliers) indexes.add(index);
  }
  return indexes;
}

export function afterWithdrawals(evidence: Evidence, withdrawals: Withdrawals): Evidence {
  const { source, logged, stampedAt = Infinity, vouchers, label } = evidence;
  const { sources, revokedAt = -1, withdrawn, rewritten } = withdrawals;
  const isResult = !logged && (source.kind === "tool_output" || source.kind === "document");
  if (isResult && withdrawals.wasRevoked?.(source.id ?? "", evidence.stampedAt)) {
    return { ...lowered(evidence), isRevoked: true };
  }
  const isBanned = source.kind !== "agent" && sources.includes(source.id ?? "");
  // A stamp does not list all that shaped its message, so any that is older than a revocation is suspect.
  const isEnded = isBanned || stampedAt <= revokedAt || (logged !== undefined && withdrawn.has(logged.index));
  if (isEnded) return isTrusted(label) || vouchers.length || evidence.trustedPart ? lowered(evidence) : evidence;

  const restsOn = (indexes: ReadonlySet<number>) => (voucher: Voucher) =>
    voucher.suppliers?.some((i) => indexes.has(i));
  if (!vouchers.some(restsOn(withdrawn)) && !vouchers.some(restsOn(rewritten))) return evidence;
  const standing = vouchers
    .filter((voucher) => !restsOn(withdrawn)(voucher))
    .map((voucher) => ({ ...voucher, suppliers: voucher.suppliers?.filter((index) => !rewritten.has(index)) }));
  if (standing.length === vouchers.length) return { ...evidence, vouchers: standing };
  // A clean copy of a withdrawn value must neither vouch for it, nor leave the context clean enough to skip the check.
  return lowered(
    evidence,
    standing.filter(({ suppliers }) => suppliers),
  );
}

/** As `afterWithdrawals`, for text that is to be shown. One that was made of memories still holds them once they are withdrawn. */
export function withoutWithdrawnText(
  cited: readonly Evidence[],
  withdrawals: Withdrawals,
): (evidence: Evidence) => Evidence {
  const isSound = (one: Evidence): boolean => isTrusted(afterWithdrawals(one, withdrawals).label);
  const sound = new Set(cited.filter(isSound).map(({ logged }) => logged?.id));
  return (evidence) => {
    const { cites = [], quotes = [] } = evidence;
    return cites.every((id) => sound.has(id)) && quotes.every(isSound)
      ? afterWithdrawals(evidence, withdrawals)
      : lowered(evidence);
  };
}

/** Evidence that only restates others gets no entry in the log. If nothing else is untrusted, this stands for it. */
export function withTaintOnRecord(context: readonly Evidence[]): readonly Evidence[] {
  const isUnrecorded = !isClean(context) && isClean(context.filter(({ restates }) => !restates));
  return context.length === 0 || isUnrecorded ? [...context, makeUnknown("", "context")] : context;
}
