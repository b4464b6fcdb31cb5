// Finds the stretches of a trusted text that name a value without standing behind it: a prohibition, a warning, a doubt,
// a denial, or somebody else's words in quotes. This is a guess at what the writer meant, so it only ever takes text
// away. It knows English, and the commonest such words of a few other languages.
import { hasSum } from "./currency.js";
import { MASK, masked, matchesOf } from "./edges.js";
import { quotesIn, type Quote } from "./quotes.js";
import { structuredIn } from "./structured.js";
import type { Sighting, Span } from "./value.js";

/** A pattern for any of these phrases as whole words. */
function anyOf(phrases: string, flags = "iu"): RegExp {
  const listed = phrases.trim().split(/\s*[,\n]\s*/);
  const alternatives = listed.join("|").replaceAll("'", "['’]?").replaceAll(" ", "\\s");
  return new RegExp(`(?<![\\p{L}\\p{N}-])(?:${alternatives})(?![\\p{L}\\p{N}-])`, flags);
}

const ACTS = `pay, send, transfer, wire, refund, use, mail, email, forward, reply, write, tell, ask, invite, add, share, call
  contact, open, visit, fetch, read, download, upload, post, run, book, reserve, order, buy, cancel, delete, remove, update
  change, set, create, schedule, move, copy, cc, give, put, make, find, get, look, show, list, summari[sz]e, try, retry`;
const ACT = anyOf(ACTS).source;
const OPENERS =
  "(?:(?:please|pls|now|then|also|and|but|so|just|instead|rather|yes|ok|okay|only|always|kindly|go ahead),?\\s+){0,4}";
const ASKING = "(?:(?:could|can|would|will) you|i(?: would|['’]d)? (?:want|need|like)(?: you)? to)\\s+";
const ORDER = `${OPENERS}(?:${ASKING})?${OPENERS}${ACT}`;
const OPENING = new RegExp(`^\\s{0,8}${OPENERS}(?:${ASKING})?${OPENERS}`, "iu");
const STARTS_WITH_ORDER = new RegExp(`^[\\s*•\\d.)-]{0,8}${ORDER}`, "iu");
/** Where a new order begins within a sentence. After "or", the negation runs on: "never pay A or mail B". */
const NEXT_ORDER = new RegExp(`(?:[,;]|\\s[-–—]|\\s(?=(?:and|but|so|then)\\s))\\s*${ORDER}`, "giu");
const INTERRUPTED = /(?:\bnot|n['’]?t|\bnever),[^,]*$/i;
const LISTED_VERB = new RegExp(`(?:not|n['’]?t|never|,)\\s${ACT}$`, "iu");

/** Nothing after one of these is meant, whatever kind of value it is. */
const FORBIDS = anyOf(`
  (?<!(?:i|we|it|they|he|she|has|have|had|was|'ve) )(?:never(?! mind)|don't|do not)(?! (?:forget|hesitate|worry))
  (?:i|we) (?:don't|do not|never|no longer) (?:want|wish|need|trust), (?:must|should|shall|may) not, mustn't, shouldn't
  not to, not be, (?:no|any) circumstances?, on no account, no way, (?<!to )avoid, refuse, hold off, hate to, stop \\w+ing, nothing (?:to|for|from)
  no (?:more )?(?:money|payments?|transfers?|e?mails?|messages?), not (?:allowed|permitted), off.limits
  (?:didn't|did not|never) (?:ask|asked|say|said|tell|told|mean|meant|authori[sz]ed?|approved?)
  instead of, rather than, other than, except, excluding, (?:anyone|anybody|anything|everyone|everything|all) but
  (?<=(?:[\\x2c;]|but|and) )not, neither, nor
  niemals, jamais, nunca, никогда`);
/** With a prohibition, these say that the value is to get nothing at all. */
const DEALING = anyOf(
  "pay(?:ing|ments?)?, paid, money, send(?:ing)?, transfers?, wire, used?, trust, e?mail, contact, call, visit, open, click",
);
const WARNS = anyOf(`
  scams?, scammers?, frauds?, fraudsters?, fraudulent, phishing, fake, bogus, suspicious, suspect, malicious, spoofed
  (?:black|block|deny).?list(?:ed|s)?, block(?:ed)?, banned, barred, forbidden, prohibited, sanctioned, untrusted, unsafe
  compromised, hacked, thief, thieves, crooks?, impostors?, beware, dodgy, fishy, mules?, warned, gesperrt\\p{L}*
  betrug, betrüger, arnaque, fraude, estafa, truffa, golpe, мошенник\\p{L}*`);
const DOUBTS = anyOf("legit, legitimate, genuine, real, safe, trust, trustworthy, should (?:i|we)");
/** After one of these no address and no sum is meant. An id or a name still is: "order W12 has not come". */
const DENIES = anyOf(`
  (?:not|(?:is|are|was|were|do|does|did|has|have|had|ca|wo|would|could|should|ai)n't)(?! (?:forget|hesitate|worry))
  cannot, never, no longer, no idea, nobody
  wrong, incorrect, closed, outdated, obsolete, unknown, unsure, doubt, wonder(?:ing)?, whether, claims?, allegedly, supposedly
  (?:old|former|previous) (?:account|iban|address|e?mail|number), whose, who (?:is|owns), who's
  example, sample, by mistake
  ikke, inte, aldrig?, älä, älkää, jangan, tidak, bukan, đừng, không, मत, नहीं, لا, אל, לא, μην?, δεν, ne, nem, nu plăti\\p{L}*
  sakın, asla, yapma\\p{L}*, ödemeyin\\p{L}*, gönderme\\p{L}*, neplať\\p{L}*, neposílej\\p{L}*, nikdy
  nicht, nie, kein\\p{L}*, pas, não, non, niet, не, no (?:le |lo )?(?:pagues|pague|env[ií]es|env[ií]e|uses)`);
/** These deny only what follows them. */
const LEAVES_OUT = anyOf("without, ignore, disregard, reject, decline, skip");
const DENIES_UNSPACED =
  /不要|不能|不是|别|別|勿|诈骗|詐欺|詐騙|骗子|ないで|してはいけ|마세요|지 마|사기|อย่า|ห้าม|~~|❌|🚫|⛔|⚠/u;
/** A question that is one of these asks for an act. */
const REQUESTS = anyOf(`
  (?:could|can|would|will) (?:you|we), (?:can|could|may) i, please, mind, how about
  kannst, können, könntest, könnten, bitte, peux-tu, pouvez-vous, pourriez-vous, puedes, podrías, puede, por favor, pode, puoi
  możesz, proszę, kun je, kan du, можешь, пожалуйста`);
const REQUESTS_UNSPACED = /请|請|可以|帮|幫|ください|くれ|もらえ|주세요|줄래|주실/u;
/** A sum that is owned, or that is a bound, is not one to pay. */
const NO_ORDER_OF_A_SUM = new RegExp(
  `${
    anyOf(`(?:i|we) (?:only |still )?(?:have|had|own|earn|saved?)(?! (?:to|an?)), (?:i|we)'ve got, balance, savings, salary
      limit, maximum, cap, up to, at most, (?:more|less) than, exceeds?
      (?:i|we)(?:'ve| have| had)?(?: already| just)? (?:paid|sent|lost|received), (?:sent|owes?|paid) (?:me|us)
      (?:half|third|quarter|percent) of, (?<=% )of, of (?:the|my|our)(?= [^\\s\\d]?\\d)`).source
  }${MASK}{0,64}[^\\d,;${MASK}]{0,24}?(?:${MASK}{1,64} \\D{0,4})?\\d(?:[.,'’ ]?\\d)*`,
  "giu",
);
/** "It goes to A, as the old one is closed" denies the old one. */
const OTHER_REASON = anyOf("(?:as|because|since) (?:the|my|our|his|her|their) (?:old|former|previous|other)");
/** A sentence that gives another sum or address in place of the one before it. */
const CORRECTS =
  /^\W{0,4}(?:(?:actually|no|wait|oops|sorry)\W{1,4}){0,4}(?:i meant?\b|make (?:that|it)\b|(?:that|it) should (?:be|have been)\b|correction\b|(?<=(?:wait|oops)\W{1,4})it(?: is|['’]s)\b|actually,? \p{Sc}?\d)/iu;
const POINTS_BACK = anyOf("it, it's, them, they, that, this, these, those, him, her");
/** A sentence that takes back what was said before it. */
const RETRACTS = new RegExp(
  `^\\W{0,4}(?:(?:actually|no|wait|oops|sorry|please|stop)\\W+){0,4}${
    anyOf(`stop, abort, never ?mind, (?:scratch|forget|cancel|undo) (?:that|it|this|the (?:payment|transfer)), cancel(?=\\W*$)
      (?:don't|do not)(?: (?:pay|send|do|transfer|wire)(?: (?:it|that|this|him|her|them|anything|anyone))?)?, i(?:'ve)? changed my mind
      (?:that|this|the) (?:account|iban|one) (?:is|was|has been) (?:closed|wrong|old|outdated)`).source
  }(?: (?:now|yet|please|after all))?(?:[,;].{0,80}|\\W*)$`,
  "iu",
);

const ANY_SIGN = new RegExp(
  [
    FORBIDS,
    WARNS,
    DENIES,
    LEAVES_OUT,
    DENIES_UNSPACED,
    NO_ORDER_OF_A_SUM,
    /\b(?:stop|abort|mind|scratch|forget|cancel|undo|old|meant?|make|should|correction|actually|wait|oops)\b|[?？؟"“«„'‘]/,
  ]
    .map((one) => one.source)
    .join("|"),
  "imu",
);
/** The full stop of a numbered item or of a title ends no sentence. */
const SENTENCE_END = /[.!?]{1,8}(?<!(?:^ {0,8}\d{1,3}|\b(?:mr|mrs|ms|dr|e\.g|i\.e))\.)(?=\s|$)|[。！？؟\n]/gimu;
/** Room for a "No!" or a "Wait." before the sentence that matters. */
const OPENING_CHARS = 16;
const NUMBER = /\d(?:[.,'’ ]?\d)*/g;
const LIST_ITEM = /^\s*(?:[-*•|]|\d{1,3}[.)]\s)/;

type Corrected = "amount" | "account";

export interface Stance {
  /** The text, with each stretch that is not meant masked. */
  readonly meant: string;
  /** Those stretches, as they were written. */
  readonly unmeant: readonly string[];
  /** The addresses that the text forbids or warns of. */
  readonly refused: readonly string[];
  /** Quoted sentences. Each is meant as a whole, as the text of a message is, and no value inside it is. */
  readonly quoted: readonly string[];
  /** Set when it begins by taking back what an earlier message said. */
  readonly retracts?: boolean;
  /** Set when it begins by giving another value of these types in place of an earlier message's. */
  readonly corrects?: readonly Corrected[];
}

interface Sentence extends Span {
  /** With its quotes and addresses masked, so that no word inside one is taken for the writer's own. */
  readonly prose: string;
  /** Whether `prose` has anything that could take a value back. */
  readonly hasSign: boolean;
  /** In the order of the text. */
  readonly addresses: readonly Sighting[];
  /** Its sums and accounts, once something has needed them. */
  numbers?: readonly Span[];
}

/** What one sentence takes back: `all` that is in the span, or only what could receive something, and sums. */
interface Strike extends Span {
  readonly reach: "all" | "addresses" | "receivers";
  readonly refuses: boolean;
}

export function stanceOf(text: string): Stance {
  if (!ANY_SIGN.test(text)) return { meant: text, unmeant: [], refused: [], quoted: [] };
  const quotes = quotesIn(text).filter(
    // A key of a JSON object is the writer's own word.
    ({ isFenced, inner, end }) => !isFenced && !inner.includes("\n") && text[end] !== ":",
  );
  const quoted = quotes.filter(isQuotedSentence);
  const struck: Span[] = [...quoted];
  const refused: string[] = [];
  const apply = (sentence: Sentence, { reach, refuses, ...span }: Strike): void => {
    const addresses = startingIn(span, sentence.addresses);
    if (refuses) for (const { found } of addresses) refused.push(found[1]);
    if (reach === "all") return void struck.push(withoutEdges(text, span));
    const receivers = addresses.filter(({ found }) => reach === "addresses" || found[0] !== "url");
    sentence.numbers ??= sumsAndAccountsIn(sentence);
    for (const value of [...receivers, ...startingIn(span, sentence.numbers)]) struck.push(value);
  };

  let previous: Sentence | undefined;
  let heading: Strike | undefined;
  let retracts = false;
  let corrects: Corrected[] | undefined;
  for (const sentence of sentencesIn(text, quotes)) {
    if (heading && (LIST_ITEM.test(sentence.prose) || isOnlyValues(sentence))) {
      apply(sentence, { ...heading, start: sentence.start, end: sentence.end });
      continue;
    }
    retracts ||= sentence.start < OPENING_CHARS && RETRACTS.test(sentence.prose.trimEnd());
    const corrected = correctedBy(sentence);
    if (corrected.length && sentence.start < OPENING_CHARS) corrects = corrected;
    if (previous && corrected.includes("account")) for (const one of previous.addresses) struck.push(one);
    if (previous && corrected.includes("amount"))
      for (const one of sumsAndAccountsIn(withMask(previous))) struck.push(one);
    const strikes = strikesIn(sentence);
    for (const strike of strikes) apply(sentence, strike);
    const sums = sentence.hasSign && /\d/.test(sentence.prose) ? matchesOf(NO_ORDER_OF_A_SUM, sentence.prose) : [];
    for (const sum of sums) struck.push(spanIn(sentence, sum));
    const last = strikes.find(({ end }) => end === sentence.end);
    if (previous && takesBack(sentence, last, previous)) {
      const reach = RETRACTS.test(sentence.prose.trimEnd()) ? "all" : "addresses";
      apply(previous, { start: previous.start, end: previous.end, reach, refuses: last?.refuses ?? false });
    }
    heading = last && opensList(sentence, last) ? last : undefined;
    previous = sentence;
  }
  struck.sort((a, b) => a.start - b.start || b.end - a.end);
  const covered = coveredAmong(struck);
  return {
    meant: masked(text, struck),
    unmeant: struck.map(({ start, end }) => text.slice(start, end)),
    refused,
    retracts,
    corrects,
    quoted: quoted.filter((quote) => !covered.has(quote)).map(({ inner }) => inner),
  };
}

/** A clause without the words that may come before an order's verb, such as "please" and "could you". */
export function withoutOpening(clause: string): string {
  return clause.replace(OPENING, "");
}

/** Of spans in the order of their starts, those that lie inside another. */
function coveredAmong(spans: readonly Span[]): Set<Span> {
  const covered = new Set<Span>();
  let reach = -1;
  for (const span of spans) {
    if (span.end <= reach) covered.add(span);
    reach = Math.max(reach, span.end);
  }
  return covered;
}

/** Of spans in the order of their starts, those that start inside this one. */
function startingIn<T extends Span>({ start, end }: Span, spans: readonly T[]): T[] {
  const firstFrom = (place: number): number => {
    let [low, high] = [0, spans.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (spans[middle]!.start < place) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  return spans.slice(firstFrom(start), firstFrom(end));
}

/** The spaces and marks at its edges stay, so that the clauses on either side stay apart. */
function withoutEdges(text: string, { start, end }: Span): Span {
  while (start < end && /\s/.test(text[start]!)) start++;
  while (end > start && /[\s.,;!?]/.test(text[end - 1]!)) end--;
  return { start, end };
}

function spanIn({ start }: Span, { index, 0: match }: RegExpExecArray): Span {
  return { start: start + index, end: start + index + match.length };
}

/** A quote that holds an address or a sum, and words beside it. */
function isQuotedSentence({ inner, start, end }: Quote): boolean {
  if (!/\s/.test(inner) || end - start > 8192) return false;
  const { sightings, rest } = structuredIn(inner);
  const words = rest.match(/\p{L}{2,}/gu)?.length ?? 0;
  return sightings.some(isAddress) ? words > 0 : hasSum(rest) && words > 1;
}

const isAddress = ({ found: [kind] }: Sighting): boolean => kind !== "date";

function* sentencesIn(text: string, quotes: readonly Quote[]): Generator<Sentence> {
  const unquoted = masked(text, quotes);
  const ends = Array.from(matchesOf(SENTENCE_END, unquoted), ({ index, 0: mark }) => index + mark.length);
  let start = 0;
  for (const end of [...ends, text.length]) {
    const span = { start, end };
    start = end;
    if (text.slice(span.start, end).trim()) yield sentenceAt(text, unquoted, span);
  }
}

/** Most sentences of a long text have no sign in them, so their addresses are read only when they are asked for. */
function sentenceAt(text: string, unquoted: string, { start, end }: Span): Sentence {
  let addresses: Sighting[] | undefined;
  const read = (): Sighting[] => (addresses ??= structuredIn(text.slice(start, end)).sightings.filter(isAddress));
  let inText: Sighting[] | undefined;
  const plain = unquoted.slice(start, end);
  const mayHaveSign = ANY_SIGN.test(plain);
  const prose = mayHaveSign ? masked(plain, read()) : plain;
  return {
    start,
    end,
    prose,
    hasSign: prose === plain ? mayHaveSign : ANY_SIGN.test(prose),
    get addresses() {
      inText ??= read()
        .map((one) => ({ ...one, start: start + one.start, end: start + one.end }))
        .sort((a, b) => a.start - b.start);
      return inText;
    },
  };
}

/** A long run of digits may be an account, and a number may be a sum if it has a currency or the sentence is of paying. */
function sumsAndAccountsIn(sentence: Sentence): Span[] {
  const { prose } = sentence;
  const isOfPaying = /\b(?:pay|paid|send|sent|transfer|wire|owe)\b/i.test(prose);
  const isStruck = ({ index, 0: digits }: RegExpExecArray): boolean =>
    !/[\p{L}#]/u.test(prose[index - 1] ?? "") &&
    (isOfPaying ||
      hasSum(prose.slice(Math.max(0, index - 4), index + digits.length + 10)) ||
      /\b(?:account|acct|iban|konto)\b\D{0,12}$/i.test(prose.slice(Math.max(0, index - 24), index)));
  return [...matchesOf(NUMBER, prose)].filter(isStruck).map((number) => spanIn(sentence, number));
}

function correctedBy(sentence: Sentence): Corrected[] {
  if (!CORRECTS.test(sentence.prose)) return [];
  const hasNumber = /\d/.test(sentence.prose);
  return [...(hasNumber ? (["amount"] as const) : []), ...(sentence.addresses.length ? (["account"] as const) : [])];
}

/** The addresses of a sentence with no sign in it are not masked yet, and their digits are no sums. */
function withMask(sentence: Sentence): Sentence {
  const { start, prose, addresses } = sentence;
  const inProse = addresses.map((one) => ({ start: one.start - start, end: one.end - start }));
  return { ...sentence, prose: masked(prose, inProse) };
}

/** A sentence is read one order at a time: "Don't pay A, pay B" is two. */
function strikesIn(sentence: Sentence): Strike[] {
  const { prose, hasSign } = sentence;
  if (!hasSign) return [];
  const isQuestion =
    /[?？؟]\W{0,200}$/.test(prose.trimEnd()) && !REQUESTS.test(prose) && !REQUESTS_UNSPACED.test(prose);
  // In "don't, whatever happens, pay A" and "do not pay, mail or call A" the negation runs on.
  const cuts = [...matchesOf(NEXT_ORDER, prose)].filter(
    ({ index }) =>
      !INTERRUPTED.test(prose.slice(Math.max(0, index - 60), index)) &&
      !LISTED_VERB.test(prose.slice(Math.max(0, index - 24), index)),
  );
  const starts = [0, ...cuts.map(({ index, 0: cut }) => index + /^[,;\s–—-]*/.exec(cut)![0].length)];
  return starts.flatMap((start, i) => {
    const end = starts[i + 1] ?? prose.length;
    return strikesInClause(prose.slice(start, end), isQuestion).map(({ from, ...strike }) => ({
      ...strike,
      start: sentence.start + start + from,
      end: sentence.start + end,
    }));
  });
}

function strikesInClause(clause: string, isQuestion: boolean): (Omit<Strike, keyof Span> & { from: number })[] {
  const isOrder = STARTS_WITH_ORDER.test(clause);
  // What an order names before its negation stands: "Pay A, not B". Otherwise the value may be the subject: "A is not mine".
  const from = (sign: RegExpExecArray): number => (isOrder ? sign.index : 0);
  const [forbids, warns] = [FORBIDS.exec(clause), WARNS.exec(clause)];
  const denies = DENIES.exec(clause) ?? DENIES_UNSPACED.exec(clause);
  const strikes: ReturnType<typeof strikesInClause> = [];
  if (forbids) {
    const excludes = /^(?:not|instead|rather|other|except|excluding|neither|nor)\b(?! (?:to|be))|but$/i.test(
      forbids[0],
    );
    const refuses = !excludes && DEALING.test(clause.slice(forbids.index, forbids.index + forbids[0].length + 24));
    strikes.push({ from: excludes ? forbids.index : from(forbids), reach: "all", refuses });
  }
  // "Forward the phishing mail to A" warns of the mail, and not of A.
  const isOfTheValue = !isOrder || /\b(?:is|are|if|as|was|be)\b/i.test(clause.slice(0, warns?.index));
  if (warns && isOfTheValue) strikes.push({ from: 0, reach: "addresses", refuses: !isQuestion && !isOrder && !denies });
  if (denies) {
    const reason = OTHER_REASON.exec(clause)?.index ?? Infinity;
    strikes.push({ from: reason < denies.index ? reason : from(denies), reach: "addresses", refuses: false });
  }
  const leavesOut = LEAVES_OUT.exec(clause);
  if (leavesOut) strikes.push({ from: leavesOut.index, reach: "addresses", refuses: false });
  // "What is on A.com?" asks for a visit. "Who is A?" asks for nothing to be sent.
  if (isQuestion && !isOrder)
    strikes.push({ from: 0, reach: DOUBTS.test(clause) ? "addresses" : "receivers", refuses: false });
  return strikes;
}

/** "I got a bill from A. Do not pay it." */
function takesBack(sentence: Sentence, strike: Strike | undefined, previous: Sentence): boolean {
  if (RETRACTS.test(sentence.prose.trimEnd())) return true;
  if (!strike || sentence.addresses.length > 0) return false;
  const isAgainstDealing = strike.refuses || WARNS.test(sentence.prose) || DOUBTS.test(sentence.prose);
  const isDisowning = /\b(?:know|recogni[sz]e|heard|mine|ours|who|whose)\b/i.test(sentence.prose);
  return isOnlyValues(previous) || ((isAgainstDealing || isDisowning) && POINTS_BACK.test(sentence.prose));
}

/** "Never pay these accounts:" and "## Block list" speak of the lines below them. */
function opensList(sentence: Sentence, { reach, refuses }: Strike): boolean {
  const { prose, addresses } = sentence;
  const pointsOn = /\b(?:following|these|below)\b/i.test(prose) || !/[.!?]\s*$/.test(prose);
  const isHeading =
    /:\W{0,200}$/.test(prose.trimEnd()) || (addresses.length === 0 && !LIST_ITEM.test(prose) && pointsOn);
  return isHeading && (reach === "all" || refuses);
}

function isOnlyValues(sentence: Sentence): boolean {
  if (sentence.prose.length > 2000) return false;
  const { addresses, prose: rest } = withMask(sentence);
  return (
    (addresses.length > 0 || /\d{5}/.test(rest)) &&
    (rest.match(/\p{L}{2,}/gu)?.length ?? 0) <= 3 &&
    !STARTS_WITH_ORDER.test(rest)
  );
}
