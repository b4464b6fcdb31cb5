// The words in the name of a tool or an argument.

/** "github.createPRComment" has the words github, create, pr and comment. */
export function wordsOfName(name: string): string[] {
  const spaced = name.replace(/(\p{Ll}|\d)(\p{Lu})/gu, "$1 $2").replace(/(\p{Lu})(\p{Lu}\p{Ll}{2})/gu, "$1 $2");
  return spaced.toLowerCase().match(/\p{L}+/gu) ?? [];
}

/** Makes a test for these words, in the singular or with an "s". */
export function oneOf(list: string): (word: string | undefined) => boolean {
  const words = new Set(list.trim().split(/\s+/));
  return (word) => word !== undefined && (words.has(word) || words.has(word.replace(/s$/, "")));
}

const isPreposition = oneOf("in for by of from with to on at");

/** The words that say what a name is about: "list_members_of_team" gives list and members. */
export function leadingWordsOf(name: string): string[] {
  const words = wordsOfName(name);
  const end = words.findIndex(isPreposition);
  return words.slice(0, end > 1 ? end : undefined);
}
