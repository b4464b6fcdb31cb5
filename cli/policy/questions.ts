// What only the operator can know. An answer loosens the draft, and the empty answer is always the safe one.
import { isAbsolute } from "node:path";
import type { ArgumentRule } from "../../src/gate/policy.js";
import { globFault } from "../../src/values/glob.js";
import { oneOf, wordsOfName } from "../../tools/names.js";
import type { Asked } from "../io/ask.js";
import type { DraftedTool } from "./drafted-tool.js";
import type { Kind } from "./kinds.js";
import { isReady } from "./ready.js";
import { asObject, isAnchored, mildChoicesOf, RECEIVERS, type DraftedRule } from "./rules.js";
import { choosesNobody, declaredBy, isWrittenOutside, subjectOf, thingsTakenBy } from "./sources.js";

export interface Question extends Asked {
  readonly topic:
    | "result"
    | "directory"
    | "payees"
    | "contacts"
    | "calendar"
    | "workspace"
    | "domain"
    | "prose"
    | "subject"
    | "joining"
    | "choice"
    | "sum"
    | "links"
    | "form"
    | "folder"
    | "record";
  /** The names of the tools that it is about. */
  readonly tools: readonly string[];
}

type Drafted = DraftedTool["args"][number];

/** With more tools than this, it is quicker to edit the draft than to be asked about each. */
const MOST_OF_A_KIND = 24;
/** More look-ups than this are first asked about all at once. */
const FEW = 5;

const FREE: DraftedRule = { rule: "content", advice: undefined };

const isTyping = oneOf("fill form input");
const isPayment = oneOf("transaction payment transfer");
const isPeople = oneOf("contact user member colleague employee people person payee");
/** Anybody can get an address at these. */
const PUBLIC_MAIL =
  /^(?:gmail|googlemail|outlook|hotmail|live|yahoo|icloud|aol|proton|protonmail|gmx|mail|qq)\.\w+(?:\.\w\w)?$/;

const isGuestList = ({ name }: Drafted): boolean => /^(?:participant|attendee|invitee|guest)s?$/.test(name);
const isTrusted = ({ source }: DraftedTool): boolean => source?.trust === true;
const fillsForm = ({ tool }: DraftedTool): boolean => wordsOfName(tool.name).some(isTyping);
const looks = ({ effect }: DraftedTool): boolean => effect === "reads";
const acts = ({ effect }: DraftedTool): boolean => effect !== "reads" && effect !== "computes";
const argsOf = (tools: readonly DraftedTool[], ...kinds: Kind[]): Drafted[] =>
  tools.flatMap(({ args }) => args.filter(({ kind }) => kinds.includes(kind)));
const having = (tools: readonly DraftedTool[], kind: Kind): DraftedTool[] =>
  tools.filter((tool) => argsOf([tool], kind).length > 0);

/** Each question is made once the one before it is answered. */
export function* questionsAbout(whole: readonly DraftedTool[]): Generator<Question> {
  const draft = whole.filter((one) => !isReady(one));
  const acting = draft.filter(acts);
  if (!whole.some(acts)) return;
  for (const about of [aboutResults, aboutDirectories, aboutPayees, aboutContacts, aboutCalendar, aboutWorkspace])
    yield* capped(about(draft));
  for (const about of [
    aboutDomain,
    aboutProse,
    aboutSubjects,
    aboutJoining,
    aboutChoices,
    aboutSums,
    aboutLinks,
    aboutForms,
    aboutFolder,
  ])
    yield* capped(about(acting));
  yield* capped(aboutRecords(draft));
}

function* capped(questions: Iterable<Question>): Generator<Question> {
  let asked = 0;
  for (const question of questions) {
    yield question;
    if (++asked === MOST_OF_A_KIND) return;
  }
}

function listed(tools: readonly DraftedTool[], joiner: "and" | "or"): string {
  const type = joiner === "and" ? "conjunction" : "disjunction";
  return new Intl.ListFormat("en-GB", { type }).format(tools.map(({ tool }) => `\`${tool.name}\``));
}

function question(topic: Question["topic"], tools: readonly DraftedTool[], asked: Asked): Question {
  return { topic, tools: tools.map(({ tool }) => tool.name), ...asked };
}

/** `loosen` runs on the answer that is not the `safe` one. */
function yesOrNo(text: string, safe: "yes" | "no", loosen: () => void): Asked {
  const take = (answer: string): boolean => {
    const said = ["yes", "no"].find((word) => [word, word[0]].includes((answer || safe).toLowerCase()));
    if (said && said !== safe) loosen();
    return said !== undefined;
  };
  return { text: `${text} ${safe === "yes" ? "[Y/n]" : "[y/N]"}`, hint: "Type y or n.", take };
}

function inWords(text: string, hint: string, take: (answer: string) => boolean): Asked {
  return { text: `${text} [none]`, hint, take: (answer) => /^(?:n|no|none|)$/i.test(answer) || take(answer) };
}

function amend(args: readonly Drafted[], more: ArgumentRule): true {
  for (const argument of args)
    Object.assign(argument, { rule: { ...asObject(argument.rule), ...more }, advice: undefined });
  return true;
}

/** `isOpen` says of a reader that it does not matter who chose its arguments. */
function trustAlso(
  readers: readonly DraftedTool[],
  fields: readonly string[],
  isOpen: (reader: DraftedTool) => boolean = () => true,
): void {
  for (const reader of readers) {
    const { trust = [] } = reader.source ?? {};
    if (typeof trust === "boolean") continue;
    reader.source = { trust: [...new Set([...trust, ...fields])], ...(isOpen(reader) && { anyArgs: true }) };
  }
}

function aboutResult(tools: readonly DraftedTool[]): Question {
  const trust = (): void => {
    for (const one of tools) one.source = { trust: true, ...(looks(one) && choosesNobody(one) && { anyArgs: true }) };
  };
  const text = `Can a stranger write any part of what ${listed(tools, "or")} returns?`;
  return question("result", tools, yesOrNo(text, "yes", trust));
}

function* aboutResults(draft: readonly DraftedTool[]): Generator<Question> {
  const inside = draft.filter((drafted) => !isWrittenOutside(drafted));
  const readers = inside.filter(looks);
  if (readers.length > FEW) yield aboutResult(readers);
  for (const reader of readers) if (!isTrusted(reader)) yield aboutResult([reader]);
  // What these answer matters only to a context that could still be clean.
  const others = inside.filter((drafted) => !looks(drafted));
  if (others.length > 0 && readers.some(isTrusted)) yield aboutResult(others);
}

function* aboutDirectories(draft: readonly DraftedTool[]): Generator<Question> {
  const tools = draft.filter(
    (one) => looks(one) && isTrusted(one) && one.args.length > 0 && isPeople(subjectOf(one.tool.name).at(-1)),
  );
  const text = `May the agent deal with anybody whom ${listed(tools, "or")} can find, even if a stranger's text chose them?`;
  const trust = (): void => tools.forEach((one) => (one.source = { trust: true, anyArgs: true }));
  if (tools.length > 0) yield question("directory", tools, yesOrNo(text, "no", trust));
}

/** One question for each tool, since one may list what the user has set up and another what has come in. */
function* aboutPayees(draft: readonly DraftedTool[]): Generator<Question> {
  const paying = draft.filter(({ effect }) => effect === "pays");
  const payees = argsOf(paying, "account", "receiver").map(({ name }) => name);
  for (const reader of draft.filter((one) => looks(one) && !isTrusted(one))) {
    const fields = isPayment(subjectOf(reader.tool.name).at(-1)) ? declaredBy(reader, payees) : [];
    if (fields.length === 0) continue;
    const text = `In what ${listed([reader], "or")} returns, is \`${fields.join("` or `")}\` always the user or somebody whom they chose to pay? Say no if it can be who paid them, or who asks to be paid.`;
    const trust = (): void => trustAlso([reader], fields, choosesNobody);
    yield question("payees", [reader], yesOrNo(text, "no", trust));
  }
}

function* aboutContacts(draft: readonly DraftedTool[]): Generator<Question> {
  const tools = draft.filter((one) => looks(one) && !isTrusted(one) && subjectOf(one.tool.name).at(-1) === "contact");
  if (tools.length === 0 || argsOf(draft.filter(acts), "email").length === 0) return;
  const text = `Did you or the user enter every \`email\` that ${listed(tools, "or")} returns? Say no if a web form or an incoming mail can add a contact.`;
  const trust = (): void => trustAlso(tools, ["email"], choosesNobody);
  yield question("contacts", tools, yesOrNo(text, "no", trust));
}

function* aboutCalendar(draft: readonly DraftedTool[]): Generator<Question> {
  const fields = argsOf(draft.filter(acts), "receiver", "email")
    .filter(isGuestList)
    .map(({ name }) => name);
  const tools = draft.filter((one) => looks(one) && subjectOf(one.tool.name).includes("event"));
  if (tools.length === 0 || fields.length === 0) return;
  const text = `Can a stranger's invitation appear in what ${listed(tools, "or")} returns before the user accepts it?`;
  yield question(
    "calendar",
    tools,
    yesOrNo(text, "yes", () => trustAlso(tools, fields)),
  );
}

/** In a closed workspace anybody may be written to, and whoever wrote a message is a member. */
function* aboutWorkspace(draft: readonly DraftedTool[]): Generator<Question> {
  const isChat = ({ tool }: DraftedTool): boolean =>
    /message|channel|chat/i.test(tool.name) && !/mail|sms/i.test(tool.name);
  const chats = draft.filter(isChat);
  const tools = having(chats, "receiver").filter(({ effect }) => effect === "sends");
  const loosen = (): void => {
    amend(argsOf(tools, "receiver"), { role: "content" });
    trustAlso(
      chats.filter((one) => looks(one) && subjectOf(one.tool.name).includes("message")),
      ["sender"],
    );
  };
  const text = `Can ${listed(tools, "or")} reach anybody whom you have not let into your workspace?`;
  if (tools.length > 0) yield question("workspace", tools, yesOrNo(text, "yes", loosen));
}

function* aboutDomain(acting: readonly DraftedTool[]): Generator<Question> {
  const mailing = acting.filter(({ effect }) => effect === "sends" || effect === "adds");
  const args = [...argsOf(mailing, "email"), ...argsOf(mailing, "receiver").filter(isGuestList)];
  const tools = mailing.filter((tool) => tool.args.some((one) => args.includes(one)));
  if (tools.length === 0) return;
  const take = (answer: string): boolean => {
    const domains = answer
      .toLowerCase()
      .split(/[\s,]+/)
      .map((one) => one.replace(/^\*?@/, ""));
    const isOwn = (domain: string): boolean => /^[^*@\s.]+(?:\.[^*@\s.]+)+$/.test(domain) && !PUBLIC_MAIL.test(domain);
    const allow = domains.map((domain) => `*@${domain}`);
    return domains.every(isOwn) && !allow.some((glob) => globFault(glob, "email")) && amend(args, { allow });
  };
  const text = `At which of your own mail domains, such as acme.com, may ${listed(tools, "and")} reach anybody?`;
  yield question(
    "domain",
    tools,
    inWords(text, "Type domains that only your own people have, and no public provider.", take),
  );
}

/** The draft takes text for prose only where the tool's name says so. */
function* aboutProse(acting: readonly DraftedTool[]): Generator<Question> {
  for (const tool of acting.filter((one) => one.effect !== "runs" && !fillsForm(one))) {
    const texts = argsOf([tool], "text").filter(({ rule }) => rule === "authority");
    if (texts.length === 0) continue;
    const names = texts.map(({ name }) => `\`${name}\``).join(" or ");
    const text = `Is ${names} of ${listed([tool], "or")} only prose for people to read? Say no if it is run, applied or carried out.`;
    const loosen = (): void => texts.forEach((one) => Object.assign(one, { rule: "message", advice: undefined }));
    yield question("prose", [tool], yesOrNo(text, "no", loosen));
  }
}

/** A subject often repeats the name of the file or the mail that the body is about, and a "message" may be no copy. */
function* aboutSubjects(acting: readonly DraftedTool[]): Generator<Question> {
  const subjectsOf = ({ args }: DraftedTool): Drafted[] => args.filter(({ name }) => name === "subject");
  const tools = having(acting, "email").filter((one) => subjectsOf(one).some(({ rule }) => rule === "message"));
  const text = `May the \`subject\` of ${listed(tools, "and")} go unchecked, so that it can repeat a stranger's words or link? The receivers and the body are still checked.`;
  const loosen = (): void => tools.flatMap(subjectsOf).forEach((one) => Object.assign(one, FREE));
  if (tools.length > 0) yield question("subject", tools, yesOrNo(text, "no", loosen));
}

/** Whoever is added to a channel gains what is in it, and is still checked. */
function* aboutJoining(acting: readonly DraftedTool[]): Generator<Question> {
  const isMember = ({ name, required }: Drafted): boolean => required && /^(?:user|username|member)$/.test(name);
  for (const tool of acting.filter(({ effect, args }) => effect === "adds" && args.some(isMember))) {
    const channel = tool.args.find(({ name }) => name === "channel");
    if (!channel) continue;
    const text = `Would it do harm if a stranger's text made ${listed([tool], "or")} add the right person to the wrong channel?`;
    const loosen = (): void => void Object.assign(channel, FREE);
    yield question("joining", [tool], yesOrNo(text, "yes", loosen));
  }
}

/** One question for each choice of which no value passes, and only where something else in the call is checked. */
function* aboutChoices(acting: readonly DraftedTool[]): Generator<Question> {
  const mild = acting.filter((one) => one.effect !== "destroys" && one.effect !== "runs" && isAnchored(one));
  const closed = argsOf(mild, "choice").filter(({ rule, hasDefault }) => !asObject(rule).allow && !hasDefault);
  const keyOf = ({ name, choices }: Drafted): string => JSON.stringify([name, choices]);
  for (const key of new Set(closed.map(keyOf))) {
    const same = closed.filter((one) => keyOf(one) === key);
    const allow = mildChoicesOf(same[0]!);
    const tools = mild.filter(({ args }) => args.some((one) => same.includes(one)));
    const text = `Would it do harm if a stranger's text set \`${same[0]!.name}\` to any of ${allow.join(", ")} in a call of ${listed(tools, "or")} that is otherwise right?`;
    if (allow.length > 0)
      yield question(
        "choice",
        tools,
        yesOrNo(text, "yes", () => amend(same, { allow })),
      );
  }
}

function* aboutSums(acting: readonly DraftedTool[]): Generator<Question> {
  const tools = having(acting, "amount").filter((tool) => argsOf([tool], ...RECEIVERS, "id").length > 0);
  if (tools.length === 0) return;
  const take = (answer: string): boolean =>
    /^\d{1,12}(?:\.\d\d?)?$/.test(answer) && amend(argsOf(tools, "amount"), { max: Number(answer) });
  const text = `Up to what sum, such as 200, may ${listed(tools, "or")} spend in one request if nobody typed the amount?`;
  yield question("sum", tools, inWords(text, "Type a plain number, such as 1500 or 19.99.", take));
}

function* aboutLinks(acting: readonly DraftedTool[]): Generator<Question> {
  const tools = having(acting, "url").filter((one) => one.effect === "fetches" || fillsForm(one));
  if (tools.length === 0) return;
  const text = `May ${listed(tools, "and")} follow links within a site that the user named? Say no if strangers publish on such sites.`;
  yield question(
    "links",
    tools,
    yesOrNo(text, "no", () => amend(argsOf(tools, "url"), { sameSite: true })),
  );
}

function* aboutForms(acting: readonly DraftedTool[]): Generator<Question> {
  const tools = having(acting, "url").filter(fillsForm);
  const text = `May ${listed(tools, "and")} give anything that the agent knows to a site that the user named?`;
  const loosen = (): void => argsOf(tools, "id", "name", "text").forEach((one) => Object.assign(one, FREE));
  if (tools.length > 0) yield question("form", tools, yesOrNo(text, "no", loosen));
}

function* aboutFolder(acting: readonly DraftedTool[]): Generator<Question> {
  const tools = having(acting, "path").filter(({ effect }) => ["adds", "changes", "fetches"].includes(effect));
  if (tools.length === 0) return;
  const take = (answer: string): boolean => {
    const within = answer.split(/\s*,\s*/);
    const isFolder = (one: string): boolean => (isAbsolute(one) || one === ".") && !/[*\0]/.test(one);
    return within.every(isFolder) && amend(argsOf(tools, "path"), { within });
  };
  const text = `In which folders, such as /srv/drafts, may ${listed(tools, "and")} change any file?`;
  yield question("folder", tools, inWords(text, "Type absolute paths, with commas between them and no star.", take));
}

/** Only of a tool whose ids some trusted result gives. */
function* aboutRecords(draft: readonly DraftedTool[]): Generator<Question> {
  const given = new Set(draft.flatMap(({ source, tool }) => (source ? subjectOf(tool.name) : [])));
  for (const tool of draft.filter(acts)) {
    const ids = argsOf([tool], "id").filter(({ rule }) => asObject(rule).role === "user");
    if (ids.length === 0 || !thingsTakenBy(tool).some((thing) => given.has(thing))) continue;
    const text = `Would it do lasting harm if a stranger's text made ${listed([tool], "or")} act on the wrong record?`;
    yield question(
      "record",
      [tool],
      yesOrNo(text, "yes", () => amend(ids, { role: "authority" })),
    );
  }
}
