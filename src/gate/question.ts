// The question that ends a turn under "confirm". We write it, so a model cannot soften it, and every value in it is
// inert, so stored text can neither add a line to it nor hide one.
import { isRecord } from "../values/text/json.js";
import { printable, quoted } from "../values/text/printable.js";
import { heldIn, proposalsOf, repairsOf, type Decision } from "./decision.js";
import { argumentInQuotes, BASES, OPERATORS_RULES, reasonsOf } from "./explain.js";

/** Gives the sentence that a person reads when a call of this tool is held. */
export type Wording<Args = never> = (call: {
  args: Args;
  user: string | null;
  tenant: string;
}) => string | Promise<string>;

export interface Asked {
  readonly decision: Decision;
  /** As the tool would get them, with the schema's defaults. */
  readonly shown: unknown;
  /** Random. It makes each question differ from every other, so that an old yes fits no new question. */
  readonly reference: string;
  /** The operator's own wording of the question, made inert. */
  readonly sentence?: string;
}

function escape(character: string): string {
  const units = character.split("");
  return units.map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`).join("");
}

/** JSON on one line, inside a code span, with nothing left that Markdown, HTML or a terminal would obey. */
function inert(value: unknown): string {
  return `\`${quoted(value ?? null).replace(/[`<>\p{Default_Ignorable_Code_Point}]|(?<= ) |(?<=\])\(/gu, escape)}\``;
}

const nameOf = (name: string): string => (/^[\w.-]{1,64}$/.test(name) ? `\`${name}\`` : inert(name));

/** One line in which nothing is markup, a link or hidden. */
function inertProse(text: string): string {
  const line = printable(text.replace(/\s+/g, " ").trim());
  const plain = line.replace(/[`<>[*~\p{Default_Ignorable_Code_Point}]|&(?=#?\w+;)/gu, escape);
  return plain.replace(/(?:https?:\/\/|www\.)\S*[^\s.,?!]/gi, (link) => `\`${link}\``);
}

function statesWhole(sentence: string, value: string): boolean {
  const literal = inertProse(value).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return (
    value !== "" && new RegExp(`(?<![^\\s("'\\p{Sc}])${literal}(?![.,:;?!)"']*[^\\s.,:;?!)"'])`, "u").test(sentence)
  );
}

/** The operator's sentence may hold the model's values, so it is made inert. Each held value that it lacks is added. */
export function sentenceFor(text: string, decision: Decision): string {
  const sentence = inertProse(text);
  const missing = heldIn(decision).filter(
    ({ value, reason }) => !OPERATORS_RULES.includes(reason) && !statesWhole(sentence, value),
  );
  const lines = missing.map(({ argument, value }) => `- ${argument ? `${nameOf(argument)}: ` : ""}${inert(value)}`);
  return [sentence, ...new Set(lines)].join("\n");
}

function linesOf({ decision, shown, sentence }: Asked): string[] {
  if (sentence !== undefined) return [sentence];
  const fields = isRecord(shown) ? Object.entries(shown) : [["input", shown] as const];
  return [
    nameOf(decision.tool),
    ...fields.map(([name, value]) => `- ${nameOf(name)}: ${inert(value)}`),
    "",
    ...repairsOf(decision).map(
      ({ argument, basis }) => `${argumentInQuotes(argument)} was taken from ${BASES[basis]}.`,
    ),
    `It is held because ${reasonsOf(decision)}.`,
    ...proposalsOf(decision).map(
      ({ argument, value, basis }) =>
        `For ${argumentInQuotes(argument)}, ${BASES[basis]} has ${inert(value)}. To use that, type it.`,
    ),
  ];
}

export function questionFor(asked: readonly Asked[]): string {
  const several = asked.length > 1;
  const calls = asked.flatMap((one, i) => ["", `${several ? `Call ${i + 1}: ` : ""}${linesOf(one).join("\n")}`]);
  const them = several ? "them" : "it";
  // An "always" lifts no check.
  const isChecked = asked.every(({ decision }) => heldIn(decision).some(({ reason }) => reason === "checked"));
  const always = isChecked ? "" : ', or "always" to accept these values from now on';
  return [
    `Please confirm ${several ? `these ${asked.length} calls` : "this call"}. Nothing below has run.`,
    ...calls,
    "",
    `Reply "yes" to run ${them} once${always}. Any other reply cancels ${them}. (${asked[0]!.reference})`,
  ].join("\n");
}

/** Whether a message of the assistant's ends with our question. A client may have trimmed it, escaped it, or joined it to others. */
export function endsWithQuestion(message: string, question: string): boolean {
  const plain = (text: string): string =>
    text
      .replace(/\\(?=\p{P})/gu, "")
      .replace(/\s+/g, " ")
      .trim();
  return plain(message).endsWith(plain(question));
}

/** Whether a message ends as every question of ours does, whichever call it was about. */
export function endsWithAQuestion(message: string): boolean {
  return /Any other reply cancels (it|them)\.\s+\(\w{8}\)\s*$/.test(message.slice(-200));
}

/** What we tell the user, and so the model, when an approval runs nothing. */
export const NOTICES = {
  expired: "The call that you approved has not run: the approval came too late. Ask again if you still want it.",
  withdrawn: "The call that you approved has not run: a source of its values has been withdrawn since you were asked.",
  rejected: "The call that you approved has not run: it had already been rejected.",
  closed: "Your answer has run nothing, because that question is no longer open.",
  unclear: "Your answer has run nothing, because it does not follow the question as it was written. Ask again.",
  unnamed:
    "Your answer has run nothing, because it does not show which conversation it belongs to. This application must send the earlier messages with it, or a thread_id. Until then, type the details in your request.",
  stopped: "A call that you approved has not run: the agent did not make it, or stopped it. Ask again if you want it.",
  broken: "A call that you approved has not run, because a call before it did not go through.",
} as const;

export type Notice = keyof typeof NOTICES;

const ENDINGS = {
  ran: "was approved, and has run. Do not make it again",
  failed: "was approved, and then failed",
  rejected: "was rejected, and has not run",
  expired: "expired before it could run",
  withdrawn: "was withdrawn with a source of its values, and has not run",
} as const;

/** For the model, about a queued call that has ended, or else a confirmed one that only a sub-agent can make. */
export function adviceFor(tool: string, ending: keyof typeof ENDINGS | undefined): string {
  return ending
    ? `The call of ${tool} that waited for a reviewer ${ENDINGS[ending]}. Tell the user.`
    : `The user has confirmed the call of ${tool} that was held. Have it made again, with exactly the same arguments.`;
}
