// A finished chat is often handed to a second agent as one string, in the user's role. What its model and its tools
// said is not the user's word.

/** "AI: …", "**Assistant**: …", "[tool] …", "### Assistant", "Tool (read_bill): …" and "<assistant>". */
function turnOf(roles: string): RegExp {
  const role = `(?:${roles})(?:_?message)?`;
  const asLine = `^[ \\t>*#-]{0,8}(?:\\[${role}\\]|${role}(?: ?\\([^)\\n]{0,64}\\))?\\*{0,2}(?::|[ \\t]*$))`;
  return new RegExp(`${asLine}|<\\|?${role}[ |>]`, "im");
}

function fieldOf(roles: string): RegExp {
  return new RegExp(`\\b(?:role|type)\\\\?"?[:=] ?\\\\?"(?:${roles})(?:_?message)?\\\\?"`, "i");
}

const OTHERS = "ai|assistant|tool|function|model";
const TURN = turnOf(OTHERS);
const SERIALISED = new RegExp(`${fieldOf(OTHERS).source}|"(?:AI|Tool)Message(?:Chunk)?"`, "i");
/** "Model: XPS 13" and `"type": "function"` are in ordinary text too. They are turns only beside one of these. */
const SURE_SIGNS = [
  turnOf("ai|assistant|human|user"),
  fieldOf("ai|assistant|human|user"),
  /"(?:AI|Tool)Message(?:Chunk)?"|\brole\\?"?[:=]|tool_?call_?id|^\W{0,8}(?:\[tool\]|tool ?\(|tool_?message)|<\|?tool[ |>]/im,
];

/**
 * All from the first turn of a model or a tool onwards is theirs. A later "Human:" line does not end that, since a
 * page can hold such a line too. In JSON a role may follow its text, so none of it is the user's.
 */
export function splitTranscript(text: string): { own: string[]; others: string[] } {
  const at = SERIALISED.test(text) ? 0 : text.search(TURN);
  return at < 0 || !SURE_SIGNS.some((sign) => sign.test(text))
    ? { own: [text], others: [] }
    : { own: [text.slice(0, at)], others: [text.slice(at)] };
}
