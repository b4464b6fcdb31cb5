// The middleware's `recall` option.
import type { SystemMessage } from "@langchain/core/messages";
import type { Engine } from "../memory/engine/engine.js";
import { recallNotes, renderNotes } from "../memory/engine/notes.js";
import type { Frame } from "../bridge/run.js";
import type { ScopedConfig } from "../bridge/scope.js";

/** `true` recalls 5 of the user's notes and the tenant's seeds. `namespace` searches there instead. */
export type RecallOption = boolean | { limit?: number; namespace?: (config: ScopedConfig) => string[] };

/** One search serves all model calls of a request. */
const recalled = new WeakMap<object, Promise<string>>();

export async function withRecalled<Request extends { systemMessage: SystemMessage }>(
  engine: Engine,
  frame: Frame,
  config: ScopedConfig,
  request: Request,
  option: RecallOption,
): Promise<Request> {
  const { limit = 5, namespace } = typeof option === "object" ? option : {};
  const { scope, context } = frame.run.session;
  const said = context.request;
  if (!said?.text) return request;
  if (!recalled.has(said)) {
    const found = recallNotes(
      engine,
      { scope: scope!, frame, config },
      { query: said.text, limit, namespace: namespace?.(config) },
    );
    recalled.set(said, found.then(renderNotes));
  }
  const notes = await recalled.get(said)!;
  return notes
    ? { ...request, systemMessage: request.systemMessage.concat(`\n\nRecalled memories:\n${notes}`) }
    : request;
}
