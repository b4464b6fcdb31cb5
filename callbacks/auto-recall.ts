// The middleware's `recall` option. It is a convenience, so no failure of a search ends a turn.
import { HumanMessage, type BaseMessage, type SystemMessage } from "@langchain/core/messages";
import { z } from "zod";
import { callerOf } from "../memory/caller.js";
import type { Engine } from "../memory/engine.js";
import { envelopeOf } from "../memory/runs/messages.js";
import type { Frame } from "../memory/runs/run.js";
import type { ScopedConfig } from "../memory/runs/scope.js";
import { messageOf } from "../src/errors.js";
import { aFunction, checked } from "../src/options.js";
import { isBreach } from "../src/session/failure.js";
import { userOf } from "../src/session/memories/namespaces.js";
import { recallNotes, recallTrustedNotes, renderNotes } from "../src/session/store/notes.js";
import { ownerOf } from "../src/trust/label.js";

/**
 * `true` recalls 5 of the user's notes and the tenant's seeds. `namespace` searches there instead. `into: "message"`
 * leaves the system prompt as it is, for prompt caching, and shows the notes in a message before the user's latest.
 */
export type RecallOption =
  boolean | { limit?: number; namespace?: (config: ScopedConfig) => string[]; into?: "system" | "message" };

export const RECALL = z.union([
  z.boolean(),
  z.strictObject({
    limit: z.int().min(1).max(100).optional(),
    namespace: aFunction<() => string[]>().optional(),
    into: z.enum(["system", "message"]).optional(),
  }),
]);

const ANSWER = z.array(z.string(), "expected a list of labels").optional();

/** One search serves all model calls of a request. */
const recalled = new WeakMap<object, Promise<string>>();

async function search(
  engine: Engine,
  frame: Frame,
  config: ScopedConfig,
  query: string,
  option: RecallOption,
  recall = recallNotes,
): Promise<string> {
  const { limit = 5, namespace } = typeof option === "object" ? option : {};
  const scope = frame.run.scope!;
  const report = (what: string, error: unknown): void =>
    engine.report({ code: "RECALL", tenant: scope.tenant, message: `Automatic recall ${what}: ${messageOf(error)}` });
  const onEmbedderError = (error: unknown): void => report("searched by words, because the embedder failed", error);
  try {
    const wanted = {
      query,
      limit,
      namespace: checked(ANSWER, namespace?.(config), "recall.namespace"),
      onEmbedderError,
    };
    return renderNotes(await recall(await callerOf(engine, config, frame), wanted));
  } catch (error) {
    // The session has reported a breach, and ends the run when the model starts.
    if (!isBreach(error)) report("failed, and the turn went on without it", error);
    return "";
  }
}

/** The trusted notes that a second look is shown. */
export function trustedNotesFor(
  engine: Engine,
  frame: Frame,
  config: ScopedConfig,
  words: string,
  option: RecallOption,
): Promise<string> {
  const owner = ownerOf(frame.run.scope!, engine.settings);
  const hasNotes = typeof owner !== "object" || owner === null || (typeof option === "object" && option.namespace);
  return hasNotes ? search(engine, frame, config, words, option, recallTrustedNotes) : Promise.resolve("");
}

/** `added` differs between two requests unless both have the same notes in the same place. */
export async function withRecalled<Request extends { systemMessage: SystemMessage; messages: BaseMessage[] }>(
  engine: Engine,
  frame: Frame,
  config: ScopedConfig,
  request: Request,
  option: RecallOption,
): Promise<{ request: Request; added: string }> {
  const { context, conversation } = frame.run;
  if (typeof option !== "object" || !option.namespace) userOf(ownerOf(frame.run.scope!, engine.settings));
  const said = context.request;
  if (!said?.text) return { request, added: "" };
  if (!recalled.has(said)) recalled.set(said, search(engine, frame, config, said.text, option));
  const notes = await recalled.get(said)!;
  if (!notes) return { request, added: "" };
  const text = `Recalled memories:\n${notes}`;
  if (typeof option !== "object" || option.into !== "message") {
    const systemMessage = request.systemMessage.concat(`\n\n${text}`);
    conversation.restates(envelopeOf(systemMessage));
    return { request: { ...request, systemMessage }, added: text };
  }
  const message = new HumanMessage(text);
  conversation.restates(envelopeOf(message));
  const { messages } = request;
  const latest = messages.findLastIndex(({ type }) => type === "human");
  const withNotes = messages.toSpliced(latest < 0 ? messages.length : latest, 0, message);
  return { request: { ...request, messages: withNotes }, added: said.id + text };
}
