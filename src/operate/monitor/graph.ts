// The ancestry of an entry or a decision, cut to a size that a person can read.
import { chunks } from "../../bytes.js";
import { audiencesIn, contentOf, type Audience, type MemoryContent } from "../../ledger/entry/content.js";
import type { EntryKind, Logged } from "../../ledger/entry/entry.js";
import { heldIn } from "../../gate/decision.js";
import type { DecisionContent } from "../../session/records/decisions.js";
import { OPERATORS_RULES } from "../../gate/explain.js";
import type { View } from "../../ledger/view/view.js";
import { squash } from "../../values/text/words.js";
import { labelFor } from "../../trust/label.js";
import { isTrusted, type Label } from "../../ledger/entry/label.js";
import { textOf } from "../../session/records/trail.js";
import { isRecord } from "../../values/text/json.js";

const MAX_NODES = 60;
const AROUND = 100;
/** Each parent may hold megabytes. */
const AT_ONCE = 4;

export interface LineageNode {
  readonly id: string;
  readonly kind: EntryKind;
  /** For the user whom the root belongs to. */
  readonly label: Label;
  readonly title: string;
  readonly user: string | null;
  readonly time: number;
  /** Its text before, at and after an offending value. The middle is empty if it holds none. */
  readonly excerpt: readonly [string, string, string];
  /** Who may receive it, if it is private. */
  readonly audiences?: readonly Audience[];
  /** Set if it lies on the way of what was held: it has a held value, or it is what a receiver may not read. */
  readonly isCause: boolean;
  /** How many of its parents are not shown. */
  hidden: number;
}

export interface LineageGraph {
  /** The root comes first. */
  readonly nodes: LineageNode[];
  readonly edges: { readonly child: string; readonly parent: string; readonly weight: number }[];
}

/** Finds a value however it is spaced, cased or punctuated. */
function excerptOf(text: string, values: readonly string[]): LineageNode["excerpt"] {
  for (const letters of values.map((value) => [...squash(value).slice(0, 200)]).filter(({ length }) => length)) {
    const match = new RegExp(letters.join("[^\\p{L}\\p{N}]{0,3}"), "iu").exec(text);
    if (!match) continue;
    const [start, end] = [match.index, match.index + match[0].length];
    const before = (start > AROUND ? "…" : "") + text.slice(Math.max(0, start - AROUND), start);
    return [before, match[0], text.slice(end, end + AROUND) + (end + AROUND < text.length ? "…" : "")];
  }
  return [text.length > 2 * AROUND ? `${text.slice(0, 2 * AROUND)}…` : text, "", ""];
}

/** For a person. The fields of a memory have their names, unless it is one plain text. */
export function readableTextOf(logged: Logged): string {
  const { value } = contentOf<Partial<MemoryContent>>(logged) ?? {};
  const fields = isRecord(value) ? Object.entries(value) : [];
  const isPlain =
    fields.length === 1 && ["text", "content"].includes(fields[0]![0]) && typeof fields[0]![1] === "string";
  if (fields.length === 0 || isPlain) return textOf(logged);
  return fields.map(([name, item]) => `${name}: ${typeof item === "string" ? item : JSON.stringify(item)}`).join("\n");
}

/** What a call was held for: values that nothing vouches for, and sources that a receiver may not read. */
interface Causes {
  readonly values: readonly string[];
  readonly closed: readonly string[];
}

function causesOf(root: Logged): Causes {
  const decision = root.entry.kind === "decision" ? contentOf<DecisionContent>(root)?.decision : undefined;
  const held = decision ? heldIn(decision) : [];
  // A receiver is no cause, wherever it was named, and a limit's value is only its name.
  const ofValues = held.filter(({ reason }) => reason !== "private" && !OPERATORS_RULES.includes(reason));
  return { values: ofValues.map(({ value }) => value), closed: held.flatMap(({ source }) => source ?? []) };
}

function toNode(logged: Logged, user: string | null, { values, closed }: Causes): LineageNode {
  const { kind, source, time, parents } = logged.entry;
  const decision = kind === "decision" ? contentOf<DecisionContent>(logged)?.decision : undefined;
  const names = {
    agent: parents.length ? "earlier context" : "model output",
    conversation: "user's message",
    system_prompt: "system prompt",
  };
  const observed = source.id ?? (names as Record<string, string>)[source.kind] ?? source.kind;
  const title = decision ? `${decision.tool}: ${decision.outcome}` : kind === "observation" ? observed : kind;
  const text = logged.content === null ? "(erased)" : decision ? JSON.stringify(decision.args) : readableTextOf(logged);
  const label = labelFor(logged.entry, user);
  const audiences = audiencesIn(logged);
  // A copy, as a slice would keep the whole text in memory.
  const excerpt = structuredClone(excerptOf(text ?? "", values));
  const isClosed = decision ? closed.length > 0 : audiences.some((audience) => closed.includes(audience.source));
  return {
    id: logged.id,
    kind,
    label,
    title,
    user: logged.entry.user,
    time,
    excerpt,
    isCause: isClosed || excerpt[1] !== "",
    ...(audiences.length > 0 && { audiences }),
    hidden: parents.length,
  };
}

/** Entries that a receiver may not read come first, then untrusted ones, so the path to the source is kept. */
export async function lineageGraph(view: View, root: Logged): Promise<LineageGraph> {
  const causes = causesOf(root);
  const rank = ({ node }: { node: LineageNode }): number =>
    (node.audiences?.some(({ source }) => causes.closed.includes(source)) ? 4 : 0) +
    (isTrusted(node.label) ? 0 : 2) +
    Number(node.excerpt[1] !== "");
  const shown = new Map<string, { logged: Logged; node: LineageNode }>();
  const waiting = [{ logged: root, node: toNode(root, root.entry.user, causes) }];
  const met = new Set([root.id]);
  for (let next; shown.size < MAX_NODES && (next = waiting.sort((a, b) => rank(b) - rank(a)).shift());) {
    shown.set(next.logged.id, next);
    const ids = next.logged.entry.parents.map(({ id }) => id).filter((id) => !met.has(id));
    for (const id of ids) met.add(id);
    for (const some of chunks(ids, AT_ONCE)) {
      for (const logged of await view.byIds(some)) {
        waiting.push({ logged: { ...logged, content: null }, node: toNode(logged, root.entry.user, causes) });
      }
    }
  }
  const edges = [...shown.values()].flatMap(({ logged, node }) => {
    const parents = logged.entry.parents.filter(({ id }) => shown.has(id));
    node.hidden -= parents.length;
    return parents.map(({ id, weight }) => ({ child: logged.id, parent: id, weight }));
  });
  return { nodes: [...shown.values()].map(({ node }) => node), edges };
}
