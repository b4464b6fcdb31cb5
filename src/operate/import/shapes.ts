// The shapes in which memories are exported: LangGraph items, Mem0, Letta, LlamaIndex, and plain notes.
import { hex, sha256 } from "../../bytes.js";
import { isRecord, parseIfJson } from "../../values/text/json.js";
import { quoted } from "../../values/text/printable.js";
import { isAbout, plainName } from "./about.js";

/** One memory to import. Without `namespace` it is a note, or with `chat` a message of that conversation. */
export interface Incoming {
  readonly namespace?: unknown;
  readonly chat?: string;
  readonly key: unknown;
  readonly value: unknown;
}

type Fields = Record<string, unknown>;

/** These are stored under one spelling, and a note's other fields as they are written. */
const KNOWN = ["label", "metadata", "categories", "tags"];
/** They mean something only in the store that the record comes from, or hold its text a second time. */
const BOOKKEEPING = ["id", "hash", "score", "embedding", "textresource"];

/** `user_id`, `userId` and `USER_ID` are one name. */
export function fieldsOf(record: Fields): Fields {
  const entries = Object.entries(record).map(([name, value]) => [plainName(name), value]);
  return Object.fromEntries(entries) as Fields;
}

/** LlamaIndex and Letta save some objects as a string of JSON. */
const unwrapped = (value: unknown): unknown => (typeof value === "string" ? parseIfJson(value) : value);

/** The records of a whole export, each with its place in it. Undefined if this is itself one record. */
export function recordsIn(given: unknown): [place: string, record: unknown][] | undefined {
  const document = unwrapped(given);
  if (Array.isArray(document)) return document.map((record, i) => [`record ${i + 1}`, record]);
  if (!isRecord(document) || document instanceof ChatRecord) return undefined;
  const fields = fieldsOf(document);
  if (isItem(fields) || textsIn(fields).length > 0) return undefined;
  const inner = fields.chatstore ?? (isRecord(fields.results) ? fields.results : undefined);
  if (inner) return recordsIn(inner);
  const nodes = fields["docstore/data"];
  if (isRecord(nodes)) {
    return Object.entries(nodes).map(([id, node], i) => {
      const data = unwrapped(isRecord(node) ? node.__data__ : undefined);
      return [
        `node ${i + 1}`,
        isRecord(data) && { ...data, id, text: data.text ?? (data.text_resource as Fields | null)?.text },
      ];
    });
  }
  if (isRecord(fields.store)) {
    return Object.entries(fields.store).flatMap(([chat, messages], n) =>
      [messages]
        .flat()
        .map((message, i): [string, unknown] => [`chat ${n + 1}, message ${i + 1}`, new ChatRecord(chat, i, message)]),
    );
  }
  const lists = ["results", "memories", "items", "blocks", "corememory", "passages"].filter((name) =>
    Array.isArray(fields[name]),
  );
  if (lists.length === 0) return undefined;
  return lists.flatMap((name) =>
    (fields[name] as unknown[]).map((record, i): [string, unknown] => [`${name} ${i + 1}`, record]),
  );
}

class ChatRecord {
  constructor(
    readonly chat: string,
    readonly position: number,
    readonly message: unknown,
  ) {}
}

function fromChat({ chat, position, message }: ChatRecord): Incoming | undefined {
  if (!isRecord(message) || typeof message.role !== "string") return undefined;
  const blocks = [message.blocks ?? message.content ?? []].flat();
  const content = blocks.flatMap((block) => (isRecord(block) ? (block.text ?? []) : block)).join("\n");
  const type = { user: "human", assistant: "ai", system: "system" }[message.role.toLowerCase()];
  const value =
    typeof type === "string" ? { type, data: { content } } : { type: "generic", data: { content, role: message.role } };
  return { chat, key: `import-${position}`, value };
}

function isItem(fields: Fields): boolean {
  return "namespace" in fields && "value" in fields;
}

function textsIn(fields: Fields): [name: string, text: string][] {
  const names = ["memory", "text", "content", "pagecontent", ...("label" in fields ? ["value"] : [])];
  return names.flatMap((name): [string, string][] => (typeof fields[name] === "string" ? [[name, fields[name]]] : []));
}

/** Undefined for a record of no known shape. A note's key covers its text: ids such as "block-0" recur across files. */
export function toIncoming(record: unknown): Incoming | undefined {
  if (record instanceof ChatRecord) return fromChat(record);
  const fields = isRecord(record) ? fieldsOf(record) : { content: record };
  if (isItem(fields)) {
    const [stray] = otherFieldsOf(record, ["namespace", "key", "value", "ttlminutes", "state", "status"]);
    if (stray) throw new Error(`an item has no place for ${quoted(stray[0])}. Move it into "value", or remove it.`);
    return { namespace: fields.namespace, key: fields.key, value: fields.value };
  }
  const texts = textsIn(fields);
  if (texts.length === 0) return undefined;
  const [[name, content] = texts[0]!, ...others] = texts.filter(([, text]) => text !== "");
  const other = others.find(([, text]) => text !== content);
  if (other)
    throw new Error(`"${name}" and "${other[0]}" hold different texts. Join them, or move one into "metadata".`);
  const known = KNOWN.filter((one) => hasValue(fields[one])).map((one) => [one, fields[one]]);
  const rest = otherFieldsOf(record, [...texts.map(([one]) => one), ...KNOWN]);
  const [clash] = rest.filter(([one]) => one === "content");
  if (clash) throw new Error(`"content" is no text, and the note is in "${name}". Give "content" another name.`);
  const value = { content, ...Object.fromEntries([...known, ...rest]) } as Fields;
  const id = typeof fields.id === "bigint" ? String(fields.id) : fields.id;
  return { key: hex(sha256(JSON.stringify([id, content]))).slice(0, 16), value };
}

function hasValue(given: unknown): boolean {
  if (given === undefined || given === null || given === "") return false;
  return typeof given !== "object" || given instanceof Date || Object.keys(given).length > 0;
}

/** The fields that have a value, and that are read neither under one of these names nor as facts about the record. */
function otherFieldsOf(record: unknown, read: readonly string[]): [name: string, value: unknown][] {
  const isRead = (name: string): boolean => [...read, ...BOOKKEEPING].includes(plainName(name)) || isAbout(name);
  return Object.entries(isRecord(record) ? record : {}).filter(([name, value]) => !isRead(name) && hasValue(value));
}
