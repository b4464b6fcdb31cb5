// What a decision says of its own facts, beyond its parents. A trial of another policy builds the context again from those
// parents, and learns from this whether it has all that the gate had.
import { sha256 } from "../../bytes.js";
import type { Arguments } from "../../gate/decide.js";
import type { Facts } from "../../gate/facts.js";
import type { Ruling } from "../../gate/operators-check.js";
import { allOf, isClean, type Evidence } from "../../trust/evidence.js";
import { audiencesOf } from "../../trust/readers.js";
import { sortedJson } from "../../values/text/json.js";

/**
 * Something that the gate knew, and that the parents do not keep.
 * - `shown`: which values the user had been shown in earlier requests.
 * - `carried`: the values and links that earlier turns vouched for through their stamps.
 * - `errors`: which results were errors, or came from a tool that had read a memory.
 * - `blocks`: the blocks and the structured content of an MCP result.
 * - `siblings`: the other calls of the same reply.
 * - `outer`: what the gated tool around this one had spent.
 * - `written`: the arguments as the model wrote them, for a call that was repaired and then refused.
 */
export type Lack = "shown" | "carried" | "errors" | "blocks" | "siblings" | "outer" | "written";

export interface Grounds {
  /** A digest of the request's id. */
  readonly request: string;
  /** What `shapeOf` gave. */
  readonly shape: string;
  /** The arguments that were checked, if the tool's schema changed them. */
  readonly named?: unknown;
  /** What each of the operator's checks said. */
  readonly rulings?: readonly (NonNullable<Ruling> | null)[];
  readonly lacks?: readonly Lack[];
}

const shortDigest = (text: string): string => sha256(text).toString("base64url", 0, 6);
const isReply = ({ source, logged }: Evidence): boolean => source.kind === "agent" && !logged;

/** A digest of what in a context can vouch, of whether it is clean, and of who may read it. It holds no text. */
export function shapeOf({ context, request }: Pick<Facts, "context" | "request">): string {
  let shape = JSON.stringify([isClean(context), audiencesOf(context), allOf(context, "added").length]);
  for (const evidence of context) {
    if (evidence.vouchers.length === 0 || isReply(evidence)) continue;
    shape += ` ${evidence.label} ${evidence.text.length}`;
    for (const voucher of evidence.vouchers) shape += voucher.author + (voucher.request === request?.id ? "!" : "");
  }
  return shortDigest(shape);
}

export function groundsOf(
  facts: Facts,
  { raw, named }: Arguments,
  ofCall: Record<"siblings" | "written", boolean>,
): Grounds {
  const { context, request, rulings, wasHeld, handedOn = [] } = facts;
  const lacking: Record<Lack, boolean> = {
    shown: wasHeld !== undefined,
    carried: context.some((one) => one.stampedAt !== undefined && (isReply(one) ? one.vouchers.length : one.site)),
    errors: context.some(({ isUnsound, quotes }) => isUnsound ?? quotes?.length),
    blocks: context.some(({ hasForm }) => hasForm),
    ...ofCall,
    outer: handedOn.length > 0,
  };
  const lacks = (Object.keys(lacking) as Lack[]).filter((lack) => lacking[lack]);
  return {
    request: shortDigest(request?.id ?? ""),
    shape: shapeOf(facts),
    ...(named !== raw && sortedJson(named) !== sortedJson(raw) && { named: JSON.parse(sortedJson(named)) as unknown }),
    ...(rulings && { rulings: [...rulings.values()].map((ruling) => ruling ?? null) }),
    ...(lacks.length > 0 && { lacks }),
  };
}
