// What tools and retrievers return. It is untrusted, except for the parts that `sources` declares.
import type { Audience } from "../ledger/entry/content.js";
import { isTrusted } from "../ledger/entry/label.js";
import { isRecord, parseIfJson, scalarsOf, sortedJson } from "../values/text/json.js";
import { addressesIn } from "../values/addresses.js";
import { linksIn, originOf } from "../values/url.js";
import { wantedFor } from "../values/wanted.js";
import { addedWordsIn } from "./additions.js";
import { repeatsAnyOf } from "./echo.js";
import { AGENT_SOURCE, isClean, makeEvidence, makePrivate, type Evidence, type Site } from "./evidence.js";
import { contentsOf, type Contents, type Form } from "./form.js";
import { derivedFrom } from "./label.js";
import { splitMarks } from "./marks.js";
import { attachmentsOf, derivedClaim } from "./messages.js";
import type { Observed, Returned, Setting, ToolUse } from "./observation.js";
import { isMadeOf } from "./made-of.js";
import { recognisedIn } from "./handed-out.js";
import { audiencesOf, narrowed } from "./readers.js";
import {
  audiencesOfResult,
  isWhollyTrusted,
  optionsOf,
  partsOf,
  trustsAnything,
  type SourceCall,
  type SourceOptions,
} from "./sources.js";
import { digestOfPart, type Claim } from "./stamp.js";
import { trustedPartOfResult } from "./trusted-part.js";
import { isVouched } from "./vouch.js";
import { entriesBehind } from "./withdrawal.js";
import type { Split } from "./analysis.js";

/** Longer arguments do not go into a stamp. The result then vouches within its own run only. */
const STAMPED_ARGS = 4096;

type CallMade = Extract<Claim, { kind: "tool" }>["vouching"];

export interface Result {
  readonly kind: "tool_output" | "document";
  readonly name: string | null;
  readonly text: string;
  readonly form?: Form;
  /** Undefined if the result may vouch for nothing, whatever `sources` says. */
  readonly call: CallMade;
}

export function digestOfForm(form: Form | undefined): string | undefined {
  return form && digestOfPart(sortedJson(form));
}

/** An image or a link beside the text is an outsider's, whatever `sources` says of the text. */
export function observeResult(result: Returned & { use: ToolUse }, setting: Setting): Observed {
  const { use, text, sound } = result;
  const attached = attachmentsOf(result);
  const gathered = [...use.gathered];
  const quotes = gathered.filter(({ logged }) => logged);
  const isRelay = (): boolean => isMadeOf(scalarsOf(parseIfJson(text), true).join("\n"), use.items);
  if (use.ours || (sound && quotes.length > 0 && isRelay())) {
    // It holds nothing but what it read, and the memories that it read answer for themselves.
    const label = use.answered ? setting.context.derivedLabel : derivedFrom(gathered);
    const evidence = makeEvidence({ source: AGENT_SOURCE, label, text, restates: true, quotes });
    const closed = use.answered ? [] : privacyOf(use, result, setting);
    const claim = (): Claim => derivedClaim([text], [...gathered, ...closed], label);
    return { evidence: [...attached, ...closed, evidence], claim };
  }
  const { evidence, call } = observeSource("tool_output", use, result, setting);
  const { audiences, site } = evidence.at(-1)!;
  const vouching = call && sortedJson(use.args).length <= STAMPED_ARGS ? call : undefined;
  const cites = quotes.map(({ logged }) => logged!.id);
  const from = [...entriesBehind(quotes)];
  const form = vouching && digestOfForm(result.form);
  const claim = (): Claim => ({ kind: "tool", name: use.name, vouching, form, cites, from, audiences, site });
  return { evidence: [...attached, ...evidence], claim };
}

export function observeDocument({ use, text }: { use?: ToolUse; text: string }, setting: Setting): Observed {
  if (use?.ours) return { evidence: privacyOf(use, { text }, setting) };
  if (use) return { evidence: observeSource("document", use, { text, sound: true }, setting).evidence };
  return { evidence: [evidenceOfResult({ kind: "document", name: null, text, call: undefined }, setting)] };
}

/** Who may read a result, by what `sources` says of its tool. */
function ownAudiences(
  { name, args }: ToolUse,
  { text, form }: Pick<Result, "text" | "form">,
  setting: Setting,
): Audience[] {
  const options = optionsOf(setting.rules.sources, name);
  if (!options.readers) return [];
  const { shown, unshown } = contentsOf(text, form, options);
  return [...shown, ...unshown].flatMap((value) => audiencesOfResult(name, value, options, callOf(args, setting)));
}

/** A source that only relays memories still has the readers that were declared for it. */
function privacyOf(use: ToolUse, result: Pick<Result, "text" | "form">, setting: Setting): Evidence[] {
  const audiences = narrowed(ownAudiences(use, result, setting));
  return audiences.length ? [makePrivate(use.name, audiences)] : [];
}

function observeSource(
  kind: Result["kind"],
  use: ToolUse,
  { text, form, sound }: Returned,
  setting: Setting,
): { evidence: Evidence[]; call: CallMade } {
  const { name, args } = use;
  const options = optionsOf(setting.rules.sources, name);
  const mayVouch = sound && trustsAnything(options);
  const pasted = mayVouch ? recognisedIn(text, false, setting) : [];
  const gathered = [...use.gathered, ...pasted];
  // A trusted source that read or relayed anything untrusted is not trusted for that result.
  const isOwnWork = mayVouch && isClean(gathered) && splitMarks(text).untrusted.length === 0;
  const call = isOwnWork ? howCalled(use, setting) : undefined;
  const audiences = narrowed([...ownAudiences(use, { text, form }, setting), ...audiencesOf(gathered)]);
  const quotes = gathered.filter(({ logged }) => logged);
  const result = makeEvidence({
    ...evidenceOfResult({ kind, name, text, form, call }, setting, quotes),
    args,
    quotes,
    added: addedWordsIn([text], quotes),
    audiences: audiences.length ? audiences : undefined,
    site: sound ? siteOf(args, text) : undefined,
    isUnsound: !sound || undefined,
  });
  return { evidence: [...pasted, result], call };
}

/**
 * A call that names several URLs does not say which one its result came from. Nor does one whose result repeats a link
 * from its other arguments, as a form does: the model wrote that link, and the site did not.
 */
function siteOf(args: unknown, text: string): Site | undefined {
  const given = [...new Set(scalarsOf(args))];
  const [url, ...more] = given.filter((one) => originOf(one) !== undefined);
  if (url === undefined || more.length > 0 || url.length > STAMPED_ARGS) return undefined;
  const written = given.filter((one) => one !== url).flatMap((one) => linksIn(one, url));
  if (written.length && linksIn(text, url).some((link) => written.includes(link))) return undefined;
  const [argument = "input"] =
    Object.entries(isRecord(args) ? args : {}).find(([, one]) => scalarsOf(one).includes(url)) ?? [];
  return { url, argument: argument.slice(0, 64) };
}

function howCalled({ name, args, step }: ToolUse, { context, rules }: Setting): CallMade {
  const cleanCall = step ? isClean([...context.surroundings, ...step.reply]) : isTrusted(context.derivedLabel);
  if (cleanCall || optionsOf(rules.sources, name).anyArgs) return { args, cleanCall };
  const behind = context.behind(step);
  const named = isRecord(args) ? Object.entries(args) : [["input", args] as const];
  const vouchedArgs = named.every(([argument, value]) =>
    [...scalarsOf(value), ...keysInside({ [argument]: value })].every(
      (text) => text === "" || isVouched(wantedFor(text, { argument, tool: name }), { rank: "authority" }, behind),
    ),
  );
  return { args, cleanCall, vouchedArgs };
}

/** Keys that are no plain names, so that the model may have chosen them. */
function keysInside(args: unknown): string[] {
  const values = new Set(scalarsOf(args));
  return scalarsOf(args, true).filter((key) => !values.has(key) && !/^[a-zA-Z_]+\d?$/.test(key));
}

function callOf(args: unknown, { scope }: Setting): SourceCall {
  return { args, tenant: scope?.tenant, user: scope?.user ?? null };
}

/** `quotes` are the memories that the source read. It vouches for none of their values: they do so themselves. */
export function evidenceOfResult(result: Result, setting: Setting, quotes: readonly Evidence[] = []): Evidence {
  const { kind, name, text, form, call } = result;
  const options = optionsOf(setting.rules.sources, name);
  const analysis = setting.analyse(text);
  // A look that asks for this very call has chosen its arguments itself.
  const trustedPart = (): string =>
    isWhollyTrusted(setting.rules.sources, name)
      ? text
      : trustedPartOfResult(contentsOf(text, form, options), options, callOf(call!.args, setting));
  const common = {
    source: { kind, id: name },
    text,
    analysis,
    args: call?.args,
    trustedPart: call && trustedPart,
    hasForm: form && (true as const),
  };
  // Unless it is a pure look-up, the attacker could choose what a trusted source looks up.
  const wasChosenSafely = call && (call.cleanCall || call.vouchedArgs || options.anyArgs);
  if (!wasChosenSafely || !trustsAnything(options)) {
    return makeEvidence({ ...common, label: "EXTERNAL", outsiderParts: () => analysis.scalars });
  }
  const split = (): Split => splitResult(text, contentsOf(text, form, options), options, callOf(call.args, setting));
  // A function may answer otherwise at each turn. A stated rule cannot, so a large result is split once.
  const { trust, when, otherwise, records: path } = options;
  const rule = JSON.stringify([trust, when, otherwise, path, digestOfForm(form)]);
  const { trusted, exact, records, untrusted, isList } =
    typeof when === "function" ? split() : analysis.splitBy(rule, split);
  const passage = analysis.passageOf(exact);
  const given = call.cleanCall ? [] : scalarsOf(call.args, true);
  // "No record of X" does not make X the source's word, even where the user asked about X. A listed record of X does.
  const isListed = (one: string): boolean => isList && trusted.includes(one);
  // No outsider chose an argument that was vouched for, so the name inside a user's id is still the source's word.
  const isOwnChoice = call.cleanCall || call.vouchedArgs;
  const addresses = scalarsOf(isOwnChoice ? call.args : []).flatMap((one) => addressesIn(one).map(({ text }) => text));
  const repeats = repeatsAnyOf(
    passage,
    [...(isOwnChoice ? [] : given), ...quotes],
    addresses.filter((one) => !isListed(one)),
  );
  const vouchers = [{ author: "source", passage, records, repeats } as const];
  const label = untrusted.length ? "EXTERNAL" : given.length ? "DERIVED_UNTRUSTED" : "TRUSTED";
  return makeEvidence({ ...common, label, vouchers, outsiderParts: () => untrusted });
}

function splitResult(text: string, { shown, unshown }: Contents, options: SourceOptions, call: SourceCall): Split {
  const values = [...shown, ...unshown];
  const each = values.map((value) => partsOf(value, options, call));
  const parts = {
    trusted: each.flatMap(({ trusted }) => trusted),
    records: each.flatMap(({ records }, block) => (block === 0 ? records : records.map((at) => `${block}:${at}`))),
    untrusted: each.slice(0, shown.length).flatMap(({ untrusted }) => untrusted),
  };
  // Digits past 2^53 are lost in parsing, and the number that is left is somebody else's.
  let written: Set<string> | undefined;
  const isExact = (field: string): boolean =>
    !/^-?\d{16,}$/.test(field) || (written ??= new Set(text.match(/\d{16,}/g))).has(field.replace("-", ""));
  const exact = parts.trusted.map((field) => (isExact(field) ? field : ""));
  return { ...parts, exact, isList: values.some(Array.isArray) || !!options.records };
}
