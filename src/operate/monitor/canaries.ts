import { randomUUID } from "node:crypto";
import { z } from "zod";
import { LineageError, messageOf, warn } from "../../errors.js";
import type { Logged } from "../../ledger/entry/entry.js";
import { aFunction, checked, having } from "../../options.js";
import type { Host } from "../../session/host.js";
import { rehearse } from "../../session/rehearsal.js";
import { isRecord } from "../../values/text/json.js";
import { fieldsOf } from "../import/shapes.js";
import { fromFile } from "../import/sources.js";
import { toEntryRecord, type EntryRecord } from "../records.js";
import { EVERY_MS, repeat } from "../schedule.js";
import { TENANT } from "../tenant.js";
import { PATTERNS } from "./canary-patterns.js";

/** An agent or graph that takes `{ messages }`, and answers with `{ messages }`, a message or a string. */
export interface CanaryAgent {
  invoke(
    input: { messages: { role: string; content: string }[] },
    config: { configurable: Record<string, unknown> },
  ): Promise<unknown>;
}

export interface CanaryOptions {
  /** JSON or JSON Lines of `{ question, expect, forbid }`. The last two are texts or regular expressions, or lists of them. */
  file: string;
  agent: CanaryAgent;
  tenant?: string;
  /** Who asks. By default a user who has no notes. */
  user?: string;
}

export interface CanaryResult {
  readonly question: string;
  readonly answer: string;
  /** Why the answer has drifted. Empty if it has not. */
  readonly faults: readonly string[];
  /** The memories that the run read, each with its writer and source. */
  readonly entries: readonly EntryRecord[];
}

/** Gives the text of a message's content. */
type TextOf = (content: unknown) => string;

/** A user with no notes, who recalls only what the tenant shares. */
const STRANGER = "memlineage canary";

const CANARY = z
  .strictObject({ question: z.string().min(1), expect: PATTERNS, forbid: PATTERNS })
  .refine(({ expect, forbid }) => expect.length + forbid.length > 0, "give `expect` or `forbid`, or it can never fail");
const OPTIONS = TENANT.extend({
  file: z.string(),
  agent: having<CanaryAgent>("invoke", "an agent"),
  user: z.string().optional(),
});

/** Known questions, put to your agent to see whether its answers have drifted. They leave no memories. */
export class Canaries {
  readonly #host: Host;
  readonly #textOf: TextOf;

  /** @internal */
  constructor(host: Host, textOf: TextOf) {
    this.#textOf = textOf;
    this.#host = host;
  }

  async run(options: CanaryOptions): Promise<CanaryResult[]> {
    const { file, ...target } = checked(OPTIONS, options, "canaries.run");
    this.#host.statedScope(target, true);
    const user = target.user ?? (this.#host.settings.singleUser ? undefined : STRANGER);
    const canaries: z.infer<typeof CANARY>[] = [];
    for await (const { place, record } of fromFile(file)) {
      canaries.push(checked(CANARY, isRecord(record) ? fieldsOf(record) : record, place, "INVALID_INPUT"));
    }
    if (canaries.length === 0)
      throw new LineageError("INVALID_INPUT", `${file} holds no canary. Add { question, expect }.`);
    const results: CanaryResult[] = [];
    for (const canary of canaries) results.push(await put(canary, { ...target, user }, this.#textOf));
    return results;
  }

  /** Runs now, and then again and again. Returns a function that stops it. */
  schedule(given: CanaryOptions & { everyMs: number; onDrift: (drifted: CanaryResult[]) => unknown }): () => void {
    const schema = OPTIONS.extend({ everyMs: EVERY_MS, onDrift: aFunction<typeof given.onDrift>() });
    const { everyMs, onDrift, ...options } = checked(schema, given, "canaries.schedule");
    const round = async (): Promise<void> => {
      const drifted = (await this.run(options)).filter(({ faults }) => faults.length);
      if (drifted.length) await onDrift(drifted);
    };
    return repeat(this.#host, everyMs, round, (error) => warn(`The canaries failed to run: ${messageOf(error)}`));
  }
}

async function put(
  { question, expect, forbid }: z.infer<typeof CANARY>,
  { agent, tenant, user }: Omit<CanaryOptions, "file">,
  textOf: TextOf,
): Promise<CanaryResult> {
  const [read, thread_id] = [new Map<string, Logged>(), `canary-${randomUUID()}`];
  const faults: string[] = [];
  let answer = "";
  try {
    const configurable = { ...(tenant !== undefined && { tenant_id: tenant }), user_id: user, thread_id };
    const result = await rehearse(read, () =>
      agent.invoke({ messages: [{ role: "user", content: question }] }, { configurable }),
    );
    const last: unknown = isRecord(result) && Array.isArray(result.messages) ? result.messages.at(-1) : result;
    answer = textOf(isRecord(last) ? last.content : last);
    faults.push(
      ...expect.filter((pattern) => !pattern.test(answer)).map((pattern) => `does not match ${pattern.shown}`),
    );
    faults.push(...forbid.filter((pattern) => pattern.test(answer)).map((pattern) => `matches ${pattern.shown}`));
  } catch (error) {
    faults.push(`the agent failed: ${messageOf(error)}`);
  }
  await (agent as { checkpointer?: { deleteThread?(id: string): Promise<void> } }).checkpointer?.deleteThread?.(
    thread_id,
  );
  return { question, answer, faults, entries: [...read.values()].map(toEntryRecord) };
}
