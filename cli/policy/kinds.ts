// What an argument is, from its name and its schema.
import type { Effect } from "../../tools/effects.js";
import { oneOf, wordsOfName } from "../../tools/names.js";
import type { Parameter } from "./parameters.js";

export type Kind =
  | "choice"
  | "secret"
  | "url"
  | "command"
  | "email"
  | "phone"
  | "account"
  | "id"
  | "receiver"
  | "path"
  | "amount"
  | "paging"
  | "number"
  | "date"
  | "time"
  | "place"
  | "text"
  | "name";

export type Argument = Parameter & { readonly kind: Kind };

/** The call that an argument is part of. */
export interface Act {
  readonly name: string;
  readonly effect: Effect;
  readonly args: readonly Argument[];
}

const FORMATS = new Map<string | undefined, Kind>([
  ["uri", "url"],
  ["iri", "url"],
  ["url", "url"],
  ["email", "email"],
  ["idn-email", "email"],
  ["date", "date"],
  ["date-time", "date"],
  ["time", "time"],
  ["uuid", "id"],
  ["password", "secret"],
]);

/** By the last word of a name, which says what the value is: an "email_id" is an id. */
const ENDINGS: readonly [Kind, (word: string | undefined) => boolean][] = [
  ["secret", oneOf("password passphrase passcode secret pin credential")],
  ["url", oneOf("url uri link href endpoint webhook website")],
  ["command", oneOf("command cmd sql script statement")],
  ["email", oneOf("email cc bcc")],
  ["phone", oneOf("phone mobile telephone")],
  ["account", oneOf("iban")],
  ["id", oneOf("id uuid guid sku")],
  ["receiver", oneOf("to recipient receiver participant attendee invitee guest payee beneficiary channel")],
  ["path", oneOf("path filepath filename dir directory folder cwd")],
  ["amount", oneOf("amount price total cost fee cent")],
  ["date", oneOf("date datetime")],
  ["time", oneOf("time timezone day start end when deadline due")],
  ["place", oneOf("location venue")],
  [
    "text",
    oneOf(`body subject message text content title description note memo comment summary caption reason feedback
      explanation`),
  ],
];

const isQualifier = oneOf("address addresses number no list");
const isMail = oneOf("mail email gmail");
const isInterpreter = oneOf("sql database db graphql cypher postgres mysql sqlite python javascript");
const isCode = oneOf("code query queries q");
const isSearch = oneOf("search doc documentation knowledge wiki faq");
const isSpan = oneOf("duration second minute hour week month year");
const isPaging = oneOf("limit offset page timeout n length index depth result");
const isNumbered = oneOf("order issue pull ticket invoice booking reservation case");
/** A description can only make a rule stricter, so an outsider gains nothing by writing one. */
const SAYS_CODE = /\b(?:sql|cypher|graphql|(?:shell|bash|python|javascript) (?:code|command|script))\b/i;

export function lastWordsOf({ name }: Parameter): string[] {
  return wordsOfName(name.split(".").at(-1)!);
}

export function kindOf(parameter: Parameter, tool: { name: string; description: string }, effect: Effect): Kind {
  const { format, choices, description, isNumber } = parameter;
  if (choices) return "choice";
  const words = lastWordsOf(parameter);
  const isQualified = words.length > 1 && isQualifier(words.at(-1));
  const last = words.at(isQualified ? -2 : -1);
  const toolWords = wordsOfName(tool.name);
  // What a "query" tool takes may be a statement that writes, unless its name says that it searches.
  const isQuery = toolWords.includes("query") && !toolWords.some(isSearch) && last !== "code";
  const runsCode = effect === "runs" || effect === "computes" || toolWords.some(isInterpreter);
  const takesCode = isQuery || runsCode || SAYS_CODE.test(`${description} ${tool.description}`);
  if (isCode(last) && !isNumber && takesCode) return "command";
  if (last === "account" && effect === "pays") return "account";
  if (isNumbered(last) && words.at(-1) === "number") return "id";
  const kind = FORMATS.get(format) ?? ENDINGS.find(([, fits]) => fits(last))?.[0];
  // "days" and "dose_per_day" say how much, and not when, even in a string.
  const isQuantity = isSpan(last) || (kind === "time" && (last!.endsWith("s") || words.includes("per")));
  // "guests" may be how many there are.
  const isCount = kind === "receiver" && last!.endsWith("s");
  if (isQuantity || (isNumber && (isCount || [undefined, "date", "time", "place", "text"].includes(kind)))) {
    const isPeriod = isQuantity || kind === "date" || kind === "time";
    return isPaging(last) || (effect === "reads" && isPeriod) ? "paging" : "number";
  }
  return kind === "receiver" && toolWords.some(isMail) ? "email" : (kind ?? "name");
}
