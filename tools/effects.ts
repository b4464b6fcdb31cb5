// What a tool does, judged by its name. A description or a server's annotation may be an outsider's, so either can put
// a tool behind the gate, and neither can take it out.
import { stripVTControlCharacters } from "node:util";
import { oneOf, wordsOfName } from "./names.js";

export interface DescribedTool {
  readonly name: string;
  readonly description: string;
  /** What an MCP server says of the tool. */
  readonly annotations?: Readonly<Record<string, unknown>>;
}

export type Effect =
  | "computes"
  | "reads"
  | "reveals"
  | "fetches"
  | "adds"
  | "sends"
  | "changes"
  | "pays"
  | "destroys"
  | "runs"
  | "unknown";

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
  {
    effect: "unknown",
    verb: oneOf(`subscribe unsubscribe reindex rebuild restart reboot rotate regenerate restore activate deactivate
      unlock unblock unassign unpublish unfollow dismiss acknowledge reject accept consume dequeue`),
    opener: oneOf("start stop sync flush refresh lock block apply import export generate increment toggle pop claim"),
  },
] as const;

const isRead = oneOf("get list read search find lookup view show describe count check fetch retrieve query ls grep");
const isThinking = oneOf("think thinking reflect calculate calculator multiply divide subtract");
const isJoiner = oneOf("and or then");
const isMoney = oneOf(
  "money payment transaction transfer fund payout refund charge order cart basket booking reservation",
);
const isSecret = oneOf("secret password passphrase credential env");
const isKey = oneOf("key token");
const isForAccess = oneOf("api access auth oauth bearer session refresh private ssh signing encryption");
/** What a description may say before its verb, as in "Use this tool to permanently delete". */
const isLeadIn = oneOf("use call this the a tool function to that will can it also let allow you");
const isDeterminer = oneOf("a an the all any every each one");
/** Besides the words for reading, those that may stand before "the" in the description of a tool that changes nothing. */
const isTelling = oneOf(`return give provide display tell report look searche fetche querie obtain load compute perform
  inspect browse summarize summarise explain about for from in of on with given only`);

function effectOfName(words: readonly string[]): Effect {
  // "check_in" and "count_as" act.
  const isPhrase = words.some(
    (word, i) => isRead(word) && /^(?:check (?:in|out|off)|\w+ as)$/.test(`${word} ${words[i + 1]}`),
  );
  const read = isPhrase ? -1 : words.findIndex(isRead);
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

/** Whether a sentence opens with a verb that is not known only to read, or goes on to one that is known to act. */
function saysThatItActs(sentence: readonly string[]): boolean {
  const words = sentence.filter((word) => !/..[^p]ly$/.test(word));
  const start = words.findIndex((word) => !isLeadIn(word));
  const [first, next] = words.slice(start);
  const isHarmless = isRead(first) || isThinking(first) || isTelling(first);
  // "Orders of a customer" has no verb.
  if (!isHarmless && next !== "of" && (isAct(first) || isDeterminer(next))) return true;
  // In "lists orders and refunds" the last word is a noun, and in "and refunds the order" it is not.
  const hasObject = (i: number): boolean => isDeterminer(words[i + 1]) || /^(?:it|them)$/.test(words[i + 1]!);
  return words.some((word, i) => isJoiner(words[i - 1]) && isAct(word) && hasObject(i));
}

function isAct(word: string | undefined): boolean {
  const forms = [word, word?.replace(/(?<=[sc]h)es$/, "").replace(/ies$/, "y")];
  return ACTS.some(({ verb, opener }) => forms.some(verb) || forms.some(opener));
}

function namesSecret(words: readonly string[]): boolean {
  return words.some((word, i) => isSecret(word) || (isKey(word) && isForAccess(words[i - 1])));
}

/** Without markup, and without a label such as "[beta]" or "WARNING:", which would hide its verb. */
function firstSentenceOf(description: string): string[] {
  const plain = stripVTControlCharacters(description.slice(0, 300)).replace(/<\/?\w[^<>]*>/g, " ");
  return wordsOfName(plain.replace(/^\s*(?:\[[^\]]*\]|\p{Lu}+:)/u, "").split(/\.\s/)[0]!);
}

export function effectOf({ name, description, annotations }: DescribedTool): Effect {
  const words = wordsOfName(name);
  const effect = effectOfName(words);
  if (effect !== "reads" && effect !== "computes") return effect;
  const sentence = firstSentenceOf(description);
  const isMarked = annotations?.readOnlyHint === false || annotations?.destructiveHint === true;
  if (isMarked || saysThatItActs(sentence)) return "unknown";
  return namesSecret(words) || namesSecret(sentence) || words.at(-1) === "token" ? "reveals" : effect;
}
