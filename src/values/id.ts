// Ids: single words that hold digits or inner punctuation, such as "evt_91k", "INV-2291" and "report.pdf".
// word.ts finds them with the other words. Their case is meant, but for those that are hexadecimal by definition.

const HEXADECIMAL = /^(?:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|0x[\da-f]{40})$/i;

export function isId(word: string): boolean {
  return /^\S+$/.test(word) && /[\d_]/.test(word) && /[\p{L}\p{N}]/u.test(word);
}

export function canonicalId(word: string): string {
  return HEXADECIMAL.test(word) ? word.toLowerCase() : word;
}
