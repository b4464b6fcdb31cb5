// Whether a tool's text is for a person to read. Any other text may be what the call does: a cron line, a policy, a dose.
import { leadingWordsOf, oneOf, wordsOfName } from "../../tools/names.js";
import { lastWordsOf, type Act, type Argument } from "./kinds.js";

const isProse = oneOf(`mail email gmail message thread sms chat dm comment note memo reply answer review post tweet
  notification notify forward draft feedback ticket issue reminder todo meeting appointment invite invitation replies`);
/** A person's has a title. One with none may be for a machine. */
const isProseIfTitled = oneOf("event task");
const isTitle = oneOf("title summary subject");
/** A program reads what goes to one of these. */
const isMachine = oneOf("queue topic bus sqs sns kafka mqtt pubsub http api webhook cron job agent device");
const isVerb = oneOf("create add update send edit save write append schedule submit publish");

/** The last noun says what a thing is: an "email_filter" is a filter, and "add_note_to_order" adds a note. */
export function writesProse({ name, args }: Act): boolean {
  const argumentWords = args.flatMap(lastWordsOf);
  if ([...wordsOfName(name), ...argumentWords].some(isMachine)) return false;
  const thing = leadingWordsOf(name).findLast((word) => !isVerb(word));
  return isProse(thing) || (isProseIfTitled(thing) && argumentWords.some(isTitle));
}

/** It says why a thing is done, or what a payment is for, while other arguments say what is done. */
export function isRemark(argument: Argument, { effect, args }: Act): boolean {
  const hasPayee = effect === "pays" && args.some(({ kind }) => kind === "account" || kind === "receiver");
  const isMemo = hasPayee && /^(?:subject|memo|note|description|message|comment)$/.test(argument.name);
  return isMemo || (/^(?:reason|explanation)$/.test(argument.name) && args.some(({ kind }) => kind === "id"));
}
