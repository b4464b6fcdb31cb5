// How a model saves, updates and deletes its user's notes. A tainted run needs a person's word to destroy trusted
// words, and no run changes a version that it has not seen.
import { z } from "zod";
import { codeOf, LineageError } from "../../errors.js";
import type { Arguments } from "../../gate/decide.js";
import { heldIn } from "../../gate/decision.js";
import { GATE } from "../../gate/options.js";
import { strictestOf } from "../../gate/table.js";
import { asJson, contentOf, type MemoryContent } from "../../ledger/entry/content.js";
import type { Logged } from "../../ledger/entry/entry.js";
import type { Log } from "../../ledger/log/log.js";
import { checked } from "../../options.js";
import { isClean } from "../../trust/evidence.js";
import { isRecord, parseIfJson } from "../../values/text/json.js";
import { notesOf } from "../memories/namespaces.js";
import { needsWord } from "../memories/protect.js";
import { getMemory, type Found } from "../memories/read.js";
import type { Write } from "../memories/write.js";
import { throughGate } from "../through-gate.js";
import type { Caller } from "./caller.js";
import { newKey, renderNotes, textOfValue } from "./notes.js";
import { isUsersWord } from "./users-word.js";

/** What the model is told. */
export type Answer = string | { readonly refusal: string };

interface Note {
  readonly content: string;
  readonly confidence?: number;
}

interface Change {
  readonly tool: "update_memory" | "forget";
  readonly callId: string | undefined;
  /** With no `content`, the note is deleted. */
  readonly args: { readonly id: string } & Partial<Note>;
}

const NO_SUCH_NOTE = "You have no memory with that id. Use recall to find it. Shared memories cannot be changed.";
const HELD = "The note was held for review. It cannot be recalled until a reviewer releases it.";
const KEPT = "The note was kept, since you are also saving that very text.";
const CHANGED = "Nothing was changed, since you have not seen this version of the note. Read it, and call again.";

/** No text vouches for destroying a note, so in a tainted context the call is held as a whole. Nor does a look: it would match any id. */
const RULE = GATE.parse({
  args: { id: "content", note: "content", content: "content", confidence: "content" },
  recheck: false,
});
const EDIT = z.object({ id: z.string(), content: z.string().min(1).optional(), confidence: z.number().optional() });

export function saveNote(caller: Caller, note: Note): Promise<Answer> {
  return caller.operate(async (log) => {
    const key = newKey();
    const logged = await caller.write(log, { ...toWrite(caller, key, note), once: true });
    if (logged?.entry.kind === "quarantined") return HELD;
    return `Saved with id=${logged ? contentOf<MemoryContent>(logged)!.key : key}.${maskingIn(logged, note.content)}`;
  });
}

export async function changeNote(caller: Caller, change: Change): Promise<Answer> {
  const { found, context } = await caller.operate(async (log) => ({
    found: await noteOf(log, caller, change.args.id),
    context: await caller.context(log),
  }));
  if (!found) return { refusal: NO_SUCH_NOTE };
  const { logged } = found;
  const { content } = change.args;
  if (content === undefined && isSavedAgain(caller, found)) return KEPT;
  if (!isClean(context) && !caller.isCleared && needsWord(logged, caller.run!.session, context, content)) {
    const request = caller.run!.session.context.request?.text ?? "";
    const note = textOfValue(found.content.value);
    if (isUsersWord(request, { note, content }, context)) return apply(caller, change.args, found);
    const approved = await askGate(caller, change, found);
    if ("refusal" in approved) return approved;
    // A yes is for the text that the question showed.
    const isShown = approved.note === textOfValue(found.content.value) && approved.id === change.args.id;
    return isShown ? apply(caller, approved, found) : showCurrent(caller, change.args.id);
  }
  // A first version with one field holds nothing that another chat added, and nothing that an update would keep.
  const isPlain = logged.entry.supersedes === null && Object.keys(found.content.value).length === 1;
  const isSeen = !caller.run || context.some((evidence) => evidence.logged?.id === logged.id);
  return isPlain || isSeen ? apply(caller, change.args, found) : showCurrent(caller, change.args.id);
}

/** A repeat is stored as the note that it repeats. A reply that saves a note anew and deletes the old one would lose both. */
function isSavedAgain({ run }: Caller, { content }: Found): boolean {
  const saves = run?.within[0]?.step?.calls.filter(({ name }) => name === "remember") ?? [];
  return saves.some(({ args }) => (JSON.parse(args) as Partial<Note>).content === content.value.content);
}

/** The model must not tell its user that a secret was kept. */
function maskingIn(logged: Logged | undefined, given: string): string {
  const stored = logged && contentOf<MemoryContent>(logged)!.value.content;
  if (typeof stored !== "string" || stored === given || !stored.includes("[masked ")) return "";
  return ` What looked like a credential or a card number was not stored. Tell the user so. The note reads: ${stored}`;
}

function noteOf(log: Log, { scope }: Caller, key: string): Promise<Found | undefined> {
  return getMemory(log, { scope, namespace: notesOf(scope.user), key });
}

function toWrite({ scope }: Caller, key: string, note: Note, others = {}): Omit<Write, "scope" | "origin"> {
  const value = asJson({ ...others, content: note.content }, "The note");
  return { namespace: notesOf(scope.user), key, value, index: ["content"], confidence: note.confidence, isNote: true };
}

/** The question shows the note's text, since its id means nothing to a person. */
async function askGate(
  { run }: Caller,
  { tool, callId, args }: Change,
  found: Found,
): Promise<(Change["args"] & { note: string }) | { refusal: string }> {
  const parse = async (raw: unknown): Promise<Arguments> => {
    const { id, ...rest } = checked(EDIT, raw, tool, "INVALID_INPUT");
    const named = { id, note: textOfValue(found.content.value), ...rest };
    return { raw, parsed: named, named };
  };
  const onUntrusted = strictestOf(run!.tables.flatMap((table) => table.onUntrusted ?? [])) ?? "deny";
  const start = { names: [tool], args, own: [{ ...RULE, onUntrusted }], id: callId, parse, canRewrite: true };
  const authorized = (await throughGate(run!, { ...start, isOwnRule: true }))!;
  if ("refusal" in authorized) return authorized;
  const { decision } = authorized;
  const approved = authorized.args.parsed as Change["args"] & { note: string };
  const shown = parseIfJson(heldIn(decision).find((held) => held.reason === "unchecked")?.value ?? "");
  return isRecord(shown) ? { ...approved, note: String(shown.note) } : approved;
}

/** It changes the version that was found, or nothing. */
async function apply(caller: Caller, args: Change["args"], found: Found): Promise<Answer> {
  const { id: key, content, confidence } = args;
  const onReplace = (standing: Logged): "replace" => {
    if (standing.id === found.logged.id) return "replace";
    throw new LineageError("WRITE_REFUSED", CHANGED);
  };
  const change = async (log: Log): Promise<Answer> => {
    if (content === undefined) {
      const isGone = await caller.remove(log, { namespace: found.content.namespace, key, onReplace });
      return isGone ? "Forgotten." : { refusal: NO_SUCH_NOTE };
    }
    const { value, bytes } = found.content;
    // Its other fields are kept, so the new version derives from the old.
    const hasOthers = Object.keys(value).some((field) => field !== "content");
    if (hasOthers) await caller.read(key, async () => [found]);
    const next = toWrite(caller, key, { content, confidence }, value);
    const logged = await caller.write(log, { ...next, bytes, onReplace });
    if (logged?.entry.kind === "quarantined") return HELD;
    // The model knows the version that it wrote, and may change it again.
    if (logged) caller.run?.session.read([logged], [], []);
    return `Updated.${maskingIn(logged, content)}`;
  };
  return caller.operate(change).catch((error: unknown) => {
    if (codeOf(error) === "WRITE_REFUSED" && (error as Error).message === CHANGED) return showCurrent(caller, key);
    throw error;
  });
}

function showCurrent(caller: Caller, key: string): Promise<Answer> {
  return caller.operate(async (log) => {
    const found = await noteOf(log, caller, key);
    if (!found) return { refusal: NO_SUCH_NOTE };
    return { refusal: `${CHANGED}\n${renderNotes(await caller.read(key, async () => [found]))}` };
  });
}
