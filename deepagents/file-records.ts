// The lineage of files that lie outside the store. Each text that the agent writes to a file is also written to the
// log, as a memory under the file's path. That record speaks for the file only while the two texts are the same.
import { posix } from "node:path";
import { ambientConfig } from "../bridge/insides.js";
import { usesAround } from "../bridge/run.js";
import { callerOf, operate, read, remove, write, writeStated, type Caller } from "../memory/engine/access.js";
import type { Engine } from "../memory/engine/engine.js";
import type { Log } from "../src/ledger/log/log.js";
import { getMemory, type Found } from "../src/memories/read.js";
import type { Scope } from "../src/scope.js";

/** A longer file gets no record, and so is untrusted. Each version of a file is in the log whole. */
export const MAX_RECORDED_CHARS = 1024 * 1024;

/** Undefined stands for a file that is binary, or cannot be read. */
type Text = string | undefined;

export function isRecordable(text: Text): text is string {
  return text !== undefined && text.length <= MAX_RECORDED_CHARS;
}

export class FileRecords {
  constructor(
    private readonly engine: Engine,
    private readonly namespace: string[],
  ) {}

  /** Adds a file to the caller's context: as its record if that matches, and otherwise as text of unknown origin. */
  observe(path: string, text: Text): Promise<void> {
    return this.#asCaller(async (log, caller) => {
      const found = await read(this.engine, caller, { path }, () => this.#matching(log, caller.scope, path, text));
      if (found.length || !caller.frame) return;
      const [{ session }, within] = [caller.frame.run, usesAround(caller.frame)];
      const unknown = { kind: "unseen", what: "unrecorded file", text: isRecordable(text) ? text : "" } as const;
      session.observe(unknown, within);
      // A file that has changed since its record may still hold what was private in it.
      const { audiences } = (await getMemory(log, { ...this.#addressOf(path), scope: caller.scope }))?.content ?? {};
      if (audiences) session.observe({ kind: "disclosure", what: "changed file", audiences }, within);
    });
  }

  /** The record derives from the caller's context, as any write to the store does. */
  record(path: string, text: Text): Promise<void> {
    if (!isRecordable(text)) return this.forget(path);
    return this.#asCaller(async (log, caller) => {
      await write(this.engine, log, caller, { ...this.#addressOf(path), value: { content: text }, index: false });
    });
  }

  forget(path: string): Promise<void> {
    return this.#asCaller(async (log, caller) => {
      await remove(this.engine, log, caller, this.#addressOf(path));
    });
  }

  /** Records a file on the operator's word. One whose text has a record keeps that label. Returns whether it wrote. */
  trust(scope: Scope, path: string, text: string): Promise<boolean> {
    return this.engine.operate(async (log) => {
      if ((await this.#matching(log, scope, path, text)).length) return false;
      const origin = { kind: "import", trusted: true } as const;
      const value = { content: text };
      await writeStated(this.engine, log, { ...this.#addressOf(path), scope, origin, value, index: false });
      return true;
    });
  }

  async #matching(log: Log, scope: Scope, path: string, text: Text): Promise<Found[]> {
    const found = isRecordable(text) ? await getMemory(log, { ...this.#addressOf(path), scope }) : undefined;
    return found && found.content.value.content === text ? [found] : [];
  }

  #addressOf(path: string): { namespace: string[]; key: string } {
    return { namespace: this.namespace, key: posix.join("/", path) };
  }

  #asCaller(work: (log: Log, caller: Caller) => Promise<void>): Promise<void> {
    const config = ambientConfig();
    const frame = this.engine.tracker.frameOf(config);
    return operate(this.engine, { frame, config }, async (log) => work(log, await callerOf(this.engine, config)));
  }
}
