// Pairs each decision that answers a question with the decision that asked it, for whoever reads the log in order.
import { sha256 } from "../../bytes.js";
import { heldIn } from "../../gate/decision.js";
import type { Entry } from "../../ledger/entry/entry.js";
import { sortedJson } from "../../values/text/json.js";
import type { DecisionContent } from "./decisions.js";

const ANSWERS = ["approved", "rejected", "expired", "withdrawn"];

interface Asked {
  readonly index: number;
  readonly held: string;
  readonly args: string;
}

const digestOf = (value: unknown): string => sha256(sortedJson(value)).toString("base64");
const placeOf = ({ user, session, source }: Entry): string => JSON.stringify([user, session, source.id]);

export class OpenQuestions {
  /** By user, thread and tool. */
  readonly #open = new Map<string, Asked[]>();

  /** Whether a decision with these signed fields could be an answer to one of them. */
  mayBeAnsweredBy(entry: Entry): boolean {
    return entry.kind === "decision" && this.#open.has(placeOf(entry));
  }

  add(entry: Entry, index: number, { decision }: DecisionContent): void {
    const open = this.#open.get(placeOf(entry)) ?? [];
    open.push({ index, held: digestOf(heldIn(decision)), args: digestOf(decision.args) });
    this.#open.set(placeOf(entry), open);
  }

  /** The index of the decision that this one answers, if that was added. It is then no longer open. */
  take(entry: Entry, content: DecisionContent): number | undefined {
    const open = this.#open.get(placeOf(entry)) ?? [];
    const { askedAt } = content;
    const asked = askedAt === undefined ? likeliest(open, content) : open.find(({ index }) => index === askedAt);
    if (!asked) return undefined;
    open.splice(open.indexOf(asked), 1);
    if (open.length === 0) this.#open.delete(placeOf(entry));
    return asked.index;
  }
}

/** An answer that a release logged does not name its question. It repeats the held values, and unless edited the arguments. */
function likeliest(open: readonly Asked[], { decision }: DecisionContent): Asked | undefined {
  if (!ANSWERS.includes(decision.outcome)) return undefined;
  const [held, args] = [digestOf(heldIn(decision)), digestOf(decision.args)];
  const alike = open.filter((one) => one.held === held);
  return alike.findLast((one) => one.args === args) ?? alike.at(-1);
}
