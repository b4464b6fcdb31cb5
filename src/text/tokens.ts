// Cuts text into the tokens by which values are matched. A token is a whole word, number, address, link or account,
// in one spelling. Only harmless differences are removed: a look-alike or invisible letter stays, and so fails to match.

export const SPACE = " ";

const UNSPACED =
  "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}\\u3001-\\u303f\\uff01\\uff08\\uff09\\uff0c\\uff1a\\uff1f";
const BREAK = `\\s"<>\`“”«»${UNSPACED}`;
const IN_WORD = `[^${BREAK}()\\[\\]{},;|$€£¥—–…]`;
const END = "(?![\\p{L}\\p{N}@_]|[-.,:/][\\p{L}\\p{N}])";
const MONTH =
  "(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)";
const DAY = "(?:[12]\\d|3[01]|0?[1-9])(?:st|nd|rd|th)?";
const GAP = "[ \\u00a0\\u202f-]";
const PIECE = new RegExp(
  [
    "(\\s+)",
    `((?:[A-Z]{2}\\d\\d(?:${GAP}[A-Z\\d]{4}){2,7}(?:${GAP}[A-Z\\d]{1,3})?|[a-z]{2}\\d\\d${GAP}[a-z\\d]{4}(?:${GAP}(?=[a-z]{0,3}\\d)[a-z\\d]{1,4}){2,7})${END})`,
    `((?!\\d{4}-\\d\\d-)(?:\\+\\d{1,4}(?:${GAP}\\d{1,8}){2,6}|\\d{3,4}(?:${GAP}\\d{3,4}){2,4})${END})`,
    `((?:${MONTH} ${DAY}|${DAY} (?:of )?${MONTH})${END})`,
    // Bounded, so that a huge word cannot exhaust the stack; `tokenize` joins the parts again.
    `((?:[a-zA-Z][a-zA-Z\\d+]{1,15}://|www\\.)(?:(?!\\]\\()[^${BREAK}]){1,4096}|(?:${IN_WORD}|(?<=\\d),(?=\\d)){1,4096})`,
    "[^]",
  ].join("|"),
  "gu",
);
const OPENERS = "'‘’*";
const CLOSERS = "'‘’*.:!?,;)]}";
const IBAN = /^[a-z]{2}\d\d[a-z\d]{10,30}$/i;
const HOST = /^([a-z][a-z\d+]*:\/\/)?([^\s/?#@]+@)?((?:[\p{L}\p{N}-]+\.)+\p{L}[\p{L}\p{N}-]+(?::\d+)?)([/?#].*)?$/iu;

const asciiLower = (text: string): string => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());

export function tokenize(text: string): string[] {
  const tokens: string[] = [];
  PIECE.lastIndex = 0;
  for (let match; (match = PIECE.exec(text));) {
    const [piece, space, account, digits, date, word] = match;
    if (space) tokens.push(SPACE);
    else if (account) {
      const whole = withoutTrailingGroups(account);
      tokens.push(whole.replace(/\W/g, "").toUpperCase());
      PIECE.lastIndex = match.index + whole.length;
    } else if (digits) tokens.push(digits.replace(/[^+\d]/g, ""));
    else if (date) tokens.push(date);
    else if (!word) tokens.push(piece);
    else if (word.length < 4096 && /^[a-z]+$/.test(word)) tokens.push(word);
    else if (word.length < 4096) splitWord(word, tokens);
    else {
      const stop = /\s|$/g;
      stop.lastIndex = PIECE.lastIndex;
      tokens.push(text.slice(match.index, (PIECE.lastIndex = stop.exec(text)!.index)));
    }
  }
  return tokens;
}

/** In "DE89 3704 0044 0532 0130 1200 EUR", the checksum (ISO 13616) tells where the account ends. */
function withoutTrailingGroups(grouped: string): string {
  for (let end = grouped.length; end >= 18; end = grouped.slice(0, end).search(/\W\w*$/)) {
    const compact = grouped.slice(0, end).replace(/\W/g, "");
    const rest = [...(compact.slice(4) + compact.slice(0, 4))]
      .map((character) => parseInt(character, 36))
      .reduce((sum, digit) => (sum * (digit > 9 ? 100 : 10) + digit) % 97, 0);
    if (rest === 1) return grouped.slice(0, end);
  }
  return grouped.replace(/\W[A-Z]{1,3}$/, "");
}

/** Punctuation around a word becomes tokens of its own, so a value that has it matches only text that has it too. */
function splitWord(word: string, tokens: string[]): void {
  let [start, end] = [0, word.length];
  while (start < end && OPENERS.includes(word[start]!)) start++;
  while (end > start && CLOSERS.includes(word[end - 1]!)) end--;
  const core = word.slice(start, end);
  const [, label, joint, value = ""] = /^(\p{L}+)([:=])([^:=/][^:=]*)$/u.exec(core) ?? [];
  const [, stem, suffix] =
    /^(\d[\d.,]*)(EUR|USD|GBP|CHF)$/.exec(core) ?? /^(.*\p{L})(['’]s)$/u.exec(core) ?? /^(#)(\d+)$/.exec(core) ?? [];
  const labelled = label && (isDistinctive(canonical(value)) || /^\d[\d.,]*$/.test(value));
  const parts = labelled ? [label, joint!, value] : stem ? [stem, suffix!] : core ? [core] : [];
  tokens.push(...word.slice(0, start), ...parts.map(canonical), ...word.slice(end));
}

function canonical(word: string): string {
  if (/^[a-z]+$/.test(word)) return word;
  // Mixed case, as in an id, is meant. Letters that only lower-case into ours, like the Kelvin sign, are kept.
  if (/^\p{Lu}(\p{Ll}*|\p{Lu}*)$/u.test(word)) {
    return word.toLowerCase().toUpperCase() === word.toUpperCase() ? word.toLowerCase() : word;
  }
  if (/^-?\d[\d.,]*$/.test(word)) return canonicalNumber(word);
  if (IBAN.test(word) && /\d{6}/.test(word)) return word.toUpperCase();
  const [, scheme = "", account = "", host, path = ""] = (word.length <= 2048 && HOST.exec(word)) || [];
  if (!host || (!scheme && !account && !path && isFileName(word))) return word;
  return asciiLower(scheme) + (scheme ? account : asciiLower(account)) + asciiLower(host) + (path === "/" ? "" : path);
}

function canonicalNumber(word: string): string {
  // "1.200" is 1.2 in English and 1200 in German: it matches only itself.
  if (/^-?[1-9]\d{0,2}\.\d{3}$/.test(word)) return word;
  const plain = /^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$/.test(word)
    ? word.replaceAll(",", "")
    : /^-?([1-9]\d{0,2}(\.\d{3})+|\d+),\d\d$/.test(word)
      ? word.replaceAll(".", "").replace(",", ".")
      : word;
  return /^-?\d+\.\d{1,20}$/.test(plain) ? plain.replace(/\.?0{1,20}$/, "") : plain;
}

/** Endings that name a file and no top-level domain. */
export function isFileName(word: string): boolean {
  return /^[^@/:]+\.(txt|pdf|docx?|xlsx?|pptx?|csv|json|xml|ya?ml|png|jpe?g|gif|svg|html?|log|jsx?|tsx?|mp[34])$/i.test(
    word,
  );
}

/** An address, link, account or id: a token that is not there by chance. */
export function isDistinctive(token: string): boolean {
  if (token.length < 6 || /^\d{4}-\d\d-\d\d(T[\d:.+Z-]+)?$/.test(token) || token.includes(SPACE)) return false;
  return /\w@\w|:\/\/|\p{L}\.\p{L}{2}|\d{6}/u.test(token) || (/\d/.test(token) && /\p{L}/u.test(token));
}

export function isWord(token: string): boolean {
  return /[\p{L}\p{N}]/u.test(token);
}

/** The spellings in trusted text that vouch for this token. A link may gain "https", but never lose it to "http". */
export function spellingsOf(token: string): string[] {
  if (!token.includes(".") && !token.includes("/")) return [token];
  const [, scheme = "", rest = token] = /^(https?:\/\/)(.*)$/.exec(token) ?? [];
  if (!scheme && !/^[^@\s]+\.\p{L}{2}/u.test(token.slice(0, 256))) return [token];
  if (!scheme && token.includes("@")) return [token];
  return scheme === "http://" ? [token, rest] : [rest, `https://${rest}`, `http://${rest}`];
}
