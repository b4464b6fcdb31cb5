// The counters of limits. Each is one standing entry, which the commit that logs a decision replaces. An earlier version
// cannot be put back, since the checkpoint signs that it is retired. To hide the row would make the counter look new, so a
// signed directory lists every counter that exists. The directory is a trie, so its cost hardly grows with their number.
import { hex, sameBytes } from "../../bytes.js";
import { LineageError } from "../../errors.js";
import type { Count, Limit } from "../../gate/limits.js";
import { contentOf } from "../../ledger/entry/content.js";
import { peekEntry } from "../../ledger/entry/entry.js";
import type { Keyring } from "../../ledger/keys/keyring.js";
import { OPERATOR } from "../../ledger/keys/principal.js";
import type { Draft } from "../../ledger/log/draft.js";
import { growPeaks, leafHash } from "../../ledger/tree/tree.js";
import { rowPages } from "../../ledger/view/pages.js";
import type { View } from "../../ledger/view/view.js";
import { Versions, type Version } from "./versions.js";

const NAMES_IN_NODE = 32;
/** A name has this many hexadecimal digits. The node at depth n serves the names that begin with its n digits. */
const NAME_DIGITS = 16;
const SOURCE = { kind: "operator", id: "limit" } as const;

interface Node {
  readonly names: readonly string[];
  /** The next digit of each node below this one. */
  readonly below: string;
}

export interface Counter {
  readonly name: string;
  readonly version: Version;
  readonly counts: readonly Count[];
}

const ROOT = "counters ";

/** It names no user, and no tool. Those are of the decision that follows it in the log. */
export interface CounterContent {
  readonly counts: readonly Count[];
  /** For a reader who has no key, and so cannot make the counter's name. */
  readonly limit?: Limit;
}

export class Counters {
  readonly #versions: Versions;

  constructor(private readonly draft: Draft) {
    this.#versions = new Versions(draft.view, draft.keys, draft);
  }

  nameOf(key: readonly unknown[]): string {
    return hex(this.draft.keys.mac("counter name", ...key)).slice(0, NAME_DIGITS);
  }

  /** It throws rather than take a counter that is hidden for a new one. */
  async read(name: string): Promise<Counter> {
    const version = await this.#latest(`counter ${name}`);
    if (version.number >= 0) return { name, version, counts: this.#contentOf<Counter>(version).counts };
    if ((await this.#pathTo(name)).some(({ node }) => node.names.includes(name))) throw hidden(this.draft.view);
    return { name, version, counts: [] };
  }

  async write({ name, version }: Counter, counts: readonly Count[], limit: Limit): Promise<void> {
    if (version.number < 0) await this.#list(name);
    await this.#replace(version, { counts, limit });
  }

  async #list(name: string): Promise<void> {
    const path = await this.#pathTo(name);
    const last = path.at(-1);
    if (last && (last.node.names.length < NAMES_IN_NODE || path.length === NAME_DIGITS)) {
      return this.#replace(last.version, { ...last.node, names: [...last.node.names, name] });
    }
    if (last) await this.#replace(last.version, { ...last.node, below: last.node.below + name[path.length - 1] });
    await this.#replace({ key: ROOT + name.slice(0, path.length), number: -1 }, { names: [name], below: "" });
  }

  /** The nodes from the root towards a name. There is none in a tenant that has never had a counter. */
  async #pathTo(name: string): Promise<{ version: Version; node: Node }[]> {
    const { keys, view } = this.draft;
    const path: { version: Version; node: Node }[] = [];
    do {
      const version = await this.#latest(ROOT + name.slice(0, path.length));
      if (version.number < 0 && path.length === 0 && (await hasNoCounters(view, keys))) return [];
      path.push({ version, node: this.#contentOf<Node>(version) });
    } while (path.at(-1)!.node.below.includes(name[path.length - 1]!));
    return path;
  }

  async #latest(key: string): Promise<Version> {
    return (await this.#versions.latest([key]))[0]!;
  }

  #contentOf<Content>({ logged }: Version): Content {
    const content = logged && contentOf<Content>(logged);
    if (!content) throw hidden(this.draft.view);
    return content;
  }

  /** The operator's observations are the log's own records. They name no user, and no retention or erasure empties them. */
  async #replace(before: Version, content: Node | CounterContent): Promise<void> {
    const fields = { kind: "observation", label: "TRUSTED", source: SOURCE } as const;
    await this.#versions.replace(before, OPERATOR, fields, { text: "", ...content });
  }
}

function hidden({ tenant }: View): LineageError {
  const message = `A counter of a limit of tenant "${tenant}" is missing from the database.`;
  return new LineageError("TAMPERED", `${message} Run \`memlineage verify\`, and restore the database from a backup.`);
}

/** How far each log has been shown to have no directory. */
const searched = new WeakMap<Keyring, Map<string, { size: number; peaks: Uint8Array[] }>>();

/**
 * Nothing lists the directory's root. So before a tenant's first counter is made, its whole log is read once, and hashed to
 * show that no row is hidden.
 */
async function hasNoCounters(view: View, keys: Keyring): Promise<boolean> {
  const { head, branch, reader, tenant } = view;
  const known = (searched.get(keys) ?? searched.set(keys, new Map()).get(keys)!).get(branch);
  const start = known && known.size <= head.size ? known : { size: 0, peaks: [] };
  const peaks = [...start.peaks];
  let { size } = start;
  for await (const rows of rowPages(reader, tenant, size)) {
    for (const { bytes } of rows.slice(0, head.size - size)) {
      const source = peekEntry(bytes)?.source;
      if (source?.kind === SOURCE.kind && source.id === SOURCE.id) return false;
      growPeaks(peaks, size++, leafHash(bytes));
    }
    if (size === head.size) break;
  }
  if (size !== head.size || !sameBytes(Buffer.concat(peaks), Buffer.concat(head.peaks))) return false;
  searched.get(keys)!.set(branch, { size, peaks });
  return true;
}
