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
  ["time", oneOf("time timezone day start end when deadline due duration minute hour")],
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
const isCode = oneOf("code query queries");
const isPaging = oneOf("limit offset page timeout n");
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
  const takesCode =
    effect === "runs" || toolWords.some(isInterpreter) || SAYS_CODE.test(`${description} ${tool.description}`);
  if (isCode(last) && !isNumber && takesCode) return "command";
  if (last === "account" && effect === "pays") return "account";
  if (isNumbered(last) && words.at(-1) === "number") return "id";
  const kind = FORMATS.get(format) ?? ENDINGS.find(([, fits]) => fits(last))?.[0];
  // "guests" may be how many there are.
  if (isNumber && (kind === undefined || (kind === "receiver" && last!.endsWith("s")))) {
    return effect === "fetches" || isPaging(last) ? "paging" : "number";
  }
  if (isNumber && kind === "date") return "time";
  return kind === "receiver" && toolWords.some(isMail) ? "email" : (kind ?? "name");
}
