// The drafted rule for one argument. Who gains from a call, and what it acts on, always need vouching. Its details may
// go unchecked, but only beside one of those.
import type { ArgumentRule, Role } from "../../src/gate/policy.js";
import { quoted } from "../../src/values/text/printable.js";
import { oneOf, wordsOfName } from "../../tools/names.js";
import { lastWordsOf, type Act, type Argument, type Kind } from "./kinds.js";
import { isRemark, writesProse } from "./prose.js";

export interface DraftedRule {
  rule: Role | ArgumentRule;
  /** What the operator must decide. */
  advice?: string;
}

export const RECEIVERS: readonly Kind[] = ["email", "phone", "account", "receiver", "url"];
const TARGETS: readonly Kind[] = [...RECEIVERS, "id", "path", "name"];

/** A change that gives rights, or that sets something going. */
const isWeighty = oneOf("approve merge grant enable disable deploy install push assign close overwrite replace");
/** Whoever owns the record reads what is added to it. */
const isAnswer = oneOf("comment reply answer message review");
const isPerson = oneOf("user customer member contact account recipient payee owner assignee collaborator employee");
/** The names of choices that describe a thing, and do not say what is done with it or who may see it. */
const isDescriptive = oneOf(`reason category priority importance urgent label tag color colour language locale format
  sort response rating style tone emoji reaction`);
const isDrastic = oneOf(
  "delete deleted remove trash bin junk spam purge destroy all admin public force block approved",
);

const has = ({ args }: Act, kinds: readonly Kind[]): boolean => args.some(({ kind }) => kinds.includes(kind));

/** Whether some argument that the call cannot do without is checked, so that a detail cannot be the whole attack. */
export function isAnchored({ effect, args }: Omit<Act, "name">): boolean {
  const isNewText = (kind: Kind): boolean => kind === "text" && (effect === "adds" || effect === "sends");
  return args.some(({ kind, required }) => required && (TARGETS.includes(kind) || isNewText(kind)));
}

/** A trusted list vouches for every item in it, so an injection could pick any of them. Here that would do harm. */
function needsUsersWord(argument: Argument, act: Act): boolean {
  const { kind } = argument;
  const words = wordsOfName(act.name);
  // A list of people has the attacker in it.
  if (kind === "id" && isPerson(lastWordsOf(argument).at(-2)) && act.effect !== "fetches") return true;
  // Once the user has named the order that `exchange_order` is about, a trusted record may say which items are in it.
  const isSubject = (one: Argument): boolean =>
    one.kind === "id" && one.required && words.includes(lastWordsOf(one).at(-2)!);
  if (act.effect !== "destroys" && kind === "id" && !isSubject(argument) && act.args.some(isSubject)) return false;
  switch (act.effect) {
    case "destroys":
      return TARGETS.includes(kind) || kind === "number";
    case "reveals":
      return TARGETS.includes(kind);
    case "pays":
      // With no payee, what is bought says who gains.
      return (kind === "id" || kind === "name") && !has(act, ["account", "receiver"]);
    case "sends":
      return kind === "id" && !has(act, RECEIVERS);
    case "adds":
      return kind === "id" && words.some(isAnswer);
    case "changes":
      return kind === "id" && (words.some(isWeighty) || (has(act, ["text"]) && !has(act, ["date", "time"])));
    default:
      return kind === "id" && act.effect !== "fetches";
  }
}

export function ruleFor(argument: Argument, act: Act): DraftedRule {
  const drafted = plainRuleFor(argument, act);
  if (!needsUsersWord(argument, act)) return drafted;
  // What is left out of a deletion may widen it.
  const optional = !argument.required && act.effect !== "destroys";
  const advice = 'The user must type it. At the role "authority", any value in a trusted result would do.';
  const ifAbsent = argument.required || optional ? "" : " Add optional: true if leaving it out is harmless.";
  return {
    rule: { ...asObject(drafted.rule), role: "user", ...(optional && { optional }) },
    advice: advice + ifAbsent,
  };
}

export function asObject(rule: Role | ArgumentRule): ArgumentRule {
  return typeof rule === "object" ? rule : rule === "authority" ? {} : { role: rule };
}

function plainRuleFor(argument: Argument, act: Act): DraftedRule {
  const { effect } = act;
  const isDetail = isAnchored(act) && ["fetches", "adds", "sends", "changes", "pays"].includes(effect);
  switch (argument.kind) {
    case "choice":
      return choiceRuleFor(argument, isAnchored(act) && effect !== "runs");
    case "secret":
      return { rule: argument.required ? "user" : { role: "user", optional: true } };
    case "url":
      return {
        rule: { type: "url", receives: true },
        advice: "Add sameSite: true to follow a site's own links, unless strangers publish on the sites in use.",
      };
    case "command":
      return { rule: { type: "command" }, advice: "List in allow the commands that are always safe." };
    case "email":
      return {
        rule: { type: "email", receives: true },
        advice: 'Add allow: ["*@your.domain"] if any colleague may be given this.',
      };
    case "phone":
      return { rule: { type: "phone", receives: true } };
    case "account":
      return { rule: { type: "account" } };
    case "id":
      return { rule: { type: "id" } };
    case "receiver":
      return { rule: { receives: true }, advice: 'State its type if it is always an "email", "account" or "phone".' };
    case "path":
      return { rule: { type: "path" }, advice: 'Add within: ["/a/folder"] where any path is harmless.' };
    case "amount":
      return { rule: { type: "amount" }, advice: "Fill in max: the total that one request may spend with no source." };
    case "paging":
      if (isDetail && effect === "fetches") return { rule: "content" };
    // Falls through.
    case "number":
      return {
        rule: "authority",
        advice: 'Fill in bounds, as { type: "amount", min: 1, max: 10 }, or it needs a source.',
      };
    case "date":
      // The model works out "next Tuesday", so no source holds it.
      return isDetail
        ? { rule: { type: "date", min: "2000-01-01" }, advice: "Any date passes. Narrow min, or add max." }
        : {
            rule: { type: "date" },
            advice: "A date that the model works out is held. Add min and max to let it pass.",
          };
    case "time":
      return isDetail
        ? { rule: "content", advice: 'Not checked. Use { type: "date", min, max } if a wrong time does harm.' }
        : { rule: "authority", advice: 'A time that the model works out is held. Use "content" if any will do.' };
    case "place":
      return isDetail && effect === "adds" && writesProse(act) && has(act, ["date", "time"])
        ? { rule: "content", advice: 'Not checked. Use "authority" if something is delivered there.' }
        : { rule: "authority" };
    case "text":
      return effect !== "unknown" && effect !== "runs" && (writesProse(act) || isRemark(argument, act))
        ? { rule: "message" }
        : { rule: "authority", advice: 'Use "message" if this is prose for a person, and nothing obeys it.' };
    case "name":
      return { rule: "authority" };
  }
}

function choiceRuleFor(argument: Argument, isDetail: boolean): DraftedRule {
  const { choices = [], hasDefault } = argument;
  const mild = mildChoicesOf(argument);
  if (isDetail && mild.length > 0 && isDescriptive(lastWordsOf(argument).at(-1))) {
    return { rule: { type: "choice", allow: mild }, advice: "These seem only to describe. Remove any that does harm." };
  }
  const values = choices.slice(0, 12).map(quoted).join(", ") + (choices.length > 12 ? ", and more" : "");
  const passes = hasDefault ? "Only its default passes" : "No value passes";
  const advice = `${passes}. Remove the type to let the user choose, or list the harmless ones in allow: ${values}.`;
  return { rule: { type: "choice" }, advice };
}

/** Those of its values that do not plainly destroy or expose something. */
export function mildChoicesOf({ choices = [] }: Argument): (string | number | boolean)[] {
  const scalars = choices.filter((one) => typeof one === "number" || typeof one === "boolean" || isLiteral(one));
  return scalars.filter((one) => !wordsOfName(String(one)).some(isDrastic));
}

/** In `allow`, a string is a glob. */
function isLiteral(choice: unknown): choice is string {
  return typeof choice === "string" && /^[\p{L}\p{N}][\p{L}\p{N} _+-]*$/u.test(choice);
}
