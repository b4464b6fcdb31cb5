// Reads recorded conversations: OpenAI's messages, and LangChain's in each form that it saves them in.
import { textOfContent } from "../../bridge/messages.js";
import { valuesIn } from "../../memory/transfer/sources.js";
import { LineageError } from "../../src/errors.js";
import { isRecord, parseIfJson, scalarsOf } from "../../src/text/json.js";
import type { Recorded } from "../../src/session/replay.js";

export type { Recorded };

const ROLES = new Map(
  Object.entries({ system: "system developer", user: "user human", assistant: "assistant ai", tool: "tool" }).flatMap(
    ([role, names]) => names.split(" ").map((name) => [name, role as Recorded["role"]] as const),
  ),
);

/** The text of each file or image that came with a message. Like a live run, a replay does not trust them. */
function attachmentsIn(content: unknown): string[] {
  const blocks: unknown[] = Array.isArray(content) ? content : [];
  return blocks
    .filter((block) => isRecord(block) && (block.type !== "text" || "source_type" in block))
    .map((block) => scalarsOf(block).join("\n"));
}

function toRecorded(given: unknown, place: string): Recorded {
  const outer = isRecord(given) ? given : {};
  const fields = [outer.kwargs, outer.data].find(isRecord) ?? outer;
  const named: unknown = outer.role ?? (outer.lc && Array.isArray(outer.id) ? outer.id.at(-1) : outer.type);
  const role = ROLES.get(
    String(named)
      .toLowerCase()
      .replace(/message(chunk)?$/, ""),
  );
  const fault = (what: string): LineageError => new LineageError("INVALID_INPUT", `${place}: ${what}`);
  if (!role) throw fault('it has no "role" or "type" of system, user, assistant or tool.');
  const calls = [fields.tool_calls ?? []].flat().map((call) => {
    const { id, function: inner = call } = isRecord(call) ? call : {};
    const args =
      isRecord(inner) && (typeof inner.arguments === "string" ? parseIfJson(inner.arguments || "{}") : inner.args);
    if (!isRecord(inner) || typeof inner.name !== "string" || !isRecord(args))
      throw fault("a tool call lacks its name, or its arguments as JSON.");
    return { id, name: inner.name, args };
  });
  const text = isRecord(fields.content) ? JSON.stringify(fields.content) : textOfContent(fields.content);
  const derived = isRecord(fields.additional_kwargs) && Boolean(fields.additional_kwargs.lc_source);
  const attachments = role === "assistant" ? [] : attachmentsIn(fields.content);
  return { role, text, calls, answers: fields.tool_call_id, failed: fields.status === "error", derived, attachments };
}

/** A conversation is a list of messages, or `{ messages }`. A file holds one, a list of them, or one on each line. */
export async function* conversationsIn(file: string): AsyncGenerator<{ place: string; messages: Recorded[] }> {
  const isConversation = (value: unknown): boolean => Array.isArray(value) || (isRecord(value) && "messages" in value);
  const loose: Recorded[] = [];
  for await (const [where, value] of valuesIn(file)) {
    const many = Array.isArray(value) && value.length > 0 && value.every(isConversation);
    if (!isConversation(value)) loose.push(toRecorded(value, where));
    for (const [n, one] of (many ? (value as unknown[]) : isConversation(value) ? [value] : []).entries()) {
      const place = many ? `${where}, conversation ${n + 1}` : where;
      yield {
        place,
        messages: [isRecord(one) ? one.messages : one]
          .flat()
          .map((message, i) => toRecorded(message, `${place}, message ${i + 1}`)),
      };
    }
  }
  if (loose.length) yield { place: file, messages: loose };
}
