// `memory.merge`: several notes become one, and each value keeps its origin.
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { LineageError } from "../../errors.js";
import { asJson, contentOf, type MemoryContent } from "../../ledger/entry/content.js";
import type { Log } from "../../ledger/log/log.js";
import { checked } from "../../options.js";
import { checkIds } from "../../scope.js";
import { isClean, type Evidence } from "../../trust/evidence.js";
import { stanceOf } from "../../values/stance.js";
import { scalarsOf } from "../../values/text/json.js";
import { quoted } from "../../values/text/printable.js";
import type { Host } from "../host.js";
import { NAMESPACE } from "../memories/namespaces.js";
import { needsWord, protectSeed } from "../memories/protect.js";
import { getMemory, type Found } from "../memories/read.js";
import type { Origin } from "../memories/write.js";
import { expiryOf, toExpiring } from "../records/expiry.js";
import { Session } from "../session.js";
import { Caller } from "./caller.js";
import { toItem, type LineageItem } from "./item.js";
import { newKey } from "./notes.js";
import { checkStated } from "./remember.js";

/** Options of {@link LineageMemory.merge}. */
export interface MergeOptions {
  tenant?: string;
  /** Whose notes they are. Inside a run, that run's user. */
  user?: string;
  /** For the merged note. By default that of the originals, if they all have one. */
  namespace?: string[];
  /** It must be free, or be an original's. */
  key?: string;
}

export interface Merged {
  readonly item: LineageItem;
  /** The originals that still stand beside it, because it could not take their place without a loss. */
  readonly kept: LineageItem[];
}

const MOST_ORIGINALS = 100;
const ORIGINALS = z
  .array(z.object({ namespace: NAMESPACE, key: z.string() }), "expected a list of items")
  .min(1)
  .max(MOST_ORIGINALS, `expected at most ${MOST_ORIGINALS} notes. Merge them in several steps`);
const CONTENT = z.union([z.string().min(1), z.record(z.string(), z.unknown())], "expected a text or an object");
const name = z.string().optional();
const OPTIONS = z.strictObject({ tenant: name, user: name, namespace: NAMESPACE.optional(), key: name });

/** Checks a call of `merge`, and returns its work. That is given a caller if the call is made inside a run. */
export function planMerge(
  host: Host,
  items: unknown,
  content: unknown,
  given: MergeOptions,
): (log: Log, inRun?: Caller) => Promise<Merged> {
  const addresses = checked(ORIGINALS, items, "merge: the originals", "INVALID_INPUT");
  const merged = checked(CONTENT, content, "merge: the content", "INVALID_INPUT");
  const options = checked(OPTIONS, given, "merge");
  checkIds(options);
  const { namespace = addresses[0]!.namespace } = options;
  if (!options.namespace && addresses.some((one) => !isDeepStrictEqual(one.namespace, namespace))) {
    throw new LineageError(
      "INVALID_INPUT",
      "merge: the originals lie in several namespaces. Say where the merge goes, with `namespace`.",
    );
  }
  const value = asJson(typeof merged === "string" ? { content: merged } : merged, "The merged note");

  return async (log, inRun) => {
    if (inRun) checkStated(inRun, options);
    else await host.tenantOf(log, options.tenant);
    const caller = inRun ?? new Caller(host, host.statedScope(options));
    const originals = await originalsAt(log, caller, addresses);
    const { session, context } = await readInto(log, caller, originals);
    const write = { scope: caller.scope, namespace, key: options.key ?? newKey(), value };
    if (caller.fencedAs !== undefined) caller.checkOpen(namespace);
    const ttl = await minutesLeft(log, caller, originals);
    // In a run we see what shaped the text. Outside one, the caller's word is that the originals alone did.
    const { run, place } = caller;
    let origin: Origin = { context, added: context.flatMap(({ added = [] }) => added) };
    if (run) origin = await session.originOf(write, context, { within: run.within, node: place.node });
    else if (inRun) origin = { kind: "unknown", trusted: false, context };
    const isSafe = !("kind" in origin) && (isClean(origin.context) || caller.isCleared);
    const kept = originals.filter((one) => wouldLose(one, value, isSafe || !needsWord(one.logged, session, context)));
    const merges = originals.filter((one) => !kept.includes(one)).map(({ logged }) => logged);
    const onReplace = ({ id }: { id: string }): "replace" => {
      if (merges.some((one) => one.id === id)) return "replace";
      const message = `The key ${quoted(write.key)} holds a note that this merge cannot take the place of.`;
      throw new LineageError("WRITE_REFUSED", `${message} Leave out \`key\`, or give another.`);
    };
    const logged = await caller.write(log, { ...write, origin, merges, ttl, onReplace, isNote: true });
    if (!logged) throw new LineageError("WRITE_REFUSED", "A canary stores nothing, so merge() has no item to return.");
    const standing = logged.entry.kind === "quarantined" ? originals : kept;
    const item = toItem({ logged, content: contentOf<MemoryContent>(logged)! }, caller.owner);
    return { item, kept: standing.map((one) => toItem(one, caller.owner)) };
  };
}

async function originalsAt(log: Log, caller: Caller, addresses: z.infer<typeof ORIGINALS>): Promise<Found[]> {
  const originals = new Map<string, Found>();
  for (const { namespace, key } of addresses) {
    if (caller.fencedAs !== undefined) caller.checkOpen(namespace);
    const found = await getMemory(log, { scope: caller.scope, namespace, key });
    // Another user's note is not told from one that is missing.
    if (!found || found.logged.entry.user !== caller.scope.user) {
      const whose = caller.scope.user === null ? "that belongs to no user" : "of this user's";
      const fix = "Pass items as a search returned them, and their `user`.";
      throw new LineageError("INVALID_INPUT", `merge: no note ${whose} has the key ${quoted(key)}. ${fix}`);
    }
    protectSeed({ logged: found.logged, born: found.logged.index }, false);
    originals.set(found.logged.id, found);
  }
  return [...originals.values()];
}

/** A merge lives as long as the last of its originals. One that never ended would keep the text of one that does. */
async function minutesLeft(log: Log, { scope }: Caller, originals: readonly Found[]): Promise<number> {
  const now = log.now();
  const ends = await log.read(scope.tenant, (view) =>
    Promise.all(originals.map(({ logged }) => expiryOf(view, toExpiring(logged), now))),
  );
  if (ends.every((end) => end === Infinity)) return 0;
  if (!ends.includes(Infinity)) return Math.max(1, Math.max(...ends) - now) / 60_000;
  throw new LineageError(
    "INVALID_INPUT",
    "merge: some of the originals expire, and some do not. Merge each kind apart.",
  );
}

/** Outside a run, the originals are a context of their own. */
async function readInto(
  log: Log,
  caller: Caller,
  originals: Found[],
): Promise<{ session: Session; context: readonly Evidence[] }> {
  const { run, host, scope } = caller;
  const session = run?.session ?? Object.assign(new Session(host), { scope });
  await session.begin();
  session.read(
    originals.map(({ logged }) => logged),
    originals.map(({ content }) => content.value),
    run?.within ?? [],
  );
  const context = run ? caller.context(log) : log.read(scope.tenant, (view) => session.current(view, undefined, []));
  return { session, context: await context };
}

/**
 * A merge has no `binds` and no bytes, and one that is untrusted forbids nothing. Unless it `mayReword`, it must also hold
 * each text of the original whole: a document among the originals could otherwise have the user's words dropped.
 */
function wouldLose({ content }: Found, merged: unknown, mayReword: boolean): boolean {
  const [own, texts] = [scalarsOf(content.value), scalarsOf(merged)];
  if (content.binds || content.bytes) return true;
  if (mayReword) return false;
  return own.some((text) => stanceOf(text).refused.length > 0 || !texts.some((longer) => longer.includes(text)));
}
