// The signs, codes and words that make a number a sum of money.
import { ADJOINING, INNER, matchAt, matchesOf } from "./edges.js";

/** Codes that are also English words or common abbreviations (ALL, TOP, CUP, PHP) are left out. */
const CODES =
  "usd eur gbp chf jpy cny rmb inr krw rub brl mxn cad aud nzd sek nok dkk pln czk huf ron uah ils aed sar egp zar ngn kes sgd hkd twd thb idr myr vnd ars clp btc eth usdc usdt";

/** Each currency's code or sign, then its other names. A name that several currencies share stands for itself. */
const NAMES = `
  eur € euro euros евро ユーロ 欧元 유로 يورو
  $ ＄ dollar dollars bucks dólar dólares dollari доллар доллара долларов ドル 달러 دولار
  usd us$ 美元
  gbp £ pound pounds quid
  chf franc francs franken
  ¥ ￥ yen 円 元 块 yuan
  inr ₹ rs rupee rupees रुपये रुपए रुपया
  krw ₩ 원
  rub ₽ руб рубль рубля рублей
  uah ₴ грн
  tl ₺ lira
  brl r$ reais
  pln zł złotych
  kr kronor kroner
  czk kč
  ils ₪ שקל שקלים
  thb ฿ baht บาท
  vnd ₫ đồng
  idr rp rupiah
  peso pesos
  ريال riyal riyals
  درهم dirham dirhams
  جنيه`;

const CURRENCIES = new Map(CODES.split(" ").map((code) => [code, code]));
for (const line of NAMES.trim().split("\n")) {
  const names = line.trim().split(" ");
  for (const name of names) CURRENCIES.set(name, names[0]!);
}

const anyOf = (names: string[]): string =>
  names
    .sort((a, b) => b.length - a.length)
    .join("|")
    .replaceAll("$", "\\$");
const ALL = [...CURRENCIES.keys()];
const LEADING = [...CODES.split(" "), "us$", "r$", "rs", "rp", "kr"];
const GAP = "[ \\u00a0\\u202f]?";
const AFTER = new RegExp(`${GAP}(${anyOf(ALL)}|\\p{Sc})(?:(?<=[${ADJOINING}])|(?!${INNER}))`, "iuy");
const BEFORE = new RegExp(
  `(?<=((?:(?<!${INNER})(${anyOf(LEADING)})\\.?|(?:(?<!${INNER})[a-z]{1,2})?(\\p{Sc}))${GAP}))`,
  "iuy",
);

export interface Currency {
  readonly name: string;
  /** How many characters it takes, with the space that parts it from the number. */
  readonly length: number;
}

function currency(written: string, length: number): Currency {
  return { name: CURRENCIES.get(written.toLowerCase()) ?? written, length };
}

/** In "invoice 7 $50" the sign belongs to the next number. So does the code in "7 EUR 50", unless `keepsCode`. */
export function currencyAfter(text: string, end: number, keepsCode = false): Currency | undefined {
  const match = matchAt(AFTER, text, end);
  if (!match) return undefined;
  const next = keepsCode ? /\d/y : /\d|(?<=[A-Z]{3}) \d/y;
  const leadsNext = /^\s/.test(match[0]) && matchAt(next, text, end + match[0].length);
  return leadsNext ? undefined : currency(match[1]!, match[0].length);
}

export function currencyBefore(text: string, start: number): Currency | undefined {
  const match = matchAt(BEFORE, text, start);
  return match ? currency(match[2] ?? match[3]!, match[1]!.length) : undefined;
}

export function hasSum(text: string): boolean {
  for (const { index, 0: digits } of matchesOf(/\d+/g, text)) {
    if (currencyBefore(text, index) ?? currencyAfter(text, index + digits.length)) return true;
  }
  return false;
}

/** Where these are spent, thousands are set off by a dot, and no price has three decimals. */
export function groupsWithDots(name: string): boolean {
  return ["eur", "brl", "tl", "kr", "dkk", "idr", "vnd"].includes(name);
}
