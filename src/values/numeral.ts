// How a number is spelled: grouping, decimals and words of magnitude.

/** A plain finite decimal, as an argument is written. */
export function numberOf(text: string): number | undefined {
  const number = /^-?\d+(?:\.\d+)?(?:e[+-]?\d+)?$/.test(text) ? Number(text) : NaN;
  return Number.isFinite(number) ? number : undefined;
}

/** "1.200" is 1.2 in English and 1200 in German. */
export function isAmbiguous(decimal: string): boolean {
  return /^-?[1-9]\d{0,2}\.\d{3}$/.test(decimal);
}

export function withoutTrailingZeros(decimal: string): string {
  return decimal.replace(/(\.\d*[1-9])0+$|\.0+$/, "$1");
}

/** Each way to write a number: the whole part with its group marks, then the decimals. */
const SPELLINGS = [
  /^(\d+)(?:\.(\d+))?$/,
  /^([1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?$/,
  /^(\d+),(\d\d?)$|^(0),(\d+)$/,
  /^([1-9]\d{0,2}(?:\.\d{3})+)(?:,(\d\d?))?$/,
  /^([1-9]\d{0,2}(?:['’\s]\d{3})+)(?:[.,](\d\d?))?$/,
];

/** With no group marks, and a dot before the decimals. Zeros at either end stay: "007" and "2024.10" mean them. */
export function decimalOf(written: string): string | undefined {
  for (const spelling of SPELLINGS) {
    const [whole, decimals] = spelling.exec(written)?.slice(1).filter(Boolean) ?? [];
    if (whole) return whole.replace(/\D/g, "") + (decimals ? `.${decimals}` : "");
  }
  return undefined;
}

const POWERS: Readonly<Record<string, number>> = Object.fromEntries(
  Object.entries({
    2: "hundred 百 백",
    3: "k grand thousand tausend mil mille bin тыс тысяч тысячи ألف آلاف हज़ार हजार 千 천",
    4: "万 萬 만",
    5: "lakh lakhs लाख",
    6: "million millions millionen mio millones milhões milioni milyon млн مليون",
    7: "crore करोड़",
    8: "億 亿 억",
    9: "billion bn milliard milliards milliarden млрд",
    12: "trillion",
  }).flatMap(([power, words]) => words.split(" ").map((word) => [word, Number(power)])),
);

const COUNTERS = "百백千천万萬만億亿억";
const MAGNITUDE_WORDS = Object.keys(POWERS).filter((word) => !COUNTERS.includes(word));

/** What multiplies the digits before it: " million", "k", or the rest of "1万5000". */
export const MAGNITUDE = new RegExp(
  ` ?(${MAGNITUDE_WORDS.join("|")})(?![\\p{L}\\p{M}\\p{N}])|[${COUNTERS}](?:[${COUNTERS}]| ?\\d{1,4}(?=[${COUNTERS}円元원])|\\d{1,4}){0,8}`,
  "iuy",
);

/** The value of a decimal with what MAGNITUDE matched after it. */
export function magnified(decimal: string, magnitude: RegExpExecArray): string {
  if (magnitude[1]) return String(Number(`${decimal}e${POWERS[magnitude[1].toLowerCase()]}`));
  // Hundreds and thousands add up within a myriad, and 万 or 億 multiplies all of that myriad.
  let total = 0;
  let myriad = 0;
  let digits = Number(decimal);
  for (const [piece] of magnitude[0].matchAll(/\d+|\S/g)) {
    const power = POWERS[piece];
    if (power === undefined) {
      digits = Number(piece);
      continue;
    }
    if (power < 4) myriad += Number(`${digits}e${power}`);
    else {
      total += Number(`${myriad + digits}e${power}`);
      myriad = 0;
    }
    digits = 0;
  }
  return String(total + myriad + digits);
}
