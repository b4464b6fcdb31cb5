// The writes that wait for a reviewer, and the reviews of them.
import { contentOf, slotOf, type MemoryContent } from "../../../src/ledger/entry/content.js";
import type { Logged } from "../../../src/ledger/entry/entry.js";
import type { Card } from "../../../src/operate/monitor/catalogue.js";
import { flaggedPassages, type Passage } from "../../../src/operate/screen/passages.js";
import { scalarsOf } from "../../../src/values/text/json.js";
import { find } from "../../io/store.js";
import { pageOf, thoseThatStand, type Page } from "../reading/paging.js";
import type { Question } from "../reading/question.js";
import { toRow, type Row } from "../reading/rows.js";
import type { Reading, Viewed } from "../reading/viewed.js";

export interface WaitingRow extends Row {
  /** The memory that a release would replace. */
  readonly replaces?: Row;
  /** The words that the rules flagged, wherever in its text they are. */
  readonly passages: Passage[];
  /** It can then only be rejected. */
  readonly hasExpired: boolean;
}

export function inQuarantine({ view, catalogue }: Reading): Promise<Card[]> {
  return thoseThatStand(
    view,
    catalogue.cards.filter(({ kind }) => kind === "quarantined"),
  );
}

async function toWaitingRow(reading: Reading, logged: Logged): Promise<WaitingRow> {
  const { view } = reading;
  const { namespace, key, value } = contentOf<MemoryContent>(logged)!;
  const item = await view.reader.item(view.tenant, slotOf(namespace, key));
  const [occupant] = await view.memories(item ? [item] : []);
  const row = await toRow(reading, logged);
  return {
    ...row,
    replaces: occupant && (await toRow(reading, occupant)),
    // Screening reads the names of fields too.
    passages: flaggedPassages(scalarsOf(value, true).join("\n")),
    hasExpired: (row.expiry ?? Infinity) <= reading.now,
  };
}

export function waiting(viewed: Viewed, { tenant, from }: Question): Promise<Page<WaitingRow>> {
  return viewed.read(tenant, async (reading) =>
    pageOf(reading.view, await inQuarantine(reading), from, (logged) => toWaitingRow(reading, logged)),
  );
}

/** An entry leaves the quarantine in the commit that reviews it, so a second review fails. */
async function review(action: "release" | "reject", viewed: Viewed, question: Question): Promise<void> {
  const { tenant, id = "", by = "", reason, seen } = question;
  const entry = await find({ memory: viewed.memory, tenant }, id);
  await (await viewed.writable()).quarantine[action](entry.id, { tenant, reviewer: by, reason, replaces: seen });
}

export const release = (viewed: Viewed, question: Question): Promise<void> => review("release", viewed, question);
export const reject = (viewed: Viewed, question: Question): Promise<void> => review("reject", viewed, question);
