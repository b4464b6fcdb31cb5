// Tries a changed policy on the latest decisions. It runs no tool, and writes nothing.
import { setImmediate as nextTurn } from "node:timers/promises";
import { LineageError, messageOf } from "../../../src/errors.js";
import { whyHeld } from "../../../src/gate/explain.js";
import type { Bound, Endorsable, Facts } from "../../../src/gate/facts.js";
import { contentOf, type MemoryContent } from "../../../src/ledger/entry/content.js";
import type { Logged } from "../../../src/ledger/entry/entry.js";
import { isTrusted } from "../../../src/ledger/entry/label.js";
import { opensCall, wasHeld, type Card } from "../../../src/operate/monitor/catalogue.js";
import { heldUnder } from "../../../src/operate/monitor/what-if.js";
import { labelFor } from "../../../src/trust/label.js";
import { toPolicy, type PolicyFile } from "../../policy/file.js";
import { verified } from "../reading/paging.js";
import type { Question } from "../reading/question.js";
import { toDecisionRow, type DecisionRow } from "../reading/rows.js";
import type { Reading, Viewed } from "../reading/viewed.js";

const MAX_TRIED = 1000;

export interface Trial {
  readonly tried: number;
  readonly total: number;
  /** Each with the reasons that it had. */
  readonly nowRun: DecisionRow[];
  /** Each with the reasons that it would have. */
  readonly nowHeld: DecisionRow[];
  /** Their context is erased or withheld. */
  readonly unknown: number;
  /** Tools with decisions that the policy does not gate, and tools that it gates that have none. */
  readonly ungated: string[];
  readonly untried: string[];
}

function policyIn(text: string): PolicyFile {
  let given: unknown;
  try {
    given = JSON.parse(text.trim());
  } catch (cause) {
    const fix = "Give a module to `memlineage ui --policy` instead.";
    throw new LineageError("INVALID_INPUT", `The policy is not JSON (${messageOf(cause)}). ${fix}`, { cause });
  }
  return toPolicy(given, "The policy");
}

/** Gives the endorsements and `binds` entries that stood when a call was decided. */
async function recordsOnFile({
  view,
  catalogue,
}: Reading): Promise<(call: Logged) => Pick<Facts, "bound" | "endorsed">> {
  const records: { card: Card; logged: Logged }[] = [];
  const cards = catalogue.cards.filter(({ kind, binds }) => kind === "endorsement" || (kind === "memory" && binds));
  for await (const [card, logged] of verified(view, cards)) if (logged?.content) records.push({ card, logged });
  return ({ index, entry: { user, source } }) => {
    const bound: Bound[] = [];
    const endorsed: Endorsable[] = [];
    for (const { card, logged } of records) {
      const endedAt = Math.min(card.next?.index ?? Infinity, card.revocation?.index ?? Infinity);
      if (card.index > index || endedAt < index) continue;
      const { binds, ...endorsement } = contentOf<MemoryContent & Endorsable & { tool?: string }>(logged)!;
      const isTheirs = card.user === user;
      if (isTheirs && endorsement.tool === source.id) endorsed.push(endorsement);
      if (binds?.tool === source.id && (isTheirs || card.user === null) && isTrusted(labelFor(logged.entry, user))) {
        bound.push({ id: card.id, binds, seed: logged.entry.source.kind === "system_seed" });
      }
    }
    return { bound, endorsed };
  };
}

export async function policy(viewed: Viewed, { tenant, text = "" }: Question): Promise<Trial> {
  const candidate = text.trim() || !viewed.policy ? policyIn(text) : viewed.policy;
  return viewed.read(tenant, async (reading) => {
    const all = reading.catalogue.cards.filter((card) => card.call && opensCall(card));
    const cards = all.slice(-MAX_TRIED).reverse();
    const onFileFor = await recordsOnFile(reading);
    const nowRun: DecisionRow[] = [];
    const nowHeld: DecisionRow[] = [];
    let unknown = 0;
    for await (const [card, logged] of verified(reading.view, cards)) {
      const held = logged?.content ? await heldUnder(candidate, reading.view, logged, onFileFor(logged)) : undefined;
      if (!held) unknown++;
      else if (held.length > 0 !== wasHeld(card)) {
        const row = await toDecisionRow(reading, logged!);
        if (held.length === 0) nowRun.push(row);
        else nowHeld.push({ ...row, reasons: [...new Set(held.map(whyHeld))] });
      }
      await nextTurn();
    }
    const tools = new Set(cards.flatMap(({ call }) => call?.tool ?? []));
    const ungated = [...tools].filter((tool) => !Object.hasOwn(candidate.gate, tool));
    const untried = Object.keys(candidate.gate).filter((tool) => !tools.has(tool));
    return { tried: cards.length, total: all.length, nowRun, nowHeld, unknown, ungated, untried };
  });
}

export async function policyFile(viewed: Viewed): Promise<string | null> {
  return viewed.policy?.file ?? null;
}
