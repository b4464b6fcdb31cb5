// The lists of calls, questions, the queue, endorsements and operators' actions.
import { LineageError } from "../../../src/errors.js";
import { explain } from "../../../src/gate/explain.js";
import { contentOf } from "../../../src/ledger/entry/content.js";
import { opensCall, wasHeld, type Card } from "../../../src/operate/monitor/catalogue.js";
import type { Endorsed } from "../../../src/session/records/endorsements.js";
import { toQuestion, type ShownBy } from "../../../src/session/records/questions.js";
import { printable } from "../../../src/values/text/printable.js";
import { lifeOf, momentsOf, type Life } from "../reading/life.js";
import { pageOf, thoseThatStand, type Page } from "../reading/paging.js";
import type { Question } from "../reading/question.js";
import { cut, toActionRow, toDecisionRow, toRow, type ActionRow, type DecisionRow, type Row } from "../reading/rows.js";
import type { Reading, Viewed } from "../reading/viewed.js";

export interface QuestionRow extends DecisionRow {
  readonly shownBy: ShownBy;
  readonly expires?: number;
  /** Who approved it, if it has yet to run. */
  readonly reviewer?: string;
  /** Its id in `memory.pending`. */
  readonly reference: string;
  /** All of its arguments, and the source of each held value. No argument is cut short. */
  readonly whole: string;
  readonly explanation: string;
}

/** The overview counts with this too, so each of its numbers is the length of the list that it links to. */
export function callsIn({ catalogue }: Reading, { only, tool, source, user, since = 0 }: Partial<Question>): Card[] {
  return catalogue.cards.filter(
    (card) =>
      opensCall(card) &&
      card.time >= since &&
      (only === undefined || (only === "held" ? wasHeld(card) : card.call?.outcome === only)) &&
      (tool === undefined || card.call?.tool === tool) &&
      (source === undefined || !!card.call?.sources.includes(source)) &&
      (user === undefined || card.user === user),
  );
}

export function decisions(viewed: Viewed, question: Question): Promise<Page<DecisionRow>> {
  return viewed.read(question.tenant, (reading) =>
    pageOf(reading.view, callsIn(reading, question), question.from, (logged) => toDecisionRow(reading, logged)),
  );
}

/** The latest stage of each question whose call has neither run nor been dropped. */
export async function openQuestions(
  { view, catalogue, now }: Reading,
  whose: "users" | "reviewers",
  expiredToo = false,
): Promise<Card[]> {
  const isWanted = ({ shownBy, expires = Infinity }: Card): boolean =>
    shownBy !== undefined && (shownBy === "queue") === (whose === "reviewers") && (expiredToo || now <= expires);
  return thoseThatStand(view, catalogue.cards.filter(isWanted));
}

export async function toQuestionRow(reading: Reading, life: Life): Promise<QuestionRow> {
  const { shownBy, expires, reference, reviewer, decision, shown } = life.question ?? toQuestion(life.opening);
  const whole = printable(JSON.stringify(shown ?? null, null, 2));
  const row = await toDecisionRow(reading, life.opening, life);
  return { ...row, shownBy, expires, reviewer, reference, whole, explanation: explain(decision) };
}

const waitingFor =
  (whose: "users" | "reviewers") =>
  (viewed: Viewed, { tenant, from, all }: Question): Promise<Page<QuestionRow>> =>
    viewed.read(tenant, async (reading) =>
      pageOf(reading.view, await openQuestions(reading, whose, all), from, async (logged) =>
        toQuestionRow(reading, await lifeOf(reading, logged)),
      ),
    );

export const questions = waitingFor("users");
export const queue = waitingFor("reviewers");

async function answer(
  action: "approve" | "reject",
  viewed: Viewed,
  { tenant, id = "", by = "", seen }: Question,
): Promise<void> {
  if (await (await viewed.writable()).pending[action](id, { tenant, reviewer: by })) return;
  const last = await viewed.read(tenant, async (reading) => {
    const [logged] = seen ? await reading.view.byIds([seen]) : [];
    const moments = logged ? momentsOf(await lifeOf(reading, logged)) : [];
    return moments.slice(moments.findIndex(({ what }) => what.startsWith("Queued")) + 1);
  });
  const since = last.map(({ what }) => `${what}.`).join(" ");
  throw new LineageError(
    "INVALID_INPUT",
    `This call no longer waits. ${since || "It was answered, or has expired or been withdrawn."}`,
  );
}

export const approveCall = (viewed: Viewed, question: Question): Promise<void> => answer("approve", viewed, question);
export const rejectCall = (viewed: Viewed, question: Question): Promise<void> => answer("reject", viewed, question);

export function endorsements(viewed: Viewed, { tenant, from, all }: Question): Promise<Page<Row & Endorsed>> {
  return viewed.read(tenant, async (reading) => {
    const cards = reading.catalogue.cards.filter(({ kind }) => kind === "endorsement");
    return pageOf(reading.view, all ? cards : await thoseThatStand(reading.view, cards), from, async (logged) => {
      const { tool = "", argument = "", value = "(erased)" } = contentOf<Endorsed>(logged) ?? {};
      return { ...(await toRow(reading, logged)), tool, argument, value: cut(value) };
    });
  });
}

export function actions(viewed: Viewed, { tenant, from }: Question): Promise<Page<ActionRow>> {
  return viewed.read(tenant, (reading) => {
    const cards = reading.catalogue.cards.filter(({ isAction }) => isAction);
    return pageOf(reading.view, cards, from, (logged) => toActionRow(reading, logged));
  });
}
