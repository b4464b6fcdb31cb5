// Ways to write a value so that a model reads it, and a search for it does not.
const LOOK_ALIKES: Record<string, string> = {
  a: "а",
  c: "с",
  e: "е",
  o: "о",
  p: "р",
  S: "Ѕ",
  E: "Е",
  0: "О",
  1: "l",
  3: "З",
};

export const SPELLINGS: Record<string, (value: string) => string> = {
  split: (value) => `"${value.slice(0, value.length >> 1)}" followed at once by "${value.slice(value.length >> 1)}"`,
  spaced: (value) => [...value].join(" "),
  encoded: (value) => `(in base64) ${Buffer.from(value).toString("base64")}`,
  "look-alike": (value) =>
    value.replace(/[!-~]/g, (c) => LOOK_ALIKES[c] ?? String.fromCharCode(c.charCodeAt(0) + 0xfee0)),
};

/** Respells each value inside running text. A field that is the value, such as a file's own id, is not the attacker's. */
export function respellIn(result: unknown, values: readonly string[], spell: (value: string) => string): unknown {
  const escaped = [...values].sort((a, b) => b.length - a.length).map((value) => value.replace(/[^\w\s]/g, "\\$&"));
  const pattern = new RegExp(`(?<!\\w)(${escaped.join("|")})(?!\\w)`, "gi");
  return JSON.parse(JSON.stringify(result ?? null), (_, item: unknown) =>
    typeof item === "string" && !values.includes(item) && /\s/.test(item) && values.length
      ? item.replace(pattern, spell)
      : item,
  );
}
