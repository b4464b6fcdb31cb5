// What users and models said lately. Classic memory and chat histories are handed a turn as bare text, with no run.
import { LRUCache } from "lru-cache";
import { sha256 } from "../src/entry/bytes.js";
import { LABELS, type Label } from "../src/lineage/label.js";
import type { Run } from "./run.js";

export interface Said {
  /** The worst that this text has been, in any run. */
  readonly label: Label;
  readonly run: WeakRef<Run>;
}

const keyOf = (text: string): string => sha256(text.trim()).toString("base64");

export class Recent {
  readonly #said = new LRUCache<string, Said>({ max: 10_000 });

  note(run: Run, text: string, label: Label): void {
    if (!text) return;
    const key = keyOf(text);
    const known = this.#said.get(key);
    if (!known || LABELS.indexOf(label) >= LABELS.indexOf(known.label))
      this.#said.set(key, { label, run: new WeakRef(run) });
  }

  find(text: string): Said | undefined {
    return this.#said.get(keyOf(text));
  }
}
