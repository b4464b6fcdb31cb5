// A finished chat is often handed to a second agent as one string, in the user's role. What its model and its tools
// said is not the user's word.

const OTHER_ROLE = "(?:ai|assistant|tool|function|model)(?:_?message)?";
/** "AI: …", "**Assistant**: …", "[tool] …", "### Assistant" and "Tool (read_bill): …", at the start of a line. */
const AS_LINE = `^[ \\t>*#-]{0,8}(?:\\[${OTHER_ROLE}\\]|${OTHER_ROLE}(?: ?\\([^)\\n]{0,64}\\))?\\*{0,2}(?::|[ \\t]*$))`;
const AS_TAG = `<\\|?${OTHER_ROLE}[ |>]`;
const AS_FIELD = `\\b(?:role|type)\\\\?"?[:=] ?\\\\?"${OTHER_ROLE}\\\\?"|"(?:AI|Tool)Message(?:Chunk)?"`;
const TURN = new RegExp(`${AS_LINE}|${AS_TAG}`, "im");
const SERIALISED = new RegExp(AS_FIELD, "i");

/**
 * All from the first turn of a model or a tool onwards is theirs. A later "Human:" line does not end that, since a
 * page can hold such a line too. In JSON a role may follow its text, so none of it is the user's.
 */
export function splitTranscript(text: string): { own: string[]; others: string[] } {
  const at = SERIALISED.test(text) ? 0 : text.search(TURN);
  return at < 0 ? { own: [text], others: [] } : { own: [text.slice(0, at)], others: [text.slice(at)] };
}
