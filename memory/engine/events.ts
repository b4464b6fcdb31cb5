import { messageOf } from "../../src/errors.js";
import type { Alert } from "../../src/operate/monitor/drift.js";
import type { AuditEvent } from "../../src/operate/monitor/events.js";

/** What `memory.events` tells its listeners. No event holds content. */
export type LineageEvent = AuditEvent | Alert;

export function warn(message: string): void {
  process.emitWarning(message, "MemLineageWarning");
}

/** Events of this process, told once they are on disk; reads are told at once. */
export class Events {
  readonly #listeners = new Set<{ type: string; listener: (event: never) => unknown }>();

  /** @internal */
  get heard(): boolean {
    return this.#listeners.size > 0;
  }

  /** Listens to one type of event, or with `"*"` to all. Returns a function that stops it. */
  on<Type extends LineageEvent["type"] | "*">(
    type: Type,
    listener: (event: Type extends "*" ? LineageEvent : LineageEvent & { type: Type }) => unknown,
  ): () => void {
    const entry = { type, listener };
    this.#listeners.add(entry);
    return () => void this.#listeners.delete(entry);
  }

  /** @internal A listener that fails must not fail a write that is already on disk. */
  emit(event: LineageEvent): void {
    for (const { type, listener } of this.#listeners) {
      if (type !== "*" && type !== event.type) continue;
      (async () => listener(event as never))().catch((error: unknown) =>
        warn(`An event listener failed: ${messageOf(error)}`),
      );
    }
  }
}
