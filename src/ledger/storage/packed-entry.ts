// Two fifths of an entry's bytes are the names of its fields, and values that most entries share. In a row on SQLite
// each such phrase is the byte 0xff and the phrase's number. The signed bytes come back exactly, so no proof changes.
const ESCAPE = "\xff";

// DAG-CBOR, as Latin-1.
const text = (word: string): string => String.fromCharCode(0x60 + word.length) + word;
const NULL = "\xf6";
const HASH = "\x58\x20";
const LINK = "\xd8\x2a\x58\x25\x00\x01\x71\x12\x20";
const START = `\xb2${text("tag")}`;

const LABELS = ["TRUSTED", "DERIVED_TRUSTED", "DERIVED_UNTRUSTED", "EXTERNAL"];
const SOURCES = ["system_prompt", "conversation", "document", "tool_output", "agent", "import", "operator", "unknown"];

/** Stored rows depend on these numbers, so a phrase may only be added at the end, and only in a new format. */
const PHRASES = [
  ESCAPE,
  START + NULL + text("kind"),
  START + HASH,
  text("kind"),
  text("memory") + text("slot") + HASH,
  ...["observation", "decision", "reads"].map((kind) => text(kind) + text("slot") + NULL),
  text("slot") + NULL,
  `${text("time")}\x1b\x00\x00`,
  text("user"),
  ...LABELS.map((label) => `${text("grant")}${NULL}${text("label")}${text(label)}${text("source")}\xa3${text("id")}`),
  text("hash") + HASH,
  text("hash") + NULL + text("kind"),
  ...SOURCES.map((source) => text(source) + text("tenant")),
  text("default"),
  text("writer") + LINK,
  text("content") + HASH,
  text("context") + HASH,
  text("context") + NULL + text("parents"),
  text("parents"),
  `\x82${LINK}`,
  text("session"),
  `${text("version")}\x01${text("signature")}\x58\x40`,
  `${text("confidence")}\x01${text("supersedes")}`,
];

const CODES = new Map(PHRASES.map((phrase, number) => [phrase, ESCAPE + String.fromCharCode(number)]));
const literal = (phrase: string): string => Buffer.from(phrase, "latin1").toString("hex").replace(/../g, "\\x$&");
const ANY_PHRASE = new RegExp(PHRASES.map(literal).join("|"), "g");

const latin1 = (bytes: Uint8Array): string =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1");

/** Every entry starts with a phrase, and none with 0xff, so the first byte tells a packed one. */
export function packEntry(bytes: Uint8Array): Uint8Array {
  const packed = latin1(bytes).replace(ANY_PHRASE, (phrase) => CODES.get(phrase)!);
  return packed.startsWith(ESCAPE) ? Buffer.from(packed, "latin1") : bytes;
}

/** Bytes that are not packed come back as they are. */
export function unpackEntry(stored: Uint8Array): Uint8Array {
  if (stored[0] !== 0xff) return stored;
  const packed = latin1(stored);
  let [whole, from] = ["", 0];
  for (let at; (at = packed.indexOf(ESCAPE, from)) >= 0; from = at + 2) {
    whole += packed.slice(from, at) + (PHRASES[packed.charCodeAt(at + 1)] ?? ESCAPE);
  }
  whole += packed.slice(from);
  // A buffer of its own, as a cache may keep it, and would keep Node's shared one alive.
  const bytes = Buffer.allocUnsafeSlow(whole.length);
  bytes.write(whole, "latin1");
  return bytes;
}
