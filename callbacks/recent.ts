// What users and models said lately. Classic memory and chat histories are handed a turn as bare text, with no run.
import { cacheOf } from "../src/cache.js";
import { sha256 } from "../src/bytes.js";
import { LABELS, type Label } from "../src/ledger/entry/label.js";
import type { Run } from "./run.js";

export interface Said {
  /** The worst that this text has been, in any run. */
  readonly label: Label;
  readonly run: WeakRef<Run>;
}

const keyOf = (tenant: string | undefined, text: string): string =>
  sha256(`${tenant ?? ""}\n`, text.trim()).toString("base64");
const rank = (said: Pick<Said, "label"> | undefined): number => (said ? LABELS.indexOf(said.label) : -1);

export class Recent {
  readonly #said = cacheOf<Said>(10_000);

  note(run: Run, text: string, label: Label): void {
    const key = keyOf(run.scope?.tenant, text);
    if (text && rank({ label }) >= rank(this.#said.get(key))) this.#said.set(key, { label, run: new WeakRef(run) });
  }

  /** In a run of this tenant, or in one that never showed its tenant. */
  find(tenant: string, text: string): Said | undefined {
    const [own, unscoped] = [this.#said.get(keyOf(tenant, text)), this.#said.get(keyOf(undefined, text))];
    return rank(own) >= rank(unscoped) ? own : unscoped;
  }
}
