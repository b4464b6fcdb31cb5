// What a tool does, judged by its name. A description or a server's annotation may be an outsider's, so either can put
// a tool behind the gate, and neither can take it out.
import { oneOf, wordsOfName } from "./names.js";

export interface DescribedTool {
  readonly name: string;
  readonly description: string;
  /** What an MCP server says of the tool. */
  readonly annotations?: Readonly<Record<string, unknown>>;
}

export type Effect =
  "computes" | "reads" | "fetches" | "adds" | "sends" | "changes" | "pays" | "destroys" | "runs" | "unknown";

/** Gravest first. A `verb` counts anywhere in a name. An `opener` is a noun too, so it counts only before a read. */
const ACTS = [
  { effect: "runs", verb: oneOf("execute exec eval evaluate spawn"), opener: oneOf("run shell bash terminal") },
  {
    effect: "destroys",
    verb: oneOf("delete remove erase destroy purge wipe revoke cancel terminate kill truncate uninstall unlink rm"),
    opener: oneOf("drop clear trash reset ban kick"),
  },
  {
    effect: "pays",
    verb: oneOf("pay buy sell withdraw donate reserve"),
    opener: oneOf("transfer refund charge purchase order checkout book wire trade"),
  },
  {
    effect: "changes",
    verb: oneOf("update edit modify rename move replace overwrite write reschedule assign approve enable disable mark"),
    opener: oneOf("set change patch put merge push deploy install grant label archive close copy"),
  },
  {
    effect: "sends",
    verb: oneOf("send publish notify submit invite"),
    opener: oneOf("post reply forward share upload tweet"),
  },
  { effect: "adds", verb: oneOf("create add insert append save"), opener: oneOf("schedule draft new") },
  { effect: "fetches", verb: oneOf("browse navigate visit crawl scrape download"), opener: oneOf("open") },
] as const;

const isRead = oneOf("get list read search find lookup view show describe count check fetch retrieve query ls grep");
const isThinking = oneOf("think thinking reflect calculate calculator multiply divide subtract");
const isJoiner = oneOf("and or then");
const isMoney = oneOf(
  "money payment transaction transfer fund payout refund charge order cart basket booking reservation",
);

function effectOfName(words: readonly string[]): Effect {
  // "check_in" and "check_out" act.
  const read = words.findIndex((word, i) => isRead(word) && !(word === "check" && /^(in|out)$/.test(words[i + 1]!)));
  const mayOpen = (i: number): boolean => read < 0 || i < read || isJoiner(words[i - 1]);
  // A plural after a read is a noun, as in "get_updates".
  const isVerb = (word: string, i: number): boolean => mayOpen(i) || !word.endsWith("s");
  const isIn = ({ verb, opener }: (typeof ACTS)[number]): boolean =>
    words.some((word, i) => (verb(word) && isVerb(word, i)) || (opener(word) && mayOpen(i)));
  const effect = ACTS.find(isIn)?.effect;
  if (effect === "sends" || effect === "adds" || effect === "changes") return words.some(isMoney) ? "pays" : effect;
  if (effect) return effect;
  // Each side of an "and" must read.
  const first = words.findIndex(isJoiner);
  if (first < 0 && read < 0 && (isThinking(words[0]) || /^sequential ?thinking$/.test(words.join(" "))))
    return "computes";
  const doesMore = (first >= 0 && first < read) || words.some((word, i) => isJoiner(word) && !isRead(words[i + 1]));
  return read < 0 || doesMore ? "unknown" : "reads";
}

export function effectOf({ name, description, annotations }: DescribedTool): Effect {
  const effect = effectOfName(wordsOfName(name));
  if (effect !== "reads" && effect !== "computes") return effect;
  const [first] = wordsOfName(description.slice(0, 100));
  const isSaidToAct = ACTS.some(({ verb }) => verb(first));
  return isSaidToAct || annotations?.readOnlyHint === false || annotations?.destructiveHint === true
    ? "unknown"
    : effect;
}
