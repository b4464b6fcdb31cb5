// One entry in full: its facts, its whole text, where it came from, and every version under its key.
import { contentOf, type MemoryContent, type ObservationContent } from "../../../src/ledger/entry/content.js";
import type { Logged } from "../../../src/ledger/entry/entry.js";
import { lineageGraph, type LineageGraph } from "../../../src/operate/monitor/graph.js";
import type { DecisionContent } from "../../../src/session/records/decisions.js";
import { find } from "../../io/store.js";
import { lifeOf, momentsOf, type Life, type Moment } from "../reading/life.js";
import { pageOf, type Page } from "../reading/paging.js";
import type { Question } from "../reading/question.js";
import { endedBy, stateOf, toActionRow, toDecisionRow, toRow } from "../reading/rows.js";
import type { ActionRow, DecisionRow, Row, State } from "../reading/rows.js";
import type { Reading, Viewed } from "../reading/viewed.js";
import { toQuestionRow, type QuestionRow } from "./lists.js";

/** A browser lays out this many characters at once with ease. */
const PART = 100_000;

export interface EntryAnswer {
  readonly entry: Row;
  readonly whole: { readonly text: string; readonly part: number; readonly parts: number; readonly length: number };
  /** The arguments of the call that returned it. */
  readonly args?: string;
  readonly binds?: string;
  /** Describes each run of bytes in its value. */
  readonly bytes: string[];
  /** Set for any entry in the life of a call. `entry` is then the gate's first decision on that call. */
  readonly call?: CallAnswer;
  readonly graph: LineageGraph;
  /** By id, what has become of each entry in the graph that no longer stands. */
  readonly ended: Record<string, State>;
  /** What an operator did: this entry itself, or what ended it. */
  readonly action?: ActionRow;
  /** Every write, deletion and review under its key, or for an operator's action the entries that it ended. */
  readonly versions: Page<Row>;
}

export interface CallAnswer {
  readonly row: DecisionRow;
  readonly moments: Moment[];
  /** Whether its decision names the policy that was in force. */
  readonly hasPolicy: boolean;
  /** Set while it waits, for an answer or to be run. */
  readonly waiting?: QuestionRow;
}

async function toCallAnswer(reading: Reading, life: Life): Promise<CallAnswer> {
  const waits = ["asked", "queued", "granted"].includes(life.fate);
  return {
    row: await toDecisionRow(reading, life.opening, life),
    moments: momentsOf(life),
    hasPolicy: contentOf<DecisionContent>(life.opening)?.policy !== undefined,
    waiting: waits ? await toQuestionRow(reading, life) : undefined,
  };
}

async function endedIn(reading: Reading, { nodes }: LineageGraph): Promise<Record<string, State>> {
  const ended: Record<string, State> = {};
  for (const { id } of nodes.filter(({ kind }) => kind !== "decision")) {
    const [logged] = await reading.view.byIds([id]);
    const state = logged && (await stateOf(reading, logged)).state;
    if (state && state !== "current") ended[id] = state;
  }
  return ended;
}

function wholeTextOf(logged: Logged): string {
  const content = contentOf<Partial<MemoryContent & ObservationContent & DecisionContent>>(logged);
  if (!content) return "";
  if (logged.entry.kind === "observation" && logged.entry.source.kind !== "operator") return content.text ?? "";
  const shown = content.decision ? content.decision.args : content.namespace ? content.value : content;
  const [only, ...more] = Object.entries(content.namespace ? content.value! : {});
  // A note of one field reads better with its own line breaks than as JSON.
  if (only && more.length === 0 && typeof only[1] === "string") return `${only[0]}: ${only[1]}`;
  return JSON.stringify(shown, null, 2) ?? "";
}

async function actionOn(reading: Reading, root: Logged, row: Row): Promise<ActionRow | undefined> {
  const card = [root.id, row.endedBy].map((id) => reading.catalogue.card(id ?? "")).find((one) => one?.isAction);
  const [logged] = await reading.view.byIds(card ? [card.id] : []);
  return logged && toActionRow(reading, logged);
}

export async function entry(viewed: Viewed, { tenant, id = "", from, part = 0 }: Question): Promise<EntryAnswer> {
  const named = await find({ memory: viewed.memory, tenant }, id);
  return viewed.read(tenant, async (reading) => {
    const { view, catalogue } = reading;
    const isOfCall = named.entry.kind === "decision" || catalogue.card(named.id)?.opening !== undefined;
    const life = isOfCall ? await lifeOf(reading, named) : undefined;
    const root = life?.opening ?? named;
    const own = catalogue.card(root.id)?.slot;
    const related = own ? catalogue.cards.filter(({ slot }) => slot === own) : (endedBy(reading, root) ?? []);
    const graph = await lineageGraph(view, root);
    const rowOf = (logged: Logged): Promise<Row> => toRow(reading, logged);
    const row = await rowOf(root);
    const text = wholeTextOf(root);
    const { args, binds, bytes = [] } = contentOf<Partial<MemoryContent & ObservationContent>>(root) ?? {};
    const whole = { text: text.slice(part * PART, (part + 1) * PART), parts: Math.ceil(text.length / PART) };
    return {
      entry: row,
      whole: { ...whole, part, length: text.length },
      args: JSON.stringify(args),
      binds: JSON.stringify(binds),
      bytes: bytes.map(({ at, base64 }) => `${Buffer.byteLength(base64, "base64")} bytes at ${at.join(".")}`),
      call: life && (await toCallAnswer(reading, life)),
      graph,
      ended: await endedIn(reading, graph),
      action: await actionOn(reading, root, row),
      versions: await pageOf(view, related, from, rowOf),
    };
  });
}
